"""Services, with the places of their secrets and never the secrets."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from toolc.core.code import Code, Text, call, literal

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
    """A way of signing in."""

    kind: str
    # Makes the run-time object.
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
    per: str | None = None

    @property
    def code(self) -> Code:
        windows = {window: literal(most) for window, most in self.windows.items()}
        return call("Limits", **windows, per=Text(self.per) if self.per else None)


@dataclass(frozen=True)
class Service:
    name: str
    # The environment variable that gives or overrides its address.
    variable: str
    base_url: str | None = None
    limits: Limits | None = None
    # Patterns of other hosts that a URL from a reply may lead to.
    hosts: tuple[str, ...] = ()
    # The run-time class, and the keywords that it is given beyond the fields here.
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
