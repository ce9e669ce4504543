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
from .replies import Reply
from .sending import reply_to
from .services import Request

_NO_SUCH_PAGE = (404, 416)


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
    max_items: int = 100,
    max_pages: int = 10,
) -> Any:
    """Return the items of all pages. `by` is "cursor", "page", "offset" or "link"."""
    if max_items < 1:
        raise ToolError(f"At least one item must be asked for, and not {max_items}.")
    counted = by in ("page", "offset")
    position: Any = None
    if counted:
        # The request may name its own first page, as when the model asks for a later one.
        given = request.options.get("query", {}).get(str(param))
        start = as_integer(given, str(param)) if given is not None and start is None else start
        position = int(by == "page") if start is None else start
    found: list[Any] = []
    # The position and the items of each page so far.
    seen: list[tuple[Any, list[Any]]] = []
    following = _at_position(request, param, place, position) if counted else request
    for _ in range(max_pages):
        reply = await reply_to(following, parsed=True)
        if not reply.ok:
            # The status is an allowed one, and only some say that there is no such page.
            if seen and reply.status not in _NO_SUCH_PAGE:
                note = f"[There may be more than these {len(found):,}: {reply.status_line}.]"
                current_call().notes.append(note)
            return found if seen else None
        page = await computed(items, reply.data)
        if (position, page) in seen:
            # A scroll keeps its cursor while its pages move on, but this server goes in a circle.
            return found
        found += page
        seen.append((position, page))
        if counted:
            more = bool(page) and (next is None or bool(await computed(next, reply.data)))
            position += 1 if by == "page" else len(page)
        else:
            position = unblanked(await computed(next, reply.data)) if next else next_link(reply)
            if position is True:
                raise ToolError("`next` gave true, which is no cursor. The spec needs `by: page`.")
            is_stuck = not page and any(position == earlier for earlier, _ in seen)
            more = position is not False and position not in (None, "") and not is_stuck
        if not more or len(found) >= max_items:
            break
        if by == "link":
            link = _same_origin(request, reply, position)
            following = replace(request, link=link, options={**request.options, "query": {}})
        else:
            following = _at_position(request, param, place, position)
        if counted and next is None:
            # Nothing has said that this page exists.
            allowed = [*request.options.get("allow", ()), *map(str, _NO_SUCH_PAGE)]
            following = replace(following, options={**following.options, "allow": allowed})
    if more or len(found) > max_items:
        unsure = counted and next is None and len(found) <= max_items
        count = min(len(found), max_items)
        note = f"[There {'may be' if unsure else 'are'} more than the {count:,} that were fetched.]"
        current_call().notes.append(note)
        advise_on_cut()
    return found[:max_items]


def _at_position(request: Request, param: str | None, place: str, position: Any) -> Request:
    options: Any = dict(request.options)
    if options.get("graphql"):
        variables = {**options["json"].get("variables", {}), param: position}
        options["json"] = {**options["json"], "variables": variables}
    else:
        options[place] = {**(options.get(place) or {}), param: position}
    return replace(request, options=options)


def _same_origin(request: Request, reply: Reply, link: Any) -> str:
    try:
        url = reply.url.join(str(link))
    except (httpx.InvalidURL, ValueError):
        raise ToolError("The link to the next page is not a valid URL.") from None
    if origin_of(url) != origin_of(httpx.URL(request.link or request.service.url())):
        raise ToolError(f"The next page is on another server ({url.host}), so it was not fetched.")
    return str(url)
