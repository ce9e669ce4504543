"""Values that are stored with a draft, so that its approval sees what its preview saw."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from .state import current_call

# Names the branch of a call that is running. Branches overlap, so each counts for itself.
BRANCH = ContextVar("toolc_branch", default="")


def next_key(kind: str) -> str:
    turns, name = current_call().turns, f"{BRANCH.get()}/{kind}"
    turns[name] = turns.get(name, 0) + 1
    return f"{name} {turns[name]}"


def kept(kind: str, make: Callable[[], Any], once: bool = False) -> Any:
    """Return the next value of a kind, or with `once` the call's only one."""
    values, key = current_call().kept, kind if once else next_key(kind)
    return values[key] if key in values else values.setdefault(key, make())
