"""Finds the specs in a folder, among the documents and data that lie beside them."""

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from toolc.diagnostics import Problem
from toolc.sources import URL_INDEX, read_text

DOCUMENT_HEAD = re.compile(r"""(?:^|\A\s*\{\s*)["']?(?:openapi|swagger)["']?\s*:\s*["']?\d""", re.M)
# Any mention of a YAML or JSON file: in `$ref`, a discriminator's mapping, `openapi` or `file`.
_MENTION = re.compile(
    r"""^[^#\n]*?["']?[\w$]+["']?\s*:\s*["']?([^\s"'#{][^"'#\n{,]*\.(?:ya?ml|json))\b""", re.M
)
_REFERENCE = re.compile(r"""\$ref["']?\s*:\s*["']?([^\s"'#][^"'#\n,}]*)""")


def find_specs(folder: Path, not_specs: Iterable[Path]) -> list[Path]:
    skipped = {path.resolve() for path in not_specs}
    candidates: list[Path] = []
    for parent, folders, files in os.walk(folder):
        folders[:] = [
            name
            for name in folders
            if not name.startswith(".")
            and Path(parent, name).resolve() not in skipped
            and not Path(parent, name, "pyvenv.cfg").exists()
        ]
        # A leading dot or tilde marks an editor's or the system's own files.
        names = [name for name in files if re.fullmatch(r"(?i)[^.~].*\.ya?ml", name)]
        candidates += [Path(parent, name) for name in names]
    for path in candidates:
        text = _text(path)
        if DOCUMENT_HEAD.search(text):
            _skip_with_references(path, skipped)
        else:
            for name in re.findall(r"""\b(?:openapi|file)["']?:\s*["']?([^"'#\n,}]+)""", text):
                _skip_with_references(path.parent / name.strip(), skipped)
    return sorted((path for path in candidates if path.resolve() not in skipped), key=Path.as_posix)


def _skip_with_references(first: Path, skipped: set[Path]) -> None:
    waiting = [first]
    while waiting:
        path = waiting.pop()
        if not os.path.isfile(path) or path.resolve() in skipped:
            continue
        skipped.add(path.resolve())
        text = _text(path)
        names = {unquote(name.strip()) for name in _REFERENCE.findall(text)}
        if "discriminator" in text and path.suffix != ".json":
            names.update(_MENTION.findall(text))
        with suppress(OSError, ValueError):
            names.update(json.loads((path.parent / URL_INDEX).read_bytes()).values())
        waiting += [path.parent / name for name in names]


def _text(path: Path) -> str:
    try:
        return read_text(path).text
    except Problem:
        # If it is a spec, reading it as one will say what is wrong.
        return ""
