"""The build's cache, in the user's cache folder.

A key is a digest of all that a value was computed from, toolc's own code included. So an entry is
never stale, and a cache that cannot be opened or written is simply not used.
"""

import functools
import hashlib
import os
import pickle
import sqlite3
import stat
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import resources
from pathlib import Path
from typing import Any, Self, TypeVar

from platformdirs import user_cache_path

_Input = TypeVar("_Input")
_Output = TypeVar("_Output")
_KEPT_SECONDS = 14 * 86400
# No input or output of a build is this large.
_MOST_BYTES = 2**29


class Cache:
    def __init__(self) -> None:
        self._new: dict[bytes, bytes] = {}
        self._database: sqlite3.Connection | None = None
        with suppress(OSError, sqlite3.Error):
            folder = user_cache_path("toolc")
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._database = sqlite3.connect(folder / "builds.db", timeout=1)
            self._database.execute(
                "CREATE TABLE IF NOT EXISTS entries (key PRIMARY KEY, added, value)"
            )
            self._database.execute("CREATE INDEX IF NOT EXISTS by_age ON entries (added)")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._database is None:
            return
        now = time.time()
        with suppress(sqlite3.Error), self._database:
            if self._new:
                self._database.execute("DELETE FROM entries WHERE added < ?", [now - _KEPT_SECONDS])
                rows = ((key, now, value) for key, value in self._new.items())
                self._database.executemany("REPLACE INTO entries VALUES (?, ?, ?)", rows)
        self._database.close()

    def key(self, *inputs: object) -> bytes:
        """Digest plain data, whose `repr` says all of it."""
        text = repr(inputs).encode(errors="surrogatepass")
        return hashlib.blake2b(text, digest_size=32, key=_installation()).digest()

    def get(self, key: bytes) -> bytes | None:
        if key not in self._new and self._database is not None:
            with suppress(sqlite3.Error):
                for [value] in self._database.execute(
                    "SELECT value FROM entries WHERE key = ?", [key]
                ):
                    return bytes(value)
        return self._new.get(key)

    def put(self, key: bytes, value: bytes) -> None:
        self._new[key] = value

    def call(self, function: Callable[[_Input], _Output], argument: _Input) -> _Output:
        """Call a module's function, whose argument is all that it reads."""
        return self._map(function, [argument], lambda given: list(map(function, given)))[0]

    def call_each(
        self, function: Callable[[Sequence[_Input]], list[_Output]], arguments: Sequence[_Input]
    ) -> list[_Output]:
        """Do the same for a function that is quicker on many arguments at once."""
        return self._map(function, arguments, function)

    def _map(
        self,
        function: Callable[..., Any],
        arguments: Sequence[_Input],
        compute: Callable[[Sequence[_Input]], list[_Output]],
    ) -> list[_Output]:
        keys = [self.key(function.__module__, function.__qualname__, it) for it in arguments]
        stored = {key: self.get(key) for key in keys}
        missing = {key: it for key, it in zip(keys, arguments, strict=True) if stored[key] is None}
        outputs = dict(zip(missing, compute([*missing.values()]) if missing else [], strict=True))
        for key, output in outputs.items():
            self.put(key, pickle.dumps(output))
        outputs |= {key: pickle.loads(value) for key, value in stored.items() if value}
        return [outputs[key] for key in keys]


def digest(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=32).hexdigest()


def file_digest(path: str | Path) -> str:
    """Digest a file's content. Its time and size can stay the same through an edit."""
    with suppress(OSError, ValueError):
        if os.path.isdir(path):
            names = [name for name in os.listdir(path) if name[0] != "." and name != "__pycache__"]
            return digest(ascii(sorted(names)).encode())
        # A pipe can be read only once, and the build is to do that. It is never the same twice.
        if not stat.S_ISREG((status := os.stat(path)).st_mode):
            return os.urandom(16).hex()
        with open(path, "rb", buffering=0) as file:
            return digest(file.read(min(status.st_size, _MOST_BYTES)))
    return "unreadable"


@functools.cache
def _installation() -> bytes:
    """Digest toolc's own files and the packages beside them, any of which may be a new one."""
    found = [sys.version]
    for package in ("toolc", "toolc_templates"):
        for parent, folders, files in os.walk(str(resources.files(package))):
            folders[:] = sorted(name for name in folders if name != "__pycache__")
            found += [file_digest(os.path.join(parent, name)) for name in sorted(files)]
    for folder in filter(os.path.isdir, sys.path):
        found += sorted(name for name in os.listdir(folder) if name.endswith(".dist-info"))
    return digest(ascii(found).encode()).encode()
