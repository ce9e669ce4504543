"""How each part of an expression is used by the parts around it."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, replace

from toolc.runtime.truncation import ALL


@dataclass(frozen=True)
class Usage:
    # For a list: how many of its leading items are read. None if it is passed on as it is.
    items: float | None = ALL
    # In a rule: the truth value of this part that helps the rule to pass.
    passes_if: bool | None = None
    in_rule: bool = False
    # True if the rule would pass because this part is missing.
    is_tested: bool = False
    # True for a filter in a rule where either outcome may help the rule to pass.
    is_two_way: bool = False
    # True if the spec provides for its being missing.
    may_be_missing: bool = False
    # True if it is printed whole, wherever the whole expression is printed.
    is_printed: bool = False


VALUE = Usage()
PASSED_ON = Usage(items=None, is_printed=True)
CONDITION = Usage(items=1)
RULE = Usage(items=1, passes_if=True, in_rule=True)
# The condition of an early result, where a write follows if it is false.
EXIT = Usage(items=1, passes_if=False, in_rule=True, is_two_way=True)
_FIELD_NODES = (ast.Attribute, ast.Subscript)


def usages(tree: ast.expr, usage: Usage) -> dict[ast.expr, Usage]:
    found, waiting = {}, [(tree, usage)]
    for node, own in waiting:
        found[node] = own
        inner = Usage(in_rule=own.in_rule, is_tested=own.is_tested)
        special = dict(_operands(node, own, inner))
        waiting += [(child, special.get(child, inner)) for child in _children(node)]
    return found


def is_null(node: ast.expr) -> bool:
    match node:
        case ast.Name("null") | ast.Constant(None):
            return True
    return False


def _children(node: ast.AST) -> Iterator[ast.expr]:
    for child in ast.iter_child_nodes(node):
        yield from [child] if isinstance(child, ast.expr) else _children(child)


def _operands(node: ast.expr, own: Usage, inner: Usage) -> Iterator[tuple[ast.expr, Usage]]:
    """Yield the operands that are used in some other way than `inner`."""
    test = Usage(items=1, in_rule=own.in_rule)
    fallible = replace(own, is_tested=False, may_be_missing=True, is_printed=False)
    match node:
        case ast.UnaryOp(ast.Not(), operand):
            opposite = None if own.passes_if is None else not own.passes_if
            yield operand, replace(test, passes_if=opposite, is_two_way=own.is_two_way)
        case ast.BoolOp(operator, [*others, last]):
            has_fallback = isinstance(operator, ast.Or) and (
                own.is_tested or isinstance(last, ast.Constant | ast.List | ast.Dict)
            )
            # Only one of them is printed.
            one = replace(own, is_printed=False)
            yield from ((other, fallible if has_fallback else one) for other in others)
            yield last, one
        case ast.IfExp(condition, yes, no):
            yield condition, test
            yield from ((branch, replace(own, is_printed=False)) for branch in (yes, no))
        case ast.Compare(left, [operator], [right]):
            yield from _compared(left, operator, right, own, inner)
        case ast.Attribute(owner, name):
            # The `more` of a statement's `meta` says that rows were left out, and reads none.
            items = 0 if name == "more" else ALL
            yield owner, replace(inner, items=items, may_be_missing=own.may_be_missing)
        case ast.Subscript(owner, key):
            yield owner, replace(inner, items=_reach(key), may_be_missing=own.may_be_missing)
        case ast.Call(ast.Name("default"), [value, fallback]):
            yield value, fallible
            yield fallback, replace(own, is_printed=False)
        case ast.Call(ast.Name("first"), [items]):
            yield items, replace(inner, items=1, passes_if=own.passes_if)
        case ast.Call(ast.Name("len" | "count"), [items]) if own.items is not None:
            yield items, replace(inner, items=own.items, passes_if=own.passes_if)
        case ast.Call(ast.Name("join"), [items, *_]):
            yield items, replace(inner, is_printed=own.is_printed)
        case ast.Call(ast.Name("any" | "all" as name), [items]):
            passes_if_empty = own.passes_if is (name == "all")
            yield items, replace(inner, passes_if=own.passes_if, is_tested=passes_if_empty)
        case ast.Call(ast.Name("matches"), [text, *_]) if own.passes_if is False:
            yield text, replace(inner, is_tested=True)
        case ast.ListComp(item, loops) | ast.GeneratorExp(item, loops):
            is_test = own.passes_if is not None
            yield (
                item,
                replace(inner, passes_if=own.passes_if, is_tested=own.is_tested and not is_test),
            )
            yield loops[0].iter, replace(inner, is_tested=own.is_tested or own.passes_if is False)
            # A missing field must not hide an item from a rule that fewer items would help.
            wants_items = own.passes_if is True and not own.is_tested
            kept = replace(
                test,
                passes_if=True if own.in_rule else None,
                is_two_way=own.in_rule and not wants_items,
            )
            yield from ((condition, kept) for loop in loops for condition in loop.ifs)


def _compared(
    left: ast.expr, operator: ast.cmpop, right: ast.expr, own: Usage, inner: Usage
) -> Iterator[tuple[ast.expr, Usage]]:
    is_negative = isinstance(operator, ast.NotEq | ast.NotIn | ast.IsNot)
    is_positive = isinstance(operator, ast.Eq | ast.In | ast.Is)
    is_tested = (is_negative and own.passes_if is True) or (is_positive and own.passes_if is False)
    is_tested |= own.is_two_way and (is_positive or own.passes_if is False)
    for side, other in ((left, right), (right, left)):
        if any(map(is_null, getattr(other, "elts", [other]))):
            yield side, Usage(items=1, in_rule=own.in_rule, may_be_missing=True)
            continue
        usage = replace(inner, is_tested=is_tested)
        match side, other:
            case ast.Call(ast.Name("len" | "count")), ast.Constant(int(bound)):
                if side is left and isinstance(operator, ast.Gt | ast.GtE):
                    usage = replace(usage, passes_if=own.passes_if)
                # One item past the bound settles the comparison.
                yield side, replace(usage, items=bound + 1)
            case _:
                yield side, usage


def _reach(key: ast.expr) -> float:
    match key:
        case ast.Constant("more"):
            return 0
        case ast.Constant(int(index)):
            return index + 1
        case ast.Slice(None | ast.Constant(int()), ast.Constant(int(stop)), None):
            return stop
    return ALL


def field_path(node: ast.expr, tree: ast.expr) -> ast.expr:
    """Return the longest path of written-out fields that begins at `node`."""
    owners = {
        outer.value: outer
        for outer in ast.walk(tree)
        if isinstance(outer, _FIELD_NODES)
        and (isinstance(outer, ast.Attribute) or isinstance(outer.slice, ast.Constant))
    }
    while node in owners:
        node = owners[node]
    return node
