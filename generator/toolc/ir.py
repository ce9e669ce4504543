"""The one meeting point of the front ends (specs, OpenAPI) and the back ends (lint, emit).

Expressions arrive here checked and compiled to `Code`. A `Schema` is JSON Schema 2020-12 with
exact numbers, whose references are `#/$defs/NAME` into its tool's `definitions`.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal, Protocol

from toolc.diagnostics import Place
from toolc.printer import Code, Source, Text, call, given, literal
from toolc.runtime.schemas import map_subschemas

# Alternatives, each naming the schemes that are sent together.
Security = tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class Secret:
    source: Literal["env", "file", "context"]
    # A file's is counted from the package.
    name: str
    written: str
    # The constant that holds one that is declared under `secrets`.
    constant: str = ""

    def __str__(self) -> str:
        return f"{self.source} {self.written}"

    @property
    def code(self) -> Code:
        name: Code = Text(self.name)
        if self.source == "file" and not self.name.startswith("~"):
            name = (call("Path", "__file__"), ".parent / ", name)
        return call("Secret", **{self.source: name})


@dataclass(frozen=True)
class Scheme:
    """An auth scheme."""

    kind: str
    # Makes the runtime object.
    code: Code
    secrets: tuple[Secret, ...]
    # The parameters that it sets, each by its place and its name in lower case.
    fills: tuple[tuple[str, str], ...] = ()
    # What the spec says of it, for telling whether that has changed.
    written: str = ""
    # The context values that its templates read.
    context: tuple[str, ...] = ()


@dataclass(frozen=True)
class Limits:
    # Keyed by `per_second`, `per_minute`, `per_hour` or `per_day`.
    windows: Mapping[str, int]
    # The context values that each budget belongs to.
    per: tuple[str, ...] = ()

    @property
    def code(self) -> Code:
        windows = {window: literal(most) for window, most in self.windows.items()}
        return call("Limits", **windows, per=given(self.per))


@dataclass(frozen=True)
class Service:
    name: str
    # The environment variable that gives or overrides its address.
    variable: str
    base_url: str | None = None
    limits: Limits | None = None
    # Patterns of other hosts that a URL from a reply may lead to.
    hosts: tuple[str, ...] = ()
    # The runtime class, and the keywords that it is given beyond the fields here.
    made_by: str = "Service"
    options: Mapping[str, Code] = field(default_factory=dict)
    # Those that every use of it sends, whatever its security.
    secrets: tuple[Secret, ...] = ()
    schemes: Mapping[str, Scheme] = field(default_factory=dict)
    security: Security = ()
    # What must be installed beside the package, as pip writes it.
    requires: tuple[str, ...] = ()
    # The constant that holds it in generated code.
    constant: str = ""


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
    # The values that it is given, such as a body or a query, as they are written.
    sends: str = ""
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


Schema = dict[str, Any]

# A document's default is shown to the model but never filled in, so it has a keyword of its own.
SERVER_DEFAULT = "x-server-default"


@dataclass(frozen=True)
class Argument:
    name: str
    schema: Schema
    required: bool
    place: Place
    # The attribute of the tool's model that holds it.
    attribute: str = ""


@dataclass(frozen=True)
class Origin:
    """Where a tool's parts are written, for diagnostics."""

    name: Place
    description: Place
    use_when: Place | None = None
    avoid_when: Place | None = None
    result: Place | None = None
    questions: tuple[Place, ...] = ()
    # True when the description comes from an OpenAPI document or a foreign tool list.
    imported: bool = False
    bulk: Place | None = None
    # True when a step says `effect: read`.
    declares_read: bool = False


@dataclass(frozen=True)
class Shown:
    """The part of its one reply that a tool shows the model, as dotted paths."""

    paths: tuple[str, ...]
    # The rest, as far as the reply has a schema.
    dropped: tuple[str, ...]
    key: Literal["fields", "result"]


@dataclass(frozen=True)
class Review:
    """A second person's approval that a tool, or one that it calls, may need."""

    tool: str
    by: str
    # As it is written.
    when: str = ""
    # Makes the runtime object.
    code: Code = ""


@dataclass(frozen=True)
class Queryable:
    # The name in this tool of each argument that was added.
    names: Mapping[str, str]
    # None allows every field.
    fields: tuple[str, ...] | None
    sees_one_page: bool

    @property
    def code(self) -> Code:
        renamed = {key: name for key, name in self.names.items() if key != name}
        return call(
            "Queryable",
            literal(list(self.names)),
            fields=given(self.fields),
            renamed=given(renamed),
            sees_one_page="True" if self.sees_one_page else None,
        )


@dataclass(frozen=True)
class Tool:
    name: str
    # As the author wrote them. The model is shown `description`.
    summary: str
    origin: Origin
    use_when: str = ""
    avoid_when: str = ""
    questions: tuple[str, ...] = ()
    # The arguments of the tests that are marked as examples.
    examples: tuple[Mapping[str, Any], ...] = ()
    arguments: tuple[Argument, ...] = ()
    definitions: Mapping[str, Schema] = field(default_factory=dict)
    # Keywords that tie arguments together, such as `dependentRequired`.
    constraints: Schema = field(default_factory=dict)
    context: tuple[str, ...] = ()
    # What a user must hold to be offered it, with those of the tools that it calls.
    scopes: tuple[str, ...] = ()
    # The last of them returns its result.
    steps: tuple[Step, ...] = ()
    # The variables that its steps set, and those of its variables that anything reads.
    variables: frozenset[str] = frozenset()
    read_variables: frozenset[str] = frozenset()
    # Arguments that a write sends and its own preview does not read. They are listed below that.
    unpreviewed: tuple[str, ...] = ()
    # True if its writes send values that it reads.
    reads_to_write: bool = False
    # The schema of its `data`.
    output: Schema | None = None
    # True when a step may end it with a result that has no data.
    ends_early: bool = False
    # The result's templates as written.
    result_templates: tuple[str, ...] = ()
    # None if it may show all of its reply.
    shown: Shown | None = None
    # The bound on the one list that it gives.
    most_items: int | None = None
    confirm: bool = False
    # Its `confirm.when`, as it is written.
    confirm_when: str = ""
    reviews: tuple[Review, ...] = ()
    # The settings and the memory that it uses, itself or through the tools that it calls.
    settings: tuple[str, ...] = ()
    memory: tuple[str, ...] = ()
    # The tables that it reads, and its `let` expressions as they are written.
    tables: tuple[str, ...] = ()
    named_values: Mapping[str, str] = field(default_factory=dict)
    # As in `Flow`. A tool that calls this one escapes such an argument.
    sent_whole: Mapping[str, set[str]] = field(default_factory=dict)
    # What else decides its writes or their approval, by the words that `breaking` names it with.
    logic: Mapping[str, str] = field(default_factory=dict)
    expires: int | None = None
    limits: Limits | None = None
    max_chars: int | None = None
    # What a truncated result says of how to get the rest.
    advice: str = ""
    overrides: Literal["faraday", "vedana"] | None = None
    ignored_rules: tuple[str, ...] = ()
    cache: int | Decimal | None = None
    queryable: Queryable | None = None
    revision: str = ""
    # The spec that defines or selects it, relative to the project.
    file: str = ""
    # Its handler's code, if that has been written already. `steps` is then empty.
    handler: Source | None = None
    # All that it touches, however deep in its steps or in the tools that they call.
    effects: tuple[Effect, ...] = ()

    @cached_property
    def description(self) -> str:
        if not (self.use_when or self.avoid_when):
            return self.summary
        sentences = [self.summary]
        sentences += [f"Use when {self.use_when}"] if self.use_when else []
        sentences += [f"Do NOT use when {self.avoid_when}"] if self.avoid_when else []
        ends = (".", "!", "?", "\u3002")
        return " ".join(text if text.endswith(ends) else f"{text}." for text in sentences)

    @cached_property
    def writes(self) -> bool:
        return any(effect.writes for effect in self.effects)

    @property
    def services(self) -> list[str]:
        return sorted({effect.service for effect in self.effects if effect.service})

    @cached_property
    def parameters(self) -> Schema:
        """The JSON Schema that the model is shown and that a call enforces."""
        schema: Schema = {"type": "object"}
        schema["properties"] = {argument.name: argument.schema for argument in self.arguments}
        if required := [argument.name for argument in self.arguments if argument.required]:
            schema["required"] = required
        schema |= {"additionalProperties": False, **self.constraints}
        if self.definitions:
            schema["$defs"] = dict(self.definitions)
        return _shown(schema)


@dataclass(frozen=True)
class PythonFile:
    """The file of a `python` step, which travels with the output."""

    module: str
    source: str
    # Before its imports were pointed at the package.
    written: str
    place: Place


@dataclass(frozen=True)
class Project:
    name: str | None = None
    services: tuple[Service, ...] = ()
    tools: tuple[Tool, ...] = ()
    # Those that only other tools call.
    hidden_tools: tuple[Tool, ...] = ()
    # The names of those whose errors left nothing to compile.
    unread_tools: tuple[str, ...] = ()
    context: Mapping[str, Schema] = field(default_factory=dict)
    # Each has the name of its variable under `env`, and its `schema`.
    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    memory: Mapping[str, Schema] = field(default_factory=dict)
    # The context values that are used as secrets.
    secret_context: frozenset[str] = frozenset()
    # Each table by its own name: its content if that is short, or else a digest.
    table_summaries: Mapping[str, str] = field(default_factory=dict)
    # Keyed by the name of the constant that holds each.
    tables: Mapping[str, Any] = field(default_factory=dict)
    secrets: tuple[Secret, ...] = ()
    python_files: tuple[PythonFile, ...] = ()
    # The steps whose values the specs' tests give. It is set only in a build for those tests.
    stood_in: frozenset[str] = frozenset()

    @property
    def all_tools(self) -> tuple[Tool, ...]:
        return (*self.tools, *self.hidden_tools)


def _shown(schema: Schema) -> Schema:
    shown = map_subschemas(schema, _shown)
    shown.pop("title", None)
    if SERVER_DEFAULT in shown:
        shown.setdefault("default", shown.pop(SERVER_DEFAULT))
    return shown
