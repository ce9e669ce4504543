"""Apply new wording to spec files, or show it as a diff."""

import difflib
import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from toolc.diagnostics import Problem, Span
from toolc.evaluation.improve.wording import Wording
from toolc.loader import Node, parse, read_text
from toolc.loader.node import Key
from toolc.loader.text_files import LINE, edited_bytes, replace_file
from toolc.loader.yaml_scalars import plain_scalar

# A new key goes after the last of those that come before it here.
_ORDER = ("type", "description", "use_when", "avoid_when", "questions", "args")
_PLAIN = re.compile(r"[^\W\d](?:(?!: | #).)*(?<![: ])")
_PLAIN_IN_BRACES = re.compile(r"[^\W\d][\w .'()/;-]*(?<! )")


class Uneditable(Exception):
    pass


def with_value(file: Path, text: str, path: tuple[Key, ...], value: Any) -> str:
    """Raise `Uneditable` unless the new text reads as the old with just this value changed."""
    node = root = parse(file, text, [])
    at = 0
    while at < len(path) - 1 and isinstance(node[path[at]].value, dict):
        node, at = node[path[at]], at + 1
    for key in reversed(path[at + 1 :]):
        value = {key: value}
    name = str(path[at])
    edited = _replaced(node, name, value) if name in node else _inserted(node, name, value)
    try:
        if parse(file, edited, []).value == _changed(root.value, path[: at + 1], value):
            return edited
    except Problem:
        pass
    where = ".".join(map(str, path))
    raise Uneditable(f"`{where}` cannot be set without changing more, as through a YAML alias")


def _changed(data: dict[Key, Any], path: tuple[Key, ...], value: Any) -> dict[Key, Any]:
    return data | {path[0]: _changed(data[path[0]], path[1:], value) if path[1:] else value}


def _position(node: Node) -> tuple[int, int, int, int]:
    return node.source.locator.locate(node.path)


def _opening_brace(mapping: Node) -> int | None:
    found = re.compile(r"(?:[&!]\S+\s+)*\{").match(mapping.source.text, _position(mapping)[2])
    return found.end() if found else None


def _replaced(mapping: Node, name: str, value: Any) -> str:
    text, (key_start, _, start, end) = mapping.source.text, _position(mapping[name])
    if key_start < _position(mapping)[2]:
        # It was merged in from elsewhere, and a key of the mapping's own overrides it.
        return _inserted(mapping, name, value)
    new = _written(value, _opening_brace(mapping) is not None, text[key_start] == '"')
    old = text[start:end]
    # The line that opens a block of text may end in a comment.
    comment = re.match(r"[|>]\S*([ \t]+#.*)", old)
    gap = " " if text[start - 1] == ":" else ""
    rest = text[start + len(old.rstrip()) :]
    return f"{text[:start]}{gap}{new}{comment[1] if comment else ''}{rest}"


def _inserted(mapping: Node, name: str, value: Any) -> str:
    text, brace, start = mapping.source.text, _opening_brace(mapping), _position(mapping)[2]
    own = {key: place for key, child in mapping.items() if (place := _position(child))[0] >= start}
    as_json = any(text[place[0]] == '"' for place in own.values())
    entry = f"{_written(name, True, as_json)}: {_written(value, brace is not None, as_json)}"
    earlier = _ORDER[: _ORDER.index(name)] if name in _ORDER else tuple(own)
    # A block's end lies past the comments that follow it, so only a one-piece value is built on.
    ends = [
        len(text[: own[key][3]].rstrip())
        for key in earlier
        if key in own and (isinstance(mapping.value[key], str) or text[own[key][2]] in "[{")
    ]
    if brace is not None:
        if ends:
            return f"{text[: max(ends)]}, {entry}{text[max(ends) :]}"
        return f"{text[:brace]}{entry}{', ' if mapping.value else ''}{text[brace:]}"
    first = min((place[0] for place in own.values()), default=start)
    line_start = text.rfind("\n", 0, first) + 1
    indent = text[line_start:first]
    if isinstance(value, list | dict):
        entry = f"{_written(name, True, as_json)}:{_block(value, f'{indent}  ')}"
    if not ends:
        return f"{text[:line_start]}{indent}{entry}\n{text[line_start:]}"
    line_end = f"{text}\n".index("\n", max(ends))
    return f"{text[:line_end]}\n{indent}{entry}{text[line_end:]}"


def _block(value: list[Any] | dict[str, Any], indent: str) -> str:
    if isinstance(value, list):
        return "".join(f"\n{indent}- {_written(item)}" for item in value)
    return "".join(f"\n{indent}{_written(key)}: {_written(item)}" for key, item in value.items())


def _written(value: Any, in_braces: bool = False, as_json: bool = False) -> str:
    if isinstance(value, list) and not as_json:
        return f"[{', '.join(_written(item, True) for item in value)}]"
    if isinstance(value, dict) and not as_json:
        pairs = (f"{_written(key, True)}: {_written(item, True)}" for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    pattern = _PLAIN_IN_BRACES if in_braces else _PLAIN
    is_plain = not as_json and pattern.fullmatch(value) and plain_scalar(value) == value
    return str(value) if is_plain else json.dumps(value, ensure_ascii=False)


def edited_text(node: Node, text: str, wording: Wording) -> str:
    """Write a wording into the text of the file that has the tool `node`."""
    for path, value in wording.entries():
        text = with_value(node.source.file, text, (*node.path, *path), value)
    return text


@dataclass(frozen=True)
class Patch:
    file: Path
    before: bytes
    after: bytes
    encoding: str

    def diff(self) -> str:
        name = Path(os.path.relpath(self.file)).as_posix()
        old, new = (LINE.findall(data.decode(self.encoding)) for data in (self.before, self.after))
        lines = difflib.unified_diff(old, new, f"a/{name}", f"b/{name}")
        unended = "\n\\ No newline at end of file\n"
        return "".join(line if line.endswith(("\n", "\r")) else line + unended for line in lines)

    def apply(self) -> None:
        replace_file(self.file, self.after)


def patches(wordings: Mapping[str, Wording], nodes: Mapping[str, Node]) -> list[Patch]:
    texts = {nodes[name].source: nodes[name].source.text for name in wordings}
    for name, wording in wordings.items():
        source = nodes[name].source
        texts[source] = edited_text(nodes[name], texts[source], wording)
    return [_patch(source.file, source.text, text) for source, text in texts.items()]


def _patch(path: Path, old: str, new: str) -> Patch:
    file, saved = read_text(path), path.read_bytes()
    if file.text != old:
        help = "Run the command again. The replies so far are remembered."
        raise Problem("unwritable-file", "This file changed during the run.", Span(path), help)
    return Patch(path, saved, edited_bytes(file, new), file.encoding)
