"""`[tool.toolc]` in the nearest pyproject.toml."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from toolc.core.diagnostics import Problem, Span, did_you_mean, listed
from toolc.core.sources import read_text

_KINDS: dict[str, tuple[type, str]] = {
    "specs": (str, "a path"),
    "output": (str, "a path"),
    "templates": (str, "a path"),
    "questions": (str, "a path"),
    "hosts": (list, "a list of names"),
    "lint": (dict, "a table"),
}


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

    def place(self, word: str) -> Span:
        """Point at a key or value in the settings."""
        return _find(self.file, word)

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


def _read(path: Path) -> Settings:
    file = Span(path, read_text(path).text)
    try:
        tools = tomllib.loads(file.text).get("tool")
    except tomllib.TOMLDecodeError as error:
        at = re.search(r"line (\d+)", str(error))
        place = file.whole_line(int(at[1]) if at else 1)
        raise Problem("settings", f"Invalid TOML: {error}.", place) from None
    table = tools.get("toolc") if isinstance(tools, dict) else None
    if not isinstance(table, dict):
        return Settings()
    values: dict[str, Any] = {}
    for key, value in {"specs": "specs", "output": "generated", **table}.items():
        if key not in _KINDS:
            message = f"Unknown setting `{key}`.{did_you_mean(key, _KINDS)}"
            raise Problem("settings", message, _find(file, key), f"Settings: {listed(_KINDS)}.")
        kind, wanted = _KINDS[key]
        if not isinstance(value, kind):
            raise Problem("settings", f"The setting `{key}` must be {wanted}.", _find(file, key))
        if isinstance(value, str):
            value = path.parent / value
        values[key] = tuple(map(str, value)) if isinstance(value, list) else value
    return Settings(**values, file=file)


def _find(file: Span, word: str) -> Span:
    table = max(file.text.find("[tool.toolc"), 0)
    found = re.compile(rf"(?<![\w-]){re.escape(word)}(?![\w-])").search(file.text, table)
    return file.within(*found.span()) if found else file.within(table, table + 1)
