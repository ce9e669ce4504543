"""Hooks that only a package built for a test, a probe or a trace calls."""

from collections.abc import Callable
from typing import Any

from .call import current_call
from .environment import world
from .gate import Intent
from .models import plain


def watched(site: int, compute: Callable[[], Any]) -> Any:
    try:
        value = compute()
    except Exception as error:
        world().watch("failure", (site, error))
        raise
    world().watch("value", (site, value))
    return value


def watched_step(site: int) -> Callable[[Any], Any]:
    """Say that a step begins. What is returned passes its value on."""
    heard = world().watch("step", site)

    def ended(value: Any) -> Any:
        heard(value)
        return value

    return ended


def has_stand_in(step: str) -> bool:
    return step in world().stand_ins


async def stand_in(step: str, writes: bool = False) -> Any:
    if writes:
        gate = current_call().gate
        await gate.admit(lambda: Intent(step, {}))
        gate.begin().fate = "done"
    world().watch("stand-in", step)
    return plain(world().stand_ins[step])
