"""What the rules that need the compiler find in real documents, for someone to judge.

`python -m benchmarks.linting.promises DOCUMENT...` makes a tool of each operation, with the
document's own description and the `fields` that `toolc import` chooses.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

RULES = ("broken-promise", "unobtainable-id")


def toolc(folder: str, *arguments: str) -> str:
    command = [str(Path(sys.executable).with_name("toolc")), *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout


def report(document: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        toolc(folder, "import", str(document.resolve()), "--all", "--name", "api")
        [file] = Path(folder, "specs").glob("*.yaml")
        spec = yaml.load(file.read_bytes(), yaml.CSafeLoader)
        for tool in spec["tools"].values():
            tool.pop("description", None)
        file.write_text(json.dumps(spec, ensure_ascii=False), "utf-8")
        findings = json.loads(toolc(folder, "lint", "--format", "json"))
    print(f"{document.name}: {len(spec['tools'])} tools")
    for finding in findings:
        if finding["rule"] in RULES:
            print(f"  {finding['rule']} {finding['tool']}: {finding['message']}")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        report(Path(name))
