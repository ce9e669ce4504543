"""Tools in the form that pydantic-ai takes. A write waits as one of its deferred approvals."""

from typing import Any

from pydantic import TypeAdapter

from ..context import context
from ..drafts.manager import Drafts
from ..drafts.records import Draft
from ..errors import StoreError
from ..providers.files import file_records, for_model, media_type
from ..providers.stop_reasons import stop_reason, unfinished_error
from ..results import Result
from ..tool import Tool
from ..toolset import Toolset
from .common import PausedCall, context_from, context_refusal, framework, stops_at_draft

_pydantic_ai = framework("pydantic_ai", "pydantic-ai-slim>=2.82")

_ANY_OBJECT = TypeAdapter(dict[str, Any]).validator


def pydantic_ai_tools(tools: Toolset) -> list[Any]:
    return [_adapted(tool, tools.drafts) for tool in tools.values()]


def _adapted(tool: Tool, drafts: Drafts) -> Any:
    async def run(ctx: Any, /, **arguments: Any) -> Any:
        if error := _unfinished(ctx):
            raise _pydantic_ai.ToolFailed(error)
        with context(**context_from(tool, {"conversation_id": ctx.conversation_id}, ctx.deps)):
            try:
                confirmed = stops_at_draft(tool)
                result = await (
                    _confirmed(tool, drafts, ctx, arguments) if confirmed else tool.call(arguments)
                )
            except StoreError as error:
                result = Result(str(error), is_error=True)
        if result.needs_confirmation:
            # Unlike `requires_approval`, this asks only about calls that passed the tool's rules.
            shown = {"draft_id": result.draft_id, "preview": result.preview}
            raise _pydantic_ai.ApprovalRequired(shown)
        if result.is_error:
            raise _pydantic_ai.ToolFailed(result.text)
        return _with_files(result) if result.files else result.text

    definition = tool.definition("openai-responses")
    adapted = _pydantic_ai.Tool.from_schema(
        run, tool.name, definition["description"], definition["parameters"], takes_ctx=True
    )
    # Left to guess at strict mode, pydantic-ai closes free-form maps.
    adapted.strict = False
    # Its own check lets through JSON that is no object, which would then abort the run.
    adapted.function_schema.validator = _ANY_OBJECT
    return adapted


def _with_files(result: Result) -> Any:
    text, shown = for_model(result, are_kept=True)
    parts = [_pydantic_ai.BinaryContent(f.content, media_type=media_type(f)) for f in shown]
    return _pydantic_ai.ToolReturn([text, *parts] if parts else text, metadata=file_records(result))


async def _confirmed(tool: Tool, drafts: Drafts, ctx: Any, arguments: dict[str, Any]) -> Result:
    identity = (ctx.conversation_id, ctx.tool_call_id)
    call = PausedCall(tool, drafts, arguments, *identity)
    if not ctx.tool_call_approved:
        return await call.start()
    message, asked = _asking(ctx)
    if shown := _made_for(message, await call.made()):
        return await call.approve(shown.id)
    if not (shown := _made_for(message, await PausedCall(tool, drafts, asked, *identity).made())):
        # The approval was of no draft of this user's, so the person is asked about one.
        return await call.start()
    # The approver replaced the arguments, and these take the place of the draft.
    dropped = context_refusal(tool, shown) or await drafts.reject(shown.id)
    result = dropped if dropped.is_error else await call.start()
    return await call.approve(str(result.draft_id)) if result.needs_confirmation else result


def _asking(ctx: Any) -> tuple[Any, Any]:
    """Return the model's message that holds this call, and the arguments that it gave."""
    for message in reversed(ctx.messages):
        for part in getattr(message, "tool_calls", ()):
            if part.tool_call_id == ctx.tool_call_id:
                return message, part.args_as_dict()
    return None, None


def _unfinished(ctx: Any) -> str | None:
    message = _asking(ctx)[0]
    is_last = message is not None and message.tool_calls[-1].tool_call_id == ctx.tool_call_id
    return unfinished_error(stop_reason(message), is_last)


def _made_for(message: Any, made: list[Draft]) -> Draft | None:
    # A chat UI rebuilds the history, without its runs and times, to answer its latest question.
    if message is None or message.run_id is None:
        return made[-1] if made else None
    return next((draft for draft in made if draft.created >= message.timestamp), None)
