"""Tell from a reply's fields and headers whether it holds a whole list, or a part of one."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from ..call import current_call
from ..query.records import active_filter
from ..scalars import is_number, shorten
from ..string_types import structured
from .responses import Reply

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


TOTAL_HEADERS = (
    "X-Total-Count",
    "X-Total",
    "Total-Count",
    "X-WP-Total",
    "X-Pagination-Total-Count",
)
_TOTAL = re.compile(
    r"(?i)total_?(count|results|items|records|entries|elements|size|hits)?|(@odata\.)?count|numFound"
)
_BESIDE_ITEMS = re.compile(r"(?i)(meta(data)?|pag(e|ing|ination)(_?info)?|response|data|result)\.")
_FURTHER = re.compile(r"(?i)(^|\.)(next\.href|continue|continuation(_?token)?|@?odata\.nextLink)$")
_PAGE_COUNT = re.compile(r"(?i)(^|\.)(total_?pages|page_?count|(num|nb)_?pages|last_?page)$")
_SUMMED = re.compile(r"(?i)price|amount|total|cost|size")
_PAGING_FIELD = re.compile(
    r"(?i)skip|offset|limit|start(_?(at|index))?|(current_?)?page(_?(number|size))?|per_?page|pages"
)


def shows_a_part(reply: Reply) -> bool | None:
    """Tell whether a reply is one page of several. None means that it does not say."""
    data = structured(reply.data)
    fields = dict(_fields(data, "", _DEEPEST))
    items = max(
        (it for it in (data, *fields.values()) if isinstance(it, list)), key=len, default=[]
    )
    # By itself, `pages` may be the length of a book.
    is_paged = any(_PAGING_FIELD.fullmatch(name) and name != "pages" for name in fields)
    page_counts = ("meta.pages", "info.pages", "pagination.pages", *(["pages"] * is_paged))
    signs = (
        (_FURTHER.search(name) and value)
        or (
            (_PAGE_COUNT.search(name) or name in page_counts)
            and isinstance(value, int)
            and value > 1
        )
        or (name == "last" and value is False)
        for name, value in fields.items()
    )
    if any(signs) or next_link(reply) or unread_part(data, items, True):
        return True
    total = stated_total(reply, items, is_paged)
    # A `count` that equals the length may be that of one page.
    is_vague = total is None or (total == len(items) and "count" in fields)
    return None if is_vague else total != len(items)


def note_if_partial(reply: Reply) -> None:
    """A filter or a count must not take one page for the whole list."""
    note, notes = "[The server has more records than it gave in this reply.]", current_call().notes
    if (query := active_filter()) and reply.ok and note not in notes:
        if (is_part := shows_a_part(reply)) is False:
            query.may_lack_records = False
        if is_part:
            notes.append(note)


def stated_total(reply: Reply, items: list[Any], is_paged: bool) -> int | None:
    """Return the length of the whole list, if a header or a field beside its items gives it."""
    texts = [reply.headers.get(name.lower(), "") for name in TOTAL_HEADERS]
    if re.fullmatch(
        r"(items |records )?\d+-\d+/\d+", span := reply.headers.get("content-range", "")
    ):
        texts.append(span.rpartition("/")[2])
    for name, value in _fields(structured(reply.data), "", 3):
        is_total = _TOTAL.fullmatch(_BESIDE_ITEMS.sub("", name)) and isinstance(value, int | str)
        if is_total and (is_paged or not _is_sum(name, value, items)):
            texts.append(str(value))
    totals = [int(text) for text in texts if re.fullmatch("[0-9]{1,15}", text)]
    return max((total for total in totals if total >= len(items)), default=None)


def _is_sum(name: str, total: Any, items: list[Any]) -> bool:
    """Tell whether a total is that of the items' prices or sizes, and so not their number."""
    records = [item for item in items if isinstance(item, dict)]
    if name not in ("total", "total_size", "totalSize") or not records:
        return False
    for key in filter(_SUMMED.search, records[0]):
        amounts: list[Any] = [(it.get(key), it.get("quantity", 1)) for it in records]
        if all(map(is_number, chain(*amounts))) and total in (
            sum(amount for amount, _ in amounts),
            sum(amount * quantity for amount, quantity in amounts),
        ):
            return True
    return False


def _fields(value: Any, prefix: str, levels: int) -> Iterator[tuple[str, Any]]:
    for key, inner in value.items() if levels and isinstance(value, dict) else ():
        yield f"{prefix}{key}", inner
        yield from _fields(inner, f"{prefix}{key}.", levels - 1)


_QUOTED = r'"(?:\\.|[^"\\])*+"'
_LINK = re.compile(rf'<([^<>]*)>((?:{_QUOTED}|[^<"])*+)')
_PARAMETER = re.compile(rf";\s*([\w*-]+)\s*=\s*({_QUOTED}|[^\s;,]*)")


def next_link(reply: Reply) -> str | None:
    for url, parameters in _LINK.findall(reply.headers.get("link", "")):
        for name, value in _PARAMETER.findall(parameters):
            if name.lower() == "rel" and "next" in value.strip('"').lower().split():
                return str(url)
    return None
