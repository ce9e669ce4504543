"""The one meeting point of the front ends (specs, OpenAPI) and the back ends (lint, emit).

Expressions arrive here checked and compiled to `Code`. A `Schema` is JSON Schema 2020-12 with
exact numbers, whose references are `#/$defs/NAME` into its tool's `definitions`.
"""

from toolc.ir.project import (
    SERVER_DEFAULT,
    Argument,
    Origin,
    Project,
    PythonFile,
    Schema,
    Shown,
    Tool,
)
from toolc.ir.services import Limits, Scheme, Secret, Security, Service
from toolc.ir.steps import Block, Effect, Step, TableUse, walk

__all__ = [
    "SERVER_DEFAULT",
    "Argument",
    "Block",
    "Effect",
    "Limits",
    "Origin",
    "Project",
    "PythonFile",
    "Schema",
    "Scheme",
    "Secret",
    "Security",
    "Service",
    "Shown",
    "Step",
    "TableUse",
    "Tool",
    "walk",
]
