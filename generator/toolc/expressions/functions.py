"""The functions of the language: what each takes, and the Python that it becomes."""

import inspect
from collections.abc import Callable
from dataclasses import replace

from toolc.core.code import Code, Text, call, list_of
from toolc.expressions.operands import Operand, field_shape
from toolc.expressions.scope import Binds, Value
from toolc.expressions.shapes import (
    ANY,
    BOOLEAN,
    INTEGER,
    NUMBER,
    TEXT,
    Shape,
    either,
    list_shape,
    record_shape,
)

Function = Callable[..., Value]
FUNCTIONS: dict[str, Function] = {}


def _function(compile_call: Function) -> Function:
    FUNCTIONS[compile_call.__name__.strip("_")] = compile_call
    return compile_call


def usage(name: str) -> str:
    """Write a function's signature for a message: `round(number, places?)`."""
    words = [
        f"{p.name}..." if p.kind is p.VAR_POSITIONAL
        else f"{p.name}=?" if p.kind is p.KEYWORD_ONLY
        else p.name if p.default is p.empty
        else f"{p.name}?"
        for p in inspect.signature(FUNCTIONS[name]).parameters.values()
    ]  # fmt: skip
    return f"{name}({', '.join(words)})"


def _builtin(name: str, *args: Code) -> Code:
    return call((name,), *args)


def _method(text: Operand, name: str, *args: Code) -> Code:
    return call((text.text().at_least(Binds.ATOM), f".{name}"), *args)


def _path(items: Value, field: Operand) -> tuple[Code, Shape]:
    """Check the dotted name of a field of each item."""
    if not isinstance(field.constant, str):
        return field.text().code, ANY
    shape = items.shape.item
    try:
        for name in field.constant.split("."):
            shape = field_shape(shape, name, "an item")
    except ValueError as error:
        raise field.source.problem(field.node, "unknown-field", *error.args) from None
    return Text(field.constant), shape


@_function
def _len(value: Operand) -> Value:
    if value.shape.surely("list", "text", "record"):
        return Value(_builtin("len", value.code), INTEGER)
    if value.shape.kind in ("boolean", "integer", "number"):
        raise value.mistake("a list or text")
    return Value(call("length_of", value.code, value.name), INTEGER)


@_function
def _count(items: Operand) -> Value:
    return Value(_builtin("len", items.items().code), INTEGER)


def _extreme(helper: str, first: Operand, others: tuple[Operand, ...], by: Operand | None) -> Value:
    if not others:
        items = first.items()
        path = _path(items, by)[0] if by else None
        return Value(call(helper, items.code, first.name, by=path), items.shape.item.or_null())
    operands = (first, *others)
    if by:
        raise by.source.problem(by.node, "wrong-call", "`by` goes with a single list.")
    are_texts = any(o.shape.kind == "text" and o.shape.trusted for o in operands)
    are_texts = are_texts and not any(operand.shape.is_numeric for operand in operands)
    values = [operand.text() if are_texts else operand.number() for operand in operands]
    return Value(call(helper, list_of(v.code for v in values)), either(v.shape for v in values))


@_function
def _min(items: Operand, *others: Operand, by: Operand | None = None) -> Value:
    return _extreme("min_of", items, others, by)


@_function
def _max(items: Operand, *others: Operand, by: Operand | None = None) -> Value:
    return _extreme("max_of", items, others, by)


@_function
def _sum(numbers: Operand) -> Value:
    items = numbers.items()
    if items.shape.item.kind in ("list", "record"):
        raise numbers.mistake("a list of numbers", "Write `sum(row.amount for row in rows)`.")
    return Value(call("sum_of", items.code, numbers.name), NUMBER)


@_function
def _abs(number: Operand) -> Value:
    value = number.number()
    return Value(_builtin("abs", value.code), value.shape)


@_function
def _round(number: Operand, places: Operand | None = None) -> Value:
    args = [number.number().code, *([places.integer()] if places else [])]
    return Value(call("round_half_up", *args), NUMBER if places else INTEGER)


@_function
def _ceil(number: Operand) -> Value:
    return Value(call("ceil", number.number().code), INTEGER)


@_function
def _floor(number: Operand) -> Value:
    return Value(call("floor", number.number().code), INTEGER)


@_function
def _any(conditions: Operand) -> Value:
    return Value(_builtin("any", conditions.items().code), BOOLEAN)


@_function
def _all(conditions: Operand) -> Value:
    return Value(_builtin("all", conditions.items().code), BOOLEAN)


@_function
def _sorted(items: Operand, by: Operand | None = None, *, reverse: Operand | None = None) -> Value:
    listed = items.items()
    if not by and listed.shape.item.kind == "record":
        raise items.mistake("a field to sort by", "Write `sorted(items, by='price')`.")
    path = _path(listed, by)[0] if by else None
    descending = _builtin("bool", reverse.code) if reverse else None
    if reverse and reverse.shape.surely("boolean"):
        descending = reverse.code
    code = call("sort_items", listed.code, items.name, by=path, reverse=descending)
    return Value(code, listed.shape)


@_function
def _first(items: Operand) -> Value:
    listed = items.items()
    return Value(call("first_of", listed.code), listed.shape.item.or_null())


@_function
def _last(items: Operand) -> Value:
    listed = items.items()
    return Value(call("last_of", listed.code), listed.shape.item.or_null())


@_function
def _unique(items: Operand) -> Value:
    listed = items.items()
    return Value(call("unique_items", listed.code), listed.shape)


@_function
def _pluck(items: Operand, field: Operand) -> Value:
    listed = items.items()
    path, shape = _path(listed, field)
    return Value(call("pluck_field", listed.code, path), list_shape(shape))


@_function
def _entries(record: Operand) -> Value:
    shape = record.shape
    if shape.kind not in ("any", "record"):
        raise record.mistake("an object")
    value = either(get() for get in shape.fields.values()) if shape.closed else ANY
    entry = record_shape({"key": TEXT, "value": value if shape.trusted else ANY})
    return Value(call("entries_of", record.code, record.name), list_shape(entry))


@_function
def _default(value: Operand, fallback: Operand) -> Value:
    shape = either([value.shape, fallback.shape])
    if not fallback.shape.nullable and shape.trusted:
        shape = replace(shape, nullable=False)
    return Value(call("first_known", value.code, fallback.code), shape)


@_function
def _number(value: Operand) -> Value:
    if value.shape.kind in ("boolean", "list", "record"):
        raise value.mistake("a number or text")
    shape = NUMBER.or_null() if value.shape.nullable else NUMBER
    return Value(call("to_number", value.code, value.name), shape)


@_function
def _is_number(value: Operand) -> Value:
    return Value(call("is_numeric", value.code), BOOLEAN)


@_function
def _text(value: Operand) -> Value:
    return Value(call("to_text", value.code), TEXT.or_null() if value.shape.nullable else TEXT)


def _null_passing(text: Operand, helper: str, *args: Code) -> Value:
    """Compile a text helper that leaves null as it is, so that it can still print as `n/a`."""
    text.text()
    shape = TEXT.or_null() if text.shape.nullable else TEXT
    return Value(call(helper, text.code, *args), shape)


@_function
def _lower(text: Operand) -> Value:
    return _null_passing(text, "lower_text")


@_function
def _upper(text: Operand) -> Value:
    return _null_passing(text, "upper_text")


@_function
def _trim(text: Operand) -> Value:
    return _null_passing(text, "trim_text")


@_function
def _truncate(text: Operand, length: Operand) -> Value:
    return _null_passing(text, "truncate_text", length.integer())


@_function
def _replace(text: Operand, old: Operand, new: Operand) -> Value:
    return _null_passing(text, "replace_text", old.text().code, new.text().code)


@_function
def _strip_tags(text: Operand) -> Value:
    return _null_passing(text, "untagged_text")


@_function
def _split(text: Operand, separator: Operand | None = None) -> Value:
    args = [text.text().code, *([separator.text().code] if separator else [])]
    return Value(call("split_text", *args), list_shape(TEXT))


@_function
def _starts_with(text: Operand, start: Operand) -> Value:
    return Value(_method(text, "startswith", start.text().code), BOOLEAN)


@_function
def _ends_with(text: Operand, end: Operand) -> Value:
    return Value(_method(text, "endswith", end.text().code), BOOLEAN)


@_function
def _join(items: Operand, separator: Operand | None = None) -> Value:
    if items.shape.kind == "text" and separator and separator.shape.kind != "text":
        raise items.mistake("a list", "The list comes first: `join(items, ', ')`.")
    args = [items.items().code, *([separator.text().code] if separator else [])]
    name = items.name if items.source.in_request else None
    return Value(call("join_items", *args, needed=name), TEXT)


@_function
def _today() -> Value:
    return Value(call("date_today"), TEXT)


@_function
def _date(value: Operand, pattern: Operand | None = None) -> Value:
    if pattern:
        return Value(call("to_date", value.code, value.name, pattern.text().code), TEXT)
    return Value(value.date(), TEXT)


@_function
def _add_days(date: Operand, days: Operand) -> Value:
    return Value(call("date_plus_days", date.date(), days.integer()), TEXT)


@_function
def _days_between(start: Operand, end: Operand) -> Value:
    return Value(call("date_difference", start.date(), end.date()), INTEGER)


@_function
def _weekday(date: Operand) -> Value:
    return Value(call("date_weekday", date.date()), TEXT)


@_function
def _format_date(date: Operand, pattern: Operand) -> Value:
    if not isinstance(pattern.constant, str):
        message = "The pattern must be written out, as in `'%d %b %Y'`."
        raise pattern.source.problem(pattern.node, "wrong-call", message)
    return Value(call("date_formatted", date.date(), pattern.code), TEXT)
