"""The base classes of argument models, and the way back from a model to plain data."""

import dataclasses
import datetime
import enum
import math
from collections.abc import Mapping
from decimal import Decimal
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, ValidationInfo, model_validator

from .files import File
from .schemas import Schema
from .validation import checked_arguments

ALREADY_CHECKED = object()


class Null(enum.Enum):
    """A null that is to be sent, where None means that the field is left out."""

    NULL = None


NULL = Null.NULL


class Record(BaseModel):
    """An object inside the arguments. Keys beyond its fields are kept as they are."""

    model_config = ConfigDict(extra="allow", defer_build=True, protected_namespaces=())


class Args(Record):
    """A tool's arguments."""

    model_config = ConfigDict(extra="forbid")

    # Set when the tool is loaded, so that the model enforces what its fields cannot express.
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
