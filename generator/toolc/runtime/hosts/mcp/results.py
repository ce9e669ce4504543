"""A call's result and its progress, in MCP's forms."""

import asyncio
import base64
import itertools
from collections.abc import Awaitable, Callable
from decimal import Decimal
from typing import Any
from urllib.parse import quote

from ...call import LOG
from ...files import File
from ...layout import lay_out
from ...providers.files import MAX_IMAGE_SIDE
from ...providers.media import read_media
from ...results import Result
from ...scalars import dump_json, in_range
from ...schemas import Schema, schema_types
from ...tool import Tool
from ..common import MCP_REQUIREMENT, framework

_types = framework("mcp.types", MCP_REQUIREMENT)

# The SDK can neither write nor read JSON that is nested much deeper.
_MAX_DEPTH = 64
_JSON_TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", type(None): "null"}

ProgressListener = Callable[[str], Awaitable[None]]


def progress_listener(ctx: Any) -> ProgressListener:
    """Count the reports, since MCP wants a number that rises, whichever step is waiting."""
    numbers, in_order = itertools.count(1), asyncio.Lock()

    async def tell(message: str) -> None:
        async with in_order:
            await ctx.session.report_progress(next(numbers), message=message)

    return tell


def mcp_result(result: Result, tool: Tool | None = None) -> Any:
    content = [_types.TextContent(type="text", text=result.text), *map(_attached, result.files)]
    if result.is_error or tool is None or tool.output_schema is None:
        return _types.CallToolResult(content=content, is_error=result.is_error)
    return _types.CallToolResult(content=content, structured_content=_structured(result, tool))


def _attached(file: File) -> Any:
    data = base64.b64encode(file.content).decode()
    kind = file.content_type.partition(";")[0].strip().lower()
    # Clients hand an image to the model, whose provider refuses the whole request for a bad one.
    media = read_media(file.content)
    if media and media.sides and max(media.sides) <= MAX_IMAGE_SIDE:
        return _types.ImageContent(data=data, mime_type=media.type)
    if kind.startswith("audio/"):
        return _types.AudioContent(data=data, mime_type=kind)
    resource = _types.BlobResourceContents(
        uri=f"toolc://files/{quote(file.name)}",
        mime_type=file.content_type or "application/octet-stream",
        blob=data,
    )
    return _types.EmbeddedResource(resource=resource)


def _structured(result: Result, tool: Tool) -> dict[str, Any]:
    if result.data is not None:
        data = _for_json(result.data)
        if _fits(data, tool.output_schema or {}):
            fields = data if isinstance(data, dict) else {"result": data}
            # Some clients show the model only this, so it must hold all that the text adds.
            is_said = result.text == lay_out(result.data, len(result.text))
            return fields if is_said else {"_text": result.text, **fields}
        # A client would raise, and hide from the model that a write has been done.
        LOG.error("The data of %s does not fit its schema, so only its text is sent", tool.name)
    # Clients demand an object even now, and some show the model nothing else.
    return {"_text": result.text}


def _for_json(value: Any, depth: int = 0) -> Any:
    if isinstance(value, dict | list) and depth == _MAX_DEPTH:
        return dump_json(value)
    if isinstance(value, dict):
        return {key: _for_json(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_for_json(item, depth + 1) for item in value]
    if not isinstance(value, Decimal):
        return value
    if not in_range(value):
        return str(value)
    # The SDK would write a decimal as text. A float this large has no fraction, and may overflow.
    return int(value) if value == int(value) or value.copy_abs() > 2**53 else float(value)


def _fits(value: Any, schema: Schema) -> bool:
    """Check the three keywords that the compiler writes."""
    if not schema:
        return True
    if _JSON_TYPES.get(type(value), "number") not in schema_types(schema):
        return False
    if isinstance(value, dict):
        fields = schema.get("properties", {})
        return all(_fits(item, fields.get(key, {})) for key, item in value.items())
    return not isinstance(value, list) or all(_fits(v, schema.get("items", {})) for v in value)
