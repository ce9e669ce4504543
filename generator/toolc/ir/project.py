"""Tools, and the project that they belong to."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal

from toolc.core.code import Source
from toolc.core.diagnostics import Place
from toolc.ir.services import Limits, Secret, Service
from toolc.ir.steps import Effect, Step
from toolc.runtime.schemas import map_subschemas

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
class Tool:
    name: str
    # As the author wrote them. The model is shown `description`.
    summary: str
    origin: Origin
    use_when: str = ""
    avoid_when: str = ""
    questions: tuple[str, ...] = ()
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
    expires: int | None = None
    limits: Limits | None = None
    max_chars: int | None = None
    # What a cut result says of how to get the rest.
    advice: str = ""
    overrides: Literal["faraday", "vedana"] | None = None
    ignored_rules: tuple[str, ...] = ()
    cache: int | Decimal | None = None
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
