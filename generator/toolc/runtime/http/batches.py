"""One request for each item of a list."""

import asyncio
from collections.abc import Sequence
from typing import Any

from ..call.computing import action
from ..call.state import current_call
from ..data.errors import ToolError
from .sending import admitted, deliver
from .services import Request


@action
async def fetch_each(requests: Sequence[Request], max_items: int = 20, concurrency: int = 5) -> Any:
    """Return the replies in the order of the requests."""
    if len(requests) > max_items:
        if any(request.writes for request in requests):
            raise ToolError(
                f"That is {len(requests):,} items, and {max_items} is the most at once."
            )
        note = f"[Only the first {max_items} of {len(requests):,} items were looked up.]"
        current_call().notes.append(note)
    messages = await admitted(requests[:max_items])
    replies: list[Any] = [None] * len(messages)
    waiting, failures = iter(enumerate(messages)), list[Exception]()

    async def work() -> None:
        # After a failure nothing new is begun, but what is under way is not cut off.
        for index, message in waiting:
            if failures:
                return
            try:
                replies[index] = (await deliver(requests[index], message, parsed=True)).data
            except Exception as error:
                failures.append(error)

    async with asyncio.TaskGroup() as workers:
        for _ in range(concurrency):
            workers.create_task(work())
    if failures:
        raise failures[0]
    return replies
