"""Tools in the form that LangChain takes, and middleware that puts their writes to a person."""

import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from ..context import context
from ..drafts.manager import Drafts
from ..errors import StoreError
from ..providers.files import file_base64, file_records, for_model, media_type
from ..providers.media import PDF
from ..providers.stop_reasons import member_of, stop_reason, unfinished_error
from ..results import Result
from ..threads import run_sync
from ..tool import Tool
from ..toolset import Toolset
from .common import NOT_SHOWN, PausedCall, awaiting, context_from, framework, stops_at_draft

_REQUIREMENT = "langchain>=1.7"
_core_tools = framework("langchain_core.tools", _REQUIREMENT)
_runnables = framework("langchain_core.runnables", _REQUIREMENT)


@dataclass
class _Review:
    """What the middleware and the tool tell each other about one call."""

    identity: object
    is_new: bool = False
    # The id of the draft, once the run has been resumed with a yes.
    answered: str | None = None


_REVIEW: ContextVar[_Review | None] = ContextVar("toolc_review", default=None)


class LangChainTool(_core_tools.BaseTool):  # type: ignore[misc, name-defined]
    """`StructuredTool` would swallow arguments that are named `config` or `run_manager`."""

    _tool: Tool
    _drafts: Drafts

    def _run(self, /, **arguments: Any) -> tuple[Any, Any]:
        return run_sync(self._arun(**arguments))

    async def _arun(self, /, **arguments: Any) -> tuple[Any, Any]:
        with context(**context_from(self._tool, *_run_contexts())):
            result = await self._result(arguments)
        if result.is_error:
            raise _core_tools.ToolException(result.text)
        if result.files:
            return _content(result), file_records(result)
        shown = {"draft_id": result.draft_id, "preview": result.preview}
        return result.text, shown if result.needs_confirmation else None

    async def _result(self, arguments: dict[str, Any]) -> Result:
        review = _REVIEW.get()
        if review is None:
            return await self._tool.call(arguments)
        call = PausedCall(self._tool, self._drafts, arguments, review.identity)
        if review.answered:
            if review.is_new:
                # The answer was there before the draft, so it was given to another preview.
                await self._drafts.reject(review.answered)
                return NOT_SHOWN
            return await call.approve(review.answered)
        try:
            made = await call.made()
        except StoreError as error:
            return Result(str(error), is_error=True)
        # A resumed graph runs the step again, and must reach the same question whatever has
        # become of the draft since.
        review.is_new = not made
        return awaiting(made[0]) if made else await call.start()


def _content(result: Result) -> str | list[dict[str, Any]]:
    text, shown = for_model(result, are_kept=True)
    blocks: list[dict[str, Any]] = [{"type": "text", "text": text}]
    for file in shown:
        block = {"type": "image", "base64": file_base64(file), "mime_type": media_type(file)}
        is_pdf = media_type(file) == PDF
        blocks.append(
            block | {"type": "file", "extras": {"filename": file.name}} if is_pdf else block
        )
    return blocks if shown else text


def langchain_tools(tools: Toolset) -> list[Any]:
    adapted = []
    for tool in tools.values():
        definition = tool.definition("openai-responses")
        one = LangChainTool(
            name=tool.name,
            description=definition["description"],
            args_schema=definition["parameters"],
            response_format="content_and_artifact",
            handle_tool_error=True,
        )
        one._tool, one._drafts = tool, tools.drafts
        adapted.append(one)
    return adapted


def approval_middleware() -> Any:
    """Return middleware for `create_agent` that interrupts the run with each draft's preview."""
    middleware = framework("langchain.agents.middleware", _REQUIREMENT)
    return type("ToolApproval", (_Approval, middleware.AgentMiddleware), {})()


class _Approval:
    @property
    def name(self) -> str:
        # An agent refuses two of one name, and may have the tools of two packages.
        return f"{__name__}.approval"

    def wrap_tool_call(self, request: Any, handler: Callable[[Any], Any]) -> Any:
        if error := _unfinished(request):
            return error
        if not _is_reviewed(request):
            return handler(request)
        with _reviewing(request) as review:
            message = handler(request)
            if not (shown := _draft_in(message)):
                return message
            if (refusal := _ask(request, shown["preview"])) is None:
                review.answered = shown["draft_id"]
                return handler(request)
        run_sync(request.tool._drafts.reject(shown["draft_id"]))
        return refusal

    async def awrap_tool_call(self, request: Any, handler: Callable[[Any], Awaitable[Any]]) -> Any:
        if error := _unfinished(request):
            return error
        if not _is_reviewed(request):
            return await handler(request)
        with _reviewing(request) as review:
            message = await handler(request)
            if not (shown := _draft_in(message)):
                return message
            if (refusal := _ask(request, shown["preview"])) is None:
                review.answered = shown["draft_id"]
                return await handler(request)
        await request.tool._drafts.reject(shown["draft_id"])
        return refusal


def _unfinished(request: Any) -> Any:
    """Return the answer to a call that was cut off, whose partial JSON LangChain has completed."""
    asking, id = _asking_messages(request), request.tool_call["id"]
    if not (asking and isinstance(request.tool, LangChainTool)):
        return None
    reason = stop_reason(asking[-1].response_metadata)
    if not (text := unfinished_error(reason, is_last=asking[-1].tool_calls[-1]["id"] == id)):
        return None
    messages = framework("langchain_core.messages", _REQUIREMENT)
    return messages.ToolMessage(text, tool_call_id=id, name=request.tool.name, status="error")


def _asking_messages(request: Any) -> list[Any]:
    return [m for m in member_of(request.state, "messages") if getattr(m, "tool_calls", None)]


def _is_reviewed(request: Any) -> bool:
    return isinstance(request.tool, LangChainTool) and stops_at_draft(request.tool._tool)


def _draft_in(message: Any) -> dict[str, str] | None:
    artifact = getattr(message, "artifact", None)
    return artifact if isinstance(artifact, dict) and "draft_id" in artifact else None


@contextmanager
def _reviewing(request: Any) -> Iterator[_Review]:
    thread = request.runtime.config.get("configurable", {}).get("thread_id")
    # Some models use one call id again and again, but each of their messages has its own.
    asking = [message.id for message in _asking_messages(request)]
    review = _Review((thread, asking[-1:], request.tool_call["id"]))
    token = _REVIEW.set(review)
    try:
        yield review
    finally:
        _REVIEW.reset(token)


def _ask(request: Any, preview: str) -> Any:
    """Interrupt through LangChain's own middleware. Return its message if the answer is no."""
    review = {"allowed_decisions": ["approve", "reject"], "description": preview}
    asker = framework("langchain.agents.middleware", _REQUIREMENT).HumanInTheLoopMiddleware(
        {request.tool_call["name"]: review}, interrupt_mode="per_call"
    )
    return asker.wrap_tool_call(request, lambda _: None)


def _run_contexts() -> list[Any]:
    # The tools also work with langchain-core alone, where there is no graph.
    graph = sys.modules.get("langgraph.runtime")
    runtime = graph.get_runtime() if graph else None
    configured = _runnables.ensure_config()["configurable"]
    thread = {"conversation_id": configured.get("thread_id")}
    if server := getattr(runtime, "server_info", None):
        # Under LangGraph's server, the HTTP caller writes the run's configuration and its context.
        return [thread, {"user_id": server.user.identity if server.user else None}]
    return [thread, configured, getattr(runtime, "context", None)]
