"""What the analyser asks of the language: conditions, texts, paths and data."""

import ast
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Literal
from urllib.parse import quote

from toolc.diagnostics import Diagnostic, Place, Problem
from toolc.expressions.compiler import compile_expression, object_code
from toolc.expressions.omission import (
    all_of,
    as_item,
    none_if_missing,
    to_send,
    without_omitted_items,
)
from toolc.expressions.operands import Operand
from toolc.expressions.operators import braced
from toolc.expressions.parser import Placeholder, Source, parse_template
from toolc.expressions.scope import Binds, Scope, Value
from toolc.expressions.shapes import (
    COMPOSED,
    TEXT,
    Shape,
    either,
    list_shape,
    record_shape,
    shape_of_value,
)
from toolc.expressions.usage import PASSED_ON, VALUE, Usage
from toolc.loader import Node
from toolc.printer import Code, FString, Group, Symbol, Text, call, list_of, literal, symbols
from toolc.runtime.escaping import is_json_template, is_markup_template

# Stands in after an error, so that the rest of the tool is still checked.
_UNKNOWN = Value("None")
_FIELD_PATH = re.compile(r"(\w+)(?:\.[A-Za-z]\w*|\[\d+\])+")
_FILE_NAME = re.compile(r"\w+\.(pdf|csv|png|jpe?g|gif|svg|txt|md|json|xml|html|zip|xlsx|docx)")
_JINJA = re.compile(r"(?<!\{)\{\{ (\w+)(\.[\w.]+)?( ?\|[^{}]*)? \}\}")
_VARIABLE = re.compile("[A-Z][A-Z0-9_]+")
_REPLACES = re.compile(r"\s*replace(_pattern)?\(")
# Where data goes. A `document` is escaped when it is sent, by its media type. A `body` is the whole
# of one, and so is not left out for being empty. `data` is a tool's own output. An `argument`
# goes to a called tool as a template, which that tool escapes when it sends it.
Sink = Literal["field", "body", "data", "document", "argument", "url", "parameter", "cookie"]
# For each way in which a tool may send an argument whole, how its caller escapes it. The first that
# applies is used.
_CALLER_SINKS: dict[str, Sink] = {
    "url": "url",
    "cookie": "cookie",
    "parameter": "parameter",
    "document": "argument",
    "argument": "argument",
}
_ESCAPERS = {"url": "escaped_url", "parameter": "escaped_parameter", "cookie": "escaped_cookies"}
# A key as it is written, or the code of one that has placeholders.
Key = str | FString


class Templates:
    """Compiles the values of a spec. Problems go to `diagnostics`, and the work goes on."""

    def __init__(self, diagnostics: list[Diagnostic]) -> None:
        self._diagnostics = diagnostics

    def expression(
        self,
        node: Node,
        scope: Scope,
        usage: Usage = VALUE,
        use: Callable[[Operand], Value] = lambda operand: operand.value,
        in_template: bool = False,
    ) -> Value:
        if not isinstance(node.value, str):
            return Value(literal(node.value), shape_of_value(node.value))
        source = Source(node.value, node, in_template=in_template)
        value = self._guarded(lambda: use(compile_expression(source, scope, usage)))
        return scope.watched(value, source)

    def items(self, node: Node, scope: Scope) -> Value:
        def listed(operand: Operand) -> Value:
            items = without_omitted_items(operand.items("as_items"))
            return replace(items, from_arguments=operand.value.from_arguments)

        return self.expression(node, scope, PASSED_ON, listed)

    def integer(self, node: Node, scope: Scope) -> Code:
        """Compile a count, written as a number, an expression or a lone placeholder."""
        if isinstance(node.value, str) and re.fullmatch(r"\{[^{}]*\}", node.value):
            source = Source(node.value[1:-1], node, 1)
            count = self._guarded(lambda: Value(compile_expression(source, scope).integer()))
            return scope.watched(count, source).code
        return self.expression(node, scope, use=lambda operand: Value(operand.integer())).code

    def text(
        self,
        node: Node,
        scope: Scope,
        use: Literal["show", "show_inline", "preview_value"] = "show",
    ) -> Code:
        """Compile a text for the model or a person to read."""
        text = node.value.rstrip("\n") if isinstance(node.value, str) else _scalar_text(node.value)
        self._check_for_jinja(text, node, scope)
        parts = self._parts(text, node, in_request=False)
        if use != "preview_value":
            scope = replace(scope, part=None)
        is_composed = scope.composes_text and use != "preview_value" and bool(parts)
        code = (self._composed if is_composed else self._string)(parts, scope, use)
        return scope.watched(Value(code), Source("", node), "text").code if text else code

    def path(self, node: Node, text: str, scope: Scope) -> Code:
        parts = [
            quote(part, safe="/:@!$&'()*+,;=%") if isinstance(part, str) else part
            for part in self._parts(text, node)
        ]
        return self._string(parts, scope, "segment")

    def data(self, node: Node, scope: Scope, sink: Sink = "field") -> Value:
        """Compile data to send. A lone placeholder keeps its type, and its null is left out."""
        inside: Sink = sink if sink in ("data", "parameter") else "field"
        if isinstance(node.value, dict):
            value = self._object(node, scope, inside)
        elif isinstance(node.value, list):
            value = self._list(node, scope, inside)
        elif isinstance(node.value, str):
            value = self._template(node, scope, sink)
        else:
            null = Symbol("NULL") if node.value is None else None
            return Value(literal(node.value), shape_of_value(node.value), sent_as=null)
        if sink in ("data", "body") and value.shape.surely("record"):
            return value
        if sink == "data":
            return value if isinstance(node.value, list) else none_if_missing(value)
        return to_send(value)

    def fields(self, node: Node, scope: Scope) -> dict[str, Value]:
        """Compile a mapping whose keys are names, such as a function's parameters."""
        return {key: self.data(child, scope) for key, child in node.items()}

    def arguments(
        self, node: Node, scope: Scope, sent_to: Mapping[str, Collection[str]]
    ) -> dict[str, Value]:
        """Compile a called tool's arguments, each escaped for where that tool sends it."""
        values = {}
        for name, child in node.items():
            used = sent_to.get(name, ()) if isinstance(child.value, str) else ()
            sink = next((own for key, own in _CALLER_SINKS.items() if key in used), None)
            values[name] = self.data(child, scope, sink or "field")
        return values

    def key(self, key: str, node: Node, scope: Scope) -> Key:
        """Compile a key of a body or a query. `node` is its value."""
        parts = self._parts(key, node.key)
        if all(isinstance(part, str) for part in parts):
            return "".join(map(str, parts))
        code = self._string(parts, scope, "request_text")
        return code if isinstance(code, FString) else FString((code,))

    def _object(self, node: Node, scope: Scope, sink: Sink) -> Value:
        self._check_for_secret(node, scope)
        fields = {self.key(k, v, scope): self.data(v, scope, sink) for k, v in node.items()}
        named = {key: value.shape for key, value in fields.items() if isinstance(key, str)}
        shape = record_shape(named) if len(named) == len(fields) else Shape("record")
        omitted = all_of(value.omitted for value in fields.values())
        return Value(present_fields(fields), shape, omitted=omitted)

    def _list(self, node: Node, scope: Scope, sink: Sink) -> Value:
        given = [self.data(item, scope, sink) for item in node]
        items = given if sink == "data" else list(map(as_item, given))
        shape = list_shape(either(item.shape for item in items))
        kinds = {item.shape.words for item in items if item.shape.kind != "any"}
        for child, item in zip(list(node)[:-1], items, strict=False):
            if item.shape.is_omittable and len(kinds) > 1:
                message = "If this is left out, the items after it would move up a place."
                help = "To keep its place, write `default(..., null)`."
                self._diagnostics.append(Diagnostic("wrong-type", message, child, help))
        omitted = all_of(item.omitted for item in items)
        return Value(list_of(item.code for item in items), shape, omitted=omitted)

    def _template(self, node: Node, scope: Scope, sink: Sink) -> Value:
        self._check_for_forgotten_braces(node, scope)
        self._check_for_jinja(node.value, node, scope)
        parts = self._parts(node.value, node)
        earlier = len(scope.part.evaluations) if scope.part else 0
        match parts:
            case [Placeholder(format="") as lone]:
                value = scope.watched(self._guarded(lambda: _lone(lone, scope)), lone.source)
            case [Placeholder(format=spec) as lone] if spec not in ("path", "raw"):
                value = self._printed(lone, scope, "request_text", alone=True)
            case _ if _needs_escaping(parts, sink):
                value = Value(self._composed(parts, scope, "request_text", sink), COMPOSED)
            case _:
                value = Value(self._string(parts, scope, "request_text"), TEXT)
        if scope.part and (whole := _sent_whole_as(parts, value, scope, sink)):
            scope.flow.note_sent_whole(scope.part.evaluations[earlier : earlier + 1], whole)
        if not value.shape.is_composed or sink == "document":
            return value
        code = call(_ESCAPERS.get(sink, "escaped"), value.code)
        return replace(value, code=code, binds=Binds.ATOM, chain=(), opposite=None)

    def _check_for_jinja(self, text: str, node: Node, scope: Scope) -> None:
        for found in _JINJA.finditer(text):
            if found[1] in (*scope.names, *scope.spaces["args"], *scope.spaces):
                inside = found[0].strip("{} ")
                message = f"`{{{{` is a plain brace, so `{inside}` would not be filled in."
                help = f"Write `{{{inside}}}`. For the braces themselves, leave out the spaces."
                place = node.within(*found.span())
                self._diagnostics.append(Diagnostic("yaml-slip", message, place, help))

    def _check_for_secret(self, node: Node, scope: Scope) -> None:
        """Refuse what `auth` would take for the place of a secret, as here it would be sent."""
        is_variable = _VARIABLE.fullmatch(node.text("env"))
        is_context = node.text("context") in {*scope.spaces["context"], *scope.secrets}
        is_file = re.match("/run/secrets/", node.text("file"))
        if len(node.value) == 1 and (is_variable or is_context or is_file):
            [(key, name)] = node.value.items()
            message = f"Here `{key}` reads nothing, so this very object would be sent."
            meant = "context" if is_context else "secrets"
            help = (
                f'Declare it under `{meant}`, and write "{{{meant}.NAME}}".'
                f" To send the object itself, write `{key}: \"{{'{name}'}}\"`."
            )
            self._diagnostics.append(Diagnostic("literal-env", message, node, help))

    def _check_for_forgotten_braces(self, node: Node, scope: Scope) -> None:
        owner, _, name = node.value.partition(".")
        path = _FIELD_PATH.fullmatch(node.value)
        is_field = path and path[1] in scope.names and not _FILE_NAME.fullmatch(node.value)
        if is_field or name in scope.spaces.get(owner, ()):
            self._diagnostics.append(forgotten_braces(node))
        elif node.value in scope.spaces["args"]:
            scope.flow.bare_names[node.value] = node

    def _parts(self, text: str, node: Place, in_request: bool = True) -> list[str | Placeholder]:
        try:
            return parse_template(text, node, in_request)
        except Problem as problem:
            self._diagnostics.append(problem.diagnostic)
            return []

    def _string(self, parts: list[str | Placeholder], scope: Scope, use: str) -> Code:
        pieces = tuple(
            Text(part)
            if isinstance(part, str)
            else self._printed(part, scope, use, alone=len(parts) == 1).code
            for part in parts
        )
        return FString(pieces) if len(pieces) > 1 else pieces[0] if pieces else Text("")

    def _composed(
        self, parts: list[str | Placeholder], scope: Scope, use: str, sink: Sink = "document"
    ) -> Code:
        """Compile a template whose values are escaped later, when its destination is known."""
        template, values = "", list[Code]()
        for part in parts:
            if isinstance(part, str):
                template += braced(part)
                continue
            placeholder = replace(part, source=replace(part.source, in_template=True))
            is_path = sink == "url" and part.format == "path"
            code = self._printed(
                placeholder, scope, "segment" if is_path else use, alone=False
            ).code
            # A query language's own way of escaping a quote is for the spec to know.
            is_escaped = sink == "parameter" and _REPLACES.match(part.source.text)
            is_verbatim = is_path or is_escaped or part.format == "raw"
            if sink == "url" and not (template or is_verbatim) and _is_argument(part, scope):
                code = call("url_start", code)
            template += "{}"
            values.append(call("Verbatim", code) if is_verbatim else code)
        return call("compose", Text(template), *values)

    def _printed(self, placeholder: Placeholder, scope: Scope, use: str, alone: bool) -> Value:
        def printed() -> Value:
            is_whole = use in ("show", "show_inline", "preview_value") and not placeholder.format
            operand = compile_expression(
                placeholder.source, scope, PASSED_ON if is_whole else VALUE
            )
            spec = "" if placeholder.format == "raw" else placeholder.format
            code = _printed(operand, spec, use, alone).code
            return Value(code, TEXT, omitted=operand.value.omitted, null=operand.value.null)

        return scope.watched(self._guarded(printed), placeholder.source)

    def _guarded(self, compile_value: Callable[[], Value]) -> Value:
        try:
            return compile_value()
        except Problem as problem:
            self._diagnostics.append(problem.diagnostic)
            return _UNKNOWN


def sent(value: Value) -> Code:
    """Return the code for a field of a request, where None leaves the field out."""
    return value.sent_as or value.code


def present_fields(fields: Mapping[str, Value] | Mapping[Key, Value]) -> Code:
    entries = mapping_code({key: sent(value) for key, value in fields.items()})
    optional = any(value.shape.nullable and value.code != "None" for value in fields.values())
    return call("present", entries) if optional else entries


def mapping_code(entries: Mapping[str, Code] | Mapping[Key, Code]) -> Code:
    return object_code([(Text(k) if isinstance(k, str) else k, v) for k, v in entries.items()])


def forgotten_braces(node: Node) -> Diagnostic:
    message = f"Without braces, `{node.value}` is sent as that very text."
    help = f'Write "{{{node.value}}}". For the text itself, write "{{\'{node.value}\'}}".'
    return Diagnostic("yaml-slip", message, node, help)


def _lone(placeholder: Placeholder, scope: Scope) -> Value:
    operand = compile_expression(placeholder.source, scope, PASSED_ON)
    if scope.sends_text:
        operand.refuse_files()
    return operand.value


def _sent_whole_as(
    parts: list[str | Placeholder], value: Value, scope: Scope, sink: Sink
) -> Sink | None:
    """If a template is an argument, or a URL that begins with one, say how that is sent."""
    match parts:
        case [Placeholder()] if value.from_arguments and sink in _CALLER_SINKS:
            # A value that may be a template is escaped when it is sent, as a document is.
            return "document" if value.shape.is_composed else sink
        case [Placeholder() as first, *_] if sink == "url" and _is_argument(first, scope):
            return sink
    return None


def _is_argument(placeholder: Placeholder, scope: Scope) -> bool:
    name = placeholder.source.text.strip().removeprefix("args.")
    value = scope.names.get(name) or scope.spaces["args"].get(name)
    return value is not None and value.from_arguments and not value.shape.is_composed


def _needs_escaping(parts: list[str | Placeholder], sink: Sink) -> bool:
    written = "".join(part if isinstance(part, str) else "\0" for part in parts)
    if all(isinstance(part, str) for part in parts):
        return sink == "document" and written.startswith("data:")
    has_quotes = sink == "parameter" and {*"\"'"} & {*written}
    if sink in ("document", "argument", "url", "cookie") or has_quotes:
        return True
    return is_json_template(written) or is_markup_template(written)


def _scalar_text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _printed(operand: Operand, spec: str, use: str, alone: bool) -> Value:
    code, shape = operand.code, operand.shape
    if use in ("segment", "request_text"):
        operand.refuse_files()
    if spec == "path":
        if use != "segment":
            message = "`:path` is for a placeholder in the path of a request."
            raise operand.source.problem(operand.node, "syntax", message, "Remove it.")
        operand.text()
        return Value(call("segments", code, operand.name))
    if spec and "concealed" in symbols(code):
        message = "A secret takes no format."
        raise operand.source.problem(operand.node, "not-allowed", message, "Remove it.")
    if spec:
        if re.search(r"[fde%,]$|^[-+ 0]", spec):
            operand.number()
        sure = shape.surely("integer", "number") and not spec.endswith("d")
        function = "formatted" if use in ("segment", "request_text") else "show_as"
        code, shape = call(function, code, Text(spec), *([] if sure else [operand.name])), TEXT
    if use == "preview_value":
        return _previewed(operand, code, spec)
    if use == "segment":
        return Value(call(use, code, operand.name))
    # Alone, a text must also be one to a type checker, which only an argument is sure to be.
    is_text = shape.surely("text") and (not alone or str(code).startswith("args."))
    if spec or (is_text and (use != "show_inline" or shape.values)):
        return Value(code)
    if use != "request_text" and shape.surely("integer", "number", "boolean"):
        return Value(call("scalar_text", code))
    return Value(call(use, code, *([operand.name] if use == "request_text" else [])))


def _previewed(operand: Operand, code: Code, spec: str) -> Value:
    match operand.node, code:
        case ast.Call(ast.Name("join"), [_, ast.Constant(str()) as separator]), (
            _,
            Group(items=given),
        ):
            # The separator is the author's own text, and may well be a line break.
            return Value(call("preview_items", given[0], Text(operand.source.string(separator))))
    if spec:
        return Value(call("preview_formatted", code))
    return Value(
        code
        if operand.shape.surely("text") and operand.shape.values
        else call("preview_value", code)
    )
