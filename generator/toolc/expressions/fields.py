"""Reading a field or an item, with the checks that its schema and its use call for."""

import ast
from dataclasses import replace

from toolc.core.code import Code, Text, call
from toolc.expressions.operands import Operand
from toolc.expressions.scope import Binds, Value
from toolc.expressions.shapes import Shape
from toolc.expressions.usage import Usage


def read_field(owner: Operand, key: Code, shape: Shape, usage: Usage, written: str) -> Value:
    """Read one key: plainly where it is sure to be there, and otherwise through a function."""
    if owner.shape.surely("record") and not shape.nullable:
        return Value((owner.value.at_least(Binds.ATOM), "[", key, "]"), shape, key=key)
    shape, name = shape.or_null(), key.value if isinstance(key, Text) else None
    is_checked = not (usage.may_be_missing or owner.value.from_arguments or _is_table(owner.node))
    required, code = owner.shape.required, owner.code
    is_required = not owner.shape.trusted and name in (required or ())
    # A schema that lists the required fields says that the others may be absent.
    is_optional = required is not None and name in owner.shape.fields and not is_required
    is_tested = is_checked and usage.is_tested and not is_optional
    if is_tested and not isinstance(owner.node, ast.Attribute | ast.Subscript):
        code = call("tested_value", code, owner.name)
    if is_checked and is_required:
        return Value(call("required_field", code, key, *required_type(shape)), shape, key=key)
    if is_tested:
        value = Value(call("tested_field", code, key, Text(written)), shape, key=key)
    else:
        chain = (*(owner.value.chain or (code,)), key)
        value = Value(call("get", *chain), shape, chain=chain, key=key)
    if is_checked and name and not shape.trusted and shape.kind in ("boolean", "list"):
        # XML cannot mark either type, and text that says `false` must not count as true.
        return replace(value, code=call("typed", value.code, Text(shape.kind), key), chain=())
    return value


def required_type(shape: Shape) -> list[Code]:
    """Return the arguments with which `required_field` checks a field's type."""
    if shape.kind in ("any", "null", "file"):
        return []
    return [Text(shape.kind), *([("nullable=", "True")] if shape.admits_null else [])]


def _is_table(node: ast.expr) -> bool:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return isinstance(node, ast.Name) and node.id == "tables"
