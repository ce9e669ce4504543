"""Follows a paged reply, always within bounds."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import httpx

from ..call.computing import action, computed
from ..call.state import advise_on_cut, current_call
from ..data.errors import ToolError
from ..data.marked import unblanked
from ..functions.values import as_integer
from .connections import origin_of
from .link_header import next_link
from .page_signs import unread_parts
from .replies import Reply
from .sending import reply_to
from .services import Request

_NO_SUCH_PAGE = (404, 416)
# Some servers say so with these, and others that they page no deeper.
_BAD_PAGE = (400, 422)


@action
async def fetch_pages(
    request: Request,
    by: str,
    items: Callable[[Any], list[Any]],
    *,
    next: Callable[[Any], Any] | None = None,
    param: str | None = None,
    place: str = "query",
    start: int | None = None,
    skip: int | None = None,
    max_items: int = 100,
    max_pages: int = 10,
    computes_items: bool = False,
) -> Any:
    """Return the items of all pages. `by` is "cursor", "page", "offset" or "link"."""
    if max_items < 1:
        raise ToolError(f"At least one item must be asked for, and not {max_items}.")
    counted, skip, notes = by in ("page", "offset"), max(skip or 0, 0), current_call().notes
    position: Any = None
    if counted:
        # The request may name its own first page, as when the model asks for a later one.
        given = _values_at(request, place).get(str(param))
        start = as_integer(given, str(param)) if given is not None and start is None else start
        position = int(by == "page") if start is None else start
    if by == "offset":
        position, skip = position + skip, 0
    found: list[Any] = []
    positions: list[Any] = []
    pages: list[list[Any]] = []
    following = _at_position(request, param, place, position) if counted else request
    for _ in range(max_pages):
        reply = await reply_to(following, parsed=True)
        if not reply.ok:
            # The status is an allowed one, and only some say that there is no such page.
            if pages and reply.status not in _NO_SUCH_PAGE:
                count = len(found[skip:])
                notes.append(f"[There may be more than these {count:,}: {reply.status_line}.]")
            return found[skip:] if pages else None
        page = await computed(items, reply.data)
        positions.append(position)
        if counted:
            says_more = bool(next and await computed(next, reply.data))
            more = bool(page) and (next is None or says_more)
            position += 1 if by == "page" else len(page)
            # Plain values may well come twice.
            is_repeated = bool(page) and isinstance(page[0], dict) and page in pages
        else:
            position = unblanked(await computed(next, reply.data)) if next else next_link(reply)
            if position is True:
                raise ToolError("`next` gave true, which is no cursor. The spec needs `by: page`.")
            says_more, more = False, position is not False and position not in (None, "")
            # A scroll keeps its cursor for as long as its pages move on.
            is_repeated = more and position in positions and (not page or page in pages)
        if not (pages or more):
            notes += await computed(unread_parts, reply.data, page, computes_items)
        if is_repeated or (says_more and not page):
            # Past its end, a server may repeat its last page. Its first, it may never have left.
            if says_more or (page and page == pages[0]):
                notes.append("[There may be more, but the next page held nothing new.]")
            return found[skip:]
        found += page
        pages.append(page)
        if not more or len(found) >= skip + max_items:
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
    kept, has_spare = found[skip : skip + max_items], len(found) > skip + max_items
    if more or has_spare:
        verb = "may be" if counted and next is None and not has_spare else "are"
        notes.append(f"[There {verb} more than the {len(kept):,} that were fetched.]")
        if skip and len(kept) < max_items:
            notes.append(f"[This tool's pages reach no further than the first {len(found):,}.]")
        advise_on_cut()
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
        url = reply.url.join(str(link))
    except (httpx.InvalidURL, ValueError):
        raise ToolError("The link to the next page is not a valid URL.") from None
    if origin_of(url) != origin_of(httpx.URL(request.link or request.service.url())):
        raise ToolError(f"The next page is on another server ({url.host}), so it was not fetched.")
    return str(url)
