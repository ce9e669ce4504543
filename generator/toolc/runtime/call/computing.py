"""Runs generated code so that heavy work never holds the event loop.

A handler awaits only actions, such as a request. Between two of them it merely computes, and so
that stretch can run in a thread. The actions themselves always run on the loop.
"""

import functools
from collections.abc import Awaitable, Callable, Coroutine, Generator, Iterator
from contextlib import contextmanager, suppress
from typing import Any, ParamSpec, TypeVar

from ..data.files import File
from .background import in_thread
from .state import current_call

_Value = TypeVar("_Value")
_Parameters = ParamSpec("_Parameters")
_THREADS = 4
# Data of about this many characters is worked through in a few milliseconds.
LIGHT_DATA = 20_000


class Action:
    def __init__(self, start: functools.partial[Awaitable[Any]]) -> None:
        self.start = start

    def __await__(self) -> Generator["Action", Any, Any]:
        return (yield self)


def action(
    function: Callable[_Parameters, Awaitable[_Value]],
) -> Callable[_Parameters, Awaitable[_Value]]:
    """Make a coroutine function one that handlers, and only they, may await."""

    @functools.wraps(function)
    def ask(*args: _Parameters.args, **keywords: _Parameters.kwargs) -> Awaitable[_Value]:
        return Action(functools.partial(function, *args, **keywords))

    return ask


@contextmanager
def closed_after(code: Coroutine[Any, Any, Any]) -> Iterator[None]:
    """A call may be cancelled before its code has begun, and Python would warn of that."""
    try:
        yield
    finally:
        # It may also still be running in a thread, and then it ends by itself.
        with suppress(ValueError):
            code.close()


async def run_handler(code: Coroutine[Any, Any, _Value], value: Any = None) -> _Value:
    """`value` is for code that has begun, and waits for the outcome of an action."""

    def resume(value: Any) -> Any:
        try:
            return code.send(value)
        except StopIteration as finished:
            return finished

    with closed_after(code):
        while isinstance(step := await computed(resume, value), Action):
            value = await step.start()
    if not isinstance(step, StopIteration):
        raise TypeError("A handler awaited something that is no action.")
    result: _Value = step.value
    return result


async def computed(function: Callable[..., _Value], *arguments: Any) -> _Value:
    if not current_call().is_heavy:
        return function(*arguments)
    return await in_thread("computing", _THREADS, lambda: function(*arguments))


def weigh(value: Any) -> None:
    """Mark the call as heavy if data that comes into it is large. This looks at little of it."""
    room, waiting = LIGHT_DATA, [value]
    while waiting and room > 0:
        item = waiting.pop()
        if isinstance(item, (str, bytes, File)):
            room -= item.size if isinstance(item, File) else len(item)
        elif isinstance(item, (dict, list, tuple)):
            room -= 20 * len(item)
            if room > 0:
                waiting += [*item, *item.values()] if isinstance(item, dict) else item
    current_call().is_heavy |= room <= 0
