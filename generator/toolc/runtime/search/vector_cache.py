"""The vectors of tools' texts, kept on disk so that each is worked out, or paid for, once."""

import hashlib
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from ..call import LOG
from .sentence_model import search_library

# A function has no name, and a folder can change, so a model is known by this text's vector.
_PROBE = "Find the invoice for order 1042, and tell me what the weather is like in Lisbon."
# A hosted model's last digits differ from one request to the next.
_SAME_MODEL = 0.9999
# A function that counts a few words gives the probe nearly all zeros, as any other such one does.
_FEWEST_NUMBERS = 8
_TABLES = """
    CREATE TABLE IF NOT EXISTS models (id INTEGER PRIMARY KEY, probe BLOB);
    CREATE TABLE IF NOT EXISTS vectors (model, digest, vector BLOB, PRIMARY KEY (model, digest));
"""


class VectorCache:
    def __init__(self, vector_of: Callable[[str], Any]) -> None:
        self._numpy = search_library("numpy")
        self._probe = vector_of(_PROBE)
        self._is_usable = True
        self._is_known = self._numpy.count_nonzero(self._probe) >= _FEWEST_NUMBERS

    def read(self, texts: Iterable[str]) -> dict[str, Any]:
        found = {}
        query = "SELECT vector FROM vectors WHERE model = ? AND digest = ? AND length(vector) = ?"
        with self._tolerating(), self._opened() as (database, model):
            for text in texts:
                for (vector,) in database.execute(
                    query, (model, _digest(text), self._probe.nbytes)
                ):
                    found[text] = self._numpy.frombuffer(vector, "float32")
        return found

    def write(self, vectors: Mapping[str, Any]) -> None:
        with self._tolerating(), self._opened() as (database, model):
            rows = [(model, _digest(text), vector.tobytes()) for text, vector in vectors.items()]
            database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", rows)

    @contextmanager
    def _opened(self) -> Iterator[tuple[sqlite3.Connection, int | None]]:
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "toolc")
        folder.mkdir(parents=True, exist_ok=True)
        file = folder / "vectors.sqlite" if self._is_known else ":memory:"
        with closing(sqlite3.connect(file)) as database, database:
            database.executescript(_TABLES)
            yield database, self._model(database)

    def _model(self, database: sqlite3.Connection) -> int | None:
        probe = self._probe.tobytes()
        query = "SELECT id, probe FROM models WHERE length(probe) = ? ORDER BY id"
        for id, other in database.execute(query, [len(probe)]).fetchall():
            if self._numpy.frombuffer(other, "float32") @ self._probe > _SAME_MODEL:
                return int(id)
        return database.execute("INSERT INTO models (probe) VALUES (?)", [probe]).lastrowid

    @contextmanager
    def _tolerating(self) -> Iterator[None]:
        """A container may have no home, or a read-only one. Search works there all the same."""
        try:
            yield
        except (OSError, RuntimeError, sqlite3.Error) as error:
            if self._is_usable:
                LOG.warning(
                    "Search cannot keep its vectors on disk (see XDG_CACHE_HOME): %s", error
                )
            self._is_usable = False


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="replace")).digest()
