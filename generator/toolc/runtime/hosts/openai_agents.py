"""Tools in the form that the OpenAI Agents SDK takes. A write waits as one of its interruptions."""

import json
import uuid
from collections.abc import Iterable
from typing import Any

from ..context import context
from ..drafts.records import Draft
from ..errors import StoreError
from ..providers.files import file_records, file_url, for_model, media_type
from ..providers.media import PDF
from ..providers.stop_reasons import stop_reason, unfinished_error
from ..results import Result
from ..tool import Tool
from ..toolset import Toolset
from .common import (
    NOT_SHOWN,
    PausedCall,
    approve_once,
    context_from,
    context_refusal,
    framework,
    own_draft,
    stops_at_draft,
)

_agents = framework("agents", "openai-agents>=0.28")

_RESULTS_KEPT = 256
_NOTES = _agents.Agent(name="toolc_notes")


class AgentsTools:
    def __init__(self, tools: Toolset) -> None:
        self._tools = tools
        # A call that ends before its write has run by the time that the SDK invokes it.
        self._ended: dict[str, Result] = {}
        self.tools = self.tools_for(None)

    def tools_for(self, scopes: Iterable[str] | None) -> list[Any]:
        """Return the tools that a user with these scopes may use."""
        return [self._adapted(tool) for tool in self._tools.offered(scopes=scopes).values()]

    async def draft_for(self, interruption: Any, run_context: Any = None) -> Draft | None:
        """Return the draft behind an interruption, given the `context` that the run was given."""
        tool = self._tools.get(interruption.name)
        if tool is None:
            return None
        call = (tool, _parsed(interruption.arguments), interruption.call_id)
        with context(**context_from(tool, run_context)):
            try:
                made = await self._made(*call)
                return made[-1] if made else None
            except StoreError:
                return None

    def _paused(self, tool: Tool, arguments: Any, call_id: str) -> PausedCall:
        return PausedCall(tool, self._tools.drafts, arguments, call_id)

    async def _made(self, tool: Tool, arguments: Any, call_id: str) -> list[Draft]:
        made = await self._paused(tool, arguments, call_id).made()
        return [draft for draft in made if not context_refusal(tool, draft)]

    async def _start(self, tool: Tool, ctx: Any, arguments: Any, call_id: str) -> bool:
        result = await self._paused(tool, arguments, call_id).start()
        try:
            # `draft_for` cannot tell like calls apart, so only one preview of them may be open.
            for draft in (
                await self._made(tool, arguments, call_id) if result.needs_confirmation else ()
            ):
                if draft.id == result.draft_id:
                    _note(ctx, call_id, _stamp(draft))
                    return True
                if draft.status == "pending" and draft.preview != result.preview:
                    await self._tools.drafts.reject(draft.id)
        except StoreError as error:
            result = Result(str(error), is_error=True)
        self._ended[_note(ctx, call_id, str(uuid.uuid4()))] = result
        # A guardrail or a cancellation can leave a result uncollected.
        for key in list(self._ended)[:-_RESULTS_KEPT]:
            self._ended.pop(key, None)
        return False

    async def _finish(self, tool: Tool, ctx: Any, text: str) -> Result:
        drafts, name, call_id = self._tools.drafts, ctx.qualified_tool_name, ctx.tool_call_id
        note = ctx.get_rejection_message(_NOTES.name, f"{_NOTES.name}:{call_id}")
        if note in self._ended or not ctx.is_tool_approved(name, call_id):
            return self._ended.pop(note, None) or await tool.call(text)
        if note:
            draft = await own_draft(drafts, note.split()[0])
            shown = draft and _stamp(draft) == note
            return await approve_once(self._tools, drafts, note.split()[0]) if shown else NOT_SHOWN
        # With `always_approve`, any call at all counts as approved.
        in_advance = ctx.is_tool_approved(name, str(uuid.uuid4()))
        result = await tool.call(text)
        if result.draft_id is None or result.in_review:
            return result
        if in_advance:
            return await approve_once(self._tools, drafts, result.draft_id)
        await drafts.reject(result.draft_id)
        return NOT_SHOWN

    def _adapted(self, tool: Tool) -> Any:
        async def needs_approval(ctx: Any, arguments: dict[str, Any], call_id: str) -> bool:
            with context(**context_from(tool, _group(), ctx.context)):
                return await self._start(tool, ctx, arguments, call_id)

        async def invoke(ctx: Any, text: str) -> Any:
            if error := unfinished_error(stop_reason(ctx.tool_call)):
                return error
            with context(**context_from(tool, _group(), ctx.context)):
                if not stops_at_draft(tool):
                    return _output(await tool.call(text))
                try:
                    return _output(await self._finish(tool, ctx, text))
                except StoreError as error:
                    return str(error)

        definition = tool.definition("openai-responses")
        return _agents.FunctionTool(
            name=tool.name,
            description=definition["description"],
            params_json_schema=definition["parameters"],
            on_invoke_tool=invoke,
            # The SDK's strict mode makes optional arguments required, and refuses free-form maps.
            strict_json_schema=False,
            needs_approval=needs_approval if stops_at_draft(tool) else False,
            custom_data_extractor=lambda done: getattr(done.output, "records", None),
        )


class _Parts(list[Any]):
    """A tool's output, which carries all its files on to the item's `custom_data`."""

    records: dict[str, Any]


def _group() -> dict[str, Any]:
    """The SDK hides its session from tools, so the trace's `group_id` names the conversation.

    `needs_approval` is not given the run's config, and a write must see the memory that reads see.
    """
    return {"conversation_id": getattr(_agents.get_current_trace(), "group_id", None)}


def _output(result: Result) -> str | _Parts:
    if not result.files:
        return result.text
    text, shown = for_model(result, are_kept=True)
    parts = _Parts([_agents.ToolOutputText(text=text)])
    parts += [
        _agents.ToolOutputFileContent(file_data=file_url(file), filename=file.name)
        if media_type(file) == PDF
        else _agents.ToolOutputImage(image_url=file_url(file))
        for file in shown
    ]
    parts.records = file_records(result)
    return parts


def _note(ctx: Any, call_id: str, text: str) -> str:
    """Keep text about a call in its run, and so in every state that is saved from the run.

    The one free text that the SDK saves for a tool is the message of a rejection, so the note is
    that of a call which no model made.
    """
    id = f"{_NOTES.name}:{call_id}"
    call = {"type": "custom_tool_call", "name": _NOTES.name, "call_id": id, "input": ""}
    ctx.reject_tool(_agents.ToolApprovalItem(_NOTES, call), rejection_message=text)
    return text


def _stamp(draft: Draft) -> str:
    # An id is free again once its draft has been cleared from the store.
    return f"{draft.id} {draft.created.isoformat()}"


def _parsed(text: str) -> Any:
    try:
        # The SDK parses the arguments in this way before it asks whether they need approval.
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
