"""Defaults in the generated models are what readers and type checkers take them for."""

import subprocess
import sys

import pytest
import yaml

from support import call

SPEC = """
types:
  Box: {properties: {size: {type: number, default: 2, description: Its size.}, name: {type: string}}}
  Tree: {properties: {kids: {type: array, items: {type: Tree}, default: []}}}
tools:
  pack:
    description: Pack it.
    args:
      Box: {type: integer, default: 1}
      amount: {type: number, default: 1, minimum: 0}
      count: {type: integer, default: 2.0}
      note: {type: string, optional: true, description: A note.}
      rates: {type: array, items: {type: number}, default: [1, 0.5]}
      box: {type: Box, default: {size: 3}}
      boxes: {type: object, additionalProperties: {type: Box}, default: {a: {}}}
      odd: {type: Box, default: {other-key: 1}}
      tree: {type: Tree, default: {kids: [{}]}}
    result: "{[amount, count, rates, box, boxes, odd, tree]}"
"""


def test_a_default_is_written_as_a_value_of_its_type(project):
    package = project.build(SPEC)
    code = (project.folder / "generated/tools/pack.py").read_text()
    for line in (
        "amount: Decimal = Field(default=Decimal(1), ge=0)",
        "count: int = 2",
        'note: str | None = Field(default=None, description="A note.")',
        'rates: list[Decimal] = [Decimal(1), Decimal("0.5")]',
        'size: Decimal = Field(default=Decimal(2), description="Its size.")',
        "box: Box = Box(size=Decimal(3))",
        'boxes: dict[str, Box] = {"a": Box()}',
    ):
        assert f"    {line}\n" in code
    assert yaml.safe_load(call(package, "pack").text) == [
        *(1, 2, [1, 0.5], {"size": 3}, {"a": {"size": 2}}),
        *({"size": 2, "other-key": 1}, {"kids": [{"kids": []}]}),
    ]


@pytest.mark.slow
def test_a_type_checker_lets_every_default_be_left_out(project):
    project.build(SPEC)
    project.write(
        "use.py", "from generated.tools.pack import Box, PackArgs\n\nPackArgs(box=Box())\n"
    )
    command = [sys.executable, "-m", "mypy", "--strict", "use.py"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
