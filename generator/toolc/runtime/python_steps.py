"""Runs the function of a `python` step."""

import asyncio
import decimal
import functools
import inspect
import sys
import types
from collections.abc import Callable, Mapping
from typing import Any

from .arguments import plain
from .calls import current_call
from .errors import ToolError
from .exact import dump_json


def embedded_module(name: str, source: str) -> Any:
    """Stand in for a step's module inside a single file. Its code runs when it is first used."""

    @functools.cache
    def load() -> types.ModuleType:
        module = types.ModuleType(f"_toolc_{name}_{id(load):x}")
        module.__dict__["__tool_error__"] = ToolError
        # Dataclasses and pydantic look a class's module up by name.
        sys.modules[module.__name__] = module
        exec(compile(source, f"<{name}>", "exec"), module.__dict__)
        return module

    stand_in = types.ModuleType(name)
    stand_in.__dict__["__getattr__"] = lambda attribute: getattr(load(), attribute)
    return stand_in


async def run_python(
    function: Callable[..., Any], arguments: Mapping[str, Any], writes: bool = False
) -> Any:
    # The function gets copies, so that it cannot change a table for later calls.
    call, values = current_call(), plain(arguments)
    if writes:
        await call.before_write(f"{function.__name__} {dump_json(values)}")
        call.writes_begun += 1

    def run_in_thread() -> Any:
        try:
            result = function(**values)
        except StopIteration as error:
            # A future cannot carry this one, and would never end.
            raise RuntimeError("The function raised StopIteration.") from error
        return result if inspect.isawaitable(result) else plain(result)

    try:
        with decimal.localcontext(decimal.Context()):
            is_async = inspect.iscoroutinefunction(function)
            result = function(**values) if is_async else await asyncio.to_thread(run_in_thread)
            if inspect.isawaitable(result):
                result = plain(await result)
    except ToolError:
        raise
    except BaseException:
        call.writes_in_doubt += writes
        raise
    call.writes_done += writes
    return result
