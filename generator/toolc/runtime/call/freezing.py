"""A read whose value is stored with the draft, and is not read again at approval."""

from collections.abc import Callable, Coroutine
from typing import Any

from ..data.errors import ToolError
from ..data.exact import dump_json
from ..data.marked import Headers, XmlRecord, XmlText
from .computing import action, computed, run_handler, weigh
from .keeping import BRANCH, next_key
from .state import current_call

_MAX_FROZEN_CHARS = 1_000_000
_MAPPINGS: dict[str, type[dict[str, Any]]] = {"xml": XmlRecord, "headers": Headers, "map": dict}


@action
async def frozen(read: Callable[[], Coroutine[Any, Any, Any]]) -> Any:
    call, key = current_call(), next_key("frozen")
    if key not in call.kept:
        # What the read itself asks to keep is not asked for again, so it is counted apart.
        token = BRANCH.set(key)
        try:
            value = await run_handler(read())
        finally:
            BRANCH.reset(token)
        if call.gate.check is None:
            return value
        call.kept[key] = await computed(_stored, value)
    weigh(call.kept[key])
    return await computed(_unpacked, call.kept[key])


def _stored(value: Any) -> Any:
    packed = _packed(value)
    if len(dump_json(packed)) > _MAX_FROZEN_CHARS:
        raise ToolError(f"A frozen value may have {_MAX_FROZEN_CHARS:,} characters; ask for less.")
    return packed


def _packed(value: Any) -> Any:
    """Write as JSON what JSON alone would not tell apart."""
    if isinstance(value, dict):
        kind = next(name for name, mapping in _MAPPINGS.items() if isinstance(value, mapping))
        return {kind: {str(key): _packed(item) for key, item in value.items()}}
    if isinstance(value, list | tuple):
        return [_packed(item) for item in value]
    if isinstance(value, XmlText):
        return {"text": [str(value), dict(value.attributes), value.is_listed]}
    return current_call().secrets.scrub(str(value)) if isinstance(value, str) else value


def _unpacked(value: Any) -> Any:
    if isinstance(value, list):
        return [_unpacked(item) for item in value]
    if not isinstance(value, dict):
        return value
    [(kind, content)] = value.items()
    if kind == "text":
        text = XmlText(content[0])
        text.attributes, text.is_listed = content[1:]
        return text
    return _MAPPINGS[kind]((key, _unpacked(item)) for key, item in content.items())
