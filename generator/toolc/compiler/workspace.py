"""The state that all parts of the compiler share: specs, services, secrets and diagnostics."""

import hashlib
import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from toolc.compiler.syntax import SECRET_KEYS
from toolc.diagnostics import Diagnostic, Place, Problem, did_you_mean, listed
from toolc.expressions import Scope, Shape, Templates, Value
from toolc.expressions.instrumentation import Watches
from toolc.expressions.shapes import TEXT
from toolc.ir import PythonFile, Schema, Secret, Service, Tool
from toolc.loader import Node
from toolc.openapi import Document
from toolc.printer import Symbol
from toolc.runtime.scalars import dump_json
from toolc.runtime.settings import SETTING_PLACEHOLDER
from toolc.sql.tables import Catalog

if TYPE_CHECKING:
    from toolc.compiler.operations import Binding

SECTIONS = ("services", "tools", "types", "tables", "context", "secrets", "settings", "memory")


@dataclass
class Specs:
    sections: dict[str, dict[str, Node]] = field(default_factory=lambda: {s: {} for s in SECTIONS})
    name: Node | None = None
    # The folder that holds the spec, or the folder of specs.
    base: Path = Path()
    # Entries whose form is wrong. They still exist, so that naming them is no second error.
    broken: set[tuple[str, str]] = field(default_factory=set)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    # False if a file could not be read at all, so that any name might be defined in it.
    complete: bool = True
    # The names that are defined under a misspelt section.
    mislaid: set[str] = field(default_factory=set)
    # Documents that have been parsed already, by path.
    documents: dict[Path, Node] = field(default_factory=dict)
    # Each spec as it was written.
    roots: list[Node] = field(default_factory=list)

    def name_of(self, node: Node) -> str:
        """Name a node's file in a way that is the same on every machine."""
        return Path(os.path.relpath(node.source.file, self.base)).as_posix()

    def sound(self, section: str) -> dict[str, Node]:
        entries = self.sections[section].items()
        return {name: node for name, node in entries if (section, name) not in self.broken}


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


OperationObserver = Callable[[Node, "Binding", Mapping[str, Node]], Shape]


@dataclass
class Workspace:
    specs: Specs
    # Where the package will be, which a secret's relative path is counted from.
    output: Path
    watches: Watches | None = None
    # If given, it is told of each use of an operation, and returns the shape of its reply.
    on_operation: "OperationObserver | None" = None
    diagnostics: list[Diagnostic] = field(default_factory=list)
    services: dict[str, ServiceEntry] = field(default_factory=dict)
    context: dict[str, Schema] = field(default_factory=dict)
    context_values: dict[str, Value] = field(default_factory=dict)
    context_secrets: set[str] = field(default_factory=set)
    secrets: dict[str, Secret] = field(default_factory=dict)
    settings: dict[str, dict[str, Any]] = field(default_factory=dict)
    memory: dict[str, Schema] = field(default_factory=dict)
    # `settings` and `memory` as expressions read them, if a spec declares any.
    optional_spaces: dict[str, dict[str, Value]] = field(default_factory=dict)
    tables: dict[str, Value] = field(default_factory=dict)
    table_rows: dict[str, Any] = field(default_factory=dict)
    # Each written tool that has been read, with the shape of the value that calling it gives.
    tools: dict[str, tuple[Tool, Shape]] = field(default_factory=dict)
    # The tools that lack an argument, as its schema has an error.
    half_read: set[str] = field(default_factory=set)
    # Given whether the tool's result counts too, each returns its digest.
    revisions: dict[str, Callable[[bool], str]] = field(default_factory=dict)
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
        spaces |= self.optional_spaces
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

    def table_summary(self, name: str) -> str:
        rows = self.table_rows[name]
        text = dump_json(rows) if len(rows) <= 20 else ""
        return (
            text
            if 0 < len(text) <= 200
            else f"{len(rows):,} entries ({self.table_digest(name)[:12]})"
        )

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


def one_key(node: Node, keys: Collection[str]) -> Any:
    given = [key for key in keys if key in node]
    if len(given) != 1:
        message = f"`{node.path[-1]}` needs exactly one of {listed(keys)}."
        raise Problem("invalid-spec", message, node)
    return given[0]


def optional_secret(workspace: Workspace, node: Node) -> Secret | None:
    return None if node.value is None else read_secret(workspace, node)


def read_secret(workspace: Workspace, node: Node) -> Secret:
    source = one_key(node, SECRET_KEYS)
    name = written = node.value[source]
    if source != "file" and not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        message = f"`{source}` takes a name, such as `DESK_TOKEN`, and never the secret itself."
        raise Problem("invalid-spec", message, node[source].key)
    if source == "context":
        workspace.context_secrets.add(name)
    if source == "file" and not (name.startswith(("~", "/")) or Path(name).is_absolute()):
        name = Path(os.path.relpath(node.beside(name), workspace.output)).as_posix()
    return Secret(source, name, written)


def check_settings_in(workspace: Workspace, node: Node) -> None:
    """Check the `{settings.name}` placeholders of a value that takes no others."""
    known = workspace.specs.sections["settings"]
    for name in SETTING_PLACEHOLDER.findall(node.value):
        if name not in known:
            message = f"There is no setting `{name}`.{did_you_mean(name, known)}"
            raise Problem("unknown-name", message, node, f"Under `settings`: {listed(known)}.")
