"""A service, and the requests that handlers make of it."""

from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypedDict, Unpack
from urllib.parse import quote

import httpx

from ..call import DEFAULT_TIMEOUT, current_call
from ..environment import environment
from ..errors import ToolError
from ..gate import READ_METHODS
from ..redaction import REDACTED
from ..secrets import Secret
from ..settings import with_settings
from ..store.budgets import Limits
from ..string_types import unredacted
from .auth_scheme import Scheme
from .bodies import Part, encode_body
from .body_stream import body_parts
from .parameters import COOKIE_CHARACTERS, Styled, encode_pairs, header_value
from .retries import Message

_BODY_KINDS = ("json", "form", "multipart", "content", "file")


class RequestOptions(TypedDict, total=False):
    query: Mapping[str, Any]
    headers: Mapping[str, Any]
    # Those of the service's headers that read the call's context.
    service_headers: Mapping[str, Any]
    cookies: Mapping[str, Any]
    # One kind of body. None means that there is none.
    json: Any
    form: Any
    multipart: Any
    content: Any
    file: Any
    content_type: str
    # Marks the body as GraphQL, whose errors come inside a successful reply.
    graphql: bool
    # For a status, a class such as "4xx" or "default": a message, given the status and the reply.
    errors: Mapping[str, Callable[[int, Any], str]]
    # Statuses and classes that are no failure.
    allow: Collection[str]
    # Given a reply whose status is 2xx, whether the request has worked.
    success: Callable[[Any], object]
    # Is given the status and the headers of each reply.
    meta: dict[str, Any]
    # What the schema says that the reply is: `list` or `record`.
    reply_kind: str
    reply_format: str
    reply_charset: str
    reply_lists: Collection[str]
    reply_base64: Collection[str]
    # The fields of `CsvSettings`.
    reply_csv: Mapping[str, Any]
    # The columns of a CSV reply that its schema says are strings.
    text_columns: Collection[str]
    # Overrides what the method implies.
    writes: bool


@dataclass(frozen=True, eq=False, repr=False)
class Service:
    """An API as a spec declares it."""

    name: str
    # The environment variable that overrides `base_url`.
    variable: str
    base_url: str | None = None
    headers: Mapping[str, str | Secret] = field(default_factory=dict)
    timeout: float = DEFAULT_TIMEOUT
    attempts: int = 3
    max_bytes: int = 10_000_000
    idempotency_key: str | None = None
    limits: Limits | None = None
    schemes: Mapping[str, Scheme] = field(default_factory=dict)
    # Alternatives, each naming the schemes that are sent together.
    security: Sequence[Sequence[str]] = ()
    # Patterns of other hosts that a URL from a reply may lead to.
    hosts: Sequence[str] = ()
    # Keeps cookies between the requests of one call.
    cookies: Scheme | None = None
    # The secrets that a request itself holds.
    sends: Sequence[Secret] = ()

    def varied(self, **changes: Any) -> "Service":
        """Return the service as one operation sees it, with its own server or secrets."""
        return replace(self, **changes)

    def request(self, method: str, path: str, **options: Unpack[RequestOptions]) -> "Request":
        return Request(self, method, path, options)

    def url(self) -> str:
        url = (environment().variable(self.variable) or "").strip()
        url = url or with_settings(self.base_url or "")
        if not url:
            error = ToolError(f"The service `{self.name}` has no address: set {self.variable}.")
            raise error.logged_as(f"{self.variable} is not set", self.name)
        if not url.lower().startswith(("http://", "https://")) or "?" in url or "#" in url:
            raise ToolError(f"{self.variable} must be an http:// or https:// URL with no query.")
        return url.rstrip("/")

    def credentials(self) -> list[Scheme]:
        """Choose the first alternative whose secrets are all set. Going without comes last."""
        wanted = []
        for names in sorted(self.security, key=lambda names: not names):
            schemes = [self.schemes[name] for name in names]
            missing = [str(s) for scheme in schemes for s in scheme.secrets() if not s.find()]
            if not missing:
                return schemes
            wanted.append(" and ".join(missing))
        if wanted:
            choices = ", or else ".join(dict.fromkeys(wanted))
            error = ToolError(f"A credential for `{self.name}` is missing: set {choices}.")
            raise error.logged_as(f"{choices} is not set", self.name)
        return []

    def identity(self) -> list[str]:
        signed = [text for scheme in self.credentials() for text in scheme.identity()]
        return [self.url(), *signed, *(s.find() for s in (*self.header_secrets(), *self.sends))]

    def target(self) -> str:
        return str(httpx.URL(self.url()).copy_with(userinfo=b""))

    def header_secrets(self) -> list[Secret]:
        return [value for value in self.headers.values() if isinstance(value, Secret)]

    def readiness_checks(self) -> list[Callable[[], object]]:
        secrets = (*self.header_secrets(), *self.sends)
        return [self.url, self.credentials, *(secret.read for secret in secrets)]


@dataclass(frozen=True, eq=False, repr=False)
class Request:
    """What a step asks of a service, before it is encoded or signed."""

    service: Service
    method: str
    path: str
    options: RequestOptions
    # A whole URL that the service gave, such as its next page. It replaces the path.
    link: str | None = None
    # Sees each request before it is sent, redirected ones too, and may refuse it.
    guard: Callable[[httpx.Request], Awaitable[None]] | None = None
    # The same request with stand-ins for its secrets, which is what a draft digests.
    masked: "Request | None" = None

    @property
    def writes(self) -> bool:
        return self.options.get("writes", self.method not in READ_METHODS)

    def message(self) -> Message:
        """Encode everything but the credentials."""
        if not current_call().secrets.has_redacted:
            return self._encoded(self.options)
        message = self._encoded(_restored(self.options))
        sent = [self.path, *message.query, *message.headers.values(), *message.cookies]
        texts = [" ".join(sent).encode(), *body_parts(message.body)]
        if any(REDACTED.encode() in text or quote(REDACTED).encode() in text for text in texts):
            raise ToolError(f"The request would send {REDACTED} where a reply held a credential.")
        return message

    def _encoded(self, options: RequestOptions) -> Message:
        if self.link:
            url, _, query = self.link.partition("#")[0].partition("?")
            message = Message(self.method, url, query.split("&") if query else [])
        else:
            message = Message(self.method, self.service.url() + self.path)
        message.query += encode_pairs(options.get("query", {}))
        message.cookies = encode_pairs(options.get("cookies", {}), COOKIE_CHARACTERS)
        for headers in (
            self.service.headers,
            options.get("service_headers", {}),
            options.get("headers", {}),
        ):
            for name, given in headers.items():
                if isinstance(given, Secret):
                    value = header_value(f"{name} (from {given})", given.read())
                else:
                    value = header_value(name, given)
                if value is not None:
                    message.headers[name.lower()] = value
        header = message.headers.get("content-type", "")
        for kind in _BODY_KINDS:
            if (body := options.get(kind)) is not None:
                message.body, label = encode_body(kind, body, options.get("content_type"), header)
                message.headers.setdefault("content-type", label)
        return message


def _restored(value: Any) -> Any:
    if isinstance(value, Styled):
        return replace(value, value=unredacted(value.value))
    if isinstance(value, Part):
        return replace(value, content=unredacted(value.content))
    if isinstance(value, dict):
        return {unredacted(key): _restored(item) for key, item in value.items()}
    return unredacted(value)
