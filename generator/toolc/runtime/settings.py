"""Settings: typed values from the environment that are not secret."""

import re
from collections.abc import Mapping
from typing import Any

from .call import current_call
from .environment import environment
from .errors import ToolError
from .models import plain
from .scalars import scalar_text
from .schemas import Schema
from .validation.arguments import check_value

SETTING_PLACEHOLDER = re.compile(r"\{ *settings\.(\w+) *\}")


def read_setting(declared: Mapping[str, Any]) -> Any:
    variable: str = declared["env"]
    schema: Schema = declared["schema"]
    text = (environment().variable(variable) or "").strip()
    if not text:
        if "default" in schema:
            return plain(schema["default"])
        raise ToolError(f"A setting is missing: set {variable}.").logged_as(
            f"{variable} is not set"
        )
    value, faults = check_value(text, schema)
    if faults:
        error = ToolError(f"The setting {variable} {faults[0][1].rstrip('.')}.")
        raise error.logged_as(f"{variable} is invalid")
    return value


def setting(name: str) -> Any:
    return current_call().settings[name]


def with_settings(text: str) -> str:
    """Fill the `{settings.name}` placeholders of an address or of an auth scheme's option."""

    def value(found: re.Match[str]) -> str:
        if setting(found[1]) is None:
            raise ToolError(f"The setting `{found[1]}` is not set, and `{text}` needs it.")
        return scalar_text(setting(found[1]))

    return SETTING_PLACEHOLDER.sub(value, text)
