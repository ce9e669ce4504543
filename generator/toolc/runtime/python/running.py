"""Runs the function of a `python` step."""

import decimal
import functools
import inspect
import sys
import threading
import types
from collections.abc import Callable, Mapping
from typing import Any

from ..call.background import in_thread
from ..call.computing import action, computed, weigh
from ..call.gate import Intent, Write
from ..call.state import count_action, current_call
from ..call.world import world
from ..data.arguments import plain
from ..data.errors import ToolError
from ..data.exact import dump_json
from ..data.file_forms import file_digest, map_files
from ..data.files import File
from ..data.marked import unblanked

_THREADS = 64


def embedded_module(name: str, source: str) -> Any:
    """Stand in for a step's module inside a single file. Its code runs when it is first used."""

    @functools.cache
    def load() -> types.ModuleType:
        module = types.ModuleType(f"_toolc_{name}_{id(load):x}")
        module.__dict__.update(__tool_error__=ToolError, __file_class__=File)
        # Dataclasses and pydantic look a class's module up by name.
        sys.modules[module.__name__] = module
        exec(compile(source, f"<{name}>", "exec"), module.__dict__)
        return module

    stand_in = types.ModuleType(name)
    stand_in.__dict__["__getattr__"] = lambda attribute: getattr(load(), attribute)
    return stand_in


@action
async def run_python(
    function: Callable[..., Any], arguments: Mapping[str, Any], writes: bool = False
) -> Any:
    count_action()
    # The function gets copies, so that it cannot change a table for later calls.
    call, values = current_call(), await computed(lambda: unblanked(plain(arguments)))
    write = Write(0)
    if writes:
        await call.gate.admit(lambda: _intent(function.__name__, map_files(values, file_digest)))
        write = call.gate.begin()
    heard = world().watch("python", (function.__name__, writes))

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

    write.fate = "unknown"
    try:
        with decimal.localcontext(decimal.Context()):
            is_async = inspect.iscoroutinefunction(function)
            result = start() if is_async else await in_thread("steps", _THREADS, run_in_thread)
            if inspect.isawaitable(result):
                result = plain(await result)
    except ToolError:
        write.fate = "refused"
        raise
    finally:
        if turn.acquire(blocking=False):
            write.fate = "unsent"
    write.fate = "done"
    weigh(result)
    result = await computed(call.secrets.blanked, result)
    heard(result)
    return result


def _intent(name: str, values: Mapping[str, Any]) -> Intent:
    parts = {f"`{key}`": dump_json(value) for key, value in values.items()}
    return Intent(f"{name} {dump_json(values)}", parts)
