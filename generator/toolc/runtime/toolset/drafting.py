"""Ends a call with a draft. Only a package with a tool that writes holds this."""

import hashlib
import json

from ..call.computing import computed
from ..call.context import supplied_context
from ..call.gate import Intent
from ..call.previews import preview_text
from ..data.arguments import plain
from ..data.file_digests import file_digest
from ..data.file_forms import map_files
from ..store.drafts import DraftStore
from ..store.limits import duration_text
from .execution import Execution
from .results import Result


def fingerprint(intent: Intent) -> str:
    """Digest a write: the whole of it, and after a space each of its parts."""

    def digest(text: str) -> str:
        return hashlib.sha256(text.encode(errors="replace")).hexdigest()

    parts = {name: digest(text)[:32] for name, text in intent.parts.items()}
    return f"{digest(intent.whole)} {json.dumps(parts)}"


def preview_of(execution: Execution) -> str:
    return preview_text(execution.tool.name, plain(execution.args))


async def store_draft(execution: Execution, write: Intent) -> Result:
    tool, call, owner = execution.tool, execution.call, supplied_context("user_id")
    seconds, preview = tool.handler().expires, await computed(preview_of, execution)
    draft_id = await DraftStore(tool.package.name).add(
        tool.name,
        None if owner is None else str(owner),
        seconds,
        id=call.draft_id,
        preview=preview,
        arguments=execution.arguments,
        context=await computed(map_files, call.context, file_digest),
        revision=tool.revision,
        write=fingerprint(write),
        kept=call.kept,
        session=tool.package.session() if owner is None else {},
    )
    tool.package.writes.drafted(draft_id, seconds)
    text = (
        "Nothing has been done yet. The user must confirm this, and you cannot do it for them"
        f" (draft {draft_id}, valid for {duration_text(seconds)}):\n{preview}"
    )
    return Result(text, draft_id=draft_id, preview=preview)
