"""How often search finds the right tool: `python -m benchmarks.search TOOLS QUESTIONS`.

TOOLS is an OpenAPI document, or a JSON list of `{name, description}`. QUESTIONS has a JSON object
on each line, with `question` and either `tool` or `operation_ids`. `search_github.jsonl` is
model-written, for GitHub's document.
"""

import argparse
import json
import os
import re
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

from toolc.pipeline.build import check, generate
from toolc.pipeline.importer import imported, write_plainly
from toolc.settings import Settings


def spec_for(file: Path) -> dict[str, Any]:
    listed = json.loads(file.read_bytes())
    if isinstance(listed, dict):
        return {"services": {"api": {"openapi": str(file.resolve()), "operations": "all"}}}
    tools = {t["name"]: {"description": t["description"], "result": "ok"} for t in listed}
    return {"tools": {re.sub(r"\W", "_", name): tool for name, tool in tools.items()}}


def plain(name: str) -> str:
    return re.sub("[^a-z0-9]", "", name.lower())


def measure(tools: Any, rows: list[dict[str, Any]]) -> str:
    hits, times = [], []
    for row in rows:
        before = time.process_time()
        found = tools.search(row["question"], 5)
        times.append(time.process_time() - before)
        wanted = set(map(plain, row.get("operation_ids") or [row["tool"]]))
        hits.append([plain(tool.name) in wanted for tool in found])
    return (
        f"first {statistics.mean(any(hit[:1]) for hit in hits):.3f},"
        f" in five {statistics.mean(map(any, hits)):.3f}"
        f" (every second question alone: {statistics.mean(map(any, hits[1::2])):.3f});"
        f" first search {times[0]:.2f} s, then a median of {statistics.median(times) * 1000:.1f} ms"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools", type=Path)
    parser.add_argument("questions", type=Path)
    parser.add_argument("--model", default="Xenova/all-MiniLM-L6-v2")
    options = parser.parse_args()
    rows = [json.loads(line) for line in options.questions.read_text("utf-8").splitlines()]
    with tempfile.TemporaryDirectory() as folder:
        spec, output = Path(folder, "spec.yaml"), Path(folder, "out")
        spec.write_text(json.dumps(spec_for(options.tools), ensure_ascii=False), "utf-8")
        write_plainly(generate(check(spec, Settings(), output).project, Settings()), output)
        # The model stays where it is, and the vectors start afresh.
        os.environ.setdefault("HF_HOME", str(Path.home() / ".cache" / "huggingface"))
        os.environ["XDG_CACHE_HOME"] = folder
        ways = {"keywords": "", "meaning": options.model, "meaning, restarted": options.model}
        for way, model in ways.items():
            os.environ["TOOLC_SEARCH_MODEL"] = model
            with imported(output) as package:
                print(f"{way}: {measure(package.TOOLS, rows)}")


if __name__ == "__main__":
    main()
