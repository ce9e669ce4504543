"""The one place that knows Swagger 2.0 from OpenAPI 3: parameters, bodies, replies and servers."""

import codecs
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from toolc.diagnostics import Problem, listed
from toolc.loader import Node
from toolc.openapi.keywords import Warn
from toolc.openapi.operations import Operation
from toolc.openapi.references import References

FORM, MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"
_COLLECTION_STYLES = {"ssv": "spaceDelimited", "tsv": "tabDelimited", "pipes": "pipeDelimited"}
_DELIMITERS = {"ssv": " ", "tsv": "\t", "pipes": "|"}
_STYLES = {
    "path": ("simple", "label", "matrix"),
    "query": ("form", "spaceDelimited", "pipeDelimited", "deepObject"),
    "header": ("simple",),
    "cookie": ("form", "cookie"),
}
_PREFERRED_TYPES = (
    r"application/json\s*(;|$)",
    r".*json",
    FORM,
    MULTIPART,
    r".*xml",
    r"text/",
    r".*",
)


@dataclass(frozen=True)
class Style:
    name: str = "form"
    explode: bool = True
    allow_reserved: bool = False
    # Set in place of a style: the value is sent whole, as this type.
    content_type: str = ""
    # For lists inside a list: the delimiter of each level.
    within: tuple[str, ...] = ()


@dataclass(frozen=True)
class Parameter:
    name: str
    place: str
    node: Node
    schema: Node
    required: bool
    style: Style


@dataclass(frozen=True)
class Body:
    content_type: str
    node: Node
    schema: Node
    required: bool
    # The styles of a form's fields, where the document gives any.
    styles: Mapping[str, Style] = field(default_factory=dict)
    # The same body as multipart, where that is offered too and no type was chosen.
    as_multipart: "Body | None" = None


class Versions:
    def __init__(self, root: Node, references: References, warn: Warn) -> None:
        self._root = root
        self._follow = references.follow
        self._warn = warn
        self._parameters: dict[object, Parameter] = {}
        self._declarations: dict[str, dict[tuple[str, str], Node]] = {}
        self._is_swagger = "swagger" in root
        version = root["swagger" if self._is_swagger else "openapi"]
        if not re.match(r"[23](\.|$)", str(version.value)):
            help = "It needs `openapi: 3.x.y` or `swagger: '2.0'` at its top."
            raise Problem(
                "invalid-document", "This is not an OpenAPI 2 or 3 document.", version, help
            )

    @property
    def security_schemes(self) -> Node:
        root = self._root
        return (
            root["securityDefinitions"]
            if self._is_swagger
            else root["components"]["securitySchemes"]
        )

    def server(self, operation: Operation | None, variables: Mapping[str, Any]) -> str | None:
        """Return the server's URL, which may be relative or still hold a variable."""
        root = self._root
        if self._is_swagger:
            schemes = [s.value for s in root["schemes"]]
            scheme = "http" if "http" in schemes and "https" not in schemes else "https"
            host = root.text("host").rpartition("://")[2].rstrip("/")
            return f"{f'{scheme}://{host}' if host else ''}/{root.text('basePath').lstrip('/')}"
        levels = (operation.node, operation.parent, root) if operation else (root,)
        servers = next((list(n["servers"]) for n in levels if n["servers"][0].text("url")), [])
        if not servers:
            return None
        first = servers[0].text("url")
        secure = [s for s in servers if s.text("url") == first.replace("http://", "https://", 1)]
        server = (secure or servers)[0]

        def value(match: re.Match[str]) -> str:
            return str(
                variables.get(match[1], server["variables"][match[1]].get("default", match[0]))
            )

        url = re.sub(r"\{([^{}]+)\}", value, server.text("url").strip())
        return f"https:{url}" if url.startswith("//") else url

    def parameters(self, operation: Operation) -> list[Parameter]:
        declared = self._declared(operation).items()
        nodes = [node for (_, place), node in declared if place not in ("body", "formData")]
        # Operations share most parameters. One that a reference rewords is another value.
        keys = [(node.path, id(node.value)) for node in nodes]
        for key, node in zip(keys, nodes, strict=True):
            if key not in self._parameters:
                self._parameters[key] = self._parameter(node)
        return [self._parameters[key] for key in keys]

    def has_header(self, operation: Operation, name: str) -> bool:
        return (name, "header") in self._declared(operation)

    def body(self, operation: Operation, chosen: Node | None = None) -> Body | None:
        declared = self._declared(operation)
        whole = next((n for (_, place), n in reversed(declared.items()) if place == "body"), None)
        fields = {name: node for (name, place), node in declared.items() if place == "formData"}
        if whole or fields:
            return self._swagger_body(operation, whole, fields, chosen)
        node = self._follow(operation.node["requestBody"])
        content = dict(node["content"].items())
        content_type = _chosen(list(content), chosen)
        if not content:
            return None
        schemas = {name: media["schema"] for name, media in content.items()}
        body = self._body_as(content_type or self._preferred_body(schemas), node)
        others = [name for name in content if name.lower().startswith(MULTIPART)]
        if content_type or not others or body.content_type in others:
            return body
        with suppress(Problem):
            return replace(body, as_multipart=self._body_as(others[0], node))
        return body

    def _preferred_body(self, schemas: Mapping[str, Node]) -> str:
        """A JSON Patch is a list and a merge patch is not, though both may have one schema."""

        def misfits(name: str) -> bool:
            with suppress(Problem):
                schema = self._follow(schemas[name])
                is_list = schema.get("type") == "array" or "items" in schema
                return ("merge-patch" if is_list else "json-patch") in name.lower()
            return False

        return _preferred(sorted(schemas, key=misfits))

    def _body_as(self, content_type: str, node: Node) -> Body:
        media = self._follow(node["content"][content_type])
        if "prefixEncoding" in media or "itemEncoding" in media:
            message = "its body is a positional multipart, which toolc cannot send"
            raise Problem("unsupported", message, media.key, "Write it as a `python` step.")
        styles = {name: _field_style(rule) for name, rule in media["encoding"].items()}
        schema = media["schema"]
        if "itemSchema" in media:
            items = {"type": "array", "items": media["itemSchema"].value}
            schema = media["itemSchema"].holding(
                {"allOf": [schema.value, items]} if schema.value else items
            )
        label = _sendable_type(content_type)
        return Body(label, node, schema, node.get("required") is True, styles)

    def reply(self, operation: Operation) -> tuple[str, list[Node]]:
        """Return the best type that a success comes in, and the schemas of successes as JSON."""
        replies = operation.node["responses"].items()
        successes = [node for status, node in replies if status.startswith("2")]
        types, schemas = list[str](), list[Node]()
        for node in successes:
            try:
                node = self._follow(node)
                content = {name: self._follow(media) for name, media in node["content"].items()}
            except Problem:
                return "", []
            if self._is_swagger:
                content = dict.fromkeys(self._media_types(operation, "produces"), node)
            types += content
            schemas += [
                media["schema"] for name, media in content.items() if re.search(r"json|\*", name)
            ][:1]
        return _preferred(types) if types else "", schemas

    def _declared(self, operation: Operation) -> dict[tuple[str, str], Node]:
        if operation.route in self._declarations:
            return self._declarations[operation.route]
        found = {}
        for entry in (*operation.parent["parameters"], *operation.node["parameters"]):
            node = self._follow(entry)
            name, place = str(node.get("name", "")), _place(node)
            if place in (*_STYLES, "body", "formData", "querystring") and (name or place == "body"):
                found[name.lower() if place == "header" else name, place] = node
            else:
                self._warn(node, "this parameter has no name or no valid `in`, so it is ignored")
        self._declarations[operation.route] = found
        return found

    def _parameter(self, node: Node) -> Parameter:
        place = _place(node)
        required = place == "path" or node.get("required") in (True, "true")
        schema, style = node["schema"], Style(content_type=FORM)
        if content := dict(node["content"].items()):
            content_type = _preferred(list(content))
            schema, style = (
                self._follow(content[content_type])["schema"],
                Style(content_type=content_type),
            )
        elif self._is_swagger:
            style = _collection_style(node, place)
        elif place in _STYLES:
            name = node.text("style") or _STYLES[place][0]
            if name not in _STYLES[place]:
                self._warn(
                    node["style"], f"`{name}` is no style for a {place} parameter, so it is ignored"
                )
                name = _STYLES[place][0]
            explode = node.get("explode", name in ("form", "cookie")) is True
            style = Style(name, explode, node.get("allowReserved") is True)
        if node.get("x-ms-skip-url-encoding") is True:
            style = replace(style, allow_reserved=True)
        if schema.value is None:
            schema = node if "type" in node or "enum" in node else node.holding({"type": "string"})
        return Parameter(str(node.get("name")), place, node, schema, required, style)

    def _swagger_body(
        self, operation: Operation, whole: Node | None, fields: dict[str, Node], chosen: Node | None
    ) -> Body:
        consumes = self._media_types(operation, "consumes")
        consumes = [named] if (named := _chosen(consumes, chosen)) else consumes
        if whole:
            if whole["schema"].get("format") == "binary" and consumes == ["application/json"]:
                consumes = ["application/octet-stream"]
            label = _sendable_type(self._preferred_body(dict.fromkeys(consumes, whole["schema"])))
            return Body(label, whole, whole["schema"], whole.get("required") is True)
        required = [name for name, node in fields.items() if node.get("required") is True]
        properties = {name: {**node.value, "required": []} for name, node in fields.items()}
        schema = operation.node["parameters"].holding(
            {"properties": properties, "required": required}
        )
        has_file = any("file" in (f.get("type"), f["items"].get("type")) for f in fields.values())
        consumes = [name.partition(";")[0].strip().lower() for name in consumes]
        is_multipart = has_file or (MULTIPART in consumes and FORM not in consumes)
        styles = {
            n: _collection_style(f, "query") for n, f in fields.items() if f.get("type") == "array"
        }
        return Body(MULTIPART if is_multipart else FORM, schema, schema, bool(required), styles)

    def _media_types(self, operation: Operation, key: str) -> list[str]:
        listed = list(operation.node[key]) or self._root[key]
        return [str(name.value) for name in listed] or ["application/json"]


def _place(parameter: Node) -> str:
    return parameter.text("in").strip().lower().replace("formdata", "formData")


def _preferred(types: list[str]) -> str:
    return next(
        name for wanted in _PREFERRED_TYPES for name in types if re.match(wanted, name, re.I)
    )


def _collection_style(node: Node, place: str) -> Style:
    name = node.text("collectionFormat")
    default = "form" if place == "query" else "simple"
    within, items = [], node["items"]
    while items.get("type") == "array":
        within.append(_DELIMITERS.get(items.text("collectionFormat"), ","))
        items = items["items"]
    explode = name == "multi" and place == "query"
    return Style(_COLLECTION_STYLES.get(name, default), explode, within=tuple(within))


def _sendable_type(content_type: str) -> str:
    """Put UTF-8 in the place of a charset that does not exist."""

    def known(match: re.Match[str]) -> str:
        try:
            " ".encode(codecs.lookup(match[1]).name)
        except (LookupError, ValueError):
            return "charset=utf-8"
        return match[0]

    return re.sub(r'(?i)charset="?([\w.:-]+)"?', known, content_type)


def _field_style(rule: Node) -> Style:
    if not isinstance(rule.value, dict) or not rule.value.keys() & {
        "style",
        "explode",
        "allowReserved",
    }:
        return Style(
            "", content_type=_sendable_type(rule.text("contentType").split(",")[0].strip())
        )
    name = rule.text("style") if rule.text("style") in _STYLES["query"] else "form"
    return Style(
        name, rule.get("explode", name == "form") is True, rule.get("allowReserved") is True
    )


def _chosen(offered: list[str], node: Node | None) -> str:
    """Return the body type that a spec names, if it names one."""
    if node is None or node.value is None:
        return ""
    for name in offered:
        if node.value.lower() in (name.lower(), name.lower().partition(";")[0].strip()):
            return name
    message = f"it takes no body of the type `{node.value}`"
    raise Problem("operation-mismatch", message, node, f"Its body types: {listed(offered)}.")
