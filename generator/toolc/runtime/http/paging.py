"""Follows a paged reply, always within bounds."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import httpx

from ..call.computing import action, computed
from ..call.state import current_call
from ..data.errors import ToolError
from ..data.marked import unblanked
from ..functions.values import as_integer
from .connections import origin_of
from .replies import Reply
from .sending import reply_to
from .services import Request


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
    seen: list[Any] = []
    following = _at_position(request, param, place, position) if counted else request
    for _ in range(max_pages):
        reply = await reply_to(following, parsed=True)
        if not reply.ok:
            # The status is an allowed one. Only a 404 says that there is no such page.
            if seen and reply.status != 404:
                note = f"[There may be more than these {len(found):,}: {reply.status_line}.]"
                current_call().notes.append(note)
            return found if seen else None
        page = await computed(items, reply.data)
        found += page
        seen.append(position)
        if counted:
            more = bool(page) and (next is None or bool(await computed(next, reply.data)))
            position += 1 if by == "page" else len(page)
        else:
            position = unblanked(await computed(next, reply.data)) if next else _next_link(reply)
            if position is True:
                raise ToolError("`next` gave true, which is no cursor. The spec needs `by: page`.")
            more = position is not False and position not in (None, "", *seen)
        if not more or len(found) >= max_items:
            break
        if by == "link":
            link = _same_origin(request, reply, position)
            following = replace(request, link=link, options={**request.options, "query": {}})
        else:
            following = _at_position(request, param, place, position)
    if more or len(found) > max_items:
        unsure = counted and next is None and len(found) <= max_items
        count = min(len(found), max_items)
        note = f"[There {'may be' if unsure else 'are'} more than the {count:,} that were fetched.]"
        current_call().notes.append(note)
    return found[:max_items]


def _at_position(request: Request, param: str | None, place: str, position: Any) -> Request:
    options: Any = dict(request.options)
    if options.get("graphql"):
        variables = {**options["json"].get("variables", {}), param: position}
        options["json"] = {**options["json"], "variables": variables}
    else:
        options[place] = {**(options.get(place) or {}), param: position}
    return replace(request, options=options)


def _next_link(reply: Reply) -> str | None:
    for url, parameters in re.findall(r"<([^>]*)>([^<]*)", reply.headers.get("link", "")):
        relations = re.search(r'(?i)\brel\s*=\s*(?:"([^"]*)"|([^\s;,]+))', parameters)
        if relations and "next" in (relations[1] or relations[2] or "").lower().split():
            return str(url)
    return None


def _same_origin(request: Request, reply: Reply, link: Any) -> str:
    try:
        url = reply.url.join(str(link))
    except (httpx.InvalidURL, ValueError):
        raise ToolError("The link to the next page is not a valid URL.") from None
    if origin_of(url) != origin_of(httpx.URL(request.link or request.service.url())):
        raise ToolError(f"The next page is on another server ({url.host}), so it was not fetched.")
    return str(url)
