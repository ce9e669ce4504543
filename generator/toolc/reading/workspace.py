"""What every part of the analysis shares."""

import hashlib
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from toolc.core.code import Symbol
from toolc.core.diagnostics import Diagnostic, Place, Problem
from toolc.core.sources import Node
from toolc.expressions import Scope, Shape, Templates, Value
from toolc.expressions.shapes import TEXT
from toolc.expressions.watches import Watches
from toolc.ir import PythonFile, Schema, Secret, Service, Tool
from toolc.openapi import Document
from toolc.reading.specs import Specs
from toolc.runtime.scalars import dump_json
from toolc.sql.tables import Catalog


class AlreadyReported(Exception):
    """Abandons work on something that depends on a part whose error has been reported."""


@dataclass
class ServiceEntry:
    service: Service
    node: Node
    document: Document | None = None
    # Headers that read `context`, and so are compiled into each request.
    header_templates: dict[str, Node] = field(default_factory=dict)
    # True when the spec's `auth` takes the place of the document's security.
    has_own_auth: bool = False
    # The keys of its `with` that some operation has taken.
    taken_inputs: set[str] = field(default_factory=set)
    # Set for a database, and only for one.
    catalog: Catalog | None = None


@dataclass
class Workspace:
    specs: Specs
    # Where the package will be, which a secret's relative path is counted from.
    output: Path
    watches: Watches | None = None
    diagnostics: list[Diagnostic] = field(default_factory=list)
    services: dict[str, ServiceEntry] = field(default_factory=dict)
    context: dict[str, Schema] = field(default_factory=dict)
    context_values: dict[str, Value] = field(default_factory=dict)
    context_secrets: set[str] = field(default_factory=set)
    secrets: dict[str, Secret] = field(default_factory=dict)
    tables: dict[str, Value] = field(default_factory=dict)
    table_rows: dict[str, Any] = field(default_factory=dict)
    # Each written tool that has been read, with the shape of the value that calling it gives.
    tools: dict[str, tuple[Tool, Shape]] = field(default_factory=dict)
    # The tools that lack an argument, as its schema has an error.
    half_read: set[str] = field(default_factory=set)
    revisions: dict[str, Callable[[], str]] = field(default_factory=dict)
    # Given the node that names a tool, it reads the tool if that has not yet been done.
    find_tool: Callable[[Node], tuple[Tool, Shape]] = field(init=False)
    python_files: dict[Path, PythonFile] = field(default_factory=dict)
    _digests: dict[str, str] = field(default_factory=dict)

    @property
    def templates(self) -> Templates:
        return Templates(self.diagnostics)

    @cached_property
    def called_tools(self) -> set[str]:
        """The names that `call` steps give."""
        steps = [step for tool in self.specs.sections["tools"].values() for step in tool["steps"]]
        steps += [inner for step in steps for inner in step["parallel"]]
        return {step.text("call") for step in steps}

    def scope(self, args: Mapping[str, Value]) -> Scope:
        spaces = {"args": args, "context": self.context_values, "tables": self.tables}
        if declared := self.specs.sections["secrets"]:
            sound = {
                n: Value((Symbol(s.constant), ".read()"), TEXT) for n, s in self.secrets.items()
            }
            spaces["secrets"] = dict.fromkeys(declared, Value("None")) | sound
        return Scope(spaces, secrets=frozenset(self.context_secrets), watches=self.watches)

    def secrets_in(self, reads: Collection[tuple[str, str]]) -> tuple[Secret, ...]:
        return tuple(secret for name, secret in self.secrets.items() if ("secrets", name) in reads)

    def table_digest(self, name: str) -> str:
        if name not in self._digests:
            rows = dump_json(self.table_rows.get(name)).encode(errors="surrogatepass")
            self._digests[name] = hashlib.sha256(rows).hexdigest()
        return self._digests[name]

    def error(self, rule: str, message: str, place: Place, help: str = "") -> None:
        self.diagnostics.append(Diagnostic(rule, message, place, help))

    def warn(self, rule: str, message: str, place: Place, help: str = "") -> None:
        self.diagnostics.append(Diagnostic(rule, message, place, help, "warning"))

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Report a problem in the block, and carry on after it."""
        try:
            yield
        except Problem as problem:
            self.diagnostics.append(problem.diagnostic)
        except AlreadyReported:
            pass
