"""Write one operation as an entry under `tools`."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from toolc.compiler.queryable import ARGUMENTS
from toolc.ir import SERVER_DEFAULT, Schema, Tool
from toolc.lint.rules.arguments import undescribed_arguments
from toolc.loader import Node
from toolc.openapi import Document, Input, Operation
from toolc.openapi.pagination import Paging, recognise_paging, takes_cursor
from toolc.openapi.prose import plain_prose
from toolc.openapi.responses import Field, Reply, kind_of
from toolc.printer import snake_case
from toolc.scaffold.auth import is_credential
from toolc.scaffold.candidates import Candidate
from toolc.scaffold.encoded import base64_fields, holds_base64_text
from toolc.scaffold.fields import (
    is_useful,
    may_be_long,
    proposed_fields,
    queryable_fields,
    without_secrets,
)

# These mean something else for each kind of record.
_GENERAL = re.compile(
    r"id|pk|uuid|key|slug|index|number|name|title|body|content|description|type|kind|state|status"
    r"|value|data|url|file|text|message|code|sort|filter|q|query"
)


def stubs(
    undescribed: Mapping[str, tuple[Operation, list[Input]]], types: Mapping[str, Node]
) -> tuple[dict[str, dict[str, Any]], dict[str, Any]]:
    """Return each tool's `args`, and the new `types` that hold the texts which tools share."""
    meanings = {
        tool: {entry.name: _meaning(operation, entry) for entry in inputs}
        for tool, (operation, inputs) in undescribed.items()
    }
    uses = Counter(meaning for names in meanings.values() for meaning in names.values())
    texts = {name for name, node in types.items() if [*dict(node.items())] == ["description"]}
    new = [meaning for meaning, count in uses.items() if count > 1 and meaning not in types]
    shared = {*texts, *new}
    args = {
        tool: {
            name: {"type": meaning} if meaning in shared else {"description": ""}
            for name, meaning in names.items()
        }
        for tool, names in meanings.items()
    }
    return args, {meaning: {"description": ""} for meaning in new}


def _meaning(operation: Operation, entry: Input) -> str:
    """Name what an input stands for, such as `IssueTitle`."""
    words = snake_case(entry.name)
    if _GENERAL.fullmatch(words):
        path = operation.path
        before = path.partition(f"{{{entry.key}}}")[0] if entry.place == "path" else path
        resource = [part for part in before.split("/") if part and "{" not in part][-1:]
        singular = re.sub(r"(?<![sui])s$", "", re.sub("ies$", "y", "".join(resource)))
        words = f"{snake_case(singular)}_{words}"
    name = "".join(word.capitalize() for word in words.split("_"))[:60]
    return name if name[:1].isalpha() else f"Value{name}"


_LIMIT = {
    "type": "integer",
    "minimum": 1,
    "maximum": 200,
    "default": 50,
    "description": "The most items to return. The result says if there are more.",
}
_SKIP = {
    "type": "integer",
    "minimum": 0,
    "default": 0,
    "description": "How many items to skip. To continue a list, give the number seen so far.",
}
PAGING_ARGUMENTS = {"limit": _LIMIT, "skip": _SKIP}
_FILE_TYPES = re.compile(
    r"(image|audio|video|font)/|application/(octet-stream|pdf|(x-)?(g?zip|tar)"
    r"|vnd\.(ms-|openxmlformats|oasis))"
)
_SUMMARY_CHARS = 200
_PAGE_SIZE, _SAFE_PAGE_SIZE = 100, 20
# Enough for the highest limit, and for going on from it, even where pages are short.
_MAX_PAGES = 50


@dataclass(frozen=True)
class Entry:
    keys: dict[str, Any]
    # With only the arguments that the entry exposes.
    tool: Tool
    undescribed: list[Input]


def tool_entry(
    document: Document,
    service: str,
    found: Candidate,
    fixed: Collection[str],
    paging_types: Mapping[str, str],
) -> Entry:
    """`paging_types` names the types of a list's `limit` and `skip`."""
    operation, tool = found.operation, found.tool
    assert tool is not None
    inputs = [entry for entry in found.inputs(document) if entry.name not in fixed]
    paging = recognise_paging(document, operation, inputs)
    hidden = {*fixed, *(e.name for e in (*paging.positions, paging.size) if e)} if paging else fixed
    hidden = {*hidden, *(e.name for e in inputs if is_credential(e) and not e.required)}
    tool = replace(tool, arguments=tuple(a for a in tool.arguments if a.name not in hidden))
    encoded = [
        entry
        for entry in inputs
        if entry.place == "body"
        and entry.key is not None
        and entry.name not in hidden
        and entry.name.isidentifier()
        and not entry.is_file
        and holds_base64_text(snake_case(entry.name), document.schemas.resolve(entry.schema))
    ]
    exposed = [it.name for it in tool.arguments if all(it.name != e.name for e in encoded)]

    named = operation.id if document.find(operation.id) == [operation] else operation.route
    request: dict[str, Any] = {"service": service, "operation": named}
    args: dict[str, Any] = {}
    if paging and paging.size and (size := _page_size(document, paging, paging.size)):
        request["with"] = {paging.size.name: size}
    for entry in encoded:
        name = re.sub("_?(base64|b64|Base64)_?", "", entry.name)
        name = entry.name if name in exposed else name
        args[name] = {"type": "string", "description": f"The {name}, as plain text."}
        args[name] |= {} if entry.required else {"optional": True}
        request.setdefault("with", {})[entry.name] = f"{{base64(args.{name})}}"
    if exposed or inputs:
        request["expose"] = exposed
    if paging:
        request["paginate"] = paging.as_written()
        for name, key in (("limit", "max_items"), ("skip", "skip")):
            schema = {"type": paging_types[name]}
            while name in exposed:
                name = f"item_{name}"
            args[name], request["paginate"][key] = schema, f"{{{name}}}"
        request["paginate"]["max_pages"] = _MAX_PAGES

    reply = Reply(document, operation)
    is_download = _is_download(document, operation)
    decoded = [] if is_download else [".".join(path) for path in base64_fields(reply)]
    if is_download or (decoded and not tool.writes):
        request["reply"] = {"format": "file"} if is_download else {"base64": decoded}

    summary = plain_prose(operation.node.text("summary") or tool.summary, _SUMMARY_CHARS)
    summary = summary or tool.summary
    keys = {
        "description": summary + ("." if summary[-1].isalnum() else ""),
        "args": args,
        "request": request,
    }
    # With several kinds of success, the fields of one would hide another.
    is_one_reply = len({str(schema) for schema in document.reply_schemas(operation)}) == 1
    # The model needs the next cursor, and the document has not shown where that is.
    may_pick = is_one_reply and (paging or not takes_cursor(inputs))
    fields = proposed_fields(reply, paging.items if paging else None) if may_pick else []
    roots = [Field((), reply.seen_through(s)) for s in document.reply_schemas(operation)]
    safe = without_secrets(reply, [paging.items] if paging else roots, fields)
    if safe == []:
        keys["result"] = "Done. The reply holds only secrets, so it is not shown."
    keys["fields"] = shown = _content_last(fields if safe is None else safe, decoded, reply)
    if tool.writes:
        # The model has just sent that content.
        keys["fields"] = [path for path in shown if path not in decoded]
    elif safe != []:
        paged = paging.items if paging else None
        reachable = queryable_fields(reply, paged) if may_pick and shown else []
        reachable = [path for path in reachable if not (decoded and path.endswith("encoding"))]
        if (
            reachable
            and (narrowed := without_secrets(reply, [paged] if paged else roots, reachable))
            is not None
        ):
            reachable = narrowed
        label, _ = document.versions.reply(operation)
        is_text = label.startswith("text/") or (is_download and "octet-stream" in label)
        is_unknown = not (is_download or reply.root.kind) and operation.method == "GET"
        if (
            paging
            or is_text
            or is_unknown
            or decoded
            or reply.root.kind == "array"
            or may_be_long(reply)
        ):
            keys["queryable"] = _queryable(shown, reachable, [*exposed, *args])
    blank = {it.name for it in undescribed_arguments(tool) if it.name in exposed}
    return Entry(keys, tool, [entry for entry in inputs if entry.name in blank])


def _content_last(fields: list[str], decoded: list[str], reply: Reply) -> list[str]:
    """Put decoded content at the end, and leave out the `encoding` that it no longer has."""
    if not fields and any("." not in path for path in decoded):
        record = reply.item(reply.root) if reply.root.kind == "array" else reply.root
        fields = [field.path[-1] for field in reply.children(record) if is_useful(field)]
    own = [path for path in decoded if path in fields]
    encodings = [re.sub(r"[^.]+$", "encoding", path) for path in own]
    return [*(path for path in fields if path not in (*own, *encodings)), *own]


def _queryable(shown: list[str], reachable: list[str], taken: Collection[str]) -> Any:
    """With no `fields`, the whole reply is shown, so a query reaches nothing more."""
    fields = ([path for path in reachable if path not in shown] or shown[-1:]) if shown else True
    rename = {name: f"result_{name}" for name in ARGUMENTS if name in taken}
    if not rename:
        return fields
    return {"rename": rename} if fields is True else {"fields": fields, "rename": rename}


def _is_download(document: Document, operation: Operation) -> bool:
    label, _ = document.versions.reply(operation)
    kinds = {document.resolve_reply(s).get("format") for s in document.reply_schemas(operation)}
    if _FILE_TYPES.match(label.lower()) or kinds == {"binary"}:
        return True
    # Spring describes a download under `default`, often with JSON among its types.
    responses = operation.node["responses"]
    has_success = any(status.startswith("2") for status, _ in responses.items())
    contents = [] if has_success else list(responses["default"]["content"].items())
    return bool(contents) and all(
        _FILE_TYPES.match(name.lower()) or media["schema"].get("format") == "binary"
        for name, media in contents
    )


def _page_size(document: Document, paging: Paging, size: Input) -> int | str | None:
    """Ask for long pages only as far as the document allows. Otherwise the server chooses."""
    schema: Schema = document.schemas.resolve(size.schema)
    if "enum" in schema:
        return paging.largest_size or (schema["enum"][0] if size.required else None)
    if paging.largest_size:
        length = max(min(paging.largest_size, _PAGE_SIZE), int(schema.get("minimum", 1)))
    elif size.required:
        length = schema.get(SERVER_DEFAULT) or _SAFE_PAGE_SIZE
    else:
        return None
    return str(length) if kind_of(schema) == "string" else length
