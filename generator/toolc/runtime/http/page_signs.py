"""Signs that a spec reads a paged reply in the wrong place."""

import re
from collections.abc import Iterator
from typing import Any

from ..data.exact import shorten

_HAS_MORE = re.compile(r"(?i)has_?(more|next)(_?page)?|more")
_NEXT = re.compile(r"(?i)next(_?page)?(_?(cursor|token|url|link|offset))?")
_ASIDES = re.compile(r"(?i).*(warning|error|link|message|notice|facet|meta|column|field|include).*")
_NO_NEXT = ("", "0", "-1", "false", "null", "none")
_DEEPEST = 4


def unread_part(reply: Any, items: list[Any], is_filtered: bool) -> str:
    """Say why a first page that seems to be the last may not be. Empty if there is no reason."""
    fields = dict(_fields(reply, "", _DEEPEST))
    # Some servers leave an empty list out, so a missing one is no error.
    if not (items or is_filtered or any(value is items for value in fields.values())):
        for name, value in fields.items():
            has_records = isinstance(value, list) and value and isinstance(value[0], dict)
            if has_records and not _ASIDES.fullmatch(name):
                return f"`items` found nothing, but the reply has a list `{shorten(name, 80)}`"
    signs = {}
    for name, value in fields.items():
        if _HAS_MORE.fullmatch(key := name.rpartition(".")[2]):
            signs[name] = str(value).lower() == "true"
        elif _NEXT.fullmatch(key):
            signs[name] = isinstance(value, str | int) and str(value).lower() not in _NO_NEXT
    # One that denies it counts for more, as a last page may have a cursor all the same.
    if signs and all(signs.values()):
        return f"the reply's `{shorten(min(signs), 80)}` was not followed"
    return ""


def _fields(value: Any, prefix: str, levels: int) -> Iterator[tuple[str, Any]]:
    for key, inner in value.items() if levels and isinstance(value, dict) else ():
        yield f"{prefix}{key}", inner
        yield from _fields(inner, f"{prefix}{key}.", levels - 1)
