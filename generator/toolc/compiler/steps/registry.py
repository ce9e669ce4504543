"""The registry of step kinds, and their base classes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self, TypeVar

from toolc.compiler.syntax import mapping, of, ref
from toolc.diagnostics import listed
from toolc.expressions import Shape
from toolc.expressions.instrumentation import Replies
from toolc.ir import Block, Effect, Review, Schema, Step
from toolc.loader import Node
from toolc.printer import Code
from toolc.runtime.truncation import Need

if TYPE_CHECKING:
    from toolc.compiler.steps.reader import StepReader


class _Readable(ABC):
    @classmethod
    @abstractmethod
    def read(cls, node: Node, reader: "StepReader") -> Self:
        """Check the step. Problems are raised, or reported to `reader.workspace`."""

    @classmethod  # noqa: B027
    def declare(cls, node: Node, reader: "StepReader") -> None:
        """Add arguments to the tool, before any of its steps is read."""


class Statement(_Readable, Step):
    """A step that computes, checks or arranges other steps."""


class Action(_Readable):
    """A step that reaches outside for a value. `modifiers.py` adds `as`, `each` and `freeze`."""

    # Of its value.
    shape: Shape

    @abstractmethod
    def effects(self) -> Iterable[Effect]: ...

    @abstractmethod
    def start(self, out: Block, need: Need) -> Code:
        """Write what must come first, and return the call to await for the value."""

    @property
    def is_opaque(self) -> bool:
        """Whether it hands its inputs to other code, which must get them whole."""
        return False

    @property
    def reads_to_write(self) -> bool:
        """Whether it is a write that first reads some of the values that it sends."""
        return False

    @property
    def reviews(self) -> Sequence[Review]:
        """The reviews that a tool which it calls may need."""
        return ()

    def replies(self) -> Replies | None:
        """Return what is documented of the replies that it gets, for a probe to make some."""
        return None

    def queried(self, filters: bool) -> "Action":
        """Return a form of it for a `queryable` tool. With `filters`, it applies `where` itself."""
        return self

    def extras(self) -> Mapping[str, Code]:
        """Return the variables that it fills in beside its value, each with its first value."""
        return {}

    def for_all(
        self, out: Block, items: Code, bounds: Mapping[str, Code | None], need: Need
    ) -> Code | None:
        """Return a better way to run it for each `item` than one by one, if there is one."""
        return None

    def tallied(self, out: Block) -> "tuple[Action, Code] | None":
        """If its value says nothing, return a form of it that keeps count, and the count's text."""
        return None

    def as_result(self, out: Block, fields: Code | None) -> Code | None:
        """Return a better text for its outcome than its value laid out, if there is one."""
        return None


@dataclass(frozen=True)
class Kind:
    key: str
    made_by: type[Statement] | type[Action]
    schema: Schema
    # Definitions that other parts of a spec refer to as well.
    shared: Mapping[str, Schema]


KINDS: dict[str, Kind] = {}
_Class = TypeVar("_Class", bound=type[Statement] | type[Action])

_IF = {"if": ref("expression", "When false, the step is skipped and its names hold null.")}
_ENVELOPE = {
    "as": of("string", "The name under which later steps and the result read the outcome."),
    "each": ref("expression", "Runs the step once for each `item` of this list."),
    "max_items": of("integer", "With `each`: most items. Default: 20.", minimum=1, maximum=1000),
    "concurrency": of("integer", "With `each`: most at once. Default: 5.", minimum=1, maximum=100),
    "freeze": of(
        "boolean",
        "True stores a read's value with the draft. False lets a later write send a value that is"
        " read after the first write.",
    ),
}


def step(
    key: str,
    keys: Mapping[str, Schema],
    required: Iterable[str] = (),
    shared: Mapping[str, Schema] | None = None,
) -> Callable[[_Class], _Class]:
    """Register a kind. A step is of this kind when it has `key`, the first of its `keys`."""

    def register(made_by: _Class) -> _Class:
        common = _IF | (_ENVELOPE if issubclass(made_by, Action) else {})
        summary = (made_by.__doc__ or "").partition("\n")[0]
        schema = mapping(summary, {**keys, **common, **keys}, required)
        KINDS[key] = Kind(key, made_by, schema, shared or {})
        return made_by

    return register


def kind_of(node: Node) -> Kind | None:
    return next((KINDS[key] for key, _ in node.items() if key in KINDS), None)


def step_definitions() -> dict[str, Schema]:
    """Return the part of the spec's JSON Schema that the kinds own."""
    keys = sorted(KINDS)
    # A step with the keys of two kinds gets one error that says so, from the validation.
    rules = [
        {
            "if": {
                "type": "object",
                "required": [key],
                "propertyNames": {"not": {"enum": [other for other in keys if other != key]}},
            },
            "then": KINDS[key].schema,
        }
        for key in keys
    ]
    shared = {name: schema for key in keys for name, schema in KINDS[key].shared.items()}
    return shared | {"step": of("object", f"One of {listed(keys, len(keys))}.", allOf=rules)}
