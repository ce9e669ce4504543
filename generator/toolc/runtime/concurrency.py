"""Concurrent steps: `each` and `parallel`."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from typing import Any

from .call import current_call
from .drafts.snapshots import BRANCH, next_key
from .environment import environment
from .errors import ToolError
from .files import file_digest, map_files
from .layout import pick_fields
from .scalars import brief, dump_json
from .threads import computed
from .truncation import SHOWN, ListLimit, Need

_DEFAULT_ITEMS = 20
_MOST_ITEMS = 1000


def within_limit(
    items: Sequence[Any], max_items: int | None, writes: bool, need: Need
) -> Sequence[Any]:
    if writes:
        if len(items) > (most := max_items or _DEFAULT_ITEMS):
            raise ToolError(
                f"That is {len(items):,} items, and {most} is the most at once (`max_items`)."
            )
        return items
    limit = ListLimit("max_items", max_items, _DEFAULT_ITEMS, _MOST_ITEMS, need)
    if len(items) > limit.value:
        note = f"[Only the first {limit.value:,} of {len(items):,} items were looked up.]"
        limit.reached(limit.value, note)
    return items[: limit.value]


def item_names(items: Sequence[Any]) -> list[str]:
    # The model is not to see a value of the context or the memory.
    private = repr([current_call().context, current_call().memory])
    shown = [
        "" if isinstance(item, dict | list) or str(item) in private else f" ({brief(item)})"
        for item in items
    ]
    return [f"Item {number} of {len(items)}{text}" for number, text in enumerate(shown, 1)]


async def for_each(
    items: Sequence[Any],
    step: Callable[[Any], Coroutine[Any, Any, Any]],
    *,
    max_items: int | None = None,
    concurrency: int = 5,
    writes: bool = False,
    need: Need = SHOWN,
    fields: Sequence[str] = (),
) -> list[Any]:
    """`fields` are all that a write reads of an item, if that is known."""
    items, gate = within_limit(items, max_items, writes, need), current_call().gate
    if writes:
        # The gate sees only the first write, and the person approves those for all the items.
        used = pick_fields(items, fields) if fields else items
        gate.lists.append(await computed(lambda: dump_json(map_files(used, file_digest))))
    try:
        return await in_branches(item_names(items), lambda at: step(items[at]), concurrency, writes)
    finally:
        if writes:
            gate.lists.pop()


async def together(steps: Mapping[str, Callable[[], Coroutine[Any, Any, Any]]]) -> Any:
    starts = list(steps.values())
    return await in_branches(list(steps), lambda at: starts[at](), len(starts), False)


async def in_branches(
    names: Sequence[str], run: Callable[[int], Awaitable[Any]], concurrency: int, writes: bool
) -> list[Any]:
    """Return the branches' values in order. The first failure ends them, and names its branch."""
    values: list[Any] = [None] * len(names)
    waiting, failures = iter(range(len(names))), list[BaseException]()
    parent, gate = next_key("branch"), current_call().gate

    async def work(until_admitted: bool = False) -> None:
        for at in waiting:
            token = BRANCH.set(f"{parent}.{at}")
            try:
                values[at] = await run(at)
            except Exception as error:
                if isinstance(error, ToolError) and error is not gate.refusal:
                    error.args = (f"{names[at]}: {error}",)
                failures.append(error)
                if writes:
                    gate.unfinished.add(parent)
                # A write that is under way is not cut off, as its outcome would be lost.
                if not writes:
                    raise
            finally:
                BRANCH.reset(token)
            if failures or (until_admitted and gate.check is None):
                return

    # Which write comes first must not depend on a race, as approval compares it.
    if writes and gate.check is not None:
        await work(until_admitted=True)
    try:
        async with asyncio.TaskGroup() as workers:
            for _ in range(
                0 if failures else min(concurrency, environment().max_branches, len(names))
            ):
                workers.create_task(work())
    except ExceptionGroup:
        raise failures[0] from None
    if failures:
        raise failures[0]
    return values
