"""Rows: capped while they are fetched, and then turned into the language's own values."""

import datetime
import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

from ..csv_reader import distinct_names
from ..errors import ToolError
from ..files import File
from ..scalars import brief, in_range, is_number, load_json, read_number, scalar_text
from .statements import SqlQuery

_BYTES = "application/octet-stream"
# SQLite keeps an empty cell of an imported file as the first of these.
_NO_NUMBERS = ("", "NaN", "Infinity", "-Infinity")
_TRUTHS = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}


class SqlRows:
    """What one statement gave."""

    def __init__(self, query: SqlQuery) -> None:
        self._max_rows, self._max_bytes = query.max_rows, query.max_bytes
        # None for a statement that gives no rows, such as a plain `update`.
        self.names: list[str] | None = None
        self.rows: list[Sequence[Any]] = []
        # Turns a row as the driver gave it into Python's values. It may be slow.
        self.load: Callable[[Sequence[Any]], Iterable[Any]] = iter
        self.changed = 0
        self.size = 0
        self.has_more = False

    def add(self, row: Sequence[Any]) -> None:
        if not self.has_more:
            size = self.size + sum(len(v) if isinstance(v, (str, bytes)) else 8 for v in row)
            self.has_more = len(self.rows) == self._max_rows or size > self._max_bytes
            if not self.has_more:
                self.rows.append(row)
                self.size = size


def row_records(found: SqlRows, query: SqlQuery, by_position: bool) -> list[dict[str, Any]]:
    if found.has_more and not found.rows:
        raise ToolError(f"One row from `{query.service}` has over {query.max_bytes:,} bytes.")
    given = found.names or []
    is_named = by_position and len(given) == len(query.columns)
    names = list(query.columns) if is_named else distinct_names(given)
    if not is_named and (missing := [name for name in query.columns if name not in names]):
        raise ToolError(f"`{query.service}` has no column `{missing[0]}`, though its schema does.")
    kinds = [query.columns.get(name, "any") for name in names]
    return [
        {
            name: _of_kind(_own_value(value, name), kind, name)
            for name, kind, value in zip(names, kinds, found.load(row), strict=True)
        }
        for row in found.rows
    ]


def _own_value(value: Any, name: str) -> Any:
    if value is None or isinstance(value, (str, int, dict)):
        return value
    if isinstance(value, float):
        return Decimal(repr(value)) if math.isfinite(value) else str(Decimal(value))
    if isinstance(value, Decimal):
        return value if in_range(value) else str(value)
    if isinstance(value, list):
        return [_own_value(item, name) for item in value]
    if isinstance(value, bytes):
        return File(name, value, _BYTES)
    if isinstance(value, datetime.datetime) and value.tzinfo:
        # A time on the first or last day of the calendar may have no form in UTC.
        with suppress(OverflowError):
            return value.astimezone(datetime.UTC).isoformat().replace("+00:00", "Z")
    return value.isoformat() if isinstance(value, datetime.date) else str(value)


def _of_kind(value: Any, kind: str, name: str) -> Any:
    """Hold a value to what the build took it for. SQLite and MySQL lack some of these types."""
    if value is None or kind == "any":
        return value
    if kind == "text" and isinstance(value, File):
        try:
            return value.content.decode()
        except UnicodeError:
            raise ToolError(f"The column `{name}` holds bytes that are not text.") from None
    if kind == "text" and not isinstance(value, dict | list):
        return value if isinstance(value, str) else scalar_text(value)
    if kind == "file":
        return value if isinstance(value, File) else File(name, str(value).encode(), _BYTES)
    if kind in ("integer", "number"):
        number: Any = read_number(value) if isinstance(value, str) else value
        if is_number(number) and (kind == "number" or number == int(number)):
            return number if kind == "number" else int(number)
        if value in _NO_NUMBERS:
            return None
    if kind == "json":
        try:
            return load_json(value) if isinstance(value, str) else value
        except ValueError:
            return value
    if kind == "boolean" and (isinstance(value, bool) or is_number(value)):
        return bool(value)
    if kind == "boolean" and str(value).lower() in _TRUTHS:
        return _TRUTHS[value.lower()]
    if kind == "list" and isinstance(value, list):
        return value
    raise ToolError(f"The column `{name}` holds {brief(value)}, where its schema says {kind}.")
