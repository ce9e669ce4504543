"""The kept wording as changes to files: shown as a diff, or written."""

import difflib
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from toolc.commands.improving.editing import with_value
from toolc.commands.improving.wording import Wording
from toolc.core.diagnostics import Problem, Span
from toolc.core.sources import Node, read_text

_LINE = re.compile(r"[^\r\n]*(?:\r{0,2}\n|\r)|[^\r\n]+")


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
        old, new = (_LINE.findall(data.decode(self.encoding)) for data in (self.before, self.after))
        lines = difflib.unified_diff(old, new, f"a/{name}", f"b/{name}")
        unended = "\n\\ No newline at end of file\n"
        return "".join(line if line.endswith(("\n", "\r")) else line + unended for line in lines)

    def apply(self) -> None:
        """Swap the file whole, so that a full disk cannot leave half a spec."""
        target = self.file.resolve()
        # A swap would get past a file's own permissions, so they are tried first.
        target.open("r+b").close()
        with tempfile.TemporaryDirectory(prefix=".toolc-", dir=target.parent) as folder:
            staged = Path(folder, "spec")
            staged.write_bytes(self.after)
            shutil.copymode(target, staged)
            staged.replace(target)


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
    text = saved.decode(file.encoding)
    body = text.lstrip("\ufeff").rstrip("\x1a")
    head, _, tail = text.partition(body)
    lines = _merged(_LINE.findall(body), _LINE.findall(old), _LINE.findall(new), file.newline)
    return Patch(path, saved, f"{head}{''.join(lines)}{tail}".encode(file.encoding), file.encoding)


def _merged(saved: list[str], old: list[str], new: list[str], newline: str) -> Iterator[str]:
    """Take unchanged lines as they were saved, since a file may mix its line endings."""
    for kind, start, end, new_start, new_end in difflib.SequenceMatcher(
        None, old, new
    ).get_opcodes():
        if kind == "equal":
            yield from saved[start:end]
        else:
            yield from (line.replace("\n", newline) for line in new[new_start:new_end])
