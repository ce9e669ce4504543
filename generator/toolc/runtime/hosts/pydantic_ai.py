"""Tools in the form that pydantic-ai takes. A write waits as one of its deferred approvals."""

from typing import Any

from pydantic import TypeAdapter

from ..call.context import context
from ..toolset.approval import Drafts
from ..toolset.tools import Tool
from ..toolset.toolsets import Toolset
from .adapting import PausedCall, context_from, framework, stops_at_draft

_pydantic_ai = framework("pydantic_ai", "pydantic-ai-slim>=2.82")

_ANY_OBJECT = TypeAdapter(dict[str, Any]).validator


def pydantic_ai_tools(tools: Toolset) -> list[Any]:
    return [_adapted(tool, tools.drafts) for tool in tools.values()]


def _adapted(tool: Tool, drafts: Drafts) -> Any:
    async def run(ctx: Any, /, **arguments: Any) -> str:
        with context(**context_from(tool, ctx.deps)):
            if stops_at_draft(tool):
                call = PausedCall(tool, drafts, arguments, ctx.conversation_id, ctx.tool_call_id)
                result = await (call.approve() if ctx.tool_call_approved else call.start())
            else:
                result = await tool.call(arguments)
        if result.draft_id:
            # Unlike `requires_approval`, this asks only about calls that passed the tool's rules.
            shown = {"draft_id": result.draft_id, "preview": result.preview}
            raise _pydantic_ai.ApprovalRequired(shown)
        if result.is_error:
            raise _pydantic_ai.ToolFailed(result.text)
        return result.text

    definition = tool.definition("openai-responses")
    adapted = _pydantic_ai.Tool.from_schema(
        run, tool.name, definition["description"], definition["parameters"], takes_ctx=True
    )
    # Left to guess at strict mode, pydantic-ai closes free-form maps.
    adapted.strict = False
    # Its own check lets through JSON that is no object, which would then abort the run.
    adapted.function_schema.validator = _ANY_OBJECT
    return adapted
