"""A statement: the text that its author wrote, and the values that are bound in it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..errors import ToolError
from ..files import File
from ..models import plain
from ..scalars import brief
from ..string_types import unblanked

# Well within what each of the databases takes in one statement.
_MAX_LIST = 10_000


@dataclass
class Bound:
    name: str
    value: Any


@dataclass
class BoundList:
    # As it is written: `in` or `not in`.
    operator: str
    name: str
    value: Any


@dataclass
class Chosen:
    """One of the fragments that the spec offers."""

    name: str
    value: Any
    fragments: Mapping[str, Sequence["SqlPart"]]


SqlPart = str | Bound | BoundList | Chosen


def flat_parts(parts: Sequence[SqlPart], in_nothing: Sequence[str]) -> Iterator[str | Bound]:
    """`in_nothing` is how the dialect says `in ()` and `not in ()`."""
    for part in parts:
        if isinstance(part, str):
            yield part
            continue
        value = _bindable(part.value)
        if isinstance(part, Bound):
            yield Bound(part.name, value)
        elif isinstance(part, Chosen):
            key = str(value).lower() if isinstance(value, bool) else str(value)
            yield from flat_parts(part.fragments[key], in_nothing)
        elif value == []:
            yield in_nothing[part.operator.lower() != "in"]
        else:
            yield from _listed(part, value if isinstance(value, list) else [value])


def _bindable(value: Any) -> Any:
    if isinstance(value, list):
        return [_bindable(item) for item in value]
    return value.content if isinstance(value, File) else unblanked(plain(value))


def _listed(part: BoundList, items: list[Any]) -> Iterator[str | Bound]:
    if len(items) > _MAX_LIST:
        raise ToolError(f"`{part.name}` has {len(items):,} items, and {_MAX_LIST:,} is the most.")
    for at, item in enumerate(items):
        if isinstance(item, dict | list):
            raise ToolError(f"`{part.name}` must list plain values, and holds {brief(item)}.")
        yield ", " if at else f"{part.operator} ("
        yield Bound(f"{part.name}[{at}]", item)
    yield ")"


@dataclass
class SqlQuery:
    """The statements of one transaction."""

    service: str
    statements: list[list[str | Bound]]
    writes: bool
    timeout: float
    max_rows: int
    max_bytes: int
    # What the schema says of each column of the result.
    columns: Mapping[str, str]
    # True if it may leave something on its connection, such as a setting or a temporary table.
    alters_session: bool = False

    def bound(self) -> list[Bound]:
        return [part for parts in self.statements for part in parts if isinstance(part, Bound)]


def sql_text(parts: Sequence[str | Bound], mark: Callable[[Bound], str]) -> str:
    return "".join(part if isinstance(part, str) else mark(part) for part in parts)
