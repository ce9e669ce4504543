"""Repeats a read until its reply says that the waiting is over."""

from collections.abc import Callable
from typing import Any

from ..call.computing import action, computed
from ..call.progress import report_progress
from ..call.world import world
from ..data.errors import ToolError
from .exchange import retry_after
from .sending import reply_to
from .services import Request


@action
async def poll_until(
    request: Request,
    until: Callable[[Any], object],
    *,
    every: float = 1,
    timeout: float = 30,
    otherwise: Callable[[Any], str] | None = None,
    shows_path: bool = True,
) -> Any:
    started, name = world().now(), request.service.name
    while True:
        reply = await reply_to(request, parsed=True)
        if await computed(until, reply.data):
            return reply.data
        waited, asked = world().now() - started, retry_after(reply.headers) or 0
        # The last look is at the timeout itself, unless the server asks for longer than that.
        if waited >= timeout or waited + asked > timeout:
            break
        await report_progress(f"Waiting for `{name}` ({waited:.0f} s of at most {timeout:g} s).")
        await world().sleep(max(min(every, timeout - waited), asked))
    if otherwise:
        raise ToolError(await computed(otherwise, reply.data))
    where = f" at {reply.url.path}" if shows_path else ""
    when = f"in {asked:.0f} s" if asked else "later"
    raise ToolError(
        f"It is still running after {waited:.0f} s. Ask `{name}` for its state{where} {when};"
        " do not start it again."
    )
