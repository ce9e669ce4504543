"""The block around each step of a handler. It names the step in logs, traces and drafts."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from .call import current_call
from .errors import ToolError
from .gate import CURRENT_STEP
from .monitoring import step_span

# The running tool's marker in `Gate.unfinished`.
TOOL_RUN: ContextVar[object] = ContextVar("toolc_tool_run")


@contextmanager
def step(name: str, is_last_write: bool = False) -> Iterator[None]:
    gate, outer = current_call().gate, CURRENT_STEP.get()
    # A called tool's step is named after the step that called it.
    token = CURRENT_STEP.set(f"{outer} > {name}" if outer else name)
    earlier = len(gate.writes)
    try:
        with step_span(name):
            yield
    except BaseException as error:
        if isinstance(error, ToolError):
            error.step = error.step or CURRENT_STEP.get()
        else:
            vars(error).setdefault("toolc_step", CURRENT_STEP.get())
        outcomes = {write.outcome for write in gate.writes[earlier:]}
        # A write is done even if its reply cannot be read.
        is_last_write = is_last_write and outcomes == {"done"}
        raise
    finally:
        CURRENT_STEP.reset(token)
        if is_last_write:
            no_more_writes()


def no_more_writes() -> None:
    """Record that the running tool has made or skipped its last write."""
    current_call().gate.unfinished.discard(TOOL_RUN.get(None))
