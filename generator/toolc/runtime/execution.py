"""Run one call from its arguments to its result. Only cancellation is raised."""

import asyncio
import decimal
import hashlib
import json
import os
import re
import time
import traceback
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple

from .cache import WriteLog
from .call import (
    CURRENT_CALL,
    DEFAULT_TIMEOUT,
    LOG,
    UNLIMITED_CHARS,
    Call,
    count_action,
    current_call,
    overriding,
)
from .context import claims_of, context_digest, context_variable, supplied_context
from .drafts.previews import preview_text
from .drafts.records import DraftStore
from .drafts.review import draft_url
from .drafts.snapshots import BRANCH, next_key
from .environment import environment
from .errors import ArgumentError, ChangedError, LimitError, RuleError, StillRunning, ToolError
from .escaping import Composed
from .files import file_digest, map_files
from .gate import CURRENT_STEP, Intent, Stop
from .handler import Handler
from .models import ALREADY_CHECKED, Args, plain
from .monitoring import CallEvent, call_span, report_call
from .redaction import without_arguments
from .results import Output, Result, finished, redacted_output
from .scalars import ARITHMETIC, dump_json, is_number
from .schemas import Schema, schema_types
from .settings import read_setting
from .steps import TOOL_RUN
from .store.budgets import duration_text, spend
from .store.memory import conversation_key, load_memory, save_memory
from .string_types import BrokenRules
from .threads import computed, note_size
from .truncation import SHOWN, Need
from .validation.arguments import check_value, checked_arguments
from .validation.validator import OutOfSteps

DEFAULT_DRAFT_SECONDS = 900
DEFAULT_REVIEW_SECONDS = 48 * 3600
# The calls that may write. A server waits for them before it exits.
RUNNING_WRITERS: set["Execution"] = set()
_OUTCOMES = ((ArgumentError, "invalid"), (RuleError, "refused"), (LimitError, "limited"))


class Package(NamedTuple):
    """What the tools of one generated package share."""

    name: str
    context: Mapping[str, Schema]
    load: Callable[[str], Handler]
    # Hidden tools too.
    find: Callable[[str], "Runnable"]
    writes: WriteLog
    # The context values that tell whose a draft is.
    read_context: Sequence[str]
    settings: Mapping[str, Any]
    memory: Mapping[str, Schema]

    def conversation_key(self) -> str:
        return conversation_key(self.read_context, claims_of(self.context))

    def session(self) -> dict[str, str]:
        """Digest the context that is supplied now. It tells whose a draft is."""
        names = (*self.read_context, "conversation_id")
        digests = {name: context_digest(supplied_context(name)) for name in names}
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
    may_need_review: bool
    settings: Sequence[str]


class Drafted(Stop):
    def __init__(self, result: Result) -> None:
        self.result = result


async def checked_args(tool: Runnable, given: Any, strict: bool) -> tuple[dict[str, Any], Args]:
    def check() -> tuple[dict[str, Any], Args]:
        arguments = checked_arguments(given, tool.parameters, strict, not call.is_heavy)
        model = tool.handler().args_model
        args = model.model_validate(arguments, context=ALREADY_CHECKED)
        return arguments, _with_templates(args, arguments)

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


def _with_templates(args: Args, arguments: Mapping[str, Any]) -> Args:
    """Restore a calling tool's templates, which pydantic has turned into plain strings."""
    templates = {key: value for key, value in arguments.items() if isinstance(value, Composed)}
    if not templates:
        return args
    names = {info.alias or name: name for name, info in type(args).model_fields.items()}
    return args.model_copy(update={names[key]: value for key, value in templates.items()})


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
        self.user = _text_or_none(supplied_context("user_id"))
        # The key of the conversation's memory, if the tool uses that.
        self.conversation = ""

        self._failure = ToolError()
        # The tools that have run and are not yet counted, as a draft counts only when approved.
        self._uncounted = {"": tool}

    async def run(self, arguments: Any, strict: bool = False) -> Result:
        token, started = CURRENT_CALL.set(self.call), time.perf_counter()
        own_token, draft_id = CURRENT_EXECUTION.set(self), None
        # A hook or a notification may start a call inside another.
        branch_token, step_token = BRANCH.set(""), CURRENT_STEP.set("")
        if self.tool.writes:
            RUNNING_WRITERS.add(self)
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
                RUNNING_WRITERS.discard(self)
                if self.call.gate.writes:
                    self.tool.package.writes.wrote()
                CURRENT_CALL.reset(token)
                CURRENT_EXECUTION.reset(own_token)
                BRANCH.reset(branch_token)
                CURRENT_STEP.reset(step_token)
                event = self._event(time.perf_counter() - started, draft_id or self.call.draft_id)
                report_call(event, span, self.error_type)

    def _event(self, seconds: float, draft_id: str | None) -> CallEvent:
        failure = self._failure
        return CallEvent(
            self.tool.name,
            self.outcome,
            seconds,
            draft_id,
            call_id=os.urandom(8).hex(),
            user=self.user,
            conversation=_text_or_none(supplied_context("conversation_id")),
            step=failure.step,
            service=failure.service,
            status=failure.status,
            cause=failure.cause,
        )

    def needs_approval(self) -> bool:
        """Tell whether the call may stop at a draft."""
        return self.tool.confirm or self.tool.may_need_review or self._is_forced()

    def _is_forced(self) -> bool:
        return self.tool.writes and (environment().variable("TOOLC_DRAFT_WRITES") or "0") != "0"

    def review_scopes(self) -> list[str]:
        reviews = (self.tool.package.find(name).handler().review for name in self.call.reviews)
        return sorted({review.by for review in reviews if review})

    async def load_memory(self) -> None:
        self.conversation = self.tool.package.conversation_key()
        stored = await load_memory(self.tool.package.name, self.conversation)
        self.call.memory = {name: stored.get(name) for name in self.tool.handler().memory}

    def context_value(self, name: str) -> Any:
        return supplied_context(name)

    async def at_first_write(self, write: Intent) -> None:
        asks_user = (self.tool.confirm and self.call.wants_confirmation) or self._is_forced()
        if asks_user or self.call.reviews:
            raise Drafted(await self._store_draft(write, asks_user))
        await self.count()

    async def _store_draft(self, write: Intent, asks_user: bool) -> Result:
        tool, call = self.tool, self.call
        id, scopes = call.draft_id or str(uuid.uuid4()), [] if asks_user else self.review_scopes()
        usual = DEFAULT_DRAFT_SECONDS if asks_user else DEFAULT_REVIEW_SECONDS
        seconds, preview = tool.handler().expires or usual, await computed(preview_of, self)
        await DraftStore(tool.package.name).add(
            id,
            tool.name,
            self.user,
            seconds,
            scopes,
            preview=preview,
            arguments=self.arguments,
            context=await computed(map_files, call.context, file_digest),
            revision=tool.revision,
            write=fingerprint(write),
            kept=call.kept,
            session=tool.package.session(),
            memory=call.memory,
            conversation=self.conversation,
        )
        tool.package.writes.drafted(id, self.user, seconds)
        if not asks_user:
            await self.notify(id, preview)
            return in_review_result(id, preview, scopes)
        text = (
            "Nothing has been done yet. The user must confirm this, and you cannot do it for them"
            f" (draft {id}, valid for {duration_text(seconds)}):\n{preview}"
        )
        return Result(text, draft_id=id, preview=preview)

    async def notify(self, id: str, preview: str) -> None:
        """Call each review's `notify` tool. A failure is logged, and the draft stays in review."""
        draft = {"id": id, "preview": preview, "owner": self.user or "", "url": draft_url(id)}
        sent = []
        for name in self.call.reviews:
            review = self.tool.package.find(name).handler().review
            if review is None or review.notify is None:
                continue
            try:
                notice = (review.notify, plain(review.notify_with(draft)))
            except ToolError as error:
                LOG.error("The notice for draft %s cannot be made: %s", id, error)
                continue
            if notice not in sent:
                sent.append(notice)
                notification = _Notification(self.tool.package.find(review.notify), self)
                if (await notification.run(notice[1])).is_error:
                    LOG.error("%s failed, so nobody was told of draft %s", review.notify, id)

    async def count(self) -> None:
        # A resume runs the tools again, and must count only those runs that are new.
        counted_before = self.call.kept.setdefault("counted", []) if self.call.journal else []
        runs = {key: it for key, it in self._uncounted.items() if key not in counted_before}
        tools, self._uncounted = runs.values(), {}
        # A service's budget counts the whole call once, whichever tools in it use the service.
        services = self.tool.handler().services
        counted = services if any(tool is self.tool for tool in tools) else ()
        uses = [*{f"service {s.name}": s.limits for s in counted}.items()]
        uses += [(f"tool {tool.name}", tool.handler().limits) for tool in tools]
        if limited := [(holder, limits) for holder, limits in uses if limits]:
            patience = min((s.timeout for s in services), default=DEFAULT_TIMEOUT)
            await spend(self.tool.package.name, limited, self.call.context, patience)
        counted_before.extend(runs)

    async def output_of(self, tool: Runnable, args: Args) -> Output:
        """Run the code of this call's tool, or of one that it calls."""
        handler = tool.handler()

        async def run() -> Output:
            if tool is not self.tool:
                self._uncounted[BRANCH.get()] = tool
            if self.call.gate.check is None:
                await self.count()
            marker, unfinished = object(), self.call.gate.unfinished
            token = TOOL_RUN.set(marker)
            if tool.writes:
                unfinished.add(marker)
            try:
                output = await handler.output(args)
            finally:
                TOOL_RUN.reset(token)
            if not isinstance(output.text, BrokenRules):
                unfinished.discard(marker)
            return output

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
            if self.call.remembered and not self.broke_rules:
                name, call = self.tool.package.name, self.call
                await save_memory(name, self.conversation, call.memory, call.remembered)
            own_text = output.text if self.tool.handler().has_result else None
            files = tuple(output.files)
            return Result(output.text, data=output.data, files=files, user_text=own_text)
        except Drafted as drafted:
            self.outcome = "draft"
            return drafted.result

        except ToolError as error:
            self.outcome = next((n for kind, n in _OUTCOMES if isinstance(error, kind)), "error")
            self.broke_rules = isinstance(error, RuleError)
            self._failure = error.logged_as("a value could not be used")
            is_own_text = self.broke_rules and not isinstance(error, ChangedError)
            return Result(str(error), is_error=True, user_text=str(error) if is_own_text else None)
        except (asyncio.CancelledError, KeyboardInterrupt, GeneratorExit):
            raise
        except BaseException as error:
            self.outcome, self.error_type = "error", type(error).__name__
            self._failure.cause, self._failure.step = (
                self.error_type,
                getattr(error, "toolc_step", None),
            )
            environment().watch("crash", error)
            if isinstance(error, ModuleNotFoundError) and error.name:
                text = f"{self.tool.name} needs the module `{error.name}`, which is not installed."
                return Result(text, is_error=True)
            # The exception's own message may hold anything, so only the operator sees it.
            trace = self.call.secrets.redact_text(traceback.format_exc())
            LOG.error("%s failed:\n%s", self.tool.name, without_arguments(trace, self.arguments))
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
        declared = self.tool.package.settings
        call.settings = {name: read_setting(declared[name]) for name in self.tool.settings}
        for service in handler.services:
            for check in service.readiness_checks():
                check()
        if handler.memory:
            await self.load_memory()
        if self.needs_approval():
            call.gate.check = self.at_first_write
            for name, value in call.settings.items():
                call.gate.covered[f"setting {declared[name]['env']}"] = dump_json(value)
            for service in handler.services:
                key = f"address of `{service.name}`"
                call.gate.covered[key] = call.gate.covered.get(key, "") + service.target()
        try:
            output = await self.output_of(self.tool, self.args)
        except StillRunning as waiting:
            # A write that was approved, or that follows another, is still due.
            if call.gate.unfinished and (call.gate.writes or call.journal):
                raise
            output = Output(str(waiting))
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
        value, faults = check_value(_id_as_declared(plain(value), schema), schema)
        if faults:
            raise ToolError(f"The host supplied a context.{name} that does not fit its schema.")
        return value


class _Notification(Execution):
    """A call of a `notify` tool. Nobody confirms it, and it has the draft's own context."""

    def __init__(self, tool: Runnable, about: Execution) -> None:
        super().__init__(tool)
        self._about = about

    def needs_approval(self) -> bool:
        return False

    def context_value(self, name: str) -> Any:
        return self._about.call.context.get(name)

    async def load_memory(self) -> None:
        self.conversation, self.call.memory = self._about.conversation, self._about.call.memory


def in_review_result(id: str, preview: str, scopes: Sequence[str]) -> Result:
    text = (
        f"Nothing has been done yet. A reviewer ({', '.join(scopes)}) must approve this first, and"
        f" neither you nor the user can do it for them (draft {id}). Do not ask again:\n{preview}"
    )
    return Result(text, draft_id=id, preview=preview, in_review=True)


def _text_or_none(value: Any) -> str | None:
    return None if value is None else str(value)


def fingerprint(intent: Intent) -> str:
    """Digest a write: the whole of it, and after a space each of its parts."""

    def digest(text: str) -> str:
        return hashlib.sha256(text.encode(errors="replace")).hexdigest()

    parts = {name: digest(text)[:32] for name, text in intent.parts.items()}
    return f"{digest(intent.whole)} {json.dumps(parts)}"


def preview_of(execution: Execution) -> str:
    return preview_text(execution.tool.name, plain(execution.args))


async def call_tool(
    name: str,
    arguments: Mapping[str, Any],
    data_only: bool = False,
    files: list[Any] | None = None,
    need: Need = SHOWN,
    checked_by_rule: bool = False,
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
    own: dict[str, Any] = {"purpose": purpose, "notes": [], "depth": call.depth + 1, "query": None}
    own["max_chars"] = UNLIMITED_CHARS if needs_whole_text else tool.handler().max_chars
    own["checked_by_rule"] = checked_by_rule or call.checked_by_rule
    token = BRANCH.set(next_key(name))
    try:
        with overriding(**own) as part:
            output = await execution.output_of(tool, args)
    finally:
        BRANCH.reset(token)
    if isinstance(output.text, BrokenRules) and (tool.writes or not any(need)):
        # The caller would go on as if the rules had held.
        raise RuleError(output.text)
    call.notes.extend(part.notes)
    if files is not None:
        files += output.files
    # A text from the cache may describe a file that this call has never held.
    call.described.update(re.findall(r"binary data \([^()]*\)\.", output.text.lower()))
    return output.text if output.data is None and not data_only else output.data


def remember(values: Mapping[str, Any]) -> None:
    schemas = CURRENT_EXECUTION.get().tool.package.memory
    for name, value in plain(values).items():
        if value is not None:
            value, faults = check_value(_id_as_declared(value, schemas[name]), schemas[name])
            if faults:
                raise ToolError(f"The value for memory.{name} does not fit its schema.")
        current_call().remembered[name] = value


def _id_as_declared(value: Any, schema: Schema) -> Any:
    """Hosts and services keep ids as numbers or UUIDs, whatever a spec calls them."""
    return str(value) if is_number(value) and schema_types(schema) == ["string"] else value
