"""The one meeting point of the front ends (specs, OpenAPI) and the back ends (lint, emit).

Expressions arrive here checked and compiled to `Code`. A `Schema` is JSON Schema 2020-12 with
exact numbers, whose references are `#/$defs/NAME` into its tool's `definitions`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Literal

from toolc.core.code import Code
from toolc.core.diagnostics import Place
from toolc.runtime.data.schemas import map_subschemas

Schema = dict[str, Any]
Security = tuple[tuple[str, ...], ...]

# A document's default is shown to the model but never filled in, so it has a keyword of its own.
SERVER_DEFAULT = "x-server-default"


@dataclass(frozen=True)
class Secret:
    source: Literal["env", "file", "context"]
    name: str


@dataclass(frozen=True)
class Auth:
    kind: Literal["bearer", "basic", "api_key"]
    secret: Secret
    place: Literal["header", "query", "cookie"] = "header"
    name: str = ""
    prefix: str = ""


@dataclass(frozen=True)
class OAuth2:
    token_url: str
    client_id: Secret
    client_secret: Secret
    scopes: tuple[str, ...] = ()
    client_auth: Literal["basic", "body"] = "basic"
    params: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Limits:
    # Keyed by `per_second`, `per_minute`, `per_hour` or `per_day`.
    windows: Mapping[str, int]
    per: str | None = None


@dataclass(frozen=True)
class Service:
    name: str
    variable: str
    base_url: str | None = None
    headers: Mapping[str, str | Secret] = field(default_factory=dict)
    timeout: int | Decimal | None = None
    attempts: int | None = None
    max_bytes: int | None = None
    idempotency_key: str | None = None
    limits: Limits | None = None
    schemes: Mapping[str, Auth | OAuth2] = field(default_factory=dict)
    # Alternatives, each naming the schemes that are sent together.
    security: Security = ()


@dataclass(frozen=True)
class Pagination:
    """`items` and `next` read `page`."""

    kind: Literal["cursor", "page", "offset", "link"]
    items: Code
    next: Code | None = None
    param: str | None = None
    place: str | None = None
    start: int | None = None
    max_items: int | None = None
    max_pages: int | None = None


@dataclass(frozen=True)
class Request:
    service: str
    method: str
    path: Code
    writes: bool
    query: tuple[tuple[str, Code], ...] = ()
    headers: tuple[tuple[str, Code], ...] = ()
    cookies: tuple[tuple[str, Code], ...] = ()
    # How the body is encoded, and its value.
    body: tuple[Literal["json", "form", "multipart", "content", "graphql"], Code] | None = None
    content_type: str | None = None
    # A status, a class such as `4xx` or `default`, and a text that reads `reply`.
    errors: tuple[tuple[str, Code], ...] = ()
    reply_format: str | None = None
    reply_lists: tuple[str, ...] = ()
    pagination: Pagination | None = None
    # Set where an operation differs from its service.
    base_url: str | None = None
    security: Security | None = None


@dataclass(frozen=True)
class Line:
    text: Code
    condition: Code | None = None


@dataclass(frozen=True)
class Listing:
    """One entry for each of `items`. Its `lines` read `item`."""

    items: Code
    lines: tuple[Line, ...]
    header: Code | None = None
    footer: Code | None = None
    empty: Code | None = None
    limit: Code | None = None
    condition: Code | None = None


@dataclass(frozen=True)
class Layout:
    """A value laid out as readable text. Without one, the latest reply is."""

    value: Code | None = None
    fields: tuple[str, ...] = ()


Result = tuple[Line | Listing, ...] | Layout


@dataclass(frozen=True)
class Let:
    name: str
    value: Code
    # Set where a type checker would infer too little, as for an empty list.
    untyped: bool = False


@dataclass(frozen=True)
class Require:
    failed: Code
    message: Code


@dataclass(frozen=True)
class RequireAll:
    rules: tuple[Require, ...]
    header: Code | None


@dataclass(frozen=True)
class Return:
    condition: Code
    result: Result


@dataclass(frozen=True)
class Each:
    items: Code
    max_items: int | None
    concurrency: int | None


@dataclass(frozen=True)
class Fetch:
    # None when nothing reads the reply.
    name: str | None
    request: Request
    each: Each | None = None


@dataclass(frozen=True)
class PythonCall:
    name: str | None
    module: str
    function: str
    arguments: tuple[tuple[str, Code], ...]
    writes: bool


@dataclass(frozen=True)
class Preview:
    """Sets what a person is shown before the first write."""

    text: Code
    # Arguments that the write sends, and that the preview has no way of showing.
    omitted: tuple[str, ...] = ()


Step = Let | Require | RequireAll | Return | Fetch | PythonCall | Preview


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
    steps: tuple[Step, ...] = ()
    result: Result = Layout()
    # The result's templates as written.
    result_templates: tuple[str, ...] = ()
    confirm: bool = False
    expires: int | None = None
    limits: Limits | None = None
    max_chars: int | None = None
    overrides: Literal["faraday", "vedana"] | None = None
    ignored_rules: tuple[str, ...] = ()

    @property
    def description(self) -> str:
        if not (self.use_when or self.avoid_when):
            return self.summary
        sentences = [self.summary]
        sentences += [f"Use when {self.use_when}"] if self.use_when else []
        sentences += [f"Do NOT use when {self.avoid_when}"] if self.avoid_when else []
        ends = (".", "!", "?", "\u3002")
        return " ".join(text if text.endswith(ends) else f"{text}." for text in sentences)

    @property
    def requests(self) -> list[Request]:
        return [step.request for step in self.steps if isinstance(step, Fetch)]

    @property
    def writes(self) -> bool:
        return any(step_writes(step) for step in self.steps)

    @property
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
    place: Place


@dataclass(frozen=True)
class Project:
    name: str | None = None
    services: tuple[Service, ...] = ()
    tools: tuple[Tool, ...] = ()
    context: Mapping[str, Schema] = field(default_factory=dict)
    # Keyed by the name of the constant that holds each.
    tables: Mapping[str, Any] = field(default_factory=dict)
    python_files: tuple[PythonFile, ...] = ()


def step_writes(step: Step) -> bool:
    if isinstance(step, Fetch):
        return step.request.writes
    return isinstance(step, PythonCall) and step.writes


def _shown(schema: Schema) -> Schema:
    shown = map_subschemas(schema, _shown)
    shown.pop("title", None)
    if SERVER_DEFAULT in shown:
        shown.setdefault("default", shown.pop(SERVER_DEFAULT))
    return shown
