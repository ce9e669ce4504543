"""An omitted argument stays omitted through an expression, and a null that was given stays null.

Both are None when the handler runs. So a `Value` carries a condition for each, which is tested
where the value is sent or put into an object.
"""

import ast
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from toolc.expressions.scope import Binds, Value
from toolc.expressions.usage import is_null
from toolc.printer import Code, Symbol, call

_Pick = Callable[[Value], Value | None]
_CONSTANT_NAMES = ("true", "false", "null", "tables", "settings")


def is_none(value: Value) -> Value:
    return Value((value.at_least(Binds.SUM), " is None"), binds=Binds.COMPARISON)


def with_conditions(node: ast.expr, value: Value, values: Mapping[ast.expr, Value]) -> Value:
    """Give the value of `node` the conditions that follow from those of its operands."""
    operands = [values[child] for child in _operands(node) if child in values]
    if not any(operand.from_arguments for operand in operands):
        return value
    # An argument that only picks a value, as in `rows[at]`, does not make it the model's own.
    match node:
        case ast.Subscript(owner):
            operands = [values[owner]]
        case ast.IfExp(_, yes, no):
            operands = [values[yes], values[no]]
    value = replace(value, from_arguments=any(operand.from_arguments for operand in operands))
    match node:
        case ast.Attribute(owner) | ast.Subscript(owner, ast.Constant()):
            return _field(value, values[owner]) if value.shape.nullable else value
        case ast.Dict() | ast.List() | ast.Tuple() | ast.Call(ast.Name("merge")):
            entries = node.values if isinstance(node, ast.Dict) else _operands(node)
            return replace(value, omitted=all_of(values[entry].omitted for entry in entries))
    omitted = _condition(node, values, lambda operand: operand.omitted)
    return replace(value, omitted=omitted, null=_condition(node, values, lambda it: it.null))


def _operands(node: ast.expr) -> list[ast.expr]:
    match node:
        case ast.Call(_, args, keywords):
            return [*args, *(keyword.value for keyword in keywords)]
        case ast.ListComp(_, loops) | ast.GeneratorExp(_, loops) | ast.DictComp(_, _, loops):
            return [loops[0].iter]
        case ast.Subscript(owner, ast.Slice()):
            return [owner]
    return [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]


def _is_constant(node: ast.expr) -> bool:
    called = {inner.func for inner in ast.walk(node) if isinstance(inner, ast.Call)}
    names = (inner for inner in ast.walk(node) if isinstance(inner, ast.Name))
    return all(name in called or name.id in _CONSTANT_NAMES for name in names)


def _field(value: Value, owner: Value) -> Value:
    assert value.key is not None
    if value.shape.kind != "any" and not value.shape.admits_null:
        absent, null = is_none(value), None
    else:
        absent, null = Value(call("is_absent", owner.code, value.key)), is_none(value)
    # An owner that is computed may fail when it is omitted.
    if owner.omitted and owner.omitted != is_none(owner):
        absent = _joined([owner.omitted, absent], Binds.OR)
    return replace(value, omitted=absent, null=null)


def _condition(node: ast.expr, values: Mapping[ast.expr, Value], pick: _Pick) -> Value | None:
    match node:
        case ast.IfExp(test, yes, no) if _spells_a_boolean(node, values):
            return pick(values[test])
        case ast.IfExp(test, yes, no):
            if_true, if_false = pick(values[yes]), pick(values[no])
            return any_of(
                [all_of([values[test], if_true]), all_of([_negated(values[test]), if_false])]
            )
        case ast.BoolOp(ast.Or(), [*others, last]):
            return all_of([pick(values[last]), *(_negated(values[other]) for other in others)])
        case ast.BoolOp(ast.And(), [first, *_]):
            return pick(values[first])
        case ast.Call(ast.Name("default"), [first, fallback]):
            return all_of([pick(values[fallback]), is_none(values[first])])
        case ast.Compare(left, _, others) if any(map(is_null, (left, *others))):
            return None
    # With one operand given and another omitted, leaving the field out would lose the first.
    return all_of(pick(values[it]) for it in _operands(node) if not _is_constant(it))


def _spells_a_boolean(node: ast.IfExp, values: Mapping[ast.expr, Value]) -> bool:
    """`'closed' if closed else 'open'` is the argument in other words, and is omitted with it."""
    is_boolean = values[node.test].shape.kind == "boolean"
    is_presence_test = isinstance(node.test, ast.UnaryOp) and (
        values[node.test.operand].shape.kind != "boolean"
    )
    has_two_words = all(isinstance(branch, ast.Constant) for branch in (node.body, node.orelse))
    return is_boolean and not is_presence_test and has_two_words


def _negated(value: Value) -> Value:
    return Value(value.negated(), binds=Binds.NOT)


def _joined(conditions: list[Value], binds: Binds) -> Value:
    distinct = list({condition.code: condition for condition in conditions}.values())
    if len(distinct) == 1:
        return distinct[0]
    word = " or " if binds == Binds.OR else " and "
    code = [part for condition in distinct for part in (word, condition.at_least(binds))]
    return Value(tuple(code[1:]), binds=binds)


def all_of(conditions: Iterable[Value | None]) -> Value | None:
    """None stands for a condition that never holds."""
    given = list(conditions)
    possible = [condition for condition in given if condition]
    return _joined(possible, Binds.AND) if given and len(possible) == len(given) else None


def any_of(conditions: Iterable[Value | None]) -> Value | None:
    possible = [condition for condition in conditions if condition]
    return _joined(possible, Binds.OR) if possible else None


def _unless(condition: Value | None, instead: Code, value: Value) -> Value:
    if condition is None:
        return value
    code = (instead, " if ", condition.at_least(Binds.OR), " else ", value.code)
    return replace(value, code=code, binds=Binds.CONDITIONAL, chain=(), opposite=None)


def none_if_missing(value: Value) -> Value:
    """Make a value None, without evaluating it, when it is omitted or a given null."""
    missing = any_of([value.omitted, value.null])
    if missing is None or is_none(value) in (value.omitted, value.null):
        return value
    return replace(_unless(missing, "None", value), shape=value.shape.or_null())


def without_omitted_items(value: Value) -> Value:
    if not (value.shape.kind == "list" and value.shape.item.is_omittable):
        return value
    return replace(value, code=call("given_items", value.code), binds=Binds.ATOM, chain=())


def to_send(value: Value) -> Value:
    """Return a value for a field of a request, where None leaves the field out."""
    result = none_if_missing(without_omitted_items(value))
    if value.null is None or (value.sent_as and result.code == value.code):
        return result
    is_given_null = all_of([*([_negated(value.omitted)] if value.omitted else []), value.null])
    return replace(result, sent_as=_unless(is_given_null, Symbol("NULL"), result).code)


def as_entry(value: Value) -> Value:
    """Return a value for an object that an expression builds. See `without_omitted`."""
    given = without_omitted_items(value)
    if value.null and value.null != is_none(value):
        given = _unless(value.null, "None", given)
    entry = _unless(value.omitted, Symbol("OMITTED"), given)
    return replace(entry, shape=value.shape.or_null()) if value.omitted or value.null else entry


def as_item(value: Value) -> Value:
    """Return a value for a list. An omitted one keeps its position until the list is sent."""
    item = without_omitted_items(value)
    if value.omitted and value.shape.nullable:
        return replace(item, shape=replace(item.shape, is_omittable=True))
    return item
