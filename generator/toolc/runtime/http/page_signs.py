"""Signs that a spec reads a paged reply in the wrong place."""

import re
from collections.abc import Iterator
from typing import Any

from ..data.exact import shorten

_SAYS_MORE = re.compile(r"(?i)(has_?)?(more|next)(?!.*sync).*")
_DEEPEST = 4


def unread_parts(reply: Any, items: list[Any]) -> list[str]:
    """Return notes on a first page that also seems to be the last."""
    fields = dict(_fields(reply, "", _DEEPEST))
    # Some servers leave an empty list out, so a missing one is no error.
    if not items and not any(value is items for value in fields.values()):
        for name, value in fields.items():
            if isinstance(value, list) and value and isinstance(value[0], dict):
                return [f"[`items` found nothing, but the reply has a list `{shorten(name, 80)}`.]"]
    signs = {name: v for name, v in fields.items() if _SAYS_MORE.fullmatch(name.rpartition(".")[2])}
    # One that denies it counts for more, as a last page may have a cursor all the same.
    if signs and all(value and value != "0" for value in signs.values()):
        return [f"[There may be more: the reply's `{shorten(min(signs), 80)}` was not followed.]"]
    return []


def _fields(value: Any, prefix: str, levels: int) -> Iterator[tuple[str, Any]]:
    for key, inner in value.items() if levels and isinstance(value, dict) else ():
        yield f"{prefix}{key}", inner
        yield from _fields(inner, f"{prefix}{key}.", levels - 1)
