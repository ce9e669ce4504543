"""Waits for a build's inputs to change.

They are few, and may lie anywhere or not exist yet, so their stamps are simply polled. That also
works on mounted and network folders, which send no notifications.
"""

import os
import stat
import time
from collections.abc import Iterator
from pathlib import Path

from toolc.loader.text_files import BEFORE_READING
from toolc.settings import Settings

_POLL_SECONDS = 0.2


def changes_to_inputs(specs: Path, settings: Settings) -> Iterator[None]:
    """Yield at once, and again whenever a file changes that the caller read in between."""
    stamps: dict[Path, tuple[int, int] | None] = {}

    def listed() -> set[Path]:
        return {*specs.rglob("*.y*ml"), *(settings.templates or specs).rglob("*.jinja")}

    # A file is stamped before it is read, so that an edit made during a build is not missed.
    BEFORE_READING.set(lambda path: stamps.setdefault(path, _stamp(path)))
    while True:
        stamps.clear()
        stamps.update({path: _stamp(path) for path in listed()})
        yield
        while all(stamps.get(path) == _stamp(path) for path in {*stamps, *listed()}):
            time.sleep(_POLL_SECONDS)


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    if stat.S_ISDIR(status.st_mode):
        # A folder's own time changes with each editor's backup, and with an output inside it.
        return 0, hash(frozenset([*path.glob("*.y*ml"), *path.glob("[!.]*/**/*.y*ml")]))
    return status.st_mtime_ns, status.st_size
