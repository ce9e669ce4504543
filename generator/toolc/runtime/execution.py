"""Run one call from its arguments to its result. Only cancellation is raised."""

import asyncio
import decimal
import hashlib
import json
import re
import time
import traceback
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple, cast

from .cache import WriteLog
from .call import (
    CURRENT_CALL,
    DEFAULT_TIMEOUT,
    LOG,
    UNLIMITED_CHARS,
    Call,
    Purpose,
    count_action,
    current_call,
)
from .context import context_digest, context_variable, supplied_context
from .drafts.previews import preview_text
from .drafts.records import DraftStore
from .drafts.snapshots import BRANCH, next_key
from .environment import environment
from .errors import ArgumentError, LimitError, RuleError, ToolError
from .files import file_digest, map_files
from .gate import Intent, Stop
from .handler import Handler
from .models import ALREADY_CHECKED, Args, plain
from .monitoring import CallEvent, call_span, report_call
from .results import Output, Result, finished, redacted_output
from .scalars import ARITHMETIC, is_number
from .schemas import Schema, schema_types
from .store.budgets import duration_text, spend
from .string_types import BrokenRules
from .threads import computed, note_size
from .truncation import SHOWN, Need
from .validation.arguments import check_value, checked_arguments
from .validation.validator import OutOfSteps

_OUTCOMES = ((ArgumentError, "invalid"), (RuleError, "refused"), (LimitError, "limited"))


class Package(NamedTuple):
    """What the tools of one generated package share."""

    name: str
    context: Mapping[str, Schema]
    load: Callable[[str], Handler]
    # Hidden tools too.
    find: Callable[[str], "Runnable"]
    writes: WriteLog
    # The context values that some tool reads. The rest are secrets, or are not used.
    read_context: Sequence[str]

    def session(self) -> dict[str, str]:
        """Digest the context that is supplied now. It tells whose a draft with no owner is."""
        digests = {name: context_digest(supplied_context(name)) for name in self.read_context}
        return {name: digest for name, digest in digests.items() if digest}


class Runnable(NamedTuple):
    name: str
    parameters: Schema
    package: Package
    handler: Callable[[], Handler]
    confirm: bool
    writes: bool
    has_data: bool
    revision: str


class _Drafted(Stop):
    def __init__(self, result: Result) -> None:
        self.result = result


async def checked_args(tool: Runnable, given: Any, strict: bool) -> tuple[dict[str, Any], Args]:
    def check() -> tuple[dict[str, Any], Args]:
        arguments = checked_arguments(given, tool.parameters, strict, not call.is_heavy)
        model = tool.handler().args_model
        return arguments, model.model_validate(arguments, context=ALREADY_CHECKED)

    call = current_call()
    note_size(given)
    try:
        return await computed(check)
    except OutOfSteps:
        # Little data took more than the event loop may give it, so a thread starts over.
        if call.is_heavy:
            raise
        call.is_heavy = True
        return await computed(check)


CURRENT_EXECUTION: ContextVar["Execution"] = ContextVar("toolc_execution")


class Execution:
    """A call by the model. Its first write, if it needs confirming, ends it with a draft."""

    def __init__(self, tool: Runnable) -> None:
        self.tool = tool
        self.call = Call()
        self.outcome = "ok"
        self.error_type = "ToolError"
        self.broke_rules = False
        self.arguments: dict[str, Any] = {}
        # The tools that have run and are not yet counted, as a draft counts only when approved.
        self._uncounted = [tool]

    async def run(self, arguments: Any, strict: bool = False) -> Result:
        token, started = CURRENT_CALL.set(self.call), time.perf_counter()
        own_token, draft_id = CURRENT_EXECUTION.set(self), None
        with call_span(self.tool.name) as span, decimal.localcontext(ARITHMETIC):
            try:
                result = await self._attempt(arguments, strict)
                if result.is_error and self.outcome != "refused":
                    # Only a rule's verdict rests on a truncated list, or on a count of no rows.
                    self.call.notes.clear()
                    self.call.gate.idle_writes = 0
                result = await computed(finished, result, self.call)
                draft_id = result.draft_id
                return result
            except BaseException:
                self.outcome = "cancelled"
                raise
            finally:
                self.call.has_ended = True
                if self.call.gate.has_writes:
                    self.tool.package.writes.wrote()
                CURRENT_CALL.reset(token)
                CURRENT_EXECUTION.reset(own_token)
                seconds, draft_id = time.perf_counter() - started, draft_id or self.call.draft_id
                event = CallEvent(self.tool.name, self.outcome, seconds, draft_id)
                report_call(event, span, self.error_type)

    def needs_approval(self) -> bool:
        forced = (environment().variable("TOOLC_DRAFT_WRITES") or "0") != "0"
        return self.tool.confirm or (self.tool.writes and forced)

    def context_value(self, name: str) -> Any:
        return supplied_context(name)

    async def at_first_write(self, write: Intent) -> None:
        raise _Drafted(await store_draft(self, write))

    async def count(self) -> None:
        tools, self._uncounted = self._uncounted, []
        # A service's budget counts the whole call once, whichever tools in it use the service.
        services = self.tool.handler().services
        counted = services if any(tool is self.tool for tool in tools) else ()
        uses = [*{f"service {s.name}": s.limits for s in counted}.items()]
        uses += [(f"tool {tool.name}", tool.handler().limits) for tool in tools]
        if limited := [(holder, limits) for holder, limits in uses if limits]:
            patience = min((s.timeout for s in services), default=DEFAULT_TIMEOUT)
            await spend(self.tool.package.name, Counter(limited), self.call.context, patience)

    async def output_of(self, tool: Runnable, args: Args) -> Output:
        """Run the code of this call's tool, or of one that it calls."""
        handler = tool.handler()

        async def run() -> Output:
            if tool is not self.tool:
                self._uncounted.append(tool)
            if self.call.gate.check is None:
                await self.count()
            output = await handler.run(args)
            return Output(output) if isinstance(output, str) else output

        # What leads to a write is always read afresh.
        writes = tool.package.writes
        if handler.cache is None or self.tool.writes or writes.has_open_draft():
            return await run()
        return await handler.cache.output(args, handler.services, writes.count, run)

    async def _attempt(self, arguments: Any, strict: bool) -> Result:
        try:
            output = await self._handle(arguments, strict)
            self.broke_rules = isinstance(output.text, BrokenRules)
            if output.data is not None:
                output = await computed(redacted_output, output, self.call)
            return Result(output.text, data=output.data, files=tuple(output.files))
        except _Drafted as drafted:
            self.outcome = "draft"
            return drafted.result
        except ToolError as error:
            self.outcome = next((n for kind, n in _OUTCOMES if isinstance(error, kind)), "error")
            self.broke_rules = isinstance(error, RuleError)
            return Result(str(error), is_error=True)
        except (asyncio.CancelledError, KeyboardInterrupt, GeneratorExit):
            raise
        except BaseException as error:
            self.outcome, self.error_type = "error", type(error).__name__
            environment().watch("crash", error)
            if isinstance(error, ModuleNotFoundError) and error.name:
                text = f"{self.tool.name} needs the module `{error.name}`, which is not installed."
                return Result(text, is_error=True)
            # The exception's own message may hold anything, so only the operator sees it.
            trace = self.call.secrets.redact_text(traceback.format_exc())
            LOG.error("%s failed:\n%s", self.tool.name, trace)
            if isinstance(error, ImportError) and error.name:
                text = f"{self.tool.name} cannot import what it needs from `{error.name}`."
                return Result(text, is_error=True)
            too_large = isinstance(error, decimal.Overflow | OverflowError)
            reason = "a number grew too large" if too_large else type(error).__name__
            return Result(f"{self.tool.name} failed unexpectedly ({reason}).", is_error=True)

    async def _handle(self, arguments: Any, strict: bool) -> Output:
        handler, call = self.tool.handler(), self.call
        call.max_chars, call.gate.allows_writes = handler.max_chars, self.tool.writes
        call.advice = handler.advice
        given = plain(arguments) if isinstance(arguments, handler.args_model) else arguments
        self.arguments, self.args = await checked_args(self.tool, given, strict)
        call.context = {name: self._checked_context(name) for name in handler.context}
        note_size(call.context)
        for service in handler.services:
            service.check_ready()
        if self.needs_approval():
            call.gate.check = self.at_first_write
            for service in handler.services:
                key = f"address of `{service.name}`"
                call.gate.covered[key] = call.gate.covered.get(key, "") + service.target()
        output = await self.output_of(self.tool, self.args)
        if call.gate.check is not None:
            # It ended before its write, so it was an execution after all.
            await self.count()
        return output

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


def fingerprint(intent: Intent) -> str:
    """Digest a write: the whole of it, and after a space each of its parts."""

    def digest(text: str) -> str:
        return hashlib.sha256(text.encode(errors="replace")).hexdigest()

    parts = {name: digest(text)[:32] for name, text in intent.parts.items()}
    return f"{digest(intent.whole)} {json.dumps(parts)}"


def preview_of(execution: Execution) -> str:
    return preview_text(execution.tool.name, plain(execution.args))


async def store_draft(execution: Execution, write: Intent) -> Result:
    tool, call, owner = execution.tool, execution.call, supplied_context("user_id")
    seconds, preview = tool.handler().expires, await computed(preview_of, execution)
    draft_id = await DraftStore(tool.package.name).add(
        tool.name,
        None if owner is None else str(owner),
        seconds,
        id=call.draft_id,
        preview=preview,
        arguments=execution.arguments,
        context=await computed(map_files, call.context, file_digest),
        revision=tool.revision,
        write=fingerprint(write),
        kept=call.kept,
        session=tool.package.session() if owner is None else {},
    )
    tool.package.writes.drafted(draft_id, seconds)
    text = (
        "Nothing has been done yet. The user must confirm this, and you cannot do it for them"
        f" (draft {draft_id}, valid for {duration_text(seconds)}):\n{preview}"
    )
    return Result(text, draft_id=draft_id, preview=preview)


class _Called:
    """The call as a called tool sees it, with that tool's own room for text and its own notes."""

    def __init__(self, call: Call, max_chars: int, purpose: Purpose) -> None:
        own: dict[str, Any] = {
            "max_chars": max_chars,
            "purpose": purpose,
            "notes": [],
            "depth": call.depth + 1,
        }
        vars(self).update(own, _call=call)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._call, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._call, name, value)


async def call_tool(
    name: str,
    arguments: Mapping[str, Any],
    data_only: bool = False,
    files: list[Any] | None = None,
    need: Need = SHOWN,
) -> Any:
    """Return the tool's data, or its text if it has none. Its files are added to `files`."""
    count_action()
    execution = CURRENT_EXECUTION.get()
    call, tool = current_call(), execution.tool.package.find(name)
    try:
        _, args = await checked_args(tool, await computed(plain, arguments), strict=False)
    except ArgumentError as error:
        raise ToolError(f"The step that calls `{name}` failed. {error}") from None
    purpose = need.in_call().purpose()
    needs_whole_text = purpose != "shown" and not tool.has_data
    part = _Called(call, UNLIMITED_CHARS if needs_whole_text else tool.handler().max_chars, purpose)
    tokens = BRANCH.set(next_key(name)), CURRENT_CALL.set(cast(Call, part))
    try:
        output = await execution.output_of(tool, args)
    finally:
        BRANCH.reset(tokens[0])
        CURRENT_CALL.reset(tokens[1])
    if isinstance(output.text, BrokenRules) and (tool.writes or not any(need)):
        # The caller would go on as if the rules had held.
        raise RuleError(output.text)
    call.notes.extend(part.notes)
    if files is not None:
        files += output.files
    # A text from the cache may describe a file that this call has never held.
    call.described.update(re.findall(r"binary data \([^()]*\)\.", output.text.lower()))
    return output.text if output.data is None and not data_only else output.data
