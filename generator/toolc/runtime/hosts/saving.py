"""Saves a tool's files in a folder."""

import itertools
from pathlib import Path

from ..data.files import File


def save_file(file: File, folder: Path) -> Path:
    """Nothing is overwritten, and no link followed: a name that is taken gets a number."""
    folder.mkdir(parents=True, exist_ok=True)
    # A file system counts a name's bytes.
    name = Path(file.name.encode()[-240:].decode(errors="ignore"))
    path, numbers = folder / name, itertools.count(2)
    while True:
        try:
            with path.open("xb") as opened:
                opened.write(file.content)
            return path
        except FileExistsError:
            path = folder / f"{name.stem}-{next(numbers)}{name.suffix}"
