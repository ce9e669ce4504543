"""A statement: the text that its author wrote, and the values that are bound in it."""

import functools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..errors import ToolError
from ..files import File
from ..models import plain
from ..scalars import brief, scalar_text
from ..string_types import unredacted

# Well within what each of the databases takes in one statement.
_MAX_LIST = 10_000
_SURROGATE = re.compile(r"[\ud800-\udfff]")

# A schema (or ""), a table, and a column's name or its position in an `insert`.
ColumnPath = tuple[str, str, str | int]
# A name that `sql_type` gives, or the columns to look up, of which the first that exists counts.
SqlType = str | Sequence[ColumnPath]


@dataclass
class Bound:
    name: str
    value: Any
    # The type of what it is compared with, or of the column that it is stored in.
    type: SqlType = ""
    is_stored: bool = False


@dataclass
class BoundPattern:
    """A pattern for `like`, whose values have been escaped."""

    name: str
    value: Any


@dataclass
class BoundList:
    # As it is written: `in` or `not in`.
    operator: str
    name: str
    value: Any
    type: SqlType = ""
    # True for an argument after `not in`, which excludes nothing when it is left out.
    may_be_omitted: bool = False


@dataclass
class Chosen:
    """One of the fragments that the spec offers."""

    name: str
    value: Any
    fragments: Mapping[str, Sequence["SqlPart"]]


@dataclass
class ColumnDefault:
    """A column's default value. SQLite has no keyword for it, so it is looked up."""

    schema: str
    table: str
    column: str | int


@dataclass
class Omittable:
    """A part of a statement that depends on arguments which may be left out."""

    parts: Sequence["SqlPart"]
    # An omitted argument's value is None.
    arguments: Mapping[str, Any]
    # What takes its place when all of them are left out.
    otherwise: str | ColumnDefault | None = None
    # Short of that, the ones that it cannot do without.
    needs: Sequence[str] = ()


SqlPart = str | Bound | BoundPattern | BoundList | Chosen | Omittable
FlatPart = str | Bound | ColumnDefault


def sql_statement(text: str, parts: Mapping[str, SqlPart]) -> list[SqlPart]:
    """Split a statement at the keys of `parts`, such as `:id`, and put each part in its place."""
    pieces = split_statement(text, tuple(parts))
    return [parts[piece] if at % 2 else piece for at, piece in enumerate(pieces) if piece]


@functools.cache
def split_statement(text: str, keys: tuple[str, ...]) -> list[str]:
    """Return text and keys in turn. The build has checked that this finds the right places."""
    longest_first = "|".join(map(re.escape, sorted(keys, key=len, reverse=True)))
    return re.split(f"({longest_first})", text) if keys else [text]


def flat_statements(
    statements: Sequence[Sequence[SqlPart]], in_nothing: Sequence[str]
) -> list[list[FlatPart]]:
    """Choose fragments and expand lists. `in_nothing` is the dialect's `in ()` and `not in ()`."""
    # A placeholder has one value in a step, even if it is computed anew, as `uuid()` is.
    values: dict[str, Any] = {}

    def flat(parts: Sequence[SqlPart]) -> Iterator[FlatPart]:
        for part in parts:
            if isinstance(part, str):
                yield part
            elif isinstance(part, Omittable):
                otherwise = _replacement(part)
                yield from flat(part.parts) if otherwise is None else [otherwise]
            elif isinstance(part, Chosen):
                yield from flat(part.fragments[scalar_text(plain(part.value))])
            elif isinstance(part, BoundPattern):
                yield Bound(part.name, _bindable(part.value, part.name))
            else:
                if part.name not in values:
                    values[part.name] = _bindable(part.value, part.name)
                if isinstance(part, Bound):
                    yield Bound(part.name, values[part.name], part.type, part.is_stored)
                else:
                    yield from _listed(part, values[part.name], in_nothing)

    return [list(flat(parts)) for parts in statements]


def like_text(value: Any, escape: str) -> str | None:
    """Escape a value so that `like` matches its very characters."""
    value = unredacted(plain(value))
    if value is None:
        return None
    return "".join(escape + c if c in ("%", "_", escape) else c for c in scalar_text(value))


def _replacement(part: Omittable) -> str | ColumnDefault | None:
    omitted = [name for name, value in part.arguments.items() if value is None]
    if len(omitted) == len(part.arguments) and part.otherwise is not None:
        return part.otherwise
    for name in omitted:
        if name in part.needs:
            raise ToolError(f"`{name}` is missing, and this call needs a value for it.")
    return None


def _bindable(value: Any, name: str) -> Any:
    if isinstance(value, list):
        return [_bindable(item, name) for item in value]
    if isinstance(value, File):
        return value.content
    value = unredacted(plain(value))
    if _has_surrogate(value):
        raise ToolError(f"`{name}` holds bytes that are not valid text, so it cannot be sent.")
    return value


def _has_surrogate(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(_has_surrogate, [*value, *value.values()]))
    if isinstance(value, list):
        return any(map(_has_surrogate, value))
    return isinstance(value, str) and _SURROGATE.search(value) is not None


def _listed(part: BoundList, value: Any, in_nothing: Sequence[str]) -> Iterator[FlatPart]:
    if isinstance(value, list):
        # A null matches no row, and after `not in` it would keep every row from matching.
        items = [item for item in value if item is not None]
    else:
        items = [] if value is None and part.may_be_omitted else [value]
    if not items:
        yield in_nothing[part.operator.lower() != "in"]
        return
    if len(items) > _MAX_LIST:
        raise ToolError(f"`{part.name}` has {len(items):,} items, and {_MAX_LIST:,} is the most.")
    for at, item in enumerate(items):
        if isinstance(item, dict | list):
            raise ToolError(f"`{part.name}` must list plain values, and holds {brief(item)}.")
        yield ", " if at else f"{part.operator} ("
        yield Bound(f"{part.name}[{at}]", item, part.type)
    yield ")"


@dataclass
class SqlQuery:
    """The statements of one transaction."""

    service: str
    statements: list[list[FlatPart]]
    writes: bool
    timeout: float
    max_rows: int
    max_bytes: int
    # What the schema says of each column of the result.
    columns: Mapping[str, str]
    # True if it may leave something on its connection that a reset does not clear.
    alters_session: bool = False
    # For MySQL: what the statements compare, where the build did not know both types.
    compares: Sequence[tuple[SqlType, SqlType]] = ()

    def bound(self) -> list[Bound]:
        return [part for parts in self.statements for part in parts if isinstance(part, Bound)]


def sql_text(parts: Sequence[FlatPart], mark: Callable[[Bound], str]) -> str:
    pieces = []
    for part in parts:
        if isinstance(part, ColumnDefault):
            pieces.append("default")
        else:
            pieces.append(part if isinstance(part, str) else mark(part))
    return "".join(pieces)
