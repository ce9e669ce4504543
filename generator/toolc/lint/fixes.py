"""Apply fixes to spec files, leaving every other byte unchanged."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from toolc.diagnostics import Diagnostic, Fix, Problem, Span
from toolc.loader import TextFile, parse, read_text
from toolc.loader.text_files import replace_file

_WORDING = ("description", "use_when", "avoid_when")


def apply_fixes(diagnostics: Iterable[Diagnostic]) -> int:
    """Return how many fixes were made. Raises `Problem` if a file cannot be read or written."""
    by_file: dict[Path, set[Fix]] = {}
    for diagnostic in diagnostics:
        if diagnostic.fix:
            by_file.setdefault(diagnostic.fix.span.file, set()).add(diagnostic.fix)
    return sum(_fix_file(read_text(path), fixes) for path, fixes in by_file.items())


def _fix_file(file: TextFile, offered: set[Fix]) -> int:
    fixes: list[Fix] = []
    for fix in sorted(offered, key=lambda f: (f.span.start, f.span.end, f.replacement)):
        # A file that was edited after it was read no longer has these offsets.
        if fix.span.text == file.text and (not fixes or fixes[-1].span.end <= fix.span.start):
            fixes.append(fix)
    fixes = _harmless(file, _shape(file.path, file.text), [], fixes) if fixes else []
    if fixes:
        try:
            # Read the file again, because `file.text` has normalised line endings.
            saved = file.path.read_bytes().decode(file.encoding)
            edited = _edited(saved, fixes, _saved_offsets(saved))
            replace_file(file.path, edited.encode(file.encoding))
        except OSError as error:
            message = f"Cannot write `{file.path}`: {error.strerror or error}."
            raise Problem("unwritable-file", message, Span(file.path)) from None
    return len(fixes)


def _harmless(file: TextFile, shape: Any, accepted: list[Fix], fixes: list[Fix]) -> list[Fix]:
    """Add to `accepted` those of `fixes` that change nothing but the wording of tools."""
    edited = _edited(file.text, accepted + fixes, range(len(file.text) + 1))
    if shape is not None and _shape(file.path, edited) == shape:
        return accepted + fixes
    if len(fixes) == 1:
        return accepted
    half = len(fixes) // 2
    return _harmless(file, shape, _harmless(file, shape, accepted, fixes[:half]), fixes[half:])


def _shape(path: Path, text: str) -> Any:
    """Return the spec without its wording, to detect edits that reach further through an alias."""
    try:
        root = parse(path, text)
    except Problem:
        return None
    tools = {
        name: {k: str if k in _WORDING and tool.text(k) else v.value for k, v in tool.items()}
        for name, tool in root["tools"].items()
    }
    return {key: child.value for key, child in root.items()} | {"tools": tools}


def _saved_offsets(saved: str) -> list[int]:
    """Map each offset in the normalised text to its offset in the saved text."""
    characters = re.finditer(r"\r\n|.", saved, re.S)
    return [*(character.start() for character in characters), len(saved)]


def _edited(text: str, fixes: list[Fix], offsets: list[int] | range) -> str:
    parts, at = [], 0
    for fix in fixes:
        parts += [text[at : offsets[fix.span.start]], fix.replacement]
        at = offsets[fix.span.end]
    return "".join(parts) + text[at:]
