"""Run the function of a `python` step."""

import decimal
import inspect
import threading
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack
from typing import Any, Protocol

from .call import count_action, current_call
from .drafts.journal import journal_entry
from .drafts.snapshots import BRANCH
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
    without_secrets: Mapping[str, Any] | None = None,
) -> Any:
    count_action()
    # The function gets copies, so that it cannot change a table for later calls.
    call, values = current_call(), await computed(lambda: _ordinary(unredacted(plain(arguments))))

    def intent() -> Intent:
        return _intent(function.__name__, map_files(plain(without_secrets) or values, file_digest))

    write = Write(0)
    if writes:
        await call.gate.admit(intent)
        write = call.gate.begin()
    entry = journal_entry("python", write if writes else None, intent)
    if entry.earlier is not None:
        return entry.replay()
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
            # Its requests are numbered apart, as a resume may skip the whole function.
            stack.callback(BRANCH.reset, BRANCH.set(entry.key or BRANCH.get()))
            values |= {k: stack.enter_context(client.open(writes)) for k, client in clients.items()}
            stack.enter_context(decimal.localcontext(decimal.Context()))
            is_async = inspect.iscoroutinefunction(function)
            result = start() if is_async else await in_thread("steps", _THREADS, run_in_thread)
            if inspect.isawaitable(result):
                result = plain(await result)
    except Exception as error:
        if call.journal:
            call.journal.forget_refusals(entry.key)
        if isinstance(error, ToolError):
            write.outcome = "refused"
            error.logged_as("the Python step refused")
        raise
    finally:
        write.has_inner_writes = any(client.has_written for client in clients.values())
        if turn.acquire(blocking=False):
            write.outcome = "unsent"
    # Its requests have their own outcomes. Here "refused" only stops it from running again.
    write.outcome = "refused" if write.has_inner_writes else "done"
    note_size(result)
    result = await computed(call.secrets.redact, result)
    # A function whose requests are the writes runs again on a resume, and those are replayed.
    if not write.has_inner_writes:
        entry.record(result)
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
