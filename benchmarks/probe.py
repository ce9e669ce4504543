"""`toolc test --probe` on a hundred tools: `python -m benchmarks.probe`."""

import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HEAD = """
services: {shop: {base_url: "http://127.0.0.1:1"}}
types:
  Order:
    required: [id, status, total]
    properties:
      id: {type: integer}
      status: {enum: [open, packed, sent]}
      total: {type: number}
      note: {type: [string, "null"]}
      lines: {items: {properties: {name: {type: string}, count: {type: integer}}}}
tools:
"""
READ = """
  read_N:
    description: Get an order.
    args: {number: {type: integer, minimum: 1}, full: {type: boolean, default: true}}
    request:
      {service: shop, get: "/N/{number}", errors: {404: None.}, reply: {schema: {type: Order}}}
    result:
      - "{response.id} is {response.status}: {response.total:.2f} EUR"
      - {if: response.note, line: "{truncate(response.note, 80)}"}
      - {if: full, each: response.lines, line: "{item.count} x {item.name}"}
    tests: [{args: {number: 1}, replies: [{json: {id: 1, status: open, total: 2}}]}]
"""
WRITE = """
  write_N:
    description: Change an order.
    args: {number: {type: integer, minimum: 1}, note: {type: string, optional: true}}
    steps:
      - {request: {service: shop, get: "/N/{number}", reply: {schema: {type: Order}}}, as: old}
      - {require: old.status == 'open', else: It is too late.}
      - request:
          service: shop
          put: /N/{number}
          json: {note: "{note}"}
          reply: {schema: {type: Order}}
        as: new
    result: "{new.id} now costs {new.total:.2f} EUR."
"""


def main() -> None:
    tools = [(READ if n % 4 else WRITE).replace("_N", f"_{n}") for n in range(100)]
    with tempfile.TemporaryDirectory() as folder:
        (spec := Path(folder) / "shop.yaml").write_text(HEAD + "".join(tools))
        command = [str(Path(sys.executable).with_name("toolc")), "test", str(spec), "--probe"]
        started = time.perf_counter()
        said = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    used, calls = resource.getrusage(resource.RUSAGE_CHILDREN), re.findall(r"(\d+) calls", said)
    print(said.splitlines()[-2])
    print(
        f"{sum(map(int, calls)):,} calls in {used.ru_utime + used.ru_stime:.1f} s of CPU time"
        f" and {time.perf_counter() - started:.1f} s by the clock, with the build."
    )


if __name__ == "__main__":
    main()
