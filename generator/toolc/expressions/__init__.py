"""The expression language: parsed, checked against what is known, and compiled to Python."""

from toolc.expressions.scope import Scope, Value
from toolc.expressions.shapes import ANY, Shape, shape_of_schema, shape_of_value
from toolc.expressions.templates import Templates, present_fields, sent

__all__ = [
    "ANY",
    "Scope",
    "Shape",
    "Templates",
    "Value",
    "present_fields",
    "sent",
    "shape_of_schema",
    "shape_of_value",
]
