"""One request for each item of a list."""

from collections.abc import Callable, Sequence
from typing import Any

from ..call.branches import in_branches, item_names, within_limit
from ..call.computing import action, computed
from ..call.truncation import SHOWN, Need
from .sending import admitted, deliver
from .services import Request


@action
async def fetch_each(
    items: Sequence[Any],
    request_for: Callable[[Any], Request],
    *,
    max_items: int | None = None,
    concurrency: int = 5,
    writes: bool = False,
    need: Need = SHOWN,
) -> list[Any]:
    """Make every request before any is sent, so that writes are approved as one."""
    items = within_limit(items, max_items, writes, need)
    requests = await computed(lambda: [request_for(item) for item in items])
    messages = await admitted(requests)

    async def fetch_one(at: int) -> Any:
        reply = await deliver(requests[at], messages[at], parsed=any(need))
        return reply.data if any(need) else None

    return await in_branches(item_names(items), fetch_one, concurrency, writes)
