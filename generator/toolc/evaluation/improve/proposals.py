"""Asks a model for wording and for questions. No request here ever holds a question."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from toolc.evaluation.endpoint import Endpoint, NoReply
from toolc.evaluation.improve.prompts import COMPARING, EXAMPLE_WORDS, Brief, conversation
from toolc.evaluation.improve.wording import Wording
from toolc.runtime.scalars import dump_json, shorten
from toolc.runtime.search.keywords import SearchIndex

QUESTIONS_PER_TOOL = 3
PARTS = ("description", "use_when", "avoid_when", "arguments")
_LONGEST_TEXT = 300
_LONGEST_SCHEMA = 6000
# The compiler puts these words in front itself.
_OPENING = re.compile(
    r"(?i)^(?:(?:(?:do not|don't|never|avoid) )?(?:(?:use|using)(?: this(?: tool)?| it)? )?when )+"
)
_TEXT = {"type": "string"}


async def draft_wording(endpoint: Endpoint, brief: Brief, part: str) -> Wording:
    if part == "arguments":
        shape = _object(dict.fromkeys(brief.arguments, _TEXT))
        wanted = f"Describe only: {', '.join(brief.arguments)}."
        written = await _written(endpoint, brief, part, shape, wanted)
        described = written if isinstance(written, dict) else {}
        return Wording(arguments={n: _line(described.get(n), n, brief) for n in brief.arguments})
    notes = brief.confusions if part in COMPARING else ()
    text = _line(await _written(endpoint, brief, part, _TEXT, *notes), part, brief)
    text = text if part == "description" else _OPENING.sub("", text)
    if part == "description":
        _refuse_a_neighbour_s(text, brief)
    old = getattr(brief.tool, "summary" if part == "description" else part)
    return Wording({} if text == old else {part: text})


def _refuse_a_neighbour_s(description: str, brief: Brief) -> None:
    """A small model may describe one of the similar tools, and no question is sure to show that."""
    tools = [brief.tool, *brief.neighbours]
    nearest = SearchIndex((tool.name, tool.summary, ()) for tool in tools).rank(description, 1)
    if nearest and nearest != [brief.tool.name]:
        raise NoReply(f"it reads more like a description of {nearest[0]}")


async def draft_questions(endpoint: Endpoint, brief: Brief) -> list[str]:
    count = {"minItems": QUESTIONS_PER_TOOL, "maxItems": QUESTIONS_PER_TOOL}
    asks = await _written(endpoint, brief, "questions", {"type": "array", "items": _TEXT, **count})
    if not isinstance(asks, list):
        raise NoReply("the reply has no list of `questions`")
    lines = []
    for ask in asks[:QUESTIONS_PER_TOOL]:
        with suppress(NoReply):
            lines.append(_line(ask, "questions", brief))
    # A question that spells out the name tests nothing, unless the name is an everyday word.
    return [ask for ask in lines if brief.tool.name.isalpha() or brief.tool.name not in ask]


async def _written(
    endpoint: Endpoint, brief: Brief, part: str, shape: dict[str, Any], *notes: str
) -> Any:
    messages = conversation(part, "\n".join([_facts(brief), *notes]))
    for reply, reason in brief.rejected.get(part, ()):
        messages.append({"role": "assistant", "content": reply or "{}"})
        messages.append({"role": "user", "content": f"That was turned down: {reason} Try again."})
    brief.replies[part] = (await endpoint.reply(messages, [], schema=_object({part: shape}))).text
    return _json_object(brief.replies[part]).get(part)


def _facts(brief: Brief) -> str:
    """Steps are told by their effects, which leaves out headers, bodies and fixed values."""
    tool = brief.tool
    arguments, shared = (tool.parameters.get(key) for key in ("properties", "$defs"))
    optional = [name for name in arguments or () if name not in tool.parameters.get("required", ())]
    steps = [
        f"{effect.verb} {shorten(effect.target.partition('?')[0], 200)}"
        f" ({'writes' if effect.writes else 'reads'})"
        for effect in tool.effects
    ]
    facts = {
        "Tool": tool.name,
        "Description": tool.description,
        "Arguments": shorten(dump_json(arguments), _LONGEST_SCHEMA) if arguments else "none",
        "Optional": ", ".join(optional),
        "$defs": shared and shorten(dump_json(shared), _LONGEST_SCHEMA),
        "Steps": "; ".join(steps),
        "Result": shorten(" ".join(tool.result_templates), 500),
    }
    similar = [
        f"- {other.name}: {shorten(' '.join(other.description.split()), 300)}"
        for other in brief.neighbours
    ]
    lines = [f"{label}: {text}" for label, text in facts.items() if text]
    return "\n".join(["Similar tools:", *similar, "", *lines] if similar else lines)


def _object(properties: Mapping[str, Any]) -> dict[str, Any]:
    closed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}


def _json_object(text: str) -> dict[str, Any]:
    """Where a schema is not enforced, a model may put a fence or a remark around the object."""
    try:
        found: dict[str, Any] = json.JSONDecoder().raw_decode(text, text.index("{"))[0]
    except (ValueError, RecursionError):
        raise NoReply("the reply is not a JSON object") from None
    return found


def _line(value: Any, name: str, brief: Brief) -> str:
    text = " ".join(value.split()) if isinstance(value, str) else ""
    if not text:
        raise NoReply(f"the reply has no text for `{name}`")
    if len(text) > _LONGEST_TEXT:
        raise NoReply(f"`{name}` is longer than {_LONGEST_TEXT} characters")
    if not text.isprintable():
        raise NoReply(f"`{name}` holds characters that cannot be seen")
    if (copied := re.search(EXAMPLE_WORDS, text)) and not re.search(EXAMPLE_WORDS, _facts(brief)):
        raise NoReply(f'`{name}` says "{copied[0]}", which is not in this tool\'s facts')
    return text
