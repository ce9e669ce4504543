"""Filter, count and pick the fields of records."""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from ..call import UNLIMITED_CHARS, current_call
from ..errors import ArgumentError
from ..functions.comparisons import TIME_TEXT, compare, compare_texts, equals
from ..layout import lay_out, pick_fields
from ..scalars import brief, is_number, read_number, scalar_text, shorten
from ..string_types import XmlRecord

_DAY = re.compile(r"\d{4}-\d\d-\d\d")
# An object with one of these is a record itself, and no wrapper around a list.
RECORD_NAMES = frozenset(("id", "name", "title"))
_SAMPLE, _HOLDER_LEVELS = 20, 3
_MOST_VALUES, _MOST_NAMED = 8, 10
# A model miscounts the rows of a list that is longer than this.
_COUNTABLE = 5


class _Condition(NamedTuple):
    path: str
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
            _Condition(self._reached(it["field"])[0], it["op"], it["value"]) for it in where or ()
        ]
        for condition in self._where:
            if condition.value is None and condition.op not in ("=", "!="):
                raise ArgumentError(f"`{condition.op}` needs a value. Null goes with `=` or `!=`.")
        self._count_by = self._reached(count_by)[0] if count_by else None
        self.filters = bool(where or count_by)
        # False if the reply may be shown as it came.
        self.picks = bool(self.filters or select or allowed)
        self.chooses = bool(self.filters or select)
        self.is_table = self.may_lack_records = False
        # True if `each` has fetched a reply for each item.
        self.has_several_replies = False
        # Which of the matches are shown.
        self._kept = range(sys.maxsize)
        # The path of the list inside a reply such as `{items: [...], total: 9}`.
        self._prefix = ""
        self._has_filtered = False
        self._scanned = self._matched = 0
        self._counts = Counter[str]()
        self._sample: list[Any] = []
        self._seen_paths, self._missed_paths = set(allowed or ()), set[str]()
        # The paths whose parent is absent from some record, and those where it is null in some.
        self._parentless_paths, self._hidden_paths = set[str](), set[str]()
        self._seen_values: dict[str, dict[str, None]] = {}
        self._differs_in_list = False

    def _filtered_paths(self) -> list[str]:
        paths = [condition.path for condition in self._where]
        return [*paths, *([self._count_by] if self._count_by else [])]

    def _reached(self, name: str) -> list[str]:
        allowed = self._allowed
        if allowed is None or any(_is_within(name, path) for path in allowed):
            return [name]
        if below := [path for path in allowed if _is_within(path, name)]:
            return below
        # The model may leave out the name of the list that holds the records.
        holders = {f"{it}.".partition(f".{name}.")[0] for it in allowed if f".{name}." in f"{it}."}
        holders = {min(holders, key=len)} if holders else holders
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
            if isinstance(record, list):
                # With `each`, every item has a list of its own.
                kept += self.matching(record)
                continue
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
        for path in self._unseen():
            own = path.removeprefix(self._prefix)
            if (found := _has(record, own)) is None:
                self._hidden_paths.add(path)
            elif found:
                self._seen_paths.add(path)
            elif _has(record, own.rpartition(".")[0]):
                self._missed_paths.add(path)
            else:
                self._parentless_paths.add(path)

    def _unseen(self) -> set[str]:
        return {*self._select, *self._filtered_paths()} - self._seen_paths

    def _holds(self, condition: _Condition, record: Any) -> bool:
        values = self._values(record, condition.path)
        if condition.value is None:
            return any(value is not None for value in values) == (condition.op == "!=")
        self._differs_in_list |= condition.op == "!=" and len(values) > 1
        seen = self._seen_values.setdefault(condition.path, {})
        if condition.op == "=" and len(seen) <= _MOST_VALUES:
            seen.update(dict.fromkeys(brief(it) for it in values if it is not None))
        if condition.op == "lacks":
            return not any(_compares(value, condition._replace(op="=")) for value in values)
        return any(_compares(value, condition) for value in values or [None])

    def _groups(self, record: Any, path: str) -> list[str]:
        values = [value for value in self._values(record, path) if value is not None]
        for value in values:
            if isinstance(value, dict):
                raise _is_record(path, value)
        same = [it.normalize() if isinstance(it, Decimal) else it for it in values]
        return [" ".join(lay_out(it, UNLIMITED_CHARS).split()) or '""' for it in same] or ["(none)"]

    def text(self, value: Any, fields: Sequence[str]) -> str:
        """Lay out a tool's whole result. `fields` are those that it shows by default."""
        notes = current_call().notes
        is_partial = bool(notes)
        if self._allowed is None and isinstance(value, dict):
            self._name_from_top(value)
        if self.has_several_replies and self._wraps_records(value):
            value = [self._filtered_reply(reply) for reply in value]
        elif self.filters and not self._has_filtered:
            value = self._filtered(value)
        records = value if isinstance(value, list) else [value]
        for record in () if self._has_filtered else records:
            self._note_fields(record)
        if isinstance(value, dict):
            self._seen_paths.update(path for path in self._select if _has(value, path) is not False)
        missed = self._missed_paths | (self._parentless_paths - self._hidden_paths)
        if unknown := missed - self._seen_paths:
            known = self._allowed or _paths_in(self._sample)
            raise _unknown(min(unknown).removeprefix(self._prefix), known)
        if self._differs_in_list:
            notes.append("[`!=` keeps a record if any of its values differs. See also `lacks`.]")
        if self.filters and (self._count_by or self._matched <= self._kept.start):
            return self._summary(is_partial)
        if self.filters:
            notes.append(f"[{self._summary(is_partial)}]")
        elif isinstance(value, list) and len(value) > _COUNTABLE and not is_partial:
            notes.append(f"[{len(value):,} records.]")
        shown = self._select or fields or self._allowed or ()
        # The model cannot pass `select` to a tool that another one calls.
        may_ask = not (self._select or current_call().depth)
        if may_ask and (hidden := self._left_out(records[:_SAMPLE], shown)):
            names = ", ".join(hidden[:_MOST_NAMED])
            names += f" and {len(hidden) - _MOST_NAMED} more" if hidden[_MOST_NAMED:] else ""
            notes.append(f"[Not shown: {names}. Ask for them with `{self._names['select']}`.]")
        text = lay_out(pick_fields(value, shown) if shown else value, UNLIMITED_CHARS, shown)
        first = text[: text.find("\n")]
        self.is_table = isinstance(value, list) and " | " in first and not first.startswith("- ")
        return text

    def _name_from_top(self, value: dict[str, Any]) -> None:
        """Let `name` stand for `items.name`, if the reply has only that one list."""
        lists = list(_list_paths(value, _HOLDER_LEVELS))
        if len(lists) != 1:
            return

        def whole(path: str) -> str:
            return path if path.partition(".")[0] in value else f"{lists[0]}.{path}"

        self._select = list(map(whole, self._select))
        self._where = [it._replace(path=whole(it.path)) for it in self._where]
        self._count_by = self._count_by and whole(self._count_by)

    def _wraps_records(self, replies: Any) -> bool:
        """Tell whether the conditions are about the list inside each reply."""
        found = [reply for reply in replies if reply] if isinstance(replies, list) else []
        if not all(isinstance(it, dict) and RECORD_NAMES.isdisjoint(it) for it in found):
            return False
        holders = {path: it for it in found for path in _list_paths(it, _HOLDER_LEVELS)}
        if len(holders) != 1:
            return False
        [(path, reply)] = holders.items()
        if self._allowed is None:
            self._name_from_top(reply)
        return all(own.startswith(f"{path}.") for own in self._filtered_paths())

    def _filtered_reply(self, reply: Any) -> Any:
        # Some servers leave an empty list out.
        if not (reply and any(_list_paths(reply, _HOLDER_LEVELS))):
            return reply
        self._prefix = ""
        return self._filtered(reply)

    def _filtered(self, value: Any) -> Any:
        """Filter a list, or the one list inside a record that the conditions lead to."""
        if isinstance(value, list) or value is None:
            return self.matching(value or [])
        paths = [path.removeprefix(self._prefix) for path in self._filtered_paths()]
        keys = {path.partition(".")[0] for path in paths}
        is_deeper = len(keys) == 1 and all("." in path for path in paths)
        if is_deeper and isinstance(value, dict) and (key := keys.pop()) in value:
            self._prefix += f"{key}."
            return {**value, key: self._filtered(value[key])}
        # XML cannot mark a list of one.
        if self._prefix and isinstance(value, XmlRecord):
            return self.matching([value])
        names = f"`{self._names['where']}` and `{self._names['count_by']}`"
        raise ArgumentError(f"{names} need fields of one list of records.")

    def _summary(self, is_partial: bool) -> str:
        total = f"{self._scanned:,} record{'' if self._scanned == 1 else 's'}"
        text = f"{self._matched:,} of {total} match" if self._where else total
        if is_partial:
            text += " (incomplete: not all were fetched)"
        elif self.may_lack_records:
            text += " (may be incomplete: this is one page)"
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
        return [*dict.fromkeys(whole)] or hidden


def active_filter() -> RecordQuery | None:
    query = current_call().query
    return query if query and query.filters else None


def _is_within(path: str, outer: str) -> bool:
    return path == outer or path.startswith(f"{outer}.")


def _list_paths(record: Mapping[str, Any], levels: int) -> Iterator[str]:
    for key, value in record.items():
        if isinstance(value, list) and all(isinstance(item, dict) for item in value[:1]):
            yield key
        elif isinstance(value, dict) and levels > 1:
            yield from (f"{key}.{path}" for path in _list_paths(value, levels - 1))


def _has(value: Any, path: str) -> bool | None:
    """Tell whether a path exists. None means that a null or an empty list hides the answer."""
    if not path or value is None:
        return not path or None
    if isinstance(value, list):
        answers = {_has(item, path) for item in value} - {None}
        return any(answers) if answers else None
    fields = value if isinstance(value, dict) else getattr(value, "attributes", {})
    key, _, rest = (path, "", "") if path in fields else path.partition(".")
    return key in fields and _has(fields[key], rest)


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
        raise _is_record(condition.path, value)
    is_date = isinstance(value, str) and bool(_DAY.fullmatch(value) or TIME_TEXT.fullmatch(value))
    if op in ("=", "!="):
        if is_date and isinstance(wanted, str) and _DAY.fullmatch(wanted):
            value = value[:10]
        return equals(value, wanted) == (op == "=")
    if value is None:
        return False
    if op == "contains":
        return scalar_text(wanted).casefold() in scalar_text(value).casefold()
    left, right = (it if is_number(it) else read_number(scalar_text(it)) for it in (value, wanted))
    if left is not None and right is not None:
        return compare(left, op, right, "", "")
    if is_number(value):
        raise ArgumentError(f"`{condition.path}` is a number, and {brief(wanted)} is not.")
    if is_date and not re.match(r"\d{4}(-\d\d(-\d\d|$)|$)", str(wanted)):
        raise ArgumentError(f"`{condition.path}` is a date, so write the value as YYYY-MM-DD.")
    if is_date and len(text := str(wanted)) <= 10:
        # A whole day or month is meant, so `<= 2025-03-31` takes in that day's evening.
        return compare_texts(str(value)[: len(text)], op, text)
    return right is None and compare_texts(scalar_text(value), op, scalar_text(wanted))
