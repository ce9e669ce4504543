"""Tools in the form that the OpenAI Agents SDK takes. A write waits as one of its interruptions."""

import json
from typing import Any

from ..call.context import context
from ..store.drafts import Draft
from ..toolset.results import Result
from ..toolset.tools import Tool
from ..toolset.toolsets import Toolset
from .adapting import PausedCall, context_from, framework, stops_at_draft

_agents = framework("agents", "openai-agents>=0.28")

_RESULTS_KEPT = 256


class AgentsTools:
    def __init__(self, tools: Toolset) -> None:
        self._tools = tools
        self.tools = [self._adapted(tool) for tool in tools.values()]

    async def draft_for(self, interruption: Any, run_context: Any = None) -> Draft | None:
        """Return the draft behind an interruption, given the `context` that the run was given."""
        tool = self._tools.get(interruption.name)
        if tool is None:
            return None
        with context(**context_from(tool, run_context)):
            return await self._paused(tool, interruption.arguments, interruption.call_id).draft()

    def _paused(self, tool: Tool, text: str, call_id: str) -> PausedCall:
        try:
            # The SDK parses the arguments in this way before it asks whether they need approval.
            arguments = json.loads(text)
        except (ValueError, RecursionError):
            arguments = text
        return PausedCall(tool, self._tools.drafts, arguments, call_id)

    def _adapted(self, tool: Tool) -> Any:
        # A call that ends before its write has run by the time that the SDK invokes it.
        ended: dict[str, Result] = {}

        async def needs_approval(ctx: Any, arguments: dict[str, Any], call_id: str) -> bool:
            if ctx.is_tool_approved(tool.name, call_id) is not None:
                return True
            with context(**context_from(tool, ctx.context)):
                call = PausedCall(tool, self._tools.drafts, arguments, call_id)
                result = await call.start()
            if not result.draft_id:
                ended[call.key] = result
                # A guardrail or a cancellation can leave a result uncollected.
                for key in list(ended)[:-_RESULTS_KEPT]:
                    ended.pop(key, None)
            return bool(result.draft_id)

        async def invoke(ctx: Any, text: str) -> str:
            with context(**context_from(tool, ctx.context)):
                if not stops_at_draft(tool):
                    return (await tool.call(text)).text
                call = self._paused(tool, text, ctx.tool_call_id)
                if ctx.is_tool_approved(ctx.qualified_tool_name, ctx.tool_call_id):
                    return (await call.approve()).text
                return (ended.pop(call.key, None) or await tool.call(text)).text

        definition = tool.definition("openai-responses")
        return _agents.FunctionTool(
            name=tool.name,
            description=definition["description"],
            params_json_schema=definition["parameters"],
            on_invoke_tool=invoke,
            # The SDK's strict mode makes optional arguments required, and refuses free-form maps.
            strict_json_schema=False,
            needs_approval=needs_approval if stops_at_draft(tool) else False,
        )
