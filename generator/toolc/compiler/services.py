"""Services: addresses, documents, credentials and limits."""

import os
import re
from dataclasses import replace
from pathlib import Path

from toolc.compiler.auth import AUTH_SCHEMES, read_scheme
from toolc.compiler.databases import OWN_KEYS, read_database
from toolc.compiler.operations import absolute_url
from toolc.compiler.requests import mapping_code
from toolc.compiler.workspace import ServiceEntry, Workspace, check_settings_in, read_secret
from toolc.diagnostics import Problem, did_you_mean, listed
from toolc.ir import Limits, Scheme, Service
from toolc.loader import Node, read
from toolc.names import variable_name
from toolc.openapi import Document
from toolc.openapi.overlays import overlaid
from toolc.printer import Text, call, given, seconds
from toolc.runtime.settings import SETTING_PLACEHOLDER


def read_service(workspace: Workspace, name: str, node: Node) -> ServiceEntry:
    if any(key in node for key in OWN_KEYS):
        return read_database(workspace, name, node, read_limits(workspace, node["limits"]))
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
    fixed = {key: value for key, value in node["headers"].items() if key not in templates}
    secrets = {k: read_secret(workspace, v) for k, v in fixed.items() if isinstance(v.value, dict)}
    headers = {k: secrets[k].code if k in secrets else Text(_header(v)) for k, v in fixed.items()}
    options = {
        "headers": mapping_code(headers),
        "timeout": seconds(node.get("timeout")),
        "attempts": given(node["retry"].get("attempts")),
        "max_bytes": given(node.get("max_reply_bytes")),
        "idempotency_key": given(node.get("idempotency_key")),
        "cookies": call("CallCookies") if node.get("cookies") else None,
    }
    service = Service(
        name=name,
        variable=variable,
        base_url=_base_url(workspace, node, document),
        limits=read_limits(workspace, node["limits"]),
        hosts=tuple(node.get("hosts", ())),
        options={key: code for key, code in options.items() if code},
        secrets=tuple(secrets.values()),
    )
    return _with_auth(workspace, ServiceEntry(service, node, document, templates))


def check_sign_in_context(workspace: Workspace) -> None:
    """A template's context values are stored with drafts, so none may be a secret elsewhere."""
    for entry in workspace.services.values():
        read = {name for scheme in entry.service.schemes.values() for name in scheme.context}
        for name in sorted(read & workspace.context_secrets):
            message = f"`context.{name}` is a secret, so a template cannot read it."
            help = f"Declare `secrets: {{{name}: {{context: {name}}}}}`, and read that."
            workspace.error("not-allowed", message, entry.node["auth"].key, help)


def read_limits(workspace: Workspace, node: Node) -> Limits | None:
    if node.value is None:
        return None
    windows = {key: child.value for key, child in node.items() if key != "per"}
    if not windows:
        workspace.error("missing-key", "`limits` needs a window, such as `per_day: 1000`.", node)
    known, names = [f"context.{name}" for name in workspace.specs.sections["context"]], []
    for given_name in list(node["per"]) or ([node["per"]] if node.text("per") else []):
        name = given_name.value.strip("{} ")
        if name in known:
            names.append(name.removeprefix("context."))
            continue
        message = f"`per` must name a context value.{did_you_mean(name, known)}"
        help = f"Declared under `context`: {listed(known)}."
        workspace.error("unknown-name", message, given_name, help)
    return Limits(windows, tuple(names))


def _read_document(workspace: Workspace, node: Node) -> Document | None:
    if "openapi" not in node:
        for key in ("operations", "overlays", "server_variables", "with"):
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
    overlays = [read(name.beside(name.value), name) for name in node["overlays"]]
    root = documents[real]
    return Document(overlaid(root, overlays, workspace.diagnostics) if overlays else root)


def _base_url(workspace: Workspace, node: Node, document: Document | None) -> str | None:
    if SETTING_PLACEHOLDER.search(written := node.text("base_url")):
        check_settings_in(workspace, node["base_url"])
        example = SETTING_PLACEHOLDER.sub(lambda at: "1" if at.start() else "https://a", written)
        if absolute_url(example) and not re.match(r"\w+://[^/]*@", example):
            return written.rstrip("/")
    if "base_url" in node:
        if not absolute_url(node.value["base_url"]):
            message = "`base_url` must be an http:// or https:// URL, with no query or placeholder."
            help = (
                "It may hold `{settings.name}`, and the variable <SERVICE>_BASE_URL overrides it."
            )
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


def _with_auth(workspace: Workspace, entry: ServiceEntry) -> ServiceEntry:
    node, document = entry.node["auth"], entry.document
    schemes: dict[str, Scheme] = {}
    if node.value is None or "schemes" in node:
        declared = document.schemes(entry.service.name) if document else {}
        for name, source in node["schemes"].items():
            if name not in declared:
                hint = did_you_mean(name, declared)
                message = f"The document has no security scheme `{name}`.{hint}"
                raise Problem("unknown-name", message, source.key)
            if source.value.keys() & AUTH_SCHEMES.keys():
                declared[name] = _with_token_url(
                    source, document.token_url(name) if document else None
                )
            else:
                declared[name] = _with_secret(workspace, declared[name], source)
        schemes |= {name: read_scheme(auth, workspace, entry) for name, auth in declared.items()}
        if any(kind in node for kind in AUTH_SCHEMES):
            raise Problem(
                "invalid-spec", "`schemes` cannot stand beside another kind of `auth`.", node
            )
        security = (document and document.security(None, {*schemes})) or ()
    else:
        entry.has_own_auth = True
        parts = [] if node.value == "none" else list(node) or [node]
        for part in parts:
            scheme = read_scheme(part, workspace, entry)
            is_taken = scheme.kind in schemes
            schemes[f"{scheme.kind}_{len(schemes) + 1}" if is_taken else scheme.kind] = scheme
        optional = any(part.get("optional") for part in parts)
        security = ((*schemes,), *([()] if optional else [])) if schemes else ()
    entry.service = replace(entry.service, schemes=schemes, security=security)
    return entry


def _with_token_url(source: Node, url: str | None) -> Node:
    """Give a grant that names no token service the one that the document has for its scheme."""
    for way in ("oauth2", "token_exchange") if url else ():
        if way in source:
            return source.holding({**source.value, way: {"token_url": url, **source.value[way]}})
    return source


def _with_secret(workspace: Workspace, declared: Node, source: Node) -> Node:
    """Return a document's scheme with the spec's source in place of its default variable."""
    read_secret(workspace, source)
    [(way, keys)] = declared.value.items()
    if way == "aws":
        # One secret can only be the ready header that the document declares.
        way, keys = "api_key", {"header": "Authorization"}
    return source.holding({way: {k: v for k, v in keys.items() if k != "env"} | source.value})
