"""What every kind of step has. Nothing outside a kind's own module knows more of it than this."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol

from toolc.core.code import Code
from toolc.core.diagnostics import Place
from toolc.ir.services import Secret, Security


@dataclass(frozen=True)
class TableUse:
    """A place where a statement reads or changes the rows of a table."""

    name: str
    place: Place
    # The context values in a condition on the table's own columns.
    filtered_by: frozenset[str]
    # These, and those in a condition on a table that is joined to it.
    narrowed_by: frozenset[str]
    # `update` or `delete`, if it changes every row.
    unbounded: str = ""
    # For an upsert: how it overwrites a row, and the context values in the row that it inserts.
    upsert: str = ""
    inserts: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Effect:
    """Something that a step touches, or a rule that it holds a call to."""

    # The key of the step, such as `request`.
    kind: str
    # What is done, and to what, in the spec's own words: `POST` and `/orders/{id}`.
    verb: str
    target: str
    writes: bool
    # Whether a write waits for a person when its tool does not say.
    asks: bool = True
    service: str | None = None
    # Set where an operation differs from its service.
    base_url: str | None = None
    security: Security | None = None
    # Those of the spec's `secrets` that it sends.
    secrets: tuple[Secret, ...] = ()
    # The context values that it depends on, however indirectly.
    context: tuple[str, ...] = ()
    # What else decides whether and how it happens, as written: `if ...`, `each ...`, `success ...`.
    terms: tuple[str, ...] = ()
    # What the files that it runs hold. A draft does not outlive a change to them.
    sources: tuple[str, ...] = ()
    tables: tuple[TableUse, ...] = ()


class Block(Protocol):
    """The body of a handler, while it is being written."""

    def add(self, *parts: Code) -> None: ...
    def blank(self, count: int = 1) -> None: ...
    def block(self, *opening: Code) -> AbstractContextManager[None]: ...

    def assign(self, variable: str, value: Code, untyped: bool = False) -> None:
        """`untyped` is for a value from which a type checker would infer too little."""

    def fresh(self, wish: str) -> str:
        """Return a variable that nothing else in the handler uses."""

    def is_read(self, variable: str) -> bool: ...
    def service(self, effect: Effect) -> Code: ...

    def has_stand_in(self, label: str) -> bool:
        """Tell whether the code is for tests, and one of them gives this step's value."""


class Step(ABC):
    @abstractmethod
    def children(self) -> Iterable["Step"]: ...

    @abstractmethod
    def effects(self) -> Iterable[Effect]:
        """Its own effects, without those of its children."""

    @abstractmethod
    def write(self, out: Block) -> None: ...


def walk(steps: Iterable[Step]) -> Iterator[Step]:
    for step in steps:
        yield step
        yield from walk(step.children())


def effects_of(steps: Iterable[Step]) -> tuple[Effect, ...]:
    return tuple(dict.fromkeys(effect for step in walk(steps) for effect in step.effects()))
