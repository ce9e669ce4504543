"""Writes an edit back to a user's file, and changes nothing else about it."""

import difflib
import re
import shutil
import tempfile
from pathlib import Path

from toolc.core.sources.text import TextFile

LINE = re.compile(r"[^\r\n]*(?:\r?\n|\r)|[^\r\n]+")


def edited_bytes(file: TextFile, edited: str) -> bytes:
    """Keep the lines that stay as they were saved, since a file may mix its line endings."""
    text = file.path.read_bytes().decode(file.encoding)
    saved, new, lines = LINE.findall(text), LINE.findall(edited), list[str]()
    matcher = difflib.SequenceMatcher(None, LINE.findall(file.text), new)
    for kind, start, end, new_start, new_end in matcher.get_opcodes():
        added = (line.replace("\n", file.newline) for line in new[new_start:new_end])
        lines += saved[start:end] if kind == "equal" else added
    return "".join(lines).encode(file.encoding)


def replace_file(path: Path, data: bytes) -> None:
    """Swap the file whole, so that a full disk cannot leave half of it."""
    target = path.resolve()
    # A swap would get past a file's own permissions, so they are tried first.
    target.open("r+b").close()
    with tempfile.TemporaryDirectory(prefix=".toolc-", dir=target.parent) as folder:
        staged = Path(folder, "edited")
        staged.write_bytes(data)
        shutil.copymode(target, staged)
        staged.replace(target)
