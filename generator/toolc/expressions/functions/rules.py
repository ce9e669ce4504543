"""The functions whose result or check depends on their operands, and those that Python has."""

import inspect
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from toolc.expressions.functions.declared import DECLARED, Function, tried
from toolc.expressions.omission import without_omitted_items
from toolc.expressions.operands import Operand, field_shape, required_type
from toolc.expressions.scope import Value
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
    record_shape,
)
from toolc.printer import Code, Text, call, list_of
from toolc.runtime.functions.dates import check_time

RULES: dict[str, Function] = {}
_Rule = Callable[..., Value]


def _result_shape(rule: Callable[..., Shape]) -> Callable[..., Shape]:
    """Give a declared function the shape that this returns. It gets the same operands."""
    declared = DECLARED[rule.__name__.strip("_")]

    def compile_call(*args: Operand, **keywords: Operand) -> Value:
        shape = rule(*args, **keywords)
        if declared.name in ("pluck", "sorted", "group_by"):
            field = args[1] if args[1:] else keywords.get("by")
            args = (_with_checked_field(args[0], field), *args[1:]) if args else args
        return Value(declared.compile(*args, **keywords).code, shape)

    RULES[declared.name] = replace(declared, compile=compile_call)
    return rule


def _own_code(takes_generator: bool = False) -> Callable[[_Rule], _Rule]:
    """Let a rule write the whole call."""

    def register(rule: _Rule) -> _Rule:
        name = rule.__name__.strip("_")
        RULES[name] = Function(name, inspect.signature(rule), rule, takes_generator)
        return rule

    return register


def _builtin(name: str, *args: Code) -> Code:
    return call((name,), *args)


def _item(items: Operand) -> Shape:
    return items.items().shape.item


def _field(items: Operand, field: Operand) -> Shape:
    """Check the dotted name of a field of each item."""
    shape = _item(items)
    if not isinstance(field.constant, str):
        return ANY
    try:
        for name in field.constant.split("."):
            shape = field_shape(shape, name, "an item")
    except ValueError as error:
        raise field.source.problem(field.node, "unknown-field", *error.args) from None
    return shape


def _with_checked_field(items: Operand, field: Operand | None) -> Operand:
    """Check a field that is read by its name, if the items' schema requires it."""
    item, name = _item(items), field and field.constant
    if not isinstance(name, str) or item.trusted or items.value.from_arguments:
        return items
    if (name := name.partition(".")[0]) not in (item.required or ()) or name not in item.fields:
        return items
    listed = items.items()
    code = call("with_required_field", listed.code, Text(name), *required_type(item.fields[name]()))
    return replace(items, value=Value(code, listed.shape))


def _check_scalar(value: Operand, wanted: str) -> None:
    if value.shape.kind in ("null", "boolean", "list", "record", "file"):
        raise value.mistake(wanted)


def _rows(*columns: Shape) -> Shape:
    """A list of short lists, whose positions are known as their fields."""
    positions = {str(place): partial(either, [shape]) for place, shape in enumerate(columns)}
    return list_shape(replace(list_shape(either(columns)), fields=positions))


def _check_numbers(numbers: Operand, function: str) -> None:
    if _item(numbers).kind in ("list", "record"):
        help = f"Write `{function}(row.amount for row in rows)`."
        raise numbers.mistake("a list of numbers", help)


@_own_code()
def _len(value: Operand) -> Value:
    if value.shape.surely("list", "text", "record"):
        return Value(_builtin("len", value.code), INTEGER)
    if value.shape.kind in ("boolean", "integer", "number", "file"):
        raise value.mistake(
            "a list or text", ("A file has `.size`." if value.shape.kind == "file" else "")
        )
    return DECLARED["len"].compile(replace(value, value=Value(value.text_or_list(), value.shape)))


@_own_code()
def _count(items: Operand) -> Value:
    return Value(_builtin("len", items.items().code), INTEGER)


@_own_code()
def _abs(number: Operand) -> Value:
    value = number.number()
    return Value(_builtin("abs", value.code), value.shape)


@_own_code(takes_generator=True)
def _any(conditions: Operand) -> Value:
    return Value(_builtin("any", conditions.items().code), BOOLEAN)


@_own_code(takes_generator=True)
def _all(conditions: Operand) -> Value:
    return Value(_builtin("all", conditions.items().code), BOOLEAN)


def _extreme(name: str, first: Operand, others: tuple[Operand, ...], by: Operand | None) -> Value:
    if not others:
        if by:
            _field(first, by)
        code = DECLARED[name].compile(_with_checked_field(first, by), by=by).code
        return Value(code, _item(first).or_null())
    operands = (first, *others)
    if by:
        raise by.source.problem(by.node, "wrong-call", "`by` goes with a single list.")
    are_texts = any(operand.is_text for operand in operands)
    if not are_texts and all(operand.shape.kind in ("any", "text") for operand in operands):
        # Only the call can tell whether these are numbers or times.
        codes = [call("as_ordered", operand.code, operand.name) for operand in operands]
        return Value(call(DECLARED[name].run.__name__, list_of(codes)), ANY)
    are_texts = are_texts and not any(operand.shape.is_numeric for operand in operands)
    values = [operand.text() if are_texts else operand.number() for operand in operands]
    code = call(DECLARED[name].run.__name__, list_of(value.code for value in values))
    return Value(code, either(value.shape for value in values))


@_own_code(takes_generator=True)
def _min(items: Operand, *others: Operand, by: Operand | None = None) -> Value:
    return _extreme("min", items, others, by)


@_own_code(takes_generator=True)
def _max(items: Operand, *others: Operand, by: Operand | None = None) -> Value:
    return _extreme("max", items, others, by)


@_own_code(takes_generator=True)
def _join(items: Operand, separator: Operand | None = None) -> Value:
    if items.shape.kind == "text" and separator and separator.shape.kind != "text":
        raise items.mistake("a list", "The list comes first: `join(items, ', ')`.")
    args = [without_omitted_items(items.items()).code]
    args += [separator.text().code] if separator else []
    name = items.name if items.source.in_request else None
    is_written = "False" if separator and separator.constant is None else None
    return Value(call("join_items", *args, needed=name, is_written=is_written), COMPOSED)


@_own_code()
def _replace_pattern(text: Operand, pattern: Operand, by: Operand) -> Value:
    written = by.constant if isinstance(by.constant, str) else ""
    if re.search(r"[\x01-\x08]|\\[1-9]", written):
        raise by.source.problem(
            by.node, "wrong-call", "A group is written `$1`, with no backslash."
        )
    if re.search(r"\$[1-9$]", written):
        by = replace(by, value=Value(call("WithGroups", by.code), TEXT))
    return DECLARED["replace_pattern"].compile(text, pattern, by)


@_result_shape
def _sum(numbers: Operand) -> Shape:
    _check_numbers(numbers, "sum")
    return NUMBER


@_result_shape
def _round(number: Operand, places: Operand | None = None) -> Shape:
    return NUMBER if places else INTEGER


@_result_shape
def _sorted(items: Operand, by: Operand | None = None, *, reverse: Operand | None = None) -> Shape:
    if by:
        _field(items, by)
    elif _item(items).kind == "record":
        raise items.mistake("a field to sort by", "Write `sorted(items, by='price')`.")
    return list_shape(_item(items))


@_result_shape
def _first(items: Operand) -> Shape:
    return _item(items).or_null()


@_result_shape
def _last(items: Operand) -> Shape:
    return _item(items).or_null()


@_result_shape
def _unique(items: Operand) -> Shape:
    return list_shape(_item(items))


@_result_shape
def _pluck(items: Operand, field: Operand) -> Shape:
    return list_shape(_field(items, field))


@_result_shape
def _entries(record: Operand) -> Shape:
    shape = record.shape
    value = either(get() for get in shape.fields.values()) if shape.closed else ANY
    # The groups of `group_by` have no known names, but a known shape.
    value = shape.item if not shape.fields and shape.item.kind == "list" else value
    return list_shape(record_shape({"key": TEXT, "value": value if shape.trusted else ANY}))


@_result_shape
def _default(value: Operand, fallback: Operand) -> Shape:
    shape = either([value.shape, fallback.shape])
    is_known = not fallback.shape.nullable and shape.trusted
    return replace(shape, nullable=False) if is_known else shape


@_result_shape
def _number(value: Operand) -> Shape:
    if value.shape.kind in ("boolean", "list", "record"):
        raise value.mistake("a number or text")
    return NUMBER.or_null() if value.shape.nullable else NUMBER


@_result_shape
def _text(value: Operand) -> Shape:
    return _same_text(value)


def _same_text(text: Operand) -> Shape:
    return replace(TEXT, nullable=text.shape.nullable, is_composed=text.shape.is_composed)


@_result_shape
def _lower(text: Operand) -> Shape:
    return _same_text(text)


@_result_shape
def _upper(text: Operand) -> Shape:
    return _same_text(text)


@_result_shape
def _trim(text: Operand) -> Shape:
    return _same_text(text)


@_result_shape
def _date(value: Operand, pattern: Operand | None = None) -> Shape:
    if not pattern:
        _check_scalar(value, "a date")
    return TEXT


@_result_shape
def _format_date(date: Operand, pattern: Operand) -> Shape:
    _check_scalar(date, "a date")
    return TEXT


@_result_shape
def _time(value: Operand, format: Operand | None = None, zone: Operand | None = None) -> Shape:
    _check_scalar(value, "a time")
    if not format and value.constant is not None:
        tried(value, check_time)
    return TEXT


@_result_shape
def _mean(numbers: Operand) -> Shape:
    _check_numbers(numbers, "mean")
    return NUMBER.or_null()


@_result_shape
def _median(numbers: Operand) -> Shape:
    _check_numbers(numbers, "median")
    return NUMBER.or_null()


@_result_shape
def _stdev(numbers: Operand) -> Shape:
    _check_numbers(numbers, "stdev")
    return NUMBER.or_null()


@_result_shape
def _zip(first: Operand, second: Operand, *others: Operand) -> Shape:
    return _rows(*map(_item, (first, second, *others)))


@_result_shape
def _enumerate(items: Operand, start: Operand | None = None) -> Shape:
    return _rows(INTEGER, _item(items))


@_result_shape
def _flatten(lists: Operand) -> Shape:
    part = _item(lists)
    return list_shape(part.item if part.kind == "list" else part)


@_result_shape
def _reversed(items: Operand) -> Shape:
    return list_shape(_item(items))


@_result_shape
def _group_by(items: Operand, by: Operand) -> Shape:
    if _field(items, by).kind in ("list", "record"):
        message = (
            f"{by.written} holds a list or an object, but groups are named by a number or text."
        )
        raise by.source.problem(by.node, "wrong-type", message)
    return Shape("record", inner=lambda: list_shape(_item(items)))


@_result_shape
def _merge(first: Operand, *others: Operand) -> Shape:
    shapes = [record.shape for record in (first, *others)]
    is_known = all(shape.surely("record") and shape.closed for shape in shapes)
    # A field that may be null may also be absent, and then an earlier object's value stays.
    fields = [(name, get()) for shape in shapes for name, get in shape.fields.items()]
    if not is_known or any(shape.nullable for _, shape in fields):
        return Shape("record")
    return record_shape(dict(fields))


@_result_shape
def _without_nulls(record: Operand) -> Shape:
    return record.shape if record.shape.surely("record") else Shape("record")
