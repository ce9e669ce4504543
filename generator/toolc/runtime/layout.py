"""Format data as compact text for a model, truncating by structure when it is too long."""

import bisect
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import islice
from typing import Any

from .scalars import scalar_text, truncated
from .string_types import XmlText

TRUNCATION_NOTICE = "[Truncated: … marks what was left out.]"
# Beyond these powers of ten, a number is easier to read with its exponent.
_PLAIN_MAGNITUDES = range(-9, 23)
_FEWEST_KEYS = 60
_FEW_ITEMS = 5


def lay_out(value: Any, limit: int, columns: Sequence[str] = ()) -> str:
    """`columns` are dotted paths, in the order that a table is to show them."""
    if not isinstance(value, dict | list):
        return truncated(_scalar(value), limit)
    if isinstance(value, list) and len(value) > 1 and (key := _only_key(value)):
        value = {key: [item[key] for item in value]}
    if whole := _Writer(limit, limit, limit, 100, columns).attempt(value):
        return whole
    room = limit - len(TRUNCATION_NOTICE) - 1

    def attempt(items: int, chars: int, depth: int) -> str | None:
        return _Writer(room, items, chars, depth, columns).attempt(value)

    # Find a small outline that fits, then spend the room left: first on items, then on text.
    outlines = [(3, 200, 12), (2, 100, 6), (2, 100, 4), (1, 80, 3), (1, 60, 2), (1, 40, 1)]
    outline = next((outline for outline in outlines if attempt(*outline)), None)
    if outline is None:
        return truncated(_Writer(10**9, 1, 40, 1, columns).attempt(value) or "", limit)
    items, chars, depth = outline
    items += bisect.bisect(
        range(items + 1, room), False, key=lambda n: not attempt(n, chars, depth)
    )
    if uncut := attempt(items, room, depth):
        return f"{uncut}\n{TRUNCATION_NOTICE}"
    chars += bisect.bisect(
        range(chars + 1, room), False, key=lambda n: not attempt(items, n, depth)
    )
    return f"{attempt(items, chars, depth) or attempt(*outline)}\n{TRUNCATION_NOTICE}"


def pick_fields(value: Any, paths: Iterable[str]) -> Any:
    """Keep only the given dotted paths. A path goes through a list to each of its items."""
    if isinstance(value, list):
        return [pick_fields(item, paths) for item in value]
    if isinstance(value, XmlText) and (picked := pick_fields(dict(value.attributes), paths)):
        return picked
    if not isinstance(value, dict):
        return value
    below: dict[str, list[str]] = {}
    for path in paths:
        key, _, rest = (path, "", "") if path in value else path.partition(".")
        below.setdefault(key, []).append(rest)
    return {
        key: value[key] if "" in rests else pick_fields(value[key], rests)
        for key, rests in below.items()
        if key in value
    }


def lacks_items(text: str) -> bool:
    """Tell whether `lay_out` had to leave out some items of a list."""
    return text.endswith(TRUNCATION_NOTICE) and " more items (" in text


def displayed_number(number: Decimal) -> str | None:
    """Write a very small or very large number with its exponent. Any other gives None."""
    if not (number.is_finite() and number) or number.adjusted() in _PLAIN_MAGNITUDES:
        return None
    is_written_out = number.adjusted() > 0 and int(number.as_tuple().exponent) <= 0
    return None if is_written_out else f"{number:e}"


def _scalar(value: Any) -> str:
    if isinstance(value, XmlText) and value.attributes:
        return f"{value} ({', '.join(f'{name}: {it}' for name, it in value.attributes.items())})"
    return (isinstance(value, Decimal) and displayed_number(value)) or scalar_text(value)


def _only_key(items: list[Any]) -> str | None:
    """Return the one field that every item has, if they have no other."""
    if not (items and isinstance(items[0], dict) and len(items[0]) == 1):
        return None
    keys = items[0].keys()
    is_uniform = all(isinstance(item, dict) and item.keys() == keys for item in items)
    return next(iter(keys)) if is_uniform else None


def _flattened(key: str, value: Any) -> tuple[str, Any]:
    """Show `labels: [{name: a}, {name: b}]` as `labels.name: [a, b]`."""
    while isinstance(value, list) and (inner := _only_key(value)):
        if any(isinstance(item[inner], list) for item in value):
            break
        key, value = f"{key}.{inner}", [item[inner] for item in value]
    return key, value


def _rank(column: str, paths: Sequence[str]) -> int:
    """Find the path that a column comes from. The table may lie inside a record."""
    for is_nested in (False, True):
        for at, path in enumerate(paths):
            own = path.partition(".")[2] if is_nested else path
            if f"{column}.".startswith(f"{own}.") or own.startswith(f"{column}."):
                return at
    return len(paths)


def _is_token(text: str) -> bool:
    """A cursor may be JSON, and a link may hold a filter, so either may have a few spaces."""
    return text.count(" ") + text.count("\n") <= len(text) // 25


class _NoRoom(Exception):
    pass


class _Writer:
    """One layout under given limits. It gives up as soon as it runs out of room."""

    def __init__(
        self, room: int, items: int, chars: int, depth: int, columns: Sequence[str]
    ) -> None:
        self._columns = columns
        self._room = room
        self._items = items
        self._chars = chars
        self._depth = depth
        self._used = 0
        # Half of a cursor or a link is of no use, so outside long lists there is room for them.
        self._token_room = min(room // 2, 8000)

    def attempt(self, value: Any) -> str | None:
        try:
            text = "\n".join(self._block(value, 0))
        except _NoRoom:
            return None
        return text if len(text) <= self._room else None

    def _spend(self, text: str) -> str:
        self._used += len(text) + 1
        if self._used > self._room + 1:
            raise _NoRoom
        return text

    def _is_inline(self, value: Any, depth: int) -> bool:
        if not value or not isinstance(value, dict | list) or depth >= self._depth:
            return True
        return isinstance(value, list) and not any(
            isinstance(item, dict | list) or (isinstance(item, str) and len(item) > 60)
            for item in value[: self._items]
        )

    def _block(self, value: Any, depth: int) -> Iterator[str]:
        if self._is_inline(value, depth):
            yield from self._inline(value, depth, keep_lines=True).split("\n")
        elif isinstance(value, dict):
            entries, more = self._entries(value)
            for key, item in entries:
                first, *rest = self._block(item, depth + 1)
                if self._is_inline(item, depth + 1) and not rest:
                    yield f"{self._inline(key, 0)}: {first}"
                else:
                    # As in YAML, a bar marks a text whose lines follow, all indented alike.
                    yield f"{self._inline(key, 0)}:{' |' if isinstance(item, str) else ''}"
                    rest.insert(0, first)
                yield from (f"  {line}" for line in rest)
            yield from more
        else:
            shown = value[: self._items]
            set_aside = self._token_room * (len(value) > _FEW_ITEMS)
            self._token_room -= set_aside
            yield from self._table(shown, depth) or self._bullets(shown, depth)
            self._token_room += set_aside
            yield from self._more(len(value), len(shown), "items")

    def _bullets(self, items: list[Any], depth: int) -> Iterator[str]:
        for item in items:
            for index, line in enumerate(self._block(item, depth + 1)):
                yield f"  {line}" if index else f"- {line}"

    def _table(self, items: list[Any], depth: int) -> list[str] | None:
        if len(items) < 2 or not all(isinstance(item, dict) and item for item in items):
            return None
        sample = [set(islice(item, _FEWEST_KEYS)) for item in items[:20]]
        if 2 * sum(map(len, sample)) <= len(sample) * len(set().union(*sample)):
            return None
        rows = [dict(self._cells(item, "", depth + 1)) for item in items]
        names = dict.fromkeys(name for row in rows for name in row)
        # A record that is null in one row needs no column beside those of its fields.
        parents = {name.rpartition(".")[0] for name in names}
        columns = [
            name
            for name in names
            if name not in parents or any(row.get(name, "") not in ("", "[]") for row in rows)
        ]
        tops = {top: at for at, top in enumerate(dict.fromkeys(n.partition(".")[0] for n in names))}
        columns.sort(key=lambda it: (_rank(it, self._columns), tops[it.partition(".")[0]]))
        if len(rows) * len(columns) > self._room:
            raise _NoRoom
        lines = [[self._inline(self._heading(column, rows), 0) for column in columns]]
        lines += [[row.get(column, "") for column in columns] for row in rows]
        return [" | ".join(cell.replace("|", "\\|") for cell in line).rstrip() for line in lines]

    def _heading(self, column: str, rows: list[dict[str, str]]) -> str:
        """A column keeps its name when its record happens to be missing in every row."""
        inside = [path for path in self._columns if path.startswith(f"{column}.")]
        is_empty = all(row.get(column, "") in ("", "[]") for row in rows)
        return inside[0] if len(inside) == 1 and is_empty else column

    def _cells(self, record: dict[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, str]]:
        entries, more = self._entries(record)
        for key, value in entries:
            if isinstance(value, dict) and value and depth + 1 < self._depth:
                yield from self._cells(value, f"{prefix}{key}.", depth + 1)
            else:
                yield f"{prefix}{key}", self._inline("" if value is None else value, depth + 1)
        yield from ((f"{prefix}…", text) for text in more)

    def _inline(self, value: Any, depth: int, keep_lines: bool = False) -> str:
        if isinstance(value, dict):
            if value and depth >= self._depth:
                return self._spend(f"{{… {len(value):,} fields}}")
            entries, more = self._entries(value)
            parts = [f"{self._inline(k, 0)}: {self._inline(v, depth + 1)}" for k, v in entries]
            return f"{{{', '.join(parts + more)}{self._spend('}')}"
        if isinstance(value, list):
            if value and depth >= self._depth:
                return self._spend(f"[… {len(value):,} items]")
            parts = [self._item(item, depth + 1) for item in islice(value, self._items)]
            parts += self._more(len(value), len(parts), "items")
            return f"[{', '.join(parts)}{self._spend(']')}"
        text = _scalar(value)
        if self._chars < len(text) <= self._token_room and _is_token(text):
            self._token_room -= len(text)
        elif len(text) > self._chars + 30:
            text = f"{text[: self._chars]}… ({len(text):,} characters)"
        return self._spend(("\n" if keep_lines else "\\n").join(text.splitlines()))

    def _item(self, value: Any, depth: int) -> str:
        text = self._inline(value, depth)
        return f'"{text}"' if isinstance(value, str) and ("," in text or not text) else text

    def _entries(self, record: dict[str, Any]) -> tuple[list[tuple[str, Any]], list[str]]:
        first = islice(record.items(), max(self._items, _FEWEST_KEYS))
        entries = [_flattened(key, value) for key, value in first]
        return entries, self._more(len(record), len(entries), "fields")

    @staticmethod
    def _more(total: int, shown: int, noun: str) -> list[str]:
        return [f"… {total - shown:,} more {noun} ({total:,} in all)"] if total > shown else []
