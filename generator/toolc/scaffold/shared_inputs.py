"""Finds the inputs that say where all the tools work, which is not the model's to choose."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from toolc.ir import SERVER_DEFAULT, Schema
from toolc.loader.yaml_scalars import plain_scalar
from toolc.openapi import Document, Input, Operation
from toolc.openapi.responses import kind_of
from toolc.printer import snake_case

_SCOPE = re.compile(
    r"(.*_)?(owner|repo|repositor(y|ie)|org|organi[sz]ation|tenant|account|workspace|project|realm"
    r"|subscription|resource_group|namespace|site|store|shop|compan(y|ie)|guild|region|version)s?"
    r"(_(id|name|slug|key|sid|gid|code|uuid))?"
)
_IDENTIFIER = re.compile(r"(.*_)?(id|ids|pk|uuid|guid|sid|gid|index|number|sha)")


def shared_inputs(chosen: list[tuple[Operation, list[Input]]]) -> list[Input]:
    """Return what every operation requires, but not the record that they all act on."""
    if len(chosen) < 2:
        return []
    required = [{(i.place, i.name) for i in inputs if i.required} for _, inputs in chosen]
    common = set.intersection(*required)
    paths = [operation.path.rstrip("/") for operation, _ in chosen]
    return [i for i in chosen[0][1] if (i.place, i.name) in common and _is_setting(i, paths)]


def _is_setting(entry: Input, paths: list[str]) -> bool:
    words, mark = snake_case(entry.name), f"{{{entry.key}}}"
    is_constant = len(entry.schema.get("enum", ())) == 1
    if entry.place == "path":
        is_last = [path.endswith(mark) for path in paths]
        if _SCOPE.fullmatch(words):
            # Tools that only get, change and delete projects are about projects.
            return not all(is_last)
        # `/stocks/{symbol}/quote` is about a stock, and `/teams/{team}/lamps/{id}` about a lamp.
        holds_records = any("{" in path.partition(mark)[2] for path in paths)
        is_setting = holds_records or SERVER_DEFAULT in entry.schema or is_constant
        return is_setting and not any(is_last) and not _IDENTIFIER.fullmatch(words)
    if entry.place == "header":
        # These differ from call to call.
        return not re.search(r"idempoten|request_id|correlation|^if_|nonce|signature|date", words)
    return entry.place != "body" and (is_constant or bool(_SCOPE.fullmatch(words)))


def fixed_values(
    document: Document,
    shared: list[Input],
    given: Mapping[str, tuple[Input, str]],
    declared: Collection[str],
) -> tuple[dict[str, Any], dict[str, Schema]]:
    """Return the service's `with`, and the context to declare for values that nobody has given."""
    values: dict[str, Any] = {}
    context: dict[str, Schema] = {}
    for entry in (entry for entry in shared if entry.name not in given):
        schema = document.schemas.resolve(entry.schema)
        only = schema["enum"][0] if len(schema.get("enum", ())) == 1 else None
        known = schema.get(SERVER_DEFAULT, only)
        if isinstance(known, str | int):
            values[entry.name] = _as_template(known)
            continue
        name = snake_case(entry.name).removeprefix("x_")
        name = name if name[:1].isalpha() else f"value_{name}"
        values[entry.name] = f"{{context.{name}}}"
        if name not in declared:
            context[name] = {"type": kind_of(schema) or "string"}
    for name, (entry, text) in given.items():
        is_text = kind_of(document.schemas.resolve(entry.schema)) in ("string", "")
        values[name] = _as_template(text if is_text else plain_scalar(text))
    return values, context


def _as_template(value: Any) -> Any:
    return re.sub(r"[{}]", r"\g<0>\g<0>", value) if isinstance(value, str) else value
