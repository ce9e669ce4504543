"""The cache's entry for a whole build, which saves even loading the specs when nothing changed."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from toolc.cache import Cache, digest, file_digest

# A file of one of these kinds may become an input merely by lying beside another.
_FOUND_BESIDE = (".py", ".sql", ".json", ".yaml", ".yml", ".toml")


class LastBuild:
    """`request` is all that was asked of the build, and `trees` are the folders it searches."""

    def __init__(self, cache: Cache, request: object, trees: Iterable[Path], target: Path) -> None:
        self._cache = cache
        self._target = target
        self._key = cache.key("build", os.getcwd(), request, [[*self._tree(it)] for it in trees])
        self._inputs: dict[str, str] = {}
        self._folders: dict[str, list[str]] = {}

    def report(self) -> Any:
        """Return what `save` was given, if a build would now do just what it did then."""
        entry = json.loads(self._cache.get(self._key) or "null")
        is_current = (
            entry is not None
            and all(self._beside(name) == seen for name, seen in entry["folders"].items())
            and all(file_digest(name) == seen for name, seen in entry["files"].items())
        )
        return entry["report"] if is_current else None

    def note_input(self, path: Path) -> None:
        """Digest a file before it is read, so that an edit made during the build is not missed."""
        if str(path) not in self._inputs:
            self._inputs[str(path)] = file_digest(path)
        if str(path.parent) not in self._folders:
            self._folders[str(path.parent)] = self._beside(str(path.parent))

    def save(self, outputs: Mapping[Path, str], report: Any) -> None:
        files = self._inputs | {str(path): digest(text.encode()) for path, text in outputs.items()}
        entry = {"folders": self._folders, "files": files, "report": report}
        self._cache.put(self._key, json.dumps(entry).encode())

    def _beside(self, folder: str) -> list[str]:
        with suppress(OSError, ValueError):
            names = [name for name in os.listdir(folder) if name.lower().endswith(_FOUND_BESIDE)]
            return sorted(name for name in names if Path(folder, name) != self._target)
        return []

    def _tree(self, root: Path) -> Iterator[str]:
        yield str(root)
        for parent, folders, files in os.walk(root):
            kept = [name for name in folders if name[0] != "." and name != "__pycache__"]
            folders[:] = sorted(name for name in kept if Path(parent, name) != self._target)
            yield from (os.path.join(parent, name) for name in sorted(files))
