"""Run the function of a `python` step."""

import decimal
import inspect
import threading
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack
from typing import Any, Protocol

from .call import count_action, current_call
from .environment import environment
from .errors import ToolError
from .files import file_digest, map_files
from .functions.outgoing import UNDECODED, undecoded_text
from .gate import Intent, Write
from .models import plain
from .scalars import dump_json
from .string_types import unredacted
from .threads import computed, in_thread, note_size

_THREADS = 64


class ServiceClient(Protocol):
    """A service's client, for as long as a function runs."""

    has_written: bool

    def open(self, may_write: bool) -> AbstractContextManager[Any]: ...


async def run_python(
    function: Callable[..., Any],
    arguments: Mapping[str, Any],
    clients: Mapping[str, ServiceClient] = {},
    writes: bool = False,
) -> Any:
    count_action()
    # The function gets copies, so that it cannot change a table for later calls.
    call, values = current_call(), await computed(lambda: _ordinary(unredacted(plain(arguments))))
    write = Write(0)
    if writes:
        await call.gate.admit(lambda: _intent(function.__name__, map_files(values, file_digest)))
        write = call.gate.begin()
    observe = environment().watch("python", (function.__name__, writes))

    # Of a thread that starts the function and a call that gives up, only one gets this.
    turn = threading.Lock()

    def start() -> Any:
        if not turn.acquire(blocking=False):
            return None
        try:
            return function(**values)
        except StopIteration as error:
            # A future cannot carry this one, and would never end.
            raise RuntimeError("The function raised StopIteration.") from error

    def run_in_thread() -> Any:
        result = start()
        return result if inspect.isawaitable(result) else plain(result)

    write.outcome = "unknown"
    try:
        with ExitStack() as stack:
            values |= {k: stack.enter_context(client.open(writes)) for k, client in clients.items()}
            stack.enter_context(decimal.localcontext(decimal.Context()))
            is_async = inspect.iscoroutinefunction(function)
            result = start() if is_async else await in_thread("steps", _THREADS, run_in_thread)
            if inspect.isawaitable(result):
                result = plain(await result)
    except ToolError:
        write.outcome = "refused"
        raise
    finally:
        if turn.acquire(blocking=False):
            write.outcome = "unsent"
    # Its requests have their own outcomes. Here "refused" only stops it from running again.
    write.outcome = "refused" if any(client.has_written for client in clients.values()) else "done"
    note_size(result)
    result = await computed(call.secrets.redact, result)
    observe(result)
    return result


def _ordinary(value: Any) -> Any:
    """Give a function plain strings, without the rules that expressions have for marked ones."""
    if isinstance(value, dict):
        return {key: _ordinary(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_ordinary(item) for item in value]
    if isinstance(value, str) and UNDECODED.search(value):
        raise undecoded_text("A value")
    return str(value) if isinstance(value, str) else value


def _intent(name: str, values: Mapping[str, Any]) -> Intent:
    parts = {f"`{key}`": dump_json(value) for key, value in values.items()}
    return Intent(f"{name} {dump_json(values)}", parts)
