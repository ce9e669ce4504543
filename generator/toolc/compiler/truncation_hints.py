"""The hint that tells a model which arguments reach the rest of a truncated list."""

import re
from collections.abc import Collection, Sequence

from toolc.ir import Argument, Tool
from toolc.printer import snake_case
from toolc.runtime.call import DEFAULT_MAX_CHARS
from toolc.runtime.schemas import schema_types

_SIZE = re.compile(
    r"(page_?)?(limit|size|count)|per_?page|\w+_per_page|page_?len(gth)?|top|first|take|rows"
    r"|(max|num)_?(results|items|records|keys|rows|count|entries|page_size)"
)
_POSITION = re.compile(
    r"page(_?(number|num|no|index))?|offset|(item_)*skip|start(_?(at|index))?|(\w+_)?(cursor|marker)"
    r"|(next|page|pagination|continuation|next_page|skip)_?token|start(ing)?_after"
)
_ITEM_POSITION = re.compile(r"offset|(item_)*skip|start(_?(at|index))?|starting_after")
_FIELDS = re.compile(r"fields|select|columns|projection|(field|read)_mask")
_SEARCH = re.compile(r"q|query|search(_\w+)?|filter|keywords?|jql")
# These change how a result looks, and not how much it holds.
_NO_FILTER = re.compile(
    r"(sort|order|include|expand|embed|with|show|pretty|if|x|accept)(_?by|_\w+)?|direction|format"
    r"|lang(uage)?|locale|time_?zone|tz|(api_)?version|callback|alt|units?|verbose"
    r"|ref|mode|view|style|encoding|currency"
)
_MOST_NAMED = 4


def truncation_hint(tool: Tool, continuing: Collection[str]) -> str:
    """`continuing` are the arguments that a list already tells of by itself."""
    # To call a tool that writes again would repeat the write.
    if tool.writes or not tool.effects:
        return ""
    added = tool.queryable.names if tool.queryable else {}
    rest = [it for it in tool.arguments if it.name not in (*continuing, *added.values())]

    def take(pattern: re.Pattern[str]) -> list[Argument]:
        found = [argument for argument in rest if pattern.fullmatch(snake_case(argument.name))]
        rest[:] = [argument for argument in rest if argument not in found]
        return found

    sizes, positions, fields, searches, _ = map(
        take, (_SIZE, _POSITION, _FIELDS, _SEARCH, _NO_FILTER)
    )
    filters = [*searches, *(argument for argument in rest if not argument.required)]
    # A queryable result is never truncated for its length, so a smaller page gains nothing.
    smaller = f"ask for fewer with {_named(sizes[:1])} and " if sizes and not added else ""
    if not sizes:
        # The next page would begin after the items that were left out.
        positions = [it for it in positions if _ITEM_POSITION.fullmatch(snake_case(it.name))]
    ways = [
        *([f"{smaller}go on with {_named(positions[:1])}"] if positions else []),
        *([f"filter all of them with `{added['where']}`"] if "where" in added else []),
        *([f"narrow the call with {_named(filters)}"] if filters and "where" not in added else []),
        *([f"choose less with {_named(fields[:1])}"] if fields else []),
    ]
    # In a short result it would crowd out what it is about.
    while ways and len(", or ".join(ways)) > (tool.max_chars or DEFAULT_MAX_CHARS) // 4:
        ways.pop()
    return f"[To see the rest, {', or '.join(ways)}.]" if ways else ""


def is_paging_argument(argument: Argument) -> bool:
    words = snake_case(argument.name)
    # As text, these mean something else, such as a shirt's size or a date.
    if words in ("size", "start"):
        return "integer" in schema_types(argument.schema)
    return any(pattern.fullmatch(words) for pattern in (_SIZE, _POSITION))


def _named(arguments: Sequence[Argument]) -> str:
    names = [f"`{argument.name}`" for argument in arguments[:_MOST_NAMED]]
    if len(arguments) > _MOST_NAMED:
        names.append("another argument")
    return " or ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
