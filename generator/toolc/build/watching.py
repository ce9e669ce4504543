"""Waits for a build's inputs to change.

They are few, and may lie anywhere or not exist yet, so their stamps are simply polled. That also
works on mounted and network folders, which send no notifications.
"""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from toolc.settings import Settings
from toolc.sources.text import FILES_WANTED

_POLL_SECONDS = 0.2


def changes_to_inputs(specs: Path, settings: Settings) -> Iterator[None]:
    """Yield at once, and again whenever a file changes that the caller read in between."""
    wanted: set[Path] = set()
    FILES_WANTED.set(wanted)

    def stamps() -> dict[Path, tuple[int, int]]:
        paths = {*wanted, *specs.rglob("*.y*ml"), *(settings.templates or specs).rglob("*.jinja")}
        found = {}
        for path in paths:
            with suppress(OSError, ValueError):
                status = os.stat(path)
                found[path] = (status.st_mtime_ns, status.st_size)
        return found

    while True:
        # Taken before the build, so that an edit made during it is not missed.
        before = stamps()
        yield
        seen = stamps() | before
        while stamps() == seen:
            time.sleep(_POLL_SECONDS)
