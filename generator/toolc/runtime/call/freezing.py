"""A read whose value is stored with the draft, and is not read again at approval."""

from collections.abc import Callable, Coroutine
from typing import Any

from ..data.errors import RuleError, ToolError
from ..data.exact import dump_json
from ..data.file_digests import file_digest
from ..data.files import File
from ..data.marked import Headers, XmlRecord, XmlText
from .computing import action, computed, run_handler, weigh
from .keeping import BRANCH, next_key
from .state import current_call

_MAX_FROZEN_CHARS = 1_000_000
_MAPPINGS: dict[str, type[dict[str, Any]]] = {"xml": XmlRecord, "headers": Headers, "map": dict}


@action
async def frozen(read: Callable[[], Coroutine[Any, Any, Any]]) -> Any:
    call, key = current_call(), next_key("frozen")
    files: dict[str, File] = {}
    # Of a file only the digest is stored, so its bytes have to be read again.
    if key not in call.kept or f"{key} files" in call.kept:
        # What the read itself asks to keep is not asked for again, so it is counted apart.
        token = BRANCH.set(key)
        try:
            value = await run_handler(read())
        finally:
            BRANCH.reset(token)
        if call.gate.check is None and key not in call.kept:
            return value
        call.kept.setdefault(key, await computed(_stored, value, files))
        if files:
            call.kept[f"{key} files"] = True
    weigh(call.kept[key])
    return await computed(_unpacked, call.kept[key], files)


def _stored(value: Any, files: dict[str, File]) -> Any:
    packed = _packed(value, files)
    if len(dump_json(packed)) > _MAX_FROZEN_CHARS:
        raise ToolError(f"A frozen value may have {_MAX_FROZEN_CHARS:,} characters; ask for less.")
    return packed


def _packed(value: Any, files: dict[str, File]) -> Any:
    """Write as JSON what JSON alone would not tell apart."""
    if isinstance(value, dict):
        kind = next(name for name, mapping in _MAPPINGS.items() if isinstance(value, mapping))
        return {kind: {str(key): _packed(item, files) for key, item in value.items()}}
    if isinstance(value, list | tuple):
        return [_packed(item, files) for item in value]
    if isinstance(value, File):
        digest = file_digest(value)
        files[digest["sha256"]] = value
        return {"file": digest}
    if isinstance(value, XmlText):
        return {"text": [str(value), dict(value.attributes), value.is_listed]}
    return current_call().secrets.scrub(str(value)) if isinstance(value, str) else value


def _unpacked(value: Any, files: dict[str, File]) -> Any:
    if isinstance(value, list):
        return [_unpacked(item, files) for item in value]
    if not isinstance(value, dict):
        return value
    [(kind, content)] = value.items()
    if kind == "file":
        if content["sha256"] not in files:
            raise RuleError(
                f"The file {content['name']} has changed since the preview, so nothing was done."
                " Ask again."
            )
        return File(content["name"], files[content["sha256"]].content, content["content_type"])
    if kind == "text":
        text = XmlText(content[0])
        text.attributes, text.is_listed = content[1:]
        return text
    return _MAPPINGS[kind]((key, _unpacked(item, files)) for key, item in content.items())
