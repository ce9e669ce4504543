"""Filter, count and pick the fields of records."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ..call import UNLIMITED_CHARS, current_call
from ..errors import ArgumentError
from ..functions.comparisons import compare_texts, equals
from ..layout import lay_out, pick_fields
from ..scalars import brief, is_number, read_number, scalar_text, shorten

_SAMPLE = 20
_MOST_VALUES, _MOST_NAMED = 8, 10
# A model miscounts the rows of a list that is longer than this.
_COUNTABLE = 5


class _Condition(NamedTuple):
    # Several if the model named a record, of which only some fields may be reached.
    paths: list[str]
    op: str
    value: Any


class RecordQuery:
    """One call's `select`, `where` and `count_by`."""

    def __init__(
        self,
        names: Mapping[str, str],
        allowed: Sequence[str] | None,
        select: Sequence[str] | None,
        where: Sequence[Mapping[str, Any]] | None,
        count_by: str | None,
    ) -> None:
        self._names, self._allowed = names, allowed
        self._select = [path for name in select or () for path in self._reached(name)]
        self._where = [
            _Condition(self._reached(it["field"]), it["op"], it["value"]) for it in where or ()
        ]
        for condition in self._where:
            if condition.value is None and condition.op not in ("=", "!="):
                raise ArgumentError(f"`{condition.op}` needs a value. Null goes with `=` or `!=`.")
        self._count_by = self._reached(count_by)[0] if count_by else None
        self.filters = bool(where or count_by)
        # False if the reply may be shown as it came.
        self.picks = bool(self.filters or select or allowed)
        self.chooses = bool(self.filters or select)
        self.is_table = False
        # Which of the matches are shown.
        self._kept = range(sys.maxsize)
        # The path of the list inside a reply such as `{items: [...], total: 9}`.
        self._prefix = ""
        self._has_filtered = False
        self._scanned = self._matched = 0
        self._counts = Counter[str]()
        self._sample: list[Any] = []
        self._unseen = {*self._select, *self._filtered_paths()} - {*(allowed or ())}
        self._seen_values: dict[str, dict[str, None]] = {}
        self._differs_in_list = False

    def _filtered_paths(self) -> list[str]:
        paths = [path for condition in self._where for path in condition.paths]
        return [*paths, *([self._count_by] if self._count_by else [])]

    def _reached(self, name: str) -> list[str]:
        allowed = self._allowed
        if allowed is None or any(_is_within(name, path) for path in allowed):
            return [name]
        if below := [path for path in allowed if _is_within(path, name)]:
            return below
        # The model may leave out the name of the list that holds the records.
        holders = {path.partition(".")[0] for path in allowed if f".{name}." in f"{path}."}
        if len(holders) == 1 and 2 * sum(_is_within(p, *holders) for p in allowed) > len(allowed):
            whole = f"{holders.pop()}.{name}"
            if below := [path for path in allowed if _is_within(path, whole)]:
                return below
        raise _unknown(name, allowed)

    def keep_only(self, skip: int, most: int) -> None:
        self._kept = range(skip, skip + most)

    def matching(self, records: Iterable[Any]) -> list[Any]:
        """Return the records to show. It may be given a list in parts, such as pages."""
        self._has_filtered, kept = True, []
        for record in records:
            self._scanned += 1
            self._note_fields(record)
            if not all(self._holds(condition, record) for condition in self._where):
                continue
            self._matched += 1
            if self._count_by:
                self._counts.update(dict.fromkeys(self._groups(record, self._count_by), 1))
            elif self._matched - 1 in self._kept:
                kept.append(record)
        return kept

    def _values(self, record: Any, path: str) -> list[Any]:
        return list(_values_at(record, path.removeprefix(self._prefix)))

    def _note_fields(self, record: Any) -> None:
        if len(self._sample) < _SAMPLE:
            self._sample.append(record)
        self._unseen -= {path for path in self._unseen if self._values(record, path)}

    def _holds(self, condition: _Condition, record: Any) -> bool:
        values = [value for path in condition.paths for value in self._values(record, path)]
        if condition.value is None:
            return any(value is not None for value in values) == (condition.op == "!=")
        self._differs_in_list |= condition.op == "!=" and len(values) > 1
        seen = self._seen_values.setdefault(condition.paths[0], {})
        if condition.op == "=" and len(seen) <= _MOST_VALUES:
            seen.update(dict.fromkeys(brief(it) for it in values if it is not None))
        return any(_compares(value, condition) for value in values or [None])

    def _groups(self, record: Any, path: str) -> list[str]:
        values = [value for value in self._values(record, path) if value is not None]
        for value in values:
            if isinstance(value, dict):
                raise _is_record(path, value)
        return [" ".join(scalar_text(value).split()) or '""' for value in values] or ["(none)"]

    def text(self, value: Any, fields: Sequence[str]) -> str:
        """Lay out a tool's whole result. `fields` are those that it shows by default."""
        notes = current_call().notes
        is_partial = bool(notes)
        if self.filters and not self._has_filtered:
            value = self._filtered(value)
        records = value if isinstance(value, list) else [value]
        for record in () if self._has_filtered else records:
            self._note_fields(record)
        if isinstance(value, dict):
            self._unseen -= {path for path in self._select if list(_values_at(value, path))}
        if self._unseen and self._sample:
            known = self._allowed or _paths_in(self._sample)
            raise _unknown(min(self._unseen), known)
        if self._differs_in_list:
            notes.append("[`!=` keeps a record if any of the field's values differs.]")
        if self.filters and (self._count_by or self._matched <= self._kept.start):
            return self._summary(is_partial)
        if self.filters:
            notes.append(f"[{self._summary(is_partial)}]")
        elif isinstance(value, list) and len(value) > _COUNTABLE and not is_partial:
            notes.append(f"[{len(value):,} records.]")
        shown = self._select or fields or self._allowed or ()
        if not self._select and (hidden := self._left_out(records[:_SAMPLE], shown)):
            names = ", ".join(hidden[:_MOST_NAMED])
            names += f" and {len(hidden) - _MOST_NAMED} more" if hidden[_MOST_NAMED:] else ""
            notes.append(f"[Not shown: {names}. Ask for them with `{self._names['select']}`.]")
        text = lay_out(pick_fields(value, shown) if shown else value, UNLIMITED_CHARS, shown)
        first = text[: text.find("\n")]
        self.is_table = isinstance(value, list) and " | " in first and not first.startswith("- ")
        return text

    def _filtered(self, value: Any) -> Any:
        """Filter a list, or the one list inside a record that the conditions lead to."""
        if isinstance(value, list):
            return self.matching(value)
        record = value if isinstance(value, dict) else {}
        paths = [path.removeprefix(self._prefix) for path in self._filtered_paths()]
        keys = {path.partition(".")[0] for path in paths}
        lists = [key for key, it in record.items() if isinstance(it, list) and _has_records(it)]
        if len(keys) == 1 and isinstance(record.get(key := min(keys)), dict | list):
            self._prefix += f"{key}."
        elif len(lists) == 1 and self._allowed is None and keys.isdisjoint(record):
            key = lists[0]
            self._select = [it if _is_within(it, key) else f"{key}.{it}" for it in self._select]
        else:
            names = f"`{self._names['where']}` and `{self._names['count_by']}`"
            raise ArgumentError(f"{names} need fields of one list of records.")
        return {**record, key: self._filtered(record[key])}

    def _summary(self, is_partial: bool) -> str:
        total = f"{self._scanned:,} record{'' if self._scanned == 1 else 's'}"
        text = f"{self._matched:,} of {total} match" if self._where else total
        if is_partial:
            text += " (incomplete: not all were fetched)"
        if self._count_by and self._counts:
            lines = [f"{value}: {count:,}" for value, count in self._counts.most_common()]
            overlap = ", where one may have several" if self._counts.total() > self._matched else ""
            return "\n".join([f"{text}. By {self._count_by}{overlap}:", *lines])
        if self._kept.start >= self._matched > 0:
            text += ", and all of them were skipped"
        elif self._matched and (self._kept.start or self._matched > self._kept.stop):
            last = min(self._kept.stop, self._matched)
            text += f". These are matches {self._kept.start + 1:,} to {last:,}"
        # A model that guessed a spelling must not take an empty result for the answer.
        for path, seen in () if self._matched else self._seen_values.items():
            if 0 < len(seen) <= _MOST_VALUES:
                text += f". Values of {path}: {', '.join(seen)}"
        return f"{text}."

    def _left_out(self, records: list[Any], shown: Sequence[str]) -> list[str]:
        if not shown:
            return []
        allowed = self._allowed or _paths_in(records)
        hidden = [
            path
            for path in allowed
            if not any(_is_within(path, other) for other in shown)
            and any(value not in (None, "") for value in _values_at(records, path))
        ]
        partly_shown = {path.partition(".")[0] for path in shown}
        tops = [(path.partition(".")[0], path) for path in hidden]
        whole = [top for top, _ in tops if top not in partly_shown]
        return [*dict.fromkeys(whole), *(path for top, path in tops if top in partly_shown)]


def active_filter() -> RecordQuery | None:
    query = current_call().query
    return query if query and query.filters else None


def _is_within(path: str, outer: str) -> bool:
    return path == outer or path.startswith(f"{outer}.")


def _has_records(items: list[Any]) -> bool:
    return bool(items) and isinstance(items[0], dict)


def _values_at(value: Any, path: str) -> Iterator[Any]:
    """Yield what `pick_fields` would show at a path."""
    if isinstance(value, list):
        for item in value or [None]:
            yield from _values_at(item, path)
    elif not path or not isinstance(value, dict):
        yield getattr(value, "attributes", {}).get(path, value)
    else:
        key, _, rest = (path, "", "") if path in value else path.partition(".")
        if key in value:
            yield from _values_at(value[key], rest)


def _paths_in(records: Iterable[Any]) -> list[str]:
    paths: dict[str, None] = {}
    for record in records:
        for key, value in record.items() if isinstance(record, dict) else ():
            inner = value[0] if isinstance(value, list) and value else value
            is_record = isinstance(inner, dict) and inner
            paths.update(dict.fromkeys([f"{key}.{it}" for it in inner] if is_record else [key]))
    return sorted(paths, key=lambda path: "." in path)


def _unknown(name: str, known: Iterable[str]) -> ArgumentError:
    fields = shorten(", ".join(known), 2000)
    return ArgumentError(f"There is no field `{shorten(name, 80)}`. The fields: {fields}.")


def _is_record(path: str, record: Mapping[str, Any]) -> ArgumentError:
    inside = shorten(", ".join(f"{path}.{key}" for key in record), 300)
    return ArgumentError(f"`{path}` is a record. Name one of its fields: {inside}.")


def _compares(value: Any, condition: _Condition) -> bool:
    op, wanted = condition.op, condition.value
    if isinstance(value, dict):
        raise _is_record(condition.paths[0], value)
    if op in ("=", "!="):
        return equals(value, wanted) == (op == "=")
    if value is None:
        return False
    if op == "contains":
        return scalar_text(wanted).casefold() in scalar_text(value).casefold()
    left, right = (it if is_number(it) else read_number(scalar_text(it)) for it in (value, wanted))
    if left is not None and right is not None:
        return bool(left < right if op == "<" else left > right)
    if is_number(value):
        raise ArgumentError(f"`{condition.paths[0]}` is a number, and {brief(wanted)} is not.")
    return not is_number(wanted) and compare_texts(scalar_text(value), op, scalar_text(wanted))
