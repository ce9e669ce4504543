"""Finds the parts of an expression that are computed from a secret."""

import ast
from collections.abc import Iterator

from toolc.expressions.parser import Source
from toolc.expressions.scope import Scope

# These put the fields of objects together, and change none.
_GATHERING = ("merge", "without_nulls")


def secret_parts(node: ast.expr, source: Source, scope: Scope) -> Iterator[ast.expr]:
    """Yield each part to conceal. The plain fields of an object that has one stay in the open."""
    if not (scope.sends and _reads_secret(node, source, scope)):
        return
    match node:
        case ast.Dict(keys, values) if not any(k and _reads_secret(k, source, scope) for k in keys):
            parts = values
        case ast.List(items) | ast.Tuple(items):
            parts = items
        case ast.IfExp(test, yes, no) if not _reads_secret(test, source, scope):
            parts = [yes, no]
        case ast.ListComp(item, loops) if not any(
            _reads_secret(loop, source, scope) for loop in loops
        ):
            parts = [item]
        case ast.Call(ast.Name(name), args, []) if name in _GATHERING and all(
            isinstance(arg, ast.Dict) or not _reads_secret(arg, source, scope) for arg in args
        ):
            parts = args
        case _:
            yield node
            return
    for part in parts:
        yield from secret_parts(part, source, scope)


def open_inputs(node: ast.AST, source: Source, scope: Scope) -> Iterator[ast.expr]:
    """Yield the arguments and named values that a part reads, each with the fields that follow."""
    root = node
    while isinstance(root, ast.Attribute) or (
        isinstance(root, ast.Subscript) and isinstance(root.slice, ast.Constant)
    ):
        root = root.value
    if isinstance(node, ast.expr) and isinstance(root, ast.Name):
        is_known = source.written(root) in (*scope.names, *scope.spaces["args"], "args")
        if is_known and not _reads_secret(node, source, scope):
            yield node
        return
    for child in ast.iter_child_nodes(node):
        if not (isinstance(node, ast.Call) and child is node.func):
            yield from open_inputs(child, source, scope)


def _reads_secret(tree: ast.AST, source: Source, scope: Scope) -> bool:
    # A name that is one of Python's keywords is spelt otherwise in the tree.
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(ast.Name("secrets")):
                name = source.attribute(node)
            case ast.Subscript(ast.Name("secrets"), ast.Constant(str()) as key):
                name = source.string(key)
            case _:
                continue
        if name in scope.spaces.get("secrets", ()):
            return True
    return False
