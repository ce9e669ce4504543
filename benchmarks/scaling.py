"""What ten times the tools, table rows or reply size costs: `python -m benchmarks.scaling`."""

import asyncio
import json
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import httpx

from toolc.pipeline.build import check, generate
from toolc.pipeline.importer import imported, write_plainly
from toolc.settings import Settings

# Whatever else the machine does can only add to a time, so the least is taken.
ROUNDS = 5
SERVICE = "services: {api: {base_url: 'http://api.test'}}\n"


def build(folder: Path, spec: str) -> float:
    (folder / "spec.yaml").write_text(spec)
    before = time.process_time()
    checked = check(folder / "spec.yaml", Settings(), folder / "out")
    files = generate(checked.project, Settings())
    seconds = time.process_time() - before
    write_plainly(files, folder / "out")
    return seconds


def tools(folder: Path, count: int) -> float:
    tool = """
  get_{n}:
    description: Get record {n}.
    args: {{id: {{type: integer, description: Its id.}}}}
    request: {{service: api, get: "/r{n}/{{id}}"}}
    result: "{{response.name}}"
"""
    return build(folder, f"{SERVICE}tools:{''.join(tool.format(n=n) for n in range(count))}")


def rows(folder: Path, count: int) -> float:
    (folder / "t.csv").write_text("sku,price\n" + "".join(f"s{n},{n}.50\n" for n in range(count)))
    tool = "{description: Add up., result: '{sum(row.price for row in tables.t)}'}"
    return build(folder, f"tables: {{t: t.csv}}\ntools: {{t: {tool}}}")


def reply(folder: Path, count: int) -> float:
    build(folder, SERVICE + "tools: {t: {description: Get it., request: {service: api, get: /}}}")
    body = json.dumps([{"id": n, "text": "word " * 15, "price": 1.5} for n in range(count)])
    with imported(folder / "out") as package:
        package.configure(transport=httpx.MockTransport(lambda _: httpx.Response(200, text=body)))
        package.TOOLS["t"].call_sync()
        before = time.process_time()
        if asyncio.run(package.TOOLS["t"].call()).is_error:
            raise SystemExit("The call failed.")
        return time.process_time() - before


def main() -> None:
    sizes: dict[Callable[[Path, int], float], int] = {tools: 300, rows: 5000, reply: 8000}
    for measure, count in sizes.items():
        with tempfile.TemporaryDirectory() as folder:
            rounds = [
                [measure(Path(folder), n) for n in (count, 10 * count)] for _ in range(ROUNDS)
            ]
        small, large = map(min, zip(*rounds, strict=True))
        print(
            f"{measure.__name__:6}{count:6,}: {small:.2f} s; ten times that: {large / small:.1f}x"
        )


if __name__ == "__main__":
    main()
