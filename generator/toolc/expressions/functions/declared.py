"""Finds the runtime functions, and compiles a call of one from its annotations."""

import ast
import importlib
import inspect
import pkgutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Any, get_args

from toolc.expressions.operands import Operand
from toolc.expressions.scope import Value
from toolc.expressions.shapes import ANY, BOOLEAN, FILE, INTEGER, NUMBER, TEXT, Shape, list_shape
from toolc.printer import Code, call
from toolc.runtime import functions as families
from toolc.runtime.call import CURRENT_CALL, Call
from toolc.runtime.errors import ToolError
from toolc.runtime.files import File
from toolc.runtime.functions.registry import Takes, TextOrNull, Written
from toolc.runtime.scalars import Number


@dataclass(frozen=True)
class Function:
    name: str
    # As an expression calls it.
    signature: inspect.Signature
    compile: Callable[..., Value]
    # Whether its first operand may be a generator, which it need not go through to the end.
    takes_generator: bool

    @property
    def usage(self) -> str:
        """The signature for a message: `round(number, places?)`."""
        words = [
            f"{p.name}..." if p.kind is p.VAR_POSITIONAL
            else f"{p.name}=?" if p.kind is p.KEYWORD_ONLY
            else p.name if p.default is p.empty
            else f"{p.name}?"
            for p in self.signature.parameters.values()
        ]  # fmt: skip
        return f"{self.name}({', '.join(words)})"


@dataclass(frozen=True)
class Declared(Function):
    run: Callable[..., Any]


def _text_or_null(operand: Operand) -> Code:
    operand.text()
    return operand.code


def _truth(operand: Operand) -> Code:
    return operand.code if operand.shape.surely("boolean") else call(("bool",), operand.code)


_CONVERSIONS: dict[Any, Callable[[Operand], Code]] = {
    Any: lambda operand: operand.code,
    str: lambda operand: operand.text().code,
    TextOrNull: _text_or_null,
    int: Operand.integer,
    Number: lambda operand: operand.number().code,
    bool: _truth,
    dict[str, Any]: Operand.record,
    list[Any]: lambda operand: operand.items().code,
    Iterable[Any]: lambda operand: operand.items().code,
}
_SHAPES: dict[Any, Shape] = {
    Any: ANY,
    str: TEXT,
    TextOrNull: TEXT,
    int: INTEGER,
    Number: NUMBER,
    Number | None: NUMBER.or_null(),
    str | None: TEXT.or_null(),
    bool: BOOLEAN,
    File: FILE,
    list[str]: list_shape(TEXT),
    list[int]: list_shape(INTEGER),
}


def _takes(annotation: Any) -> Takes | None:
    return next((extra for extra in get_args(annotation) if isinstance(extra, Takes)), None)


def _conversion(annotation: Any) -> Callable[[Operand], Code]:
    if takes := _takes(annotation):
        return lambda operand: _special_text(operand, takes)
    if isinstance(annotation, UnionType) and NoneType in get_args(annotation):
        annotation = get_args(annotation)[0] if len(get_args(annotation)) == 2 else Number
    return _CONVERSIONS[annotation]


def _special_text(operand: Operand, takes: Takes) -> Code:
    if takes.only_literal and not isinstance(operand.constant, str):
        message = f"{takes.noun.capitalize()} must be written out here, in quotes."
        raise operand.source.problem(operand.node, "wrong-call", message)
    refused = (
        "null",
        "boolean",
        "list",
        "record",
        *(() if takes.convert else ("integer", "number")),
    )
    takes_file = takes.convert and takes.convert.__annotations__["return"] is bytes
    if operand.shape.kind in refused or (operand.shape.kind == "file" and not takes_file):
        raise operand.mistake(takes.noun)
    if takes.check and operand.constant is not None:
        tried(operand, takes.check)
    if takes.marker and (marker := takes.marker(operand.constant)):
        return call(marker, operand.code)
    if not takes.convert:
        return operand.text().code
    match operand.node:
        case ast.Call(ast.Name(name)) if name in DECLARED:
            if _takes(DECLARED[name].signature.return_annotation) == takes:
                return operand.code
    return call(takes.convert.__name__, operand.code, operand.name)


def tried(literal: Operand, check: Callable[[Any], object]) -> None:
    """Run now what a call would run on a literal, and report its error at the literal."""
    token = CURRENT_CALL.set(Call())
    try:
        check(literal.constant)
    except ToolError as error:
        raise literal.source.problem(literal.node, "wrong-call", str(error)) from None
    finally:
        CURRENT_CALL.reset(token)


def _declared(run: Callable[..., Any]) -> Declared:
    """Raises KeyError, as the compiler is imported, for an annotation that it cannot read."""
    whole = inspect.signature(run)
    visible = [p for p in whole.parameters.values() if p.annotation != Written]
    signature = whole.replace(parameters=visible)
    conversions = {p.name: _conversion(p.annotation) for p in visible}
    shape = TEXT if _takes(whole.return_annotation) else _SHAPES[whole.return_annotation]

    def compile_call(*args: Operand | None, **keywords: Operand | None) -> Value:
        given = signature.bind(*args, **keywords).arguments
        positional, named = list[Code](), dict[str, Code]()
        operand, in_order, may_be_null = None, True, False
        for name, parameter in whole.parameters.items():
            if parameter.kind is parameter.VAR_POSITIONAL:
                positional += map(conversions[name], given.get(name, ()))
                continue
            operand = given.get(name) if name in conversions else operand
            in_order &= operand is not None and parameter.kind is not parameter.KEYWORD_ONLY
            if operand is None:
                continue
            may_be_null |= parameter.annotation == TextOrNull and operand.shape.nullable
            code = conversions[name](operand) if name in conversions else operand.name
            if in_order:
                positional.append(code)
            else:
                named[name] = code
        code = call(run.__name__, *positional, **named)
        return Value(code, shape.or_null() if may_be_null else shape)

    takes_generator = bool(visible) and visible[0].annotation == Iterable[Any]
    return Declared(vars(run)["offered_as"], signature, compile_call, takes_generator, run)


def declarations() -> Iterator[Declared]:
    for found in pkgutil.iter_modules(families.__path__):
        module = importlib.import_module(f"{families.__name__}.{found.name}")
        for value in vars(module).values():
            if hasattr(value, "offered_as") and value.__module__ == module.__name__:
                yield _declared(value)


DECLARED = {function.name: function for function in declarations()}
