"""Whether the linter passes helpful wording and warns of useless wording.

`python -m benchmarks.linting.advice` scores the two files beside it. Given JSON lines with
`text`, `verb_first`, `when_to_use` and `when_not_to_use`, it gives each rule's F1 on that instead.
"""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import yaml

from toolc.lint import lint
from toolc.pipeline.build import check
from toolc.settings import Settings

GUIDANCE = ("when-to-use", "when-not-to-use", "circular-guidance")


def reported(entries: dict[str, Any]) -> set[tuple[str | None, str]]:
    tools = {
        name: {"result": "ok", **({"description": entry} if isinstance(entry, str) else entry)}
        for name, entry in entries.items()
    }
    with tempfile.TemporaryDirectory() as folder:
        spec = Path(folder, "spec.yaml")
        spec.write_text(json.dumps({"tools": tools}, ensure_ascii=False), "utf-8")
        project = check(spec, Settings(), Path(folder, "out")).project
        return {(found.tool, found.rule) for found in lint(project, Settings())}


def advice() -> None:
    for file in ("descriptions.yaml", "held_out.yaml"):
        for kind, entries in yaml.safe_load(Path(__file__).with_name(file).read_bytes()).items():
            warned = {tool for tool, rule in reported(entries) if rule in GUIDANCE}
            print(f"{file}, {kind}: {len(warned)} of {len(entries)} reported")


def labelled(file: Path) -> None:
    lines = file.read_text("utf-8").splitlines()
    rows = {f"tool_{number}": json.loads(line) for number, line in enumerate(lines)}
    found = reported({name: row["text"] for name, row in rows.items()})
    for rule in ("verb-first", "when-to-use", "when-not-to-use"):
        # F1 is taken on the rarer class: no verb first, and guidance that is there.
        is_verb_rule, key = rule == "verb-first", rule.replace("-", "_")
        truth = {n for n, row in rows.items() if (row[key] == "no" if is_verb_rule else row[key])}
        guess = {name for name in rows if ((name, rule) in found) == is_verb_rule}
        print(f"{rule}: {2 * len(truth & guess) / (len(truth) + len(guess)):.3f}")


if __name__ == "__main__":
    labelled(Path(sys.argv[1])) if sys.argv[1:] else advice()
