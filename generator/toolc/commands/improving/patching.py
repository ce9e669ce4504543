"""The kept wording as changes to files: shown as a diff, or written."""

import difflib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from toolc.commands.improving.editing import with_value
from toolc.commands.improving.wording import Wording
from toolc.core.diagnostics import Problem, Span
from toolc.core.sources import Node, read_text
from toolc.core.sources.saving import LINE, edited_bytes, replace_file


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
