"""`[tool.toolc]` in the nearest pyproject.toml."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from toolc.diagnostics import Diagnostic, Problem, Span
from toolc.loader import Node, read_text
from toolc.loader.node import Key
from toolc.loader.schema_errors import FileFormat, with_keys
from toolc.loader.toml_reader import parse_toml

_SCHEMA = with_keys(
    {
        "specs": {"type": "string", "description": "The path of a spec, or of a folder of them."},
        "output": {"type": "string", "description": "The path of the package to generate."},
        "templates": {"type": "string", "description": "The path of a folder of templates."},
        "questions": {"type": "string", "description": "The path of a file of questions."},
        "hosts": {"type": "array", "description": 'The hosts\' names, such as `["vedana"]`.'},
        "lint": {"type": "object", "description": "Write it as `[tool.toolc.lint]`."},
    }
)


@dataclass(frozen=True)
class Settings:
    specs: Path = Path("specs")
    output: Path = Path("generated")
    # A folder of templates that override or add to the built-in ones.
    templates: Path | None = None
    # The file of golden questions.
    questions: Path | None = None
    hosts: tuple[str, ...] | None = None
    # `[tool.toolc.lint]` as written. The linter checks it.
    lint: Mapping[str, Any] = field(default_factory=dict)
    file: Span = field(default_factory=lambda: Span(Path("pyproject.toml")))
    # Where the table is written, if it is.
    written: Node | None = field(default=None, compare=False, repr=False)

    def place(self, *keys: Key) -> Span:
        """Point at a setting, or at a part of one."""
        return self.node(None, *keys).span

    def node(self, value: Any, *keys: Key) -> Node:
        """Place a value under these keys of the table."""
        table = self.written if self.written is not None else parse_toml(self.file.file, "")
        return Node(value, table.source, (*table.path, *keys))

    @property
    def named_files(self) -> list[Path]:
        """What a folder of specs may hold that is not a spec."""
        return [path for path in (self.output, self.templates, self.questions) if path]


def load_settings(folder: Path | None = None) -> Settings:
    """Read the settings that apply in `folder`, by default the working folder."""
    folder = folder or Path()
    for level in range(len(folder.resolve().parents) + 1):
        path = folder.joinpath(*[".."] * level, "pyproject.toml")
        if path.is_file():
            return _read(path)
    return Settings()


def setting_problems(
    schema: dict[str, Any], table: Node
) -> Iterator[tuple[tuple[Key, ...], Diagnostic]]:
    """Yield each problem of a table, with the path of the value that has it."""
    for path, problem in FileFormat(schema, "The table", "settings", syntax="toml").problems(table):
        yield path, replace(problem, rule="settings")


def _read(path: Path) -> Settings:
    text = read_text(path).text
    table = parse_toml(path, text)["tool"]["toolc"]
    if not isinstance(table.value, dict):
        return Settings()
    for _, problem in setting_problems(_SCHEMA, table):
        raise Problem(problem.rule, problem.message, problem.place, problem.help)
    values: dict[str, Any] = {}
    for key, value in {"specs": "specs", "output": "generated", **table.value}.items():
        if isinstance(value, str):
            value = path.parent / value
        values[key] = tuple(map(str, value)) if isinstance(value, list) else value
    return Settings(**values, file=Span(path, text), written=table)
