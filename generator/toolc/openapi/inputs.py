"""What an operation takes, as the arguments of a tool."""

import functools
import re
import unicodedata
from collections import Counter
from dataclasses import replace

from toolc.diagnostics import Problem
from toolc.loader import Node
from toolc.openapi.bodies import body_inputs
from toolc.openapi.expansion import writable
from toolc.openapi.input_types import Input, Inputs, with_prose
from toolc.openapi.keywords import Warn
from toolc.openapi.operations import MAX_NAME, PLACEHOLDER, Operation, placeholder_name
from toolc.openapi.schemas import Schemas
from toolc.openapi.versions import Body, Parameter, Style

HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_PLACES = ("path", "query", "querystring", "header", "cookie", "body")
# The client sets these itself.
_OWN_HEADERS = (
    "accept",
    "accept-encoding",
    "content-type",
    "content-length",
    "host",
    "authorization",
)
_ROW_FILTER_ADVICE = "An operator and a value, such as `eq.5`, `gte.5` or `in.(1,2)`."
_SIGN_WORDS = {
    "<=": "lte",
    ">=": "gte",
    "!=": "ne",
    "<": "lt",
    ">": "gt",
    "[]": "list",
    "$": "dollar",
    "@": "at",
    "!": "not",
    "~": "like",
    "+": "plus",
    "*": "star",
}


def find_inputs(
    operation: Operation,
    parameters: list[Parameter],
    body: Body | None,
    schemas: Schemas,
    warn: Warn,
    made: dict[Node, Input],
) -> Inputs:
    """`made` keeps the input of each parameter, for the next operation that has it."""
    declared = [parameter.name for parameter in parameters if parameter.place == "path"]
    written = PLACEHOLDER.findall(operation.path.partition("#")[0])
    in_path = dict.fromkeys(placeholder_name(text, declared) for text in written)
    # A path may be written with its query, whose placeholders are then ordinary parameters.
    in_query = [
        p.name
        for p in parameters
        if p.place == "query" and f"{p.name}={{{p.name}}}" in operation.path
    ]
    in_path = {name: None for name in in_path if name not in in_query}
    inputs = []
    for parameter in parameters:
        if parameter.place == "path" and parameter.name not in in_path:
            # Without its id, `DELETE /users` would be about all users.
            is_lost = operation.method != "GET" and in_path.keys() <= {*declared}
            if is_lost or re.search(rf"/[:<]{re.escape(parameter.name)}\b", operation.path):
                message = f"its path has no `{{{parameter.name}}}` for the parameter of that name"
                help = "Correct the path or the parameter with an overlay."
                raise Problem("invalid-document", message, parameter.node, help)
            warn(
                parameter.node,
                f"the path has no `{{{parameter.name}}}`, so the parameter is ignored",
            )
        elif parameter.place == "header" and not HEADER_NAME.fullmatch(parameter.name):
            warn(parameter.node, f"`{parameter.name}` cannot be a header's name, so it is ignored")
        elif parameter.place != "header" or parameter.name.lower() not in _OWN_HEADERS:
            if parameter.node not in made:
                made[parameter.node] = _parameter_input(parameter, schemas)
            inputs.append(made[parameter.node])
    for name in in_path:
        if not any(found.place == "path" and found.key == name for found in inputs):
            warn(
                operation.node, f"the path's `{{{name}}}` is not declared, so it is taken for text"
            )
            style = Style("simple", explode=False)
            inputs.append(
                Input(name, name, "path", {"type": ["string"]}, True, operation.node, style)
            )
    found = body_inputs(body, schemas, warn) if body else Inputs([])
    ordered = sorted([*inputs, *found.inputs], key=lambda entry: _PLACES.index(entry.place))
    return replace(found, inputs=_named(ordered))


def _parameter_input(parameter: Parameter, schemas: Schemas) -> Input:
    schema = schemas.clean(parameter.schema)
    resolved = writable(schemas, schemas.resolve(schema))
    # Outside a body there is no way to send null, so it always means that the input is left out.
    if resolved.get("nullable") or schema.get("nullable"):
        schema = {**resolved, "nullable": False}
        if "anyOf" in schema:
            schema["anyOf"] = [schemas.resolve(b) | {"nullable": False} for b in schema["anyOf"]]
    schema = with_prose(schema, parameter.node) | {"readOnly": False}
    if parameter.place == "query" and str(parameter.node.path[-1]).startswith("rowFilter."):
        # PostgREST gives a filter the format of its column, which `eq.VALUE` never has.
        description = f"{schema.get('description', '')} {_ROW_FILTER_ADVICE}".lstrip()
        schema = {"type": ["string"], "description": description}
    if parameter.node.get("deprecated") is True:
        schema["deprecated"] = True
    name, node = parameter.name, parameter.node
    return Input(name, name, parameter.place, schema, parameter.required, node, parameter.style)


@functools.lru_cache(maxsize=10_000)
def _portable(name: str, spell_signs: bool = False) -> str:
    if re.fullmatch(rf"[A-Za-z0-9_.-]{{1,{MAX_NAME}}}", name):
        return name
    for sign, word in _SIGN_WORDS.items() if spell_signs else ():
        name = name.replace(sign, f" {word} ")
    cleaned = re.sub(r"[^A-Za-z0-9_.-]+", "_", name).strip("_")
    if not cleaned:
        # A name in another script is spelt by its letters' Unicode names, to stay recognisable.
        cleaned = "".join(unicodedata.name(char, "x").split()[-1][:1] for char in name).lower()
        cleaned = re.sub(r"[^a-z0-9]+", "", cleaned)
    return (cleaned or "value")[-MAX_NAME:]


def _named(inputs: list[Input]) -> list[Input]:
    spellings = Counter(_portable(name) for name in {entry.name for entry in inputs})
    wanted = [_portable(entry.name, spellings[_portable(entry.name)] > 1) for entry in inputs]
    # A name that needs no change is never taken away by one that does.
    owners: dict[str, int] = {}
    for index in sorted(range(len(inputs)), key=lambda i: wanted[i] != inputs[i].name):
        owners.setdefault(wanted[index], index)
    named = []
    for index, (entry, name) in enumerate(zip(inputs, wanted, strict=True)):
        if owners[name] != index:
            same_place = inputs[owners[name]].place == entry.place
            base = name if same_place else f"{entry.place}_{name}"[:MAX_NAME]
            name, number = base, 1
            while name in owners:
                number += 1
                name = f"{base[: MAX_NAME - 4]}_{number}"
            owners[name] = index
        named.append(entry if name == entry.name else replace(entry, name=name))
    return named
