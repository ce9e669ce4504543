"""Services: addresses, documents, credentials and limits."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from toolc.analyze.workspace import ServiceEntry, Workspace
from toolc.core.diagnostics import Problem, did_you_mean, listed
from toolc.core.naming import variable_name
from toolc.core.sources import Node, read
from toolc.ir import Auth, Limits, OAuth2, Secret, Service
from toolc.openapi import Document

_SOURCES = ("env", "file", "context")
_AUTH_KINDS = ("bearer", "basic", "api_key", "oauth2")


def read_service(workspace: Workspace, name: str, node: Node) -> ServiceEntry:
    variable = variable_name(name, "base_url")
    for other in workspace.services.values():
        if other.service.variable == variable:
            message = f"`{name}` and `{other.service.name}` would share the variable {variable}."
            raise Problem("repeated-name", message, node.key, "Rename one.")
    document = _read_document(workspace, node)
    templates = {
        k: v
        for k, v in node["headers"].items()
        if isinstance(v.value, str) and re.search("[{}]", v.value)
    }
    service = Service(
        name=name,
        variable=variable,
        base_url=_base_url(workspace, node, document),
        headers={
            key: _secret(workspace, value) if isinstance(value.value, dict) else _header(value)
            for key, value in node["headers"].items()
            if key not in templates
        },
        timeout=node.get("timeout"),
        attempts=node["retry"].get("attempts"),
        max_bytes=node.get("max_reply_bytes"),
        idempotency_key=node.get("idempotency_key"),
        limits=read_limits(workspace, node["limits"]),
    )
    return _with_auth(workspace, ServiceEntry(service, node, document, templates))


def read_limits(workspace: Workspace, node: Node) -> Limits | None:
    if node.value is None:
        return None
    windows = {key: child.value for key, child in node.items() if key != "per"}
    if not windows:
        workspace.error("missing-key", "`limits` needs a window, such as `per_day: 1000`.", node)
    per = node.text("per").strip("{} ")
    known = [f"context.{name}" for name in workspace.specs.sections["context"]]
    if per and per not in known:
        message = f"`per` must name a context value.{did_you_mean(per, known)}"
        workspace.error(
            "unknown-name", message, node["per"], f"Declared under `context`: {listed(known)}."
        )
    return Limits(windows, per.removeprefix("context.") if per in known else None)


def absolute_url(url: str | None) -> str | None:
    return (
        url.rstrip("/") if url and re.fullmatch(r"(?i)https?://[^\s{}?#/][^\s{}?#]*", url) else None
    )


def _read_document(workspace: Workspace, node: Node) -> Document | None:
    if "openapi" not in node:
        for key in ("operations", "server_variables"):
            if key in node:
                raise Problem(
                    "missing-key", f"`{key}` needs a document under `openapi`.", node[key].key
                )
        return None
    named = node["openapi"]
    if re.match(r"https?://", named.value):
        help = f"`toolc import {named.value}` downloads it into the project."
        raise Problem("invalid-spec", "A build makes no network request.", named, help)
    path = named.beside(named.value)
    documents, real = workspace.specs.documents, Path(os.path.realpath(str(path).replace("\0", "")))
    if real not in documents:
        documents[real] = read(path, named)
    return Document(documents[real])


def _base_url(workspace: Workspace, node: Node, document: Document | None) -> str | None:
    if "base_url" in node:
        if not absolute_url(node.value["base_url"]):
            message = "`base_url` must be an http:// or https:// URL, with no query or placeholder."
            help = "To set it at run time, leave it out and set the variable <SERVICE>_BASE_URL."
            workspace.error("invalid-spec", message, node["base_url"], help)
        elif re.match(r"\w+://[^/]*@", node.value["base_url"]):
            help = "Write `auth: {basic: {env: NAME}}`, so that it stays out of generated code."
            workspace.error("invalid-spec", "`base_url` holds a login.", node["base_url"], help)
        return absolute_url(node.value["base_url"])
    if document is None:
        return None
    declared = [
        name for server in document.root["servers"] for name, _ in server["variables"].items()
    ]
    for name, value in node["server_variables"].items():
        if name not in declared:
            message = (
                f"The document's servers have no variable `{name}`.{did_you_mean(name, declared)}"
            )
            workspace.error("unknown-name", message, value.key)
    return absolute_url(document.versions.server(None, node.get("server_variables", {})))


def _header(node: Node) -> str:
    text = str(node.value).lower() if isinstance(node.value, bool) else str(node.value)
    if re.search(r"[^\t -~]", text):
        raise Problem("invalid-spec", "A header can hold only ASCII text on one line.", node)
    return text


def _one_key(node: Node, keys: tuple[str, ...]) -> Any:
    given = [key for key in keys if key in node]
    if len(given) != 1:
        raise Problem(
            "invalid-spec", f"`{node.path[-1]}` needs exactly one of {listed(keys)}.", node
        )
    return given[0]


def _secret(workspace: Workspace, node: Node) -> Secret:
    source = _one_key(node, _SOURCES)
    name = node.value[source]
    if source != "file" and not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        message = f"`{source}` takes a name, such as `DESK_TOKEN`, and never the secret itself."
        raise Problem("invalid-spec", message, node[source].key)
    if source == "context":
        workspace.context_secrets.add(name)
    if source == "file" and not (name.startswith(("~", "/")) or Path(name).is_absolute()):
        name = Path(os.path.relpath(node.beside(name), workspace.output)).as_posix()
    return Secret(source, name)


def _scheme(workspace: Workspace, node: Node) -> Auth | OAuth2:
    kind = _one_key(node, _AUTH_KINDS)
    node = node[kind]
    if kind == "oauth2":
        return OAuth2(
            token_url=node.value["token_url"],
            client_id=_secret(workspace, node["client_id"]),
            client_secret=_secret(workspace, node["client_secret"]),
            scopes=tuple(node.get("scopes", ())),
            client_auth=node.get("client_auth", "basic"),
            params=node.get("params", {}),
        )
    if kind != "api_key":
        return Auth(kind, _secret(workspace, node))
    place = _one_key(node, ("header", "query", "cookie"))
    return Auth(kind, _secret(workspace, node), place, node.value[place], node.text("prefix"))


def _with_auth(workspace: Workspace, entry: ServiceEntry) -> ServiceEntry:
    node, document = entry.node["auth"], entry.document
    schemes: dict[str, Auth | OAuth2] = {}
    if node.value is None or "schemes" in node:
        schemes |= document.schemes(entry.service.name) if document else {}
        for name, source in node["schemes"].items():
            if name not in schemes:
                message = (
                    f"The document has no security scheme `{name}`.{did_you_mean(name, schemes)}"
                )
                raise Problem("unknown-name", message, source.key)
            old = schemes[name]
            if "oauth2" in source or isinstance(old, OAuth2):
                schemes[name] = _scheme(workspace, source)
            else:
                schemes[name] = replace(old, secret=_secret(workspace, source))
        if any(kind in node for kind in _AUTH_KINDS):
            raise Problem(
                "invalid-spec", "`schemes` cannot stand beside another kind of `auth`.", node
            )
        security = (document and document.security(None, {*schemes})) or ()
    else:
        entry.has_own_auth = True
        parts = [] if node.value == "none" else list(node) or [node]
        for part in parts:
            kind = _one_key(part, _AUTH_KINDS)
            schemes[f"{kind}_{len(schemes) + 1}" if kind in schemes else kind] = _scheme(
                workspace, part
            )
        optional = any(part.get("optional") for part in parts)
        security = ((*schemes,), *[()] * optional) if schemes else ()
    entry.service = replace(entry.service, schemes=schemes, security=security)
    return entry
