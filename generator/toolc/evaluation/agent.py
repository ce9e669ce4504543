"""Puts the questions to a function of the user's, which runs its own model and tools."""

import asyncio
import importlib
import inspect
import logging
import reprlib
import sys
import time
import traceback
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from toolc.evaluation.isolation import environment, writes_drafted
from toolc.evaluation.questions import Question
from toolc.evaluation.scoring import Attempt, Call
from toolc.runtime.call import LOG
from toolc.runtime.context import context_variable
from toolc.runtime.execution import Execution
from toolc.runtime.scalars import dump_json, shorten

_LIMIT = ContextVar[asyncio.Timeout | None]("toolc_question_limit", default=None)


class NoAgent(Exception):
    pass


def ask_agent(
    name: str, questions: list[Question], timeout: float | None, on_done: Callable[[], None]
) -> list[Attempt]:
    """Ask one question at a time, so that a call in any thread belongs to a known question."""
    attempts = []
    with (
        writes_drafted() as safeguards,
        redirect_stdout(sys.stderr),
        _loaded(name) as function,
        asyncio.Runner() as runner,
    ):
        for question in questions:
            attempt, started = Attempt(), time.monotonic()
            context = {
                context_variable(key): value if isinstance(value, str) else dump_json(value)
                for key, value in question.context.items()
            }
            try:
                # The safeguards are set anew, because the agent may have loaded a .env file.
                with environment(context | safeguards), _calls_noted(attempt.calls):
                    answer = function(question.ask)
                    if inspect.isawaitable(answer):
                        answer = runner.run(_answered(answer, timeout))
            except (Exception, SystemExit, asyncio.CancelledError) as error:
                attempt.error = f"the agent raised {shorten(repr(error), 300)}"
            else:
                if isinstance(answer, str):
                    attempt.answer = answer
                else:
                    attempt.error = f"the agent returned {type(answer).__name__}, not text"
            # A function that blocks cannot be stopped, so it is failed when it returns.
            if timeout and time.monotonic() - started >= timeout:
                attempt.error = f"the agent gave no answer within {timeout:g} s"
            attempts.append(attempt)
            on_done()
    return attempts


async def _answered(answer: Awaitable[Any], timeout: float | None) -> Any:
    """A thread outlives the timeout, and its calls must not count for the next question."""
    _LIMIT.set(limit := asyncio.timeout(timeout))
    async with limit:
        return await answer


@contextmanager
def _loaded(name: str) -> Iterator[Callable[[str], Any]]:
    source, _, attribute = name.rpartition(":")
    if not (source and attribute):
        raise NoAgent(f"`{name}` is not of the form file.py:function or module:function.")
    file = Path(source).resolve() if source.endswith(".py") else None
    if file and not file.is_file():
        raise NoAgent(f"There is no file `{source}`.")
    before = list(sys.path)
    sys.path[:0] = [*([str(file.parent)] if file else []), str(Path.cwd())]
    try:
        try:
            module = importlib.import_module(file.stem if file else source)
        except (Exception, SystemExit) as error:
            raise NoAgent(f"Importing `{source}` raised {error!r}.") from None
        if file and Path(getattr(module, "__file__", None) or "").resolve() != file:
            raise NoAgent(f"Another module is already named `{file.stem}`. Rename `{source}`.")
        if not callable(function := getattr(module, attribute, None)):
            raise NoAgent(f"`{source}` has no function `{attribute}`.")
        yield function
    finally:
        sys.path[:] = before


@contextmanager
def _calls_noted(calls: list[Call]) -> Iterator[None]:
    """Listen to the log, the one thing that all packages share, whenever they are imported."""
    level, disabled, shown_from = LOG.level, LOG.disabled, LOG.getEffectiveLevel()
    silenced = logging.root.manager.disable

    def note(record: logging.LogRecord) -> bool:
        is_late = (limit := _LIMIT.get()) is not None and limit.expired()
        if "call_id" in (fields := vars(record)):
            call = _reported_call(fields["tool_name"], fields["outcome"])
            if not is_late or call.outcome == "cancelled":
                calls.append(call)
        return not disabled and record.levelno >= max(shown_from, silenced + 1)

    LOG.addFilter(note)
    LOG.setLevel(min(shown_from, logging.INFO))
    LOG.disabled = False
    logging.disable(min(silenced, logging.DEBUG))
    try:
        yield
    finally:
        LOG.removeFilter(note)
        LOG.setLevel(level)
        LOG.disabled = disabled
        logging.disable(silenced)


def _reported_call(tool: str, outcome: str) -> Call:
    """Read the call that is being logged from the frame that runs it.

    Arguments and results are kept out of log records, which a host may send anywhere.
    """
    frames = (frame for frame, _ in traceback.walk_stack(inspect.currentframe()))
    running = next(f for f in frames if f.f_code.co_qualname == Execution.run.__qualname__).f_locals
    execution, result = running["self"], running.get("result")
    # Arguments that passed the check are plain data, in whatever form the host gave them.
    given = running["arguments"] if outcome == "invalid" else execution.arguments
    try:
        arguments = given if isinstance(given, str) else dump_json(given)
    except (TypeError, ValueError, RecursionError):
        arguments = reprlib.repr(given)
    return Call(tool, arguments, outcome, result.text if result and result.is_error else None)
