"""One OpenAPI document, of which only the parts that tools need are ever read."""

import re
from contextlib import suppress
from functools import cached_property
from typing import Any

from toolc.diagnostics import Diagnostic, Place, Problem
from toolc.ir import Schema, Security
from toolc.loader import Node
from toolc.names import variable_name
from toolc.openapi.bodies import BodyRules
from toolc.openapi.expansion import Expanded, LongValues, expand
from toolc.openapi.input_types import Input, Inputs
from toolc.openapi.inputs import HEADER_NAME, find_inputs
from toolc.openapi.operations import Operation, find_operations
from toolc.openapi.references import References
from toolc.openapi.schemas import Schemas
from toolc.openapi.security import is_last_resort
from toolc.openapi.versions import Parameter, Versions
from toolc.runtime.validation.arguments import check_value

# The scheme of a document that declares its `Authorization` header as a mere parameter.
_PLAIN_AUTHORIZATION = "Authorization"


class Document:
    def __init__(self, root: Node) -> None:
        self.root = root
        # Faults that were worked around, since the caller last took them.
        self.warnings: list[Diagnostic] = []
        # Paths whose operations could not even be listed.
        self.problems: list[Problem] = []
        self._long_values = LongValues()
        self._warned: set[object] = set()
        self._references = References(root)
        self.versions = Versions(root, self._references, self._warn)
        self.schemas = Schemas(root, self._references, self._warn)
        self._inputs: dict[Node, Input] = {}
        self.operations = find_operations(root, self._references, self.problems)

    def find(self, name: str) -> list[Operation]:
        """Find operations by id, by `METHOD /path` or by tool name."""
        method, _, path = name.strip().partition(" ")
        return self._index.get(name) or self._index.get(f"{method.upper()} {path.strip()}", [])

    def inputs(
        self, operation: Operation, credentials: set[tuple[str, str]], body_type: Node | None = None
    ) -> Inputs:
        """`credentials` are the places and names that `auth` fills, which are no arguments."""
        parameters = [p for p in self.versions.parameters(operation) if _slot(p) not in credentials]
        return find_inputs(
            operation,
            parameters,
            self.versions.body(operation, body_type),
            self.schemas,
            self._warn,
            self._inputs,
        )

    def expand(self, schema: Schema) -> Expanded:
        return expand(self.schemas, schema)

    def count_repeats(self, expanded: Expanded, at: Place) -> None:
        """Each tool has its own copy of a long value, so there is a limit on them all together."""
        for schema in (expanded.schema, *expanded.definitions.values()):
            self._long_values.count(schema, at)

    def body_rules(
        self, operation: Operation, found: Inputs, names: dict[Any, str], fixed: set[Any]
    ) -> Schema:
        """Return what the body's schema asks of its arguments together."""
        body = BodyRules(found, names, fixed)
        for keyword in body.left_out:
            self._warn(
                found.body_node or operation.node,
                f"the body's `{keyword}` cannot be said of the arguments, so it is not enforced",
            )
        rules = self.expand(body.rules).schema if body.rules else {}
        if not (found.body_required or fixed) and check_value({}, rules)[1]:
            # An optional body has to fit only if it is sent.
            return {"if": {"anyOf": [{"required": [n]} for n in names.values()]}, "then": rules}
        return rules

    def reply_schemas(self, operation: Operation) -> list[Schema]:
        try:
            return [self._replies.clean(node) for node in self.versions.reply(operation)[1]]
        except Problem:
            return []

    def reply_headers(self, operation: Operation) -> dict[str, str]:
        """Return the headers that a success is said to come with, by their lower case."""
        found = dict[str, str]()
        for status, node in operation.node["responses"].items():
            with suppress(Problem):
                headers = self._references.follow(node)["headers"].items()
                found |= {name.lower(): name for name, _ in headers if status.startswith("2")}
        return found

    def resolve_reply(self, schema: Schema) -> Schema:
        return self._replies.resolve(schema)

    def schemes(self, service: str) -> dict[str, Node]:
        """Return the usable security schemes as a spec would write them, with default variables."""
        plain = {"env": variable_name(service, _PLAIN_AUTHORIZATION), "header": "Authorization"}
        found = {_PLAIN_AUTHORIZATION: self.root.holding({"api_key": plain})}
        for name, node in self.versions.security_schemes.items():
            try:
                auth = _auth(self._references.follow(node), variable_name(service, name))
            except Problem:
                continue
            found |= {name: node.holding(auth)} if auth else {}
        return found

    def token_url(self, scheme: str) -> str | None:
        node = self._references.follow(
            dict(self.versions.security_schemes.items()).get(scheme, self.root)
        )
        flows = [node, node["flows"]["clientCredentials"], *(it for _, it in node["flows"].items())]
        # A relative one is counted from the server's root, and a spec's path from `base_url`.
        return next((f.text("tokenUrl") for f in flows if "://" in f.text("tokenUrl")), None)

    def security(self, operation: Operation | None, usable: set[str]) -> Security | None:
        """Return the alternatives, or None if the document does not speak of security here."""
        node = (operation.node if operation and "security" in operation.node else self.root)[
            "security"
        ]
        has_plain = operation and self.versions.has_header(operation, "authorization")
        if has_plain and not node.value:
            return ((_PLAIN_AUTHORIZATION,), ())
        if not isinstance(node.value, list):
            return None
        alternatives = [tuple(name for name, _ in entry.items()) for entry in node]
        kept = tuple(dict.fromkeys(names for names in alternatives if usable.issuperset(names)))
        kept = tuple(sorted(kept, key=lambda names: not self._last_resorts.isdisjoint(names)))
        if alternatives and not kept:
            self._warn(
                node,
                "this security scheme is undeclared or unsupported; set `auth` if one is needed",
            )
            return None
        # It goes first, so that a scheme which sets the same header has the last word.
        with_plain = [(_PLAIN_AUTHORIZATION, *names) for names in kept if has_plain]
        return (*with_plain, *kept)

    def take_warnings(self) -> list[Diagnostic]:
        taken, self.warnings = self.warnings, []
        return taken

    def _warn(self, place: Place, message: str) -> None:
        key = (place.source, place.path, message) if isinstance(place, Node) else place
        if key not in self._warned:
            self._warned.add(key)
            text = f"{message[0].upper()}{message[1:]}."
            self.warnings.append(Diagnostic("sloppy-document", text, place, severity="warning"))

    @cached_property
    def _last_resorts(self) -> set[str]:
        return {name for name, scheme in self.schemes("").items() if is_last_resort(scheme)}

    @cached_property
    def _replies(self) -> Schemas:
        # What is wrong with a reply's schema harms no request, so it goes unreported.
        return Schemas(self.root, self._references, lambda *_: None)

    @cached_property
    def _index(self) -> dict[str, list[Operation]]:
        index: dict[str, list[Operation]] = {op.name: [op] for op in self.operations}
        exact: dict[str, list[Operation]] = {}
        for operation in self.operations:
            for key in {operation.id, operation.route} - {""}:
                exact.setdefault(key, []).append(operation)
        return index | exact


def _slot(parameter: Parameter) -> tuple[str, str]:
    return parameter.place, parameter.name.lower()


def _auth(node: Node, variable: str) -> dict[str, Any] | None:
    secret = {"env": variable}
    kind, name = node.text("type").lower(), node.text("name")
    http_scheme = node.text("scheme").lower() if kind == "http" else ""
    place = node.text("in")
    if kind == "basic" or http_scheme == "basic":
        return {"basic": secret}
    if http_scheme == "digest":
        return {"digest": secret}
    if node.text("x-amazon-apigateway-authtype").lower() == "awssigv4":
        keys = ("access_key_id", "secret_access_key")
        return {"aws": {key: {"env": f"{variable}_{key.upper()}"} for key in keys}}
    if kind in ("oauth2", "openidconnect") or http_scheme in ("bearer", "oauth"):
        return {"bearer": secret}
    if re.fullmatch(r"[a-z-]+", http_scheme) and http_scheme != "negotiate":
        return {
            "api_key": {**secret, "header": "Authorization", "prefix": f"{node.text('scheme')} "}
        }
    is_token = HEADER_NAME.fullmatch(name)
    if kind == "apikey" and (
        (place == "query" and name) or (place in ("header", "cookie") and is_token)
    ):
        return {"api_key": {**secret, place: name}}
    return None
