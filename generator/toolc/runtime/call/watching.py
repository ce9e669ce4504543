"""Tells the world what a handler computes. Only a package for a probe or a trace holds this."""

from collections.abc import Callable
from typing import Any

from .world import world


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
