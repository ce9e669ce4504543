"""Values that are stored with a draft, so that its approval sees what its preview saw."""

import hashlib
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import Any

from ..call import current_call
from ..errors import ChangedError, ToolError
from ..files import File, file_digest
from ..redaction import REDACTED
from ..scalars import dump_json
from ..string_types import BodyText, Headers, Untyped, XmlRecord, XmlText
from ..threads import computed, note_size
from .previews import comparable_text

# Names the branch of a call that is running. Branches overlap, so each counts for itself.
BRANCH = ContextVar("toolc_branch", default="")


def next_key(kind: str) -> str:
    turns, name = current_call().turns, f"{BRANCH.get()}/{kind}"
    turns[name] = turns.get(name, 0) + 1
    return f"{name} {turns[name]}"


def kept(kind: str, make: Callable[[], Any], once: bool = False) -> Any:
    """Return the next value of a kind, or with `once` the call's only one."""
    values, key = current_call().kept, kind if once else next_key(kind)
    return values[key] if key in values else values.setdefault(key, make())


_MAX_FROZEN_CHARS = 1_000_000
_MAPPINGS: dict[str, type[dict[str, Any]]] = {"xml": XmlRecord, "headers": Headers, "map": dict}


async def frozen(step: str, read: Callable[[], Awaitable[Any]], *inputs: Callable[[], Any]) -> Any:
    """Read a step's value, or take it from the draft. `inputs` give what the step asks for."""
    call, files = current_call(), dict[str, File]()
    # A value belongs to its step and its inputs, in whatever order steps run.
    asked = await computed(lambda: " ".join(map(comparable_text, inputs)))
    key = f"{step} {hashlib.sha256(asked.encode(errors='surrogatepass')).hexdigest()[:32]}"
    # Of a file only the digest is stored, so its bytes have to be read again.
    if key not in call.kept or f"{key} files" in call.kept:
        # What the read itself asks to keep is not asked for again, so it is counted apart.
        token, earlier = BRANCH.set(key), len(call.notes)
        try:
            value = await read()
        finally:
            BRANCH.reset(token)
        if call.gate.check is None and key not in call.kept:
            return value
        call.kept.setdefault(key, await computed(_stored, value, files))
        if files:
            call.kept[f"{key} files"] = True
        if notes := call.notes[earlier:]:
            call.kept.setdefault(f"{key} notes", notes)
    # A value that was truncated must still say so at approval.
    call.notes += [note for note in call.kept.get(f"{key} notes", ()) if note not in call.notes]
    note_size(call.kept[key])
    return await computed(unpacked, call.kept[key], files)


def _stored(value: Any, files: dict[str, File]) -> Any:
    stored = packed(value, files)
    if len(dump_json(stored)) > _MAX_FROZEN_CHARS:
        raise ToolError(f"A frozen value may have {_MAX_FROZEN_CHARS:,} characters; ask for less.")
    return stored


def packed(value: Any, files: dict[str, File]) -> Any:
    """Write as JSON what JSON alone would not tell apart."""
    if isinstance(value, dict):
        kind = next(name for name, mapping in _MAPPINGS.items() if isinstance(value, mapping))
        return {kind: {str(key): packed(item, files) for key, item in value.items()}}
    if isinstance(value, list | tuple):
        return [packed(item, files) for item in value]
    if isinstance(value, File):
        digest = file_digest(value)
        files[digest["sha256"]] = value
        return {"file": digest}
    if isinstance(value, XmlText):
        return {"text": [str(value), dict(value.attributes), value.is_listed]}
    if isinstance(value, BodyText):
        return {"body": [str(value), value.media_type, packed(value.data, files)]}
    if isinstance(value, Untyped):
        return {"untyped": str(value)}
    return str(value) if isinstance(value, str) else value


def unpacked(value: Any, files: dict[str, File]) -> Any:
    if isinstance(value, list):
        return [unpacked(item, files) for item in value]
    if not isinstance(value, dict):
        current_call().secrets.has_redacted |= isinstance(value, str) and REDACTED in value
        return value
    [(kind, content)] = value.items()
    if kind == "file":
        if content["sha256"] not in files:
            raise ChangedError(
                f"The file {content['name']} has changed since the preview, so nothing was done."
                " Ask again."
            )
        return File(content["name"], files[content["sha256"]].content, content["content_type"])
    if kind == "text":
        text = XmlText(content[0])
        text.attributes = {name: Untyped(item) for name, item in content[1].items()}
        text.is_listed = content[2]
        return text
    if kind == "untyped":
        return Untyped(unpacked(content, files))
    if kind == "body":
        return BodyText.of(*(unpacked(part, files) for part in content))
    return _MAPPINGS[kind]((key, unpacked(item, files)) for key, item in content.items())
