"""The base classes of argument models, and conversion of a model to plain data."""

import dataclasses
import datetime
import enum
import json
import math
from collections.abc import Mapping
from decimal import Decimal
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, ValidationInfo, model_validator
from pydantic_core import core_schema

from .files import File
from .schemas import Schema
from .validation.arguments import check_value, checked_arguments

ALREADY_CHECKED = object()


class Null(enum.Enum):
    """A null that is to be sent, where None means that the field is left out."""

    NULL = None


NULL = Null.NULL


class Record(BaseModel):
    """An object inside the arguments. Keys beyond its fields are kept as they are."""

    model_config = ConfigDict(extra="allow", defer_build=True, protected_namespaces=())


class ClosedRecord(Record):
    """An object that takes no keys beyond its fields."""

    model_config = ConfigDict(extra="forbid")


class Constraints:
    """Annotates a field with the JSON Schema keywords that pydantic's `Field` does not have."""

    def __init__(self, keywords: Schema) -> None:
        self._keywords = keywords

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        return core_schema.with_info_after_validator_function(self._check, handler(source))

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> Any:
        stated = json.loads(json.dumps(self._keywords, default=float))
        return {**handler(schema), **stated}

    def _check(self, value: Any, info: ValidationInfo) -> Any:
        if info.context is not ALREADY_CHECKED:
            for _, reason in check_value(plain(value), self._keywords, coerce=False)[1]:
                raise ValueError(f"It {reason}")
        return value


class Args(ClosedRecord):
    """A tool's arguments."""

    # Set when the tool is loaded. It adds coercion, and the rules that tie several fields together.
    __tool_schema__: ClassVar[Schema | None] = None

    @model_validator(mode="before")
    @classmethod
    def _check_against_schema(cls, data: Any, info: ValidationInfo) -> Any:
        if cls.__tool_schema__ is None or info.context is ALREADY_CHECKED or isinstance(data, cls):
            return data
        return checked_arguments(data, cls.__tool_schema__)


def nullable(args: Args, attribute: str) -> Any:
    """Read an argument for which a null that was given differs from leaving it out."""
    value = getattr(args, attribute)
    return NULL if value is None and attribute in args.model_fields_set else value


def is_omitted(args: Args, attribute: str) -> bool:
    return attribute not in args.model_fields_set


def present(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def plain(value: Any) -> Any:
    """Turn models, and whatever a `python` step returns, into JSON data with exact numbers."""
    if isinstance(value, enum.Enum):
        return plain(value.value)
    if value is None or isinstance(value, str | int | Decimal | File):
        return value
    if isinstance(value, float):
        return Decimal(str(value)) if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, BaseModel):
        return plain(_given_fields(value))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return plain({key.name: getattr(value, key.name) for key in dataclasses.fields(value)})
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, set | frozenset):
        return sorted(map(plain, value), key=str)
    if isinstance(value, bytes):
        return File("", value)
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    return [plain(item) for item in value] if hasattr(value, "__iter__") else str(value)


def _given_fields(model: BaseModel) -> dict[str, Any]:
    extra = model.model_extra or {}
    given = model.model_fields_set - extra.keys()
    fields = {
        name if info.alias is None else info.alias: getattr(model, name)
        for name, info in type(model).model_fields.items()
        if getattr(model, name) is not None or name in given
    }
    return fields | extra
