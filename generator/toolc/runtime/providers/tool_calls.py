"""From the tool calls in a provider's reply to the messages that answer them."""

import asyncio
import difflib
import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ..drafts.manager import Drafts
from ..results import Result
from ..scalars import brief, shorten
from ..tool import Tool
from .files import Room, provider_files, room_for
from .stop_reasons import member_of, stop_reason, unfinished_error

# The fields that lead from each provider's whole reply down to its calls.
_PATH_TO_CALLS = {
    "openai-chat": ("choices", "message", "tool_calls"),
    "openai-responses": ("output",),
    "anthropic": ("content",),
    "gemini": ("candidates", "content", "parts", "function_call", "functionCall"),
    "bedrock": ("output", "message", "content", "toolUse"),
}
# What else marks a message, or a part of one, that holds no call.
_WITHOUT_CALLS = (
    *("role", "type", "text", "reasoningContent"),
    *("promptFeedback", "prompt_feedback", "finishReason"),
)
# What marks a piece of a stream, or calls in a form that is not read.
_UNREAD = ("delta", "content_block", "item", "response", "tool_calls", "function_call")


@dataclass(frozen=True)
class _ModelCall:
    id: str | None
    name: str
    arguments: Any
    # Why it must not run.
    error: str | None = None


async def answer_tool_calls(
    tools: Mapping[str, Tool],
    drafts: Drafts,
    provider: str,
    reply: Any,
    strict: bool,
    on_draft: Callable[[Result], Any] | None,
    on_file: Callable[[Any], Any] | None,
) -> list[dict[str, Any]]:
    if provider not in _PATH_TO_CALLS:
        raise ValueError(f"Unknown provider {provider!r}. Use one of: {', '.join(_PATH_TO_CALLS)}.")

    async def answer(call: _ModelCall) -> Result:
        if call.error:
            return Result(call.error, is_error=True)
        if call.name not in tools:
            return Result(no_such_tool(call.name, tools), is_error=True)
        # Gemini has no strict definitions, so a null from it is meant.
        result = await tools[call.name].call(call.arguments, strict=strict and provider != "gemini")
        if not (result.needs_confirmation and on_draft):
            return result
        verdict = on_draft(result)
        verdict = await verdict if inspect.isawaitable(verdict) else verdict
        # Only a real bool decides, so that a typed "no" is not taken for a yes.
        if not isinstance(verdict, bool):
            return result
        return await (drafts.approve if verdict else drafts.reject)(result.draft_id)

    calls = _calls_within(reply, provider)
    if reply and not calls:
        _check_understood(reply, provider)
    if any(tools[call.name].writes for call in calls if call.name in tools):
        # Writes keep the model's order, and a person is asked one thing at a time.
        results = [await answer(call) for call in calls]
    else:
        results = await asyncio.gather(*map(answer, calls))
    # The results of parallel calls share one message, and so its limits.
    room = room_for(provider)
    items = [
        await _answer_item(provider, *pair, on_file, room)
        for pair in zip(calls, results, strict=True)
    ]
    if not items or provider.startswith("openai"):
        return items
    return [{"role": "user", "parts" if provider == "gemini" else "content": items}]


def _check_understood(reply: Any, provider: str) -> None:
    """No answers end the caller's loop, so they must mean that the model made no call."""
    for other in _PATH_TO_CALLS:
        if _calls_within(reply, other):
            raise ValueError(f"The reply's tool calls are in the form of {other}, not {provider}.")
    parts = reply if isinstance(reply, list | tuple) else [reply]
    fields = (*_PATH_TO_CALLS[provider], *_WITHOUT_CALLS)
    is_known = any(member_of(part, name) is not None for part in parts for name in fields)
    is_unread = any(member_of(p, name) for p in _parts_within(reply, provider) for name in _UNREAD)
    if not is_known or is_unread or member_of(reply, "status_code"):
        raise ValueError(f"This {type(reply).__name__} is no reply or whole message of {provider}.")
    if error := member_of(reply, "error"):
        raise ValueError(f"The reply is an error: {shorten(str(error), 200)}")


def no_such_tool(name: str, tools: Mapping[str, Tool]) -> str:
    near = difflib.get_close_matches(name[:100], list(tools), n=1)
    return f"There is no tool {brief(name)}.{f' Did you mean {near[0]}?' if near else ''}"


def _calls_within(reply: Any, provider: str) -> list[_ModelCall]:
    parts = list(_parts_within(reply, provider))
    found = [(part, call) for part in parts if (call := _as_model_call(part, provider))]
    # The status of an item beside the calls, such as a web search, says nothing about them.
    holders = [part for part in parts if part is reply or not member_of(part, "type")]
    reason = next(filter(None, map(stop_reason, holders)), None)
    if any(member_of(holder, "refusal") for holder in holders):
        reason = "refusal"
    calls = []
    for part, call in found:
        is_partial = member_of(part, "will_continue") or member_of(part, "willContinue")
        own_error = unfinished_error("incomplete" if is_partial else stop_reason(part))
        error = unfinished_error(reason, is_last=part is found[-1][0]) or own_error
        calls.append(replace(call, error=error))
    return calls


def _parts_within(part: Any, provider: str) -> Iterator[Any]:
    if isinstance(part, list | tuple):
        for item in part:
            yield from _parts_within(item, provider)
        return
    yield part
    if not _as_model_call(part, provider):
        for name in _PATH_TO_CALLS[provider]:
            if inner := member_of(part, name):
                # A conversation goes on from only one of several alternative answers.
                alternatives = name in ("choices", "candidates")
                yield from _parts_within(inner[:1] if alternatives else inner, provider)
                # Gemini's objects answer to both spellings of a field.
                return


def _as_model_call(part: Any, provider: str) -> _ModelCall | None:
    id, kind, name = (member_of(part, key) for key in ("id", "type", "name"))
    if provider == "openai-chat" and (function := member_of(part, "function")):
        return _ModelCall(id, member_of(function, "name") or "", member_of(function, "arguments"))
    if provider == "openai-responses" and kind == "function_call":
        return _ModelCall(member_of(part, "call_id"), name, member_of(part, "arguments"))
    if provider == "anthropic" and kind == "tool_use":
        return _ModelCall(id, name, member_of(part, "input"))
    if provider == "bedrock" and member_of(part, "toolUseId") and kind != "server_tool_use":
        return _ModelCall(member_of(part, "toolUseId"), name, member_of(part, "input"))
    is_another_s = kind or member_of(part, "role") or member_of(part, "toolUseId")
    if provider == "gemini" and name and not is_another_s:
        return _ModelCall(id, name, member_of(part, "args"))
    return None


async def _answer_item(
    provider: str, call: _ModelCall, result: Result, on_file: Any, room: Room
) -> Any:
    text, parts = result.text, list[Any]()
    if result.files:
        text, parts = await provider_files(provider, result, on_file, room)
    if provider == "openai-chat":
        return {"role": "tool", "tool_call_id": call.id, "content": text}
    if provider == "openai-responses":
        output = [{"type": "input_text", "text": text}, *parts] if parts else text
        return {"type": "function_call_output", "call_id": call.id, "output": output}
    if provider == "anthropic":
        content = [{"type": "text", "text": text}, *parts] if parts else text
        outcome = {"content": content, "is_error": result.is_error}
        return {"type": "tool_result", "tool_use_id": call.id, **outcome}
    if provider == "bedrock":
        # Bedrock refuses a blank text, and only some of its models take a status.
        blocks = [{"text": text if text.strip() else "(empty)"}, *parts]
        status = {"status": "error"} if result.is_error else {}
        return {"toolResult": {"toolUseId": call.id, "content": blocks, **status}}
    named = {"name": call.name, **({"id": call.id} if call.id else {})}
    response = {"error" if result.is_error else "output": text}
    return {
        "functionResponse": {**named, "response": response, **({"parts": parts} if parts else {})}
    }
