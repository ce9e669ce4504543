"""Remembers what datamodel-code-generator wrote, so that most rebuilds need not even import it."""

import sqlite3
from contextlib import suppress
from importlib.metadata import version

from platformdirs import user_cache_path

# Raised whenever the options given to the generator change.
_FORMAT = 1


class FieldCache:
    """A cache that cannot be opened or written is simply not used."""

    def __init__(self) -> None:
        self._database = sqlite3.connect(":memory:")
        name = f"fields-{_FORMAT}-{version('datamodel-code-generator')}.db"
        with suppress(OSError, sqlite3.Error):
            folder = user_cache_path("toolc")
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._database.close()
            self._database = sqlite3.connect(folder / name, timeout=1)
            self._database.execute("CREATE TABLE IF NOT EXISTS fields (form PRIMARY KEY, written)")

    def get(self, form: str, /) -> str | None:
        with suppress(sqlite3.Error):
            sql = "SELECT written FROM fields WHERE form = ?"
            for (written,) in self._database.execute(sql, [form]):
                return str(written)
        return None

    def update(self, fresh: dict[str, str], /) -> None:
        with suppress(sqlite3.Error), self._database:
            self._database.executemany("REPLACE INTO fields VALUES (?, ?)", fresh.items())

    def close(self) -> None:
        self._database.close()
