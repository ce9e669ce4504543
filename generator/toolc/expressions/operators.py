"""Arithmetic and comparisons."""

import ast
import re

from toolc.diagnostics import did_you_mean, listed
from toolc.expressions.operands import Operand
from toolc.expressions.scope import Binds, Value
from toolc.expressions.shapes import (
    ANY,
    BOOLEAN,
    COMPOSED,
    INTEGER,
    NUMBER,
    TEXT,
    Shape,
    either,
    list_shape,
)
from toolc.printer import Code, Group, Symbol, Text, call, flat
from toolc.runtime.functions.comparisons import instant_key
from toolc.runtime.scalars import read_number

_SIGNS: dict[type[ast.AST], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Is: "==",
    ast.IsNot: "!=",
}
_DIVISIONS: dict[type[ast.AST], str] = {
    ast.Div: "divide",
    ast.FloorDiv: "floor_divide",
    ast.Mod: "remainder",
}
_OPPOSITES = {"==": "!=", "<": ">=", ">": "<=", "in": "not in", "is": "is not"}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}
ARITHMETIC: tuple[type[ast.AST], ...] = (ast.Add, ast.Sub, ast.Mult, *_DIVISIONS)


def _infix(left: Value, sign: str, right: Value, binds: Binds, shape: Shape) -> Value:
    before = left.at_least(binds + (binds == Binds.COMPARISON))
    after = right.at_least(binds + 1)
    opposite = (before, f" {_OPPOSITES[sign]} ", after) if sign in _OPPOSITES else None
    return Value((before, f" {sign} ", after), shape, binds, opposite=opposite)


def braced(text: str) -> str:
    """Write text for a template of `compose`."""
    return text.replace("{", "{{").replace("}", "}}")


def formatted(operand: Operand, spec: str) -> Value:
    """Compile a placeholder of an f-string."""
    if spec in ("path", "raw"):
        message = f"`:{spec}` is for a placeholder of the template itself."
        raise operand.source.problem(operand.node, "syntax", message, "Remove it.")
    operand.refuse_files()
    if spec:
        return Value(call("formatted", operand.code, Text(spec), operand.name), TEXT)
    if operand.shape.surely("text"):
        return operand.value
    return Value(call("request_text", operand.code, operand.name), TEXT)


def concatenated(operands: list[Operand]) -> Value:
    template, values = "", list[Code]()
    for operand in operands:
        match operand.text().code:
            case Text(text):
                template += braced(text)
            case (Symbol("compose"), Group(items=(Text(inner), *given))):
                template += inner
                values += given
            case code:
                template += "{}"
                values.append(code)
    return Value(call("compose", Text(template), *values), COMPOSED)


def _is_bounded(operand: Operand) -> bool:
    """Tell whether a number is known to have few digits, so that a product with it grows slowly."""
    is_checked = not operand.shape.surely("integer", "number")
    is_argument = re.fullmatch(r"args\.\w+", flat(operand.code)) is not None
    return is_checked or is_argument or operand.constant is not None


def _may_be_time(operand: Operand) -> bool:
    known = (operand.constant,) if operand.constant is not None else operand.shape.values
    return operand.shape.kind in ("any", "text") and (not known or any(map(instant_key, known)))


def arithmetic(left: Operand, operator: ast.operator, right: Operand) -> Value:
    if isinstance(operator, ast.Add) and not (left.shape.is_numeric or right.shape.is_numeric):
        if left.is_text or right.is_text:
            return concatenated([left, right])
        for operand in (left, right):
            if operand.shape.kind in ("null", "boolean", "record"):
                raise operand.mistake("a number, text or a list")
        if "list" in (left.shape.kind, right.shape.kind):
            lists = left.items(), right.items()
            code = call("add", lists[0].code, lists[1].code, left.name, right.name)
            return Value(code, list_shape(either(value.shape.item for value in lists)))
        return Value(call("add", left.code, right.code, left.name, right.name), ANY)
    first, second = left.number(), right.number()
    shape = INTEGER if first.shape.kind == second.shape.kind == "integer" else NUMBER
    if helper := _DIVISIONS.get(type(operator)):
        if right.constant == 0:
            raise right.source.problem(right.node, "wrong-type", "This divides by zero.")
        code = call(helper, first.code, second.code, *([] if right.constant else [right.name]))
        return Value(code, {"divide": NUMBER, "floor_divide": INTEGER}.get(helper, shape))
    if isinstance(operator, ast.Mult) and not (_is_bounded(left) or _is_bounded(right)):
        return Value(call("multiply", first.code, second.code), shape)
    binds = Binds.PRODUCT if isinstance(operator, ast.Mult) else Binds.SUM
    return _infix(first, _SIGNS[type(operator)], second, binds, shape)


def comparison(left: Operand, operator: ast.cmpop, right: Operand) -> Value:
    if isinstance(operator, ast.In | ast.NotIn):
        return _membership(left, right, negated=isinstance(operator, ast.NotIn))
    sign = _SIGNS[type(operator)]
    if sign in ("==", "!="):
        return _equality(left, sign, right)
    if left.shape.is_numeric or right.shape.is_numeric:
        return _infix(left.number(), sign, right.number(), Binds.COMPARISON, BOOLEAN)
    if left.is_text and right.is_text:
        if not (_may_be_time(left) and _may_be_time(right)):
            return _infix(left.text(), sign, right.text(), Binds.COMPARISON, BOOLEAN)
        code = call("compare_texts", left.text().code, Text(sign), right.text().code)
        return Value(code, BOOLEAN)
    for operand in (left, right):
        if operand.shape.kind not in ("any", "text"):
            raise operand.mistake("a number or text")
    return Value(call("compare", left.code, Text(sign), right.code, left.name, right.name), BOOLEAN)


def _is_word(constant: object) -> bool:
    """Tell whether a constant is text that nothing but the same text equals."""
    if not isinstance(constant, str):
        return False
    return not (
        constant in ("true", "false") or instant_key(constant) or read_number(constant) is not None
    )


def _equality(left: Operand, sign: str, right: Operand) -> Value:
    for value, other in ((left, right), (right, left)):
        if other.code == "None":
            sign = "is" if sign == "==" else "is not"
            if isinstance(value.node, ast.Constant):
                raise value.mistake("something that can be null")
            return _infix(value.value, sign, other.value, Binds.COMPARISON, BOOLEAN)
        _check_choice(value, other.constant, other)
    known = (
        left.shape.trusted
        and right.shape.trusted
        and "null" not in (left.shape.kind, right.shape.kind)
    )
    if known and left.shape.words != right.shape.words:
        raise right.mistake(left.shape.words, f"It can never equal `{left.written}`.")
    is_plain = known or any(_is_word(operand.constant) for operand in (left, right))
    is_list = known and left.shape.kind in ("list", "record")
    if is_list or not is_plain or (_may_be_time(left) and _may_be_time(right)):
        # A server may send a number as text, a time has many spellings, and lists may be long.
        function = "same_text" if left.is_text or right.is_text else "equals"
        same = Value(call(function, left.code, right.code), BOOLEAN)
        return (
            same if sign == "==" else Value(same.negated(), BOOLEAN, Binds.NOT, opposite=same.code)
        )
    return _infix(left.value, sign, right.value, Binds.COMPARISON, BOOLEAN)


def _check_choice(value: Operand, choice: object, written: Operand) -> None:
    allowed = value.shape.values
    if allowed and isinstance(choice, str) and choice not in allowed:
        names = [str(name) for name in allowed]
        message = f"`{value.written}` is never `{choice}`.{did_you_mean(choice, names)}"
        help = f"Its values: {listed(names)}."
        raise written.source.problem(written.node, "wrong-type", message, help)


def _membership(item: Operand, container: Operand, negated: bool) -> Value:
    if container.shape.kind in ("boolean", "integer", "number"):
        raise container.mistake("a list, text or an object")
    if isinstance(container.node, ast.List | ast.Tuple):
        for element in container.node.elts:
            _check_choice(item, getattr(element, "value", None), container)
        choices = [getattr(element, "value", None) for element in container.node.elts]
        is_written_out = all(isinstance(element, ast.Constant) for element in container.node.elts)
        is_known = item.shape.trusted and item.shape.words == container.shape.item.words
        if is_written_out and (
            all(map(_is_word, choices)) or (is_known and not any(map(instant_key, choices)))
        ):
            sign = "not in" if negated else "in"
            return _infix(item.value, sign, container.value, Binds.COMPARISON, BOOLEAN)
    listed_shape = container.shape.item
    has_text = item.is_text or (listed_shape.kind == "text" and listed_shape.trusted)
    same = Symbol("same_text") if has_text and container.shape.kind in ("any", "list") else None
    code = call("is_in", item.code, container.text_or_list(), container.name, same=same)
    found = Value(code, BOOLEAN)
    return Value(found.negated(), BOOLEAN, Binds.NOT, opposite=found.code) if negated else found
