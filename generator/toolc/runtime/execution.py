"""Runs one call from its arguments to its result. Nothing but cancellation escapes."""

import asyncio
import decimal
import hashlib
import os
import time
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from .arguments import ALREADY_CHECKED, plain
from .auth import context_variable, supplied_context
from .calls import CURRENT_CALL, LOG, Call
from .draft_store import DraftStore
from .errors import ArgumentError, LimitError, RuleError, ToolError
from .exact import ARITHMETIC, dump_json, is_number
from .handlers import Handler
from .layout import cut_text
from .limits import duration_text, spend
from .monitoring import CallEvent, call_span, report_call
from .schemas import Schema, schema_types
from .services import DEFAULT_TIMEOUT
from .validation import check_value, checked_arguments

_OUTCOMES = ((ArgumentError, "invalid"), (RuleError, "refused"), (LimitError, "limited"))


@dataclass(frozen=True)
class Result:
    text: str
    is_error: bool = False
    # Set when the call stopped before a write, to wait for a person's approval.
    draft_id: str | None = None
    preview: str | None = None

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Package:
    """What the tools of one generated package share."""

    name: str
    context: Mapping[str, Schema]
    load: Callable[[str], Handler]


@dataclass(frozen=True)
class Runnable:
    name: str
    parameters: Schema
    package: Package
    handler: Callable[[], Handler]
    confirm: bool
    writes: bool
    revision: str


class _Drafted(Exception):
    def __init__(self, result: Result) -> None:
        self.result = result


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


class Execution:
    """A call by the model. Its first write, if it needs confirming, ends it with a draft."""

    def __init__(self, tool: Runnable) -> None:
        self.tool = tool
        self.call = Call()
        self.outcome = "ok"
        self.arguments: dict[str, Any] = {}

    async def run(self, arguments: Any, strict: bool = False) -> Result:
        token, started = CURRENT_CALL.set(self.call), time.perf_counter()
        try:
            with call_span(self.tool.name) as span, decimal.localcontext(ARITHMETIC):
                result = self._finished(await self._attempt(arguments, strict))
                draft_id = result.draft_id or self.call.draft_id
                seconds = time.perf_counter() - started
                report_call(CallEvent(self.tool.name, self.outcome, seconds, draft_id), span)
                return result
        finally:
            CURRENT_CALL.reset(token)

    def needs_approval(self) -> bool:
        forced = os.environ.get("TOOLC_DRAFT_WRITES", "") not in ("", "0")
        return self.tool.confirm or (self.tool.writes and forced)

    def context_value(self, name: str) -> Any:
        return supplied_context(name)

    async def at_first_write(self, write: str) -> None:
        seconds, preview = self.tool.handler().expires, self.preview()
        owner = supplied_context("user_id")
        draft_id = await DraftStore(self.tool.package.name).add(
            self.tool.name,
            None if owner is None else str(owner),
            seconds,
            id=self.call.draft_id,
            preview=preview,
            arguments=self.arguments,
            context=self.call.context,
            revision=self.tool.revision,
            write=digest(write),
        )
        text = (
            "Nothing has been done yet. The user must confirm this, and you cannot do it for them"
            f" (draft {draft_id}, valid for {duration_text(seconds)}):\n{preview}"
        )
        raise _Drafted(Result(text, draft_id=draft_id, preview=preview))

    def preview(self) -> str:
        # Values are quoted so that none can pass for a further line of the preview.
        lines = [f"  {name}: {dump_json(value)}" for name, value in self._shown_arguments.items()]
        default = "\n".join([f"Run {self.tool.name}{' with' if lines else ''}", *lines])
        return self.call.scrub(default if self.call.preview is None else self.call.preview)

    async def count(self) -> None:
        handler = self.tool.handler()
        budgets = {f"service {s.name}": s.limits for s in handler.services if s.limits}
        if handler.limits:
            budgets[f"tool {self.tool.name}"] = handler.limits
        if budgets:
            patience = min((s.timeout for s in handler.services), default=DEFAULT_TIMEOUT)
            await spend(self.tool.package.name, budgets, self.call.context, patience)

    async def _attempt(self, arguments: Any, strict: bool) -> Result:
        try:
            return Result(await self._handle(arguments, strict))
        except _Drafted as drafted:
            self.outcome = "draft"
            return drafted.result
        except ToolError as error:
            self.outcome = next((n for kind, n in _OUTCOMES if isinstance(error, kind)), "error")
            return Result(str(error), is_error=True)
        except (asyncio.CancelledError, KeyboardInterrupt, GeneratorExit):
            raise
        except BaseException as error:
            # The exception's own message may hold anything, so only the operator sees it.
            LOG.error("%s failed:\n%s", self.tool.name, self.call.scrub(traceback.format_exc()))
            self.outcome = "error"
            too_large = isinstance(error, decimal.Overflow | OverflowError)
            reason = "a number grew too large" if too_large else type(error).__name__
            return Result(f"{self.tool.name} failed unexpectedly ({reason}).", is_error=True)

    async def _handle(self, arguments: Any, strict: bool) -> str:
        handler = self.tool.handler()
        self.call.max_chars = handler.max_chars
        given = plain(arguments) if isinstance(arguments, handler.args_model) else arguments
        self.arguments = checked_arguments(given, self.tool.parameters, strict)
        self._args = handler.args_model.model_validate(self.arguments, context=ALREADY_CHECKED)
        self.call.context = {name: self._checked_context(name) for name in handler.context}
        for service in handler.services:
            service.check_ready()
        if self.needs_approval():
            self.call.gate = self.at_first_write
        else:
            await self.count()
        text = await handler.run(self._args)
        if self.call.gate is not None:
            # It ended before its write, so it was an execution after all.
            await self.count()
        return text

    @property
    def _shown_arguments(self) -> dict[str, Any]:
        """The arguments with their defaults filled in."""
        return dict(plain(self._args))

    def _checked_context(self, name: str) -> Any:
        schema, value = self.tool.package.context[name], self.context_value(name)
        if value is None:
            if "default" not in schema:
                raise ToolError(
                    f"The host did not supply context.{name}, which this tool needs"
                    f" (through `context({name}=...)` or {context_variable(name)})."
                )
            return plain(schema["default"])
        # Hosts keep ids as numbers or UUIDs, whatever a spec calls them.
        value = plain(value)
        if is_number(value) and schema_types(schema) == ["string"]:
            value = str(value)
        value, faults = check_value(value, schema)
        if faults:
            raise ToolError(f"The host supplied a context.{name} that does not fit its schema.")
        return value

    def _finished(self, result: Result) -> Result:
        call, text = self.call, result.text
        if result.is_error and call.writes_done:
            done = "The write was" if call.writes_done == 1 else f"{call.writes_done} writes were"
            text = f"{done} done and must not be repeated, but what followed failed: {text}"
        if result.is_error and call.writes_in_doubt:
            text = f"Outcome unknown: the write may have been made, so check before a retry. {text}"
        notes = "" if result.is_error else "".join(f"\n{note}" for note in call.notes)
        text = cut_text(call.scrub(text), max(call.max_chars - len(notes), 1)) + notes
        if not text.isascii():
            # A reply's JSON can hold half of a surrogate pair, which no host could pass on.
            text = text.encode(errors="replace").decode()
        text = text[: call.max_chars]
        return result if text == result.text else replace(result, text=text)
