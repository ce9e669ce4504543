"""Hooks that only a package built for a test, a probe or a trace calls."""

from collections.abc import Callable
from typing import Any

from .call import current_call
from .environment import environment
from .gate import Intent
from .models import plain


def watched(site: int, compute: Callable[[], Any]) -> Any:
    try:
        value = compute()
    except Exception as error:
        environment().watch("failure", (site, error))
        raise
    environment().watch("value", (site, value))
    return value


def watched_step(site: int) -> Callable[[Any], Any]:
    """Say that a step begins. What is returned passes its value on."""
    observe = environment().watch("step", site)

    def ended(value: Any) -> Any:
        observe(value)
        return value

    return ended


def has_stand_in(step: str) -> bool:
    return step in environment().stand_ins


async def stand_in(step: str, writes: bool = False) -> Any:
    if writes:
        gate = current_call().gate
        await gate.admit(lambda: Intent(step, {}))
        gate.begin().outcome = "done"
    environment().watch("stand-in", step)
    return plain(environment().stand_ins[step])
