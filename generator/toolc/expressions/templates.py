"""What the analyser asks of the language: conditions, texts, paths and data."""

import ast
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Literal
from urllib.parse import quote

from toolc.core.code import (
    Code,
    FString,
    Group,
    Symbol,
    Text,
    call,
    dict_of,
    list_of,
    literal,
    snake_case,
    symbols,
)
from toolc.core.diagnostics import Diagnostic, Problem, Severity
from toolc.core.sources import Node
from toolc.expressions.compiler import compile_expression
from toolc.expressions.operands import Operand
from toolc.expressions.parsing import Placeholder, Source, parse_template
from toolc.expressions.scope import Scope, Value
from toolc.expressions.shapes import TEXT, either, list_shape, record_shape, shape_of_value

# Stands in after an error, so that the rest of the tool is still checked.
_UNKNOWN = Value("None")
_FIELD_PATH = re.compile(r"(\w+)(?:\.[A-Za-z]\w*|\[\d+\])+")
_FILE_NAME = re.compile(r"\w+\.(pdf|csv|png|jpe?g|gif|svg|txt|md|json|xml|html|zip|xlsx|docx)")
_VARIABLE = re.compile("[A-Z][A-Z0-9_]+")


class Templates:
    """Compiles the values of a spec. Problems go to `diagnostics`, and the work goes on."""

    def __init__(self, diagnostics: list[Diagnostic]) -> None:
        self._diagnostics = diagnostics

    def expression(
        self, node: Node, scope: Scope, use: Callable[[Operand], Value] = lambda o: o.value
    ) -> Value:
        if not isinstance(node.value, str):
            return Value(literal(node.value), shape_of_value(node.value))
        source = Source(node.value, node)
        return scope.watched(self._guarded(lambda: use(compile_expression(source, scope))), source)

    def items(self, node: Node, scope: Scope) -> Value:
        return self.expression(node, scope, lambda operand: operand.items("as_items"))

    def integer(self, node: Node, scope: Scope) -> Code:
        """Compile a count, written as a number, an expression or a lone placeholder."""
        if isinstance(node.value, str) and re.fullmatch(r"\{[^{}]*\}", node.value):
            source = Source(node.value[1:-1], node, 1)
            count = self._guarded(lambda: Value(compile_expression(source, scope).integer()))
            return scope.watched(count, source).code
        return self.expression(node, scope, lambda operand: Value(operand.integer())).code

    def text(
        self,
        node: Node,
        scope: Scope,
        use: Literal["show", "show_inline", "preview_value"] = "show",
    ) -> Code:
        """Compile a text for the model or a person to read."""
        text = node.value.rstrip("\n") if isinstance(node.value, str) else _scalar_text(node.value)
        code = self._string(self._parts(text, node, in_request=False), scope, use)
        return scope.watched(Value(code), Source("", node), "text").code if text else code

    def path(self, node: Node, text: str, scope: Scope) -> Code:
        parts = [
            quote(part, safe="/:@!$&'()*+,;=%") if isinstance(part, str) else part
            for part in self._parts(text, node)
        ]
        return self._string(parts, scope, "segment")

    def data(self, node: Node, scope: Scope) -> Value:
        """Compile data to send. A lone placeholder keeps its type, and its null is left out."""
        if isinstance(node.value, dict):
            fields = self.fields(node, scope)
            shape = record_shape({key: value.shape for key, value in fields.items()})
            return Value(present_fields(fields), shape)
        if isinstance(node.value, list):
            items = [self.data(item, scope) for item in node]
            shape = list_shape(either(item.shape for item in items))
            return Value(list_of(item.code for item in items), shape)
        if not isinstance(node.value, str):
            null = Symbol("NULL") if node.value is None else None
            return Value(literal(node.value), shape_of_value(node.value), sent_as=null)
        self._check_for_forgotten_braces(node, scope)
        parts = self._parts(node.value, node)
        match parts:
            case [Placeholder(format="") as lone]:
                return scope.watched(self._guarded(lambda: self._lone(lone, scope)), lone.source)
        return Value(self._string(parts, scope, "request_text"), TEXT)

    def fields(self, node: Node, scope: Scope) -> dict[str, Value]:
        for key, child in node.items():
            if scope.sends and len(child.items()) == 1 and _VARIABLE.fullmatch(child.text("env")):
                message = f"`{key}` is sent as this very object, and no variable is read."
                help = f'Declare it under `secrets`, and write "{{secrets.{snake_case(key)}}}".'
                self._diagnostics.append(Diagnostic("literal-env", message, child, help, "warning"))
            if re.fullmatch(r"\{[A-Za-z_][\w.]*\}", key):
                message = f"A key is never a template, so `{key}` is sent as that very text."
                built = f'"{{ {{{key[1:-1]}: value}} }}"'
                help = f"To compute a key, build the object in an expression: {built}."
                warning = Diagnostic("literal-key", message, child.key, help, "warning")
                self._diagnostics.append(warning)
        return {key: self.data(child, scope) for key, child in node.items()}

    def _lone(self, placeholder: Placeholder, scope: Scope) -> Value:
        operand = compile_expression(placeholder.source, scope)
        if scope.sends_text:
            operand.refuse_files()
        fields = operand.shape.fields if isinstance(operand.node, ast.Dict) else {}
        nulls = [name for name, get in fields.items() if get().nullable and get().kind != "null"]
        if nulls:
            message = f"An object that an expression builds keeps its nulls, as for `{nulls[0]}`."
            help = "To leave them out, write the object as YAML, or use `without_nulls(...)`."
            found = operand.source.problem(operand.node, "kept-null", message, help).diagnostic
            self._diagnostics.append(replace(found, severity="info"))
        return operand.value

    def _check_for_forgotten_braces(self, node: Node, scope: Scope) -> None:
        owner, _, name = node.value.partition(".")
        is_sure = name in scope.spaces.get(owner, ())
        # A text such as `user.name` may be meant as it is, where an API takes the name of a field.
        path = _FIELD_PATH.fullmatch(node.value)
        if is_sure or (path and path[1] in scope.names and not _FILE_NAME.fullmatch(node.value)):
            message = f"Without braces, `{node.value}` is sent as that very text."
            severity: Severity = "error" if is_sure else "warning"
            help = f'Write "{{{node.value}}}". For the text itself, write "{{\'{node.value}\'}}".'
            self._diagnostics.append(Diagnostic("yaml-slip", message, node, help, severity))

    def _parts(self, text: str, node: Node, in_request: bool = True) -> list[str | Placeholder]:
        try:
            return parse_template(text, node, in_request)
        except Problem as problem:
            self._diagnostics.append(problem.diagnostic)
            return []

    def _string(self, parts: list[str | Placeholder], scope: Scope, use: str) -> Code:
        def field(placeholder: Placeholder) -> Code:
            value = self._guarded(lambda: _printed(placeholder, scope, use, len(parts) == 1))
            return scope.watched(value, placeholder.source).code

        pieces = tuple(Text(part) if isinstance(part, str) else field(part) for part in parts)
        return FString(pieces) if len(pieces) > 1 else pieces[0] if pieces else Text("")

    def _guarded(self, compile_value: Callable[[], Value]) -> Value:
        try:
            return compile_value()
        except Problem as problem:
            self._diagnostics.append(problem.diagnostic)
            return _UNKNOWN


def sent(value: Value) -> Code:
    """Return the code for a field of a request, where None leaves the field out."""
    return value.sent_as or value.code


def present_fields(fields: dict[str, Value]) -> Code:
    entries = dict_of((key, sent(value)) for key, value in fields.items())
    optional = any(value.shape.nullable and value.code != "None" for value in fields.values())
    return call("present", entries) if optional else entries


def _scalar_text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _printed(placeholder: Placeholder, scope: Scope, use: str, alone: bool) -> Value:
    operand, spec = compile_expression(placeholder.source, scope), placeholder.format
    code, shape = operand.code, operand.shape
    if use in ("segment", "request_text"):
        operand.refuse_files()
    if spec == "path":
        if use != "segment":
            message = "`:path` is for a placeholder in the path of a request."
            raise placeholder.source.problem(operand.node, "syntax", message, "Remove it.")
        operand.text()
        return Value(call("segments", code, operand.name))
    if spec and "concealed" in symbols(code):
        message = "A secret takes no format."
        raise placeholder.source.problem(operand.node, "not-allowed", message, "Remove it.")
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
