"""Remembers a build that went well, so that it need not be repeated while nothing has changed.

Files are compared by their content. Times and sizes can stay the same through an edit.
"""

import functools
import hashlib
import json
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib import resources
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from toolc.core.sources.text import BEFORE_READING

# A file of one of these kinds may become an input merely by lying beside another.
_FOUND_BESIDE = (".py", ".sql", ".json", ".yaml", ".yml", ".toml")
# No input or output is this large.
_MOST_BYTES = 2**29


class BuildMemo:
    """`request` is all that was asked of the build, and `trees` are the folders it searches."""

    def __init__(self, request: object, trees: Iterable[Path], target: Path) -> None:
        key = hashlib.sha256(ascii((os.getcwd(), request)).encode()).hexdigest()[:32]
        self._file = user_cache_path("toolc") / "builds" / f"{key}.json"
        self._target = target
        self._surroundings = _digest(ascii([_installation(), *map(self._tree, trees)]).encode())
        self._inputs: dict[str, str] = {}
        self._folders: dict[str, list[str]] = {}

    def recall(self) -> Any:
        """Return what `remember` was given, if a build would now do just what it did then."""
        with suppress(OSError, ValueError, LookupError, TypeError):
            memo = json.loads(self._file.read_bytes())
            if (
                memo["surroundings"] == self._surroundings
                and all(self._beside(name) == seen for name, seen in memo["folders"].items())
                and all(_content(name) == seen for name, seen in memo["files"].items())
            ):
                return memo["said"]
        return None

    @contextmanager
    def watching(self) -> Iterator[None]:
        outer = BEFORE_READING.get(None)

        def note(path: Path) -> None:
            # It is digested before it is read, so that an edit made during the build is not missed.
            if str(path) not in self._inputs:
                self._inputs[str(path)] = _content(str(path))
            if str(path.parent) not in self._folders:
                self._folders[str(path.parent)] = self._beside(str(path.parent))
            if outer:
                outer(path)

        token = BEFORE_READING.set(note)
        try:
            yield
        finally:
            BEFORE_READING.reset(token)

    def remember(self, outputs: dict[Path, str], said: Any) -> None:
        files = self._inputs | {str(path): _digest(text.encode()) for path, text in outputs.items()}
        memo = {"surroundings": self._surroundings, "folders": self._folders, "files": files}
        with suppress(OSError):
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._file.write_text(json.dumps(memo | {"said": said}))

    def _beside(self, folder: str) -> list[str]:
        with suppress(OSError, ValueError):
            names = [name for name in os.listdir(folder) if name.lower().endswith(_FOUND_BESIDE)]
            return sorted(name for name in names if Path(folder, name) != self._target)
        return []

    def _tree(self, root: Path) -> list[str]:
        found = [str(root)]
        for parent, folders, files in os.walk(root):
            kept = [name for name in folders if name[0] != "." and name != "__pycache__"]
            folders[:] = sorted(name for name in kept if Path(parent, name) != self._target)
            found += [os.path.join(parent, name) for name in sorted(files)]
        return found


def _digest(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=32).hexdigest()


def _content(path: str) -> str:
    with suppress(OSError, ValueError):
        # A pipe can be read only once, and the build is to do that. It is never the same twice.
        if not stat.S_ISREG((status := os.stat(path)).st_mode):
            return os.urandom(16).hex()
        with open(path, "rb", buffering=0) as file:
            return _digest(file.read(min(status.st_size, _MOST_BYTES)))
    return "unreadable"


@functools.cache
def _installation() -> list[object]:
    """Describe toolc's own files and the packages beside them, any of which may be a new one."""
    found: list[object] = [sys.version]
    for package in ("toolc", "toolc_templates"):
        for parent, folders, files in os.walk(str(resources.files(package))):
            folders[:] = sorted(name for name in folders if name != "__pycache__")
            found += [_content(os.path.join(parent, name)) for name in sorted(files)]
    for folder in filter(os.path.isdir, sys.path):
        found += sorted(name for name in os.listdir(folder) if name.endswith(".dist-info"))
    return found
