"""Follow a paginated response, within its limits."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import httpx

from ..call import current_call
from ..errors import ToolError
from ..functions.values import as_integer
from ..query.records import active_filter
from ..string_types import structured, unredacted
from ..threads import computed
from ..truncation import SHOWN, ListLimit, Need, incomplete
from .connections import origin_of, resolve_link
from .partial_replies import next_link, note_if_partial, stated_total, unread_part
from .requests import reply_to
from .responses import Reply
from .services import Request

_NO_SUCH_PAGE = (404, 416)
# Some servers say so with these, and others that they page no deeper.
_BAD_PAGE = (400, 422)
_DEFAULT_ITEMS, _MOST_ITEMS = 100, 10_000
_DEFAULT_PAGES, _MOST_PAGES = 10, 200


class _Page(NamedTuple):
    """Enough of a page to know it again."""

    size: int
    digest: int


async def fetch_pages(
    request: Request,
    by: str,
    items: Callable[[Any], list[Any]],
    *,
    next: Callable[[Any], Any] | None = None,
    param: str | None = None,
    place: str = "query",
    start: int | None = None,
    skip: int | None = 0,
    max_items: int | None = None,
    max_pages: int | None = None,
    computes_items: bool = False,
    need: Need = SHOWN,
    queried: bool = False,
) -> Any:
    """Return the items of all pages. `by` is "cursor", "page", "offset" or "link"."""
    if max_items is not None and max_items < 1:
        raise ToolError(f"At least one item must be asked for, and not {max_items}.")
    counted, skip = by in ("page", "offset"), max(skip or 0, 0)
    # An author who limits the pages has chosen how much to show, as one who limits the items has.
    if max_pages is not None and not need.in_call().required:
        max_items = max_items or _DEFAULT_ITEMS
    limit = ListLimit("max_items", max_items, _DEFAULT_ITEMS, _MOST_ITEMS, need)
    query = active_filter() if queried else None
    reads_all = limit.needed > 1 or active_filter() is not None
    max_pages = max_pages or (_MOST_PAGES if reads_all else _DEFAULT_PAGES)
    if active_filter() and not queried and max_items is None:
        # The filter comes only after later steps have seen this list.
        limit.value = _MOST_ITEMS
    if query:
        query.keep_only(skip, limit.value)
        skip = 0
    # One item more tells whether a list that has to be whole ends exactly at the limit.
    enough = skip + limit.value + (1 if limit.needed > limit.value else 0)

    def ended_in_doubt(reason: str) -> None:
        if len(found[skip:]) < limit.needed:
            raise incomplete(reason)
        current_call().notes.append(f"[There may be more: {reason}.]")

    def ended() -> list[Any]:
        fetched = sum(page.size for page in pages) + (positions[0] if by == "offset" else 0)
        is_from_start = positions[0] <= 1 if by == "page" else counted or not has_own_cursor
        if total and total > max(fetched, 1) and is_from_start and not computes_items:
            note = f"[The server says that there are {total:,} in all, but gave only {fetched:,}.]"
            current_call().notes.append(note)
        return found[skip:]

    position: Any = None
    total: int | None = None
    has_own_cursor = _values_at(request, place).get(str(param)) is not None
    if counted:
        # The request may name its own first page, as when the model asks for a later one.
        given = _values_at(request, place).get(str(param))
        start = as_integer(given, str(param)) if given is not None and start is None else start
        position = int(by == "page") if start is None else start
    if by == "offset":
        position, skip = position + skip, 0
    found: list[Any] = []
    positions: list[Any] = []
    pages: list[_Page] = []
    following = _at_position(request, param, place, position) if counted else request
    for _ in range(max_pages):
        reply = await reply_to(following, parsed=True)
        if not reply.ok:
            # The status is an allowed one, and only some say that there is no such page.
            was_last = bool(pages) and reply.status in _BAD_PAGE and pages[-1].size < pages[0].size
            if pages and reply.status not in _NO_SUCH_PAGE and not was_last:
                ended_in_doubt(f"the next page gave {reply.status_line}")
            return ended() if pages else None
        page = await computed(items, reply.data)
        seen = _Page(len(page), await computed(hash, await computed(repr, page)))
        positions.append(position)
        total = total if pages else stated_total(reply, page, is_paged=True)
        if counted:
            says_more = bool(next and await computed(next, reply.data))
            more = bool(page) and (next is None or says_more)
            position += 1 if by == "page" else len(page)
            # Plain values may well come twice.
            is_repeated = bool(page) and isinstance(page[0], dict) and seen in pages
        else:
            position = unredacted(await computed(next, reply.data)) if next else next_link(reply)
            if position is True:
                raise ToolError("`next` gave true, which is no cursor. The spec needs `by: page`.")
            says_more, more = False, position is not False and position not in (None, "")
            # A scroll keeps its cursor for as long as its pages move on.
            is_repeated = more and position in positions and (not page or seen in pages)
        if not (pages or more) and (
            doubt := await computed(unread_part, structured(reply.data), page, computes_items)
        ):
            ended_in_doubt(doubt)
        if is_repeated or (says_more and not page):
            # Past its end, a server may repeat its last page. Its first, it may never have left.
            if says_more or (page and seen == pages[0]):
                ended_in_doubt("the next page held nothing new")
            return ended()
        found += await computed(query.matching, page) if query else page
        pages.append(seen)
        if not more or (len(found) >= enough and not query):
            break
        if by == "link":
            link = _same_origin(request, reply, position)
            following = replace(request, link=link, options={**request.options, "query": {}})
        else:
            following = _at_position(request, param, place, position)
        if counted and next is None:
            # Nothing has said that this page exists.
            allowed = [*request.options.get("allow", ()), *map(str, _NO_SUCH_PAGE + _BAD_PAGE)]
            following = replace(following, options={**following.options, "allow": allowed})
    kept, has_spare = found[skip : skip + limit.value], len(found) > skip + limit.value
    if more and query:
        current_call().notes.append(f"[Only the first {max_pages:,} pages were read.]")
    elif more or has_spare:
        verb = "may be" if counted and next is None and not has_spare else "are"
        note = f"[There {verb} more than the {len(kept):,} that were fetched.]"
        # A `count` may be that of one page, so a figure that small is no total.
        if total is not None and total > max(skip + len(kept), pages[0].size):
            note = f"[There are more than the {len(kept):,} that were fetched: {total:,} in all.]"
        is_out_of_pages = len(kept) < limit.value
        if skip and is_out_of_pages:
            note += f"\n[This tool's pages reach no further than the first {len(found):,}.]"
        limit.reached(len(kept), note, f"`max_pages` is {max_pages:,}" if is_out_of_pages else "")
        limit.advise(len(kept))
    else:
        return ended()
    return kept


def _values_at(request: Request, place: str) -> Any:
    options: Any = request.options
    return (
        options["json"].get("variables") if options.get("graphql") else options.get(place)
    ) or {}


def _at_position(request: Request, param: str | None, place: str, position: Any) -> Request:
    options: Any = dict(request.options)
    values = {**_values_at(request, place), param: position}
    if options.get("graphql"):
        options["json"] = {**options["json"], "variables": values}
    else:
        options[place] = values
    return replace(request, options=options)


def _same_origin(request: Request, reply: Reply, link: Any) -> str:
    try:
        url = resolve_link(reply.url, str(link))
    except (httpx.InvalidURL, ValueError):
        raise ToolError("The link to the next page is not a valid URL.") from None
    if origin_of(url) != origin_of(httpx.URL(request.link or request.service.url())):
        raise ToolError(f"The next page is on another server ({url.host}), so it was not fetched.")
    return str(url)


async def fetch_records(request: Request) -> Any:
    """Fetch one reply that the model may filter or count."""
    reply = await reply_to(request, parsed=True)
    await computed(note_if_partial, reply)
    return reply.data
