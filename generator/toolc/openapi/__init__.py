"""OpenAPI documents of every version, read into operations with clean JSON Schemas."""

from toolc.openapi.document import Document
from toolc.openapi.input_types import Input, Inputs
from toolc.openapi.operations import Operation

__all__ = ["Document", "Input", "Inputs", "Operation"]
