"""Decode the fields of a response that hold base64."""

import base64
from typing import Any

from ..call import current_call
from ..errors import ToolError
from ..files import File


def decoded_field(value: Any, path: str) -> Any:
    """Replace the base64 at a dotted path with its text, or with a file if it is not UTF-8."""
    if isinstance(value, list):
        return [decoded_field(item, path) for item in value]
    key, _, rest = path.partition(".")
    if not isinstance(value, dict) or value.get(key) is None:
        return value
    if rest:
        return value | {key: decoded_field(value[key], rest)}
    # A service that has an `encoding` beside the content may also send it in another.
    if (
        not isinstance(value[key], str)
        or str(value.get("encoding") or "base64").lower() != "base64"
    ):
        return value
    digits = "".join(value[key].split()).replace("-", "+").replace("_", "/").rstrip("=")
    try:
        content = base64.b64decode(digits + "=" * (-len(digits) % 4), validate=True)
    except ValueError:
        raise ToolError(f"The reply's `{key}` is not base64, as `reply.base64` says.") from None
    try:
        return value | {key: current_call().secrets.redact(content.decode())}
    except UnicodeError:
        return value | {key: File(key, content, "application/octet-stream")}
