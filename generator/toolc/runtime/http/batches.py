"""One request for each item of a list."""

from collections.abc import Callable, Sequence
from typing import Any

from ..call.branches import in_branches, item_names, within_bounds
from ..call.computing import action, computed
from .sending import admitted, deliver
from .services import Request


@action
async def fetch_each(
    items: Sequence[Any],
    request_for: Callable[[Any], Request],
    *,
    max_items: int = 20,
    concurrency: int = 5,
    writes: bool = False,
) -> list[Any]:
    """Make every request before any is sent, so that writes are approved as one."""
    items = within_bounds(items, max_items, writes)
    requests = await computed(lambda: [request_for(item) for item in items])
    messages = await admitted(requests)

    async def fetch_one(at: int) -> Any:
        return (await deliver(requests[at], messages[at], parsed=True)).data

    return await in_branches(item_names(items), fetch_one, concurrency, writes)
