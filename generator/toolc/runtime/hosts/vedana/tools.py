"""Tools in the form that Vedana takes, and their confirmation in its chat."""

import copy
import importlib
import inspect
import json
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

from ...context import context, context_variable, supplied_context
from ...drafts.records import Draft
from ...errors import StoreError
from ...files import File
from ...models import plain
from ...providers.files import Room, for_model, handed_over
from ...providers.stop_reasons import stop_reason, unfinished_error
from ...results import Result
from ...scalars import dump_json
from ...search.embeddings import Embed, load_search_model, search_in_thread
from ...tool import Tool
from ...toolset import Toolset
from ..common import context_refusal
from .messages import can_show, gather_for_backoffice, say, show

try:
    _vedana_llm: Any = importlib.import_module("vedana_core.llm")
except ModuleNotFoundError as error:
    raise ImportError("This host needs Vedana: `pip install vedana-core`.") from error

_TOOL_LOOP = "generate_cypher_query_with_tools"
_DRAFTS_SHOWN = "toolc.drafts_shown"
_RECENT_MESSAGES = 20
# As LiteLLM names them, directly or behind a router.
_OPENAI_MODEL = re.compile(r"(?i)azure/|(.*/)?(ft:)?((chat)?gpt-(?!oss)|o[0-9])")


@dataclass(frozen=True)
class Wording:
    """What the chat says to ask for confirmation, and the replies that answer it."""

    question: str = 'Reply "yes" to confirm or "no" to cancel.'
    cancelled: str = "Cancelled. Nothing was done."
    yes: Collection[str] = ("yes", "y", "yes please", "confirm", "approve", "да", "подтверждаю")
    no: Collection[str] = ("no", "n", "no thanks", "cancel", "reject", "нет", "отмена")
    too_long: str = (
        "This is too long to show here, so it cannot be confirmed here and nothing was done."
        " An operator can read all of it with: toolc drafts show {id}"
    )


@dataclass
class _Turn:
    """One run of the pipeline: the tools to offer, and the calls and drafts made with them."""

    tools: list[Any]
    on_file: Callable[[File], Any] | None
    calls: list[dict[str, Any]] = field(default_factory=list)
    draft_ids: list[str] = field(default_factory=list)
    # The errors for the unfinished calls of the model's latest reply, by tool and arguments.
    unfinished: dict[tuple[str, str], str] = field(default_factory=dict)


_TURN: ContextVar[_Turn | None] = ContextVar("toolc_vedana_turn", default=None)


class VedanaTool(_vedana_llm.Tool):  # type: ignore[misc]
    """Vedana's own class says only "Invalid tool args", and needs every model at start."""

    def __init__(self, tool: Tool, strict: bool = True) -> None:
        self.name = tool.name
        self.description = tool.description
        self._tool = tool
        self._strict = strict

    def for_model(self, model: str) -> "VedanaTool":
        """Only OpenAI's models take its strict dialect, and LiteLLM passes that on to any."""
        return self if _OPENAI_MODEL.match(model) else self._plain

    @cached_property
    def _plain(self) -> "VedanaTool":
        return VedanaTool(self._tool, strict=False)

    @property
    def args_cls(self) -> Any:
        return self._tool.args_model

    @cached_property
    def openai_def(self) -> dict[str, Any]:
        return self._tool.definition("openai-chat", strict=self._strict)

    async def fn(self, args: Any) -> str:
        return await self._noted(dump_json(plain(args)), await self._tool.call(args))

    async def call(self, args_json: str) -> str:
        turn = _TURN.get()
        if turn and (error := turn.unfinished.get((self.name, args_json))):
            return await self._noted(args_json, Result(error, is_error=True))
        return await self._noted(args_json, await self._tool.call(args_json, strict=self._strict))

    async def _noted(self, args_json: str, result: Result) -> str:
        turn = _TURN.get()
        text = await _text_of(result, turn.on_file if turn else None)
        if turn:
            if result.draft_id:
                turn.draft_ids.append(result.draft_id)
                text += "\nThe chat will ask them to confirm, right after your answer."
            turn.calls.append(_call_record(self.name, args_json, text))
        return text


async def _text_of(result: Result, on_file: Callable[[File], Any] | None) -> str:
    """Vedana's model and its chats take only text."""
    return for_model(await handed_over(result, on_file), bool(on_file), Room(types=()))[0]


def _call_record(name: str, args_json: str, result: str) -> dict[str, Any]:
    """Describe a call as Vedana does its own, in JSON that PostgreSQL can store."""
    try:
        args = json.loads(args_json)
        json.dumps(args, allow_nan=False, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        args = ascii(args_json)
    args = ascii(args_json) if "\\u0000" in args_json else args
    return {"tool": name, "args": args, "result": result.replace("\0", "\ufffd")}


class VedanaTools:
    def __init__(self, tools: Toolset) -> None:
        self.toolset = tools
        self.by_name = {name: VedanaTool(tool) for name, tool in tools.items()}

    def with_tools(
        self,
        pipeline: Any,
        *,
        only: Iterable[str] | None = None,
        exclude: Iterable[str] = (),
        search: int | None = None,
        context: Callable[[Any], Mapping[str, Any]] | None = None,
        wording: Wording | None = None,
        trusted_keys: Iterable[str] | None = None,
        on_file: Callable[[Any, File], Any] | None = None,
        embed: Embed | None = None,
    ) -> Any:
        """Return `pipeline` with the tools added: `app.pipeline = with_tools(app.pipeline)`.

        With `search`, each question is offered only that many of the best-fitting tools.
        With `embed`, which turns a list of texts into vectors, they are found by meaning.
        `context` gives further context values from the thread's `ctx`.
        `trusted_keys` are the keys of `thread_config` that become context. By default none
        does, because under jims-api the HTTP caller writes them.
        `on_file`, sync or async, gets `ctx` and each file of a result, and may return a link.
        """
        _add_hook()
        chosen = self.toolset.select(only, exclude)
        if isinstance(trusted_keys, str):
            raise TypeError(f"trusted_keys takes a list, such as [{trusted_keys!r}].")
        trusted = frozenset(trusted_keys or ())
        # What a `context` function gives is known only once there is a thread.
        if context is None:
            _check_context_is_supplied(chosen, trusted)
        if search is not None:
            load_search_model(embed)
        elif embed is not None:
            raise TypeError("`embed` goes with `search`, such as search=8.")
        wording = wording or Wording()
        chat = _Chat(chosen, self.by_name, search, embed, context, wording, trusted, on_file)
        return _Pipeline(pipeline, chat)


def _check_context_is_supplied(tools: Toolset, trusted: frozenset[str]) -> None:
    supplied = {"thread_id", *trusted}
    if "telegram_user_id" in trusted:
        supplied.add("user_id")
    for tool in tools.values():
        for name in tool.required_context:
            if name not in supplied and supplied_context(name) is None:
                raise ValueError(
                    f"The tool {tool.name} needs context.{name}, and nothing supplies it. If only"
                    " your own code writes the threads' configuration, pass"
                    f" trusted_keys=[{name!r}]. Under jims-api the HTTP caller writes it, so pass a"
                    " `context` function that gives a verified value. Or set"
                    f" {context_variable(name)}, or exclude the tool."
                )


@dataclass
class _Chat:
    tools: Toolset
    adapted: Mapping[str, VedanaTool]
    search: int | None
    embed: Embed | None
    more_context: Callable[[Any], Mapping[str, Any]] | None
    wording: Wording
    trusted: frozenset[str]
    on_file: Callable[[Any, File], Any] | None

    def file_taker(self, ctx: Any) -> Callable[[File], Any] | None:
        return partial(self.on_file, ctx) if self.on_file else None

    def context_of(self, ctx: Any) -> dict[str, Any]:
        config = ctx.thread_config or {}
        values = {key: config[key] for key in config if key in self.trusted}
        values.setdefault("thread_id", str(ctx.thread_id))
        if "telegram_user_id" in values:
            values.setdefault("user_id", f"telegram:{values['telegram_user_id']}")
        return values | dict(self.more_context(ctx) if self.more_context else {})

    async def offered(self, ctx: Any) -> list[Any]:
        if self.search is None:
            return [self.adapted[name] for name in self.tools]
        # A follow-up such as "and in pounds?" says little, so the question before it counts too.
        asked = [message["content"] for message in ctx.history if message["role"] == "user"]
        found = [
            t.name
            for text in dict.fromkeys([" ".join(asked[-1:]), " ".join(asked[-2:])])
            for t in await search_in_thread(
                partial(self.tools.search, text, self.search, embed=self.embed)
            )
        ]
        found = [*dict.fromkeys(found)][: self.search]
        found += [name for name, tool in self.tools.items() if tool.overrides == "vedana"]
        return [self.adapted[name] for name in dict.fromkeys(found)]

    async def ask(self, ctx: Any, ids: list[str], user: object) -> None:
        distinct: dict[str, Draft] = {}
        for id in ids:
            draft = await self.tools.drafts.get(id, user)
            if draft is None or draft.status != "pending":
                continue
            # A model that repeats a call must not get it done twice for one "yes".
            call = json.dumps([draft.tool, draft.arguments], sort_keys=True, default=repr)
            if distinct.setdefault(call, draft) is not draft:
                await self.tools.drafts.reject(id, user)
        shown: list[Draft] = []
        for draft in distinct.values():
            if can_show(ctx, [*(other.preview for other in shown), draft.preview]):
                shown.append(draft)
            else:
                say(ctx, self.wording.too_long.replace("{id}", draft.id))
        if shown:
            show(ctx, [draft.preview for draft in shown], self.wording.question)
            self._record(ctx, [draft.id for draft in shown])

    async def _approve(self, id: str, user: object) -> Result:
        try:
            draft = await self.tools.drafts.get(id, user)
        except StoreError as error:
            return Result(str(error), is_error=True)
        refusal = context_refusal(self.tools.get(draft.tool), draft) if draft else None
        return refusal or await self.tools.drafts.approve(id, user)

    async def answer(self, ctx: Any) -> bool:
        """Act on the user's reply to a preview, and tell whether it was an answer to one."""
        ids, replies = self._waiting(ctx)
        if not ids or not replies:
            return False
        drafts, user = self.tools.drafts, self.context_of(ctx).get("user_id")
        if all(reply in self.wording.yes for reply in replies):
            for id in ids:
                say(ctx, await _text_of(await self._approve(id, user), self.file_taker(ctx)))
            # A passing fault leaves a draft open, so "yes" can be said again.
            with suppress(StoreError):
                ids = [draft.id for draft in await drafts.pending(user) if draft.id in ids]
            self._record(ctx, ids)
            return True
        # Any other message drops the draft, so that a later "yes" cannot be taken for its answer.
        results = [await drafts.reject(id, user) for id in ids]
        self._record(ctx, [])
        if replies[-1] not in self.wording.no:
            return False
        say(ctx, next((r.text for r in results if r.is_error), self.wording.cancelled))
        return True

    def _record(self, ctx: Any, ids: list[str]) -> None:
        # Vedana orders events by a clock that may tick once a second, so order is kept here.
        earlier = [str(event.event_id) for event in _said_by_user(ctx)[-_RECENT_MESSAGES:]]
        record = {"tools": self._identity, "number": len(self._records(ctx.events)), "ids": ids}
        ctx.send_event(_DRAFTS_SHOWN, record | {"earlier": earlier})

    def _records(self, events: list[Any]) -> list[Any]:
        records = [event for event in events if event.event_type == _DRAFTS_SHOWN]
        return [event for event in records if event.event_data.get("tools") == self._identity]

    def _waiting(self, ctx: Any) -> tuple[list[str], list[str]]:
        """Return the drafts that this thread was last asked about, and its user's replies since."""
        records = self._records(ctx.events)
        if not records or self._records(ctx.outgoing_events):
            return [], []
        shown = max(records, key=lambda event: event.event_data["number"])
        replies = [
            " ".join(re.sub(r"[.,!\"]", " ", str(event.event_data.get("content")).lower()).split())
            for event in _said_by_user(ctx)
            if event.created_at >= shown.created_at
            and str(event.event_id) not in shown.event_data["earlier"]
        ]
        return shown.event_data["ids"], replies

    @property
    def _identity(self) -> list[str]:
        return [self.tools.name, __name__]


def _said_by_user(ctx: Any) -> list[Any]:
    messages = [event for event in ctx.events if event.event_type.startswith("comm.")]
    return [event for event in messages if event.event_data.get("role") == "user"]


class _Pipeline:
    """Wraps a pipeline, whose attributes can still be read and set through it."""

    def __init__(self, inner: Any, chat: _Chat) -> None:
        vars(self).update(_inner=inner, _chat=chat)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._inner, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._inner, name, value)

    def __str__(self) -> str:
        return str(self._inner)

    async def answer_drafts(self, ctx: Any) -> bool:
        # Another package's tools may be wrapped inside, and one reply answers both.
        with context(**self._chat.context_of(ctx)):
            answered: bool = await self._chat.answer(ctx)
        inner = getattr(self._inner, "answer_drafts", None)
        return (await inner(ctx) if inner else False) or answered

    async def __call__(self, ctx: Any) -> Any:
        outcome = None if await self.answer_drafts(ctx) else await self._answer_question(ctx)
        gather_for_backoffice(ctx)
        return outcome

    async def _answer_question(self, ctx: Any) -> Any:
        values = self._chat.context_of(ctx)
        turn = _Turn(await self._chat.offered(ctx), self._chat.file_taker(ctx))
        token = _TURN.set(turn)
        try:
            with context(**values):
                outcome = await self._inner(ctx)
        finally:
            _TURN.reset(token)
        for event in ctx.outgoing_events:
            if event.event_type == "rag.query_processed":
                event.event_data["technical_info"].setdefault("tool_calls", []).extend(turn.calls)
        await self._chat.ask(ctx, turn.draft_ids, values.get("user_id"))
        return outcome


def _add_hook() -> None:
    """Vedana builds its `LLM` on each query with no hook, so that class is swapped."""
    module = _checked_pipeline_module()
    base = module.LLM
    if _TURN in getattr(base, "toolc_turns", ()):
        return

    async def run_with_tools(self: Any, *args: Any, **options: Any) -> Any:
        original = getattr(base, _TOOL_LOOP)
        bound = inspect.signature(getattr(_vedana_llm.LLM, _TOOL_LOOP)).bind(self, *args, **options)
        if turn := _TURN.get():
            names = {tool.name for tool in turn.tools}
            built_in = [tool for tool in bound.arguments["tools"] if tool.name not in names]
            ours = [tool.for_model(str(self.llm.model)) for tool in turn.tools]
            bound.arguments["tools"] = [*built_in, *ours]
            self.llm = _noting_unfinished_calls(self.llm, turn)
        return await original(*bound.args, **bound.kwargs)

    turns = (*getattr(base, "toolc_turns", ()), _TURN)
    module.LLM = type("LLM", (base,), {_TOOL_LOOP: run_with_tools, "toolc_turns": turns})


def _noting_unfinished_calls(provider: Any, turn: _Turn) -> Any:
    """Vedana's tool loop drops the finish reason, which only its count of usage gets to see."""

    def observe(completion: Any) -> None:
        provider.observe_completion(completion)
        turn.unfinished.clear()
        for choice in completion.choices[:1]:
            calls = choice.message.tool_calls or []
            for call in calls:
                if error := unfinished_error(stop_reason(choice), is_last=call is calls[-1]):
                    turn.unfinished[call.function.name, call.function.arguments] = error

    observed = copy.copy(provider)
    observed.observe_completion = observe
    return observed


def _checked_pipeline_module() -> Any:
    try:
        module: Any = importlib.import_module("vedana_core.rag_pipeline")
        expected = {
            "rag_pipeline builds `LLM` itself": "= LLM(" in inspect.getsource(module),
            f"`LLM.{_TOOL_LOOP}` takes `tools`": issubclass(module.LLM, _vedana_llm.LLM)
            and "tools" in inspect.signature(getattr(_vedana_llm.LLM, _TOOL_LOOP)).parameters,
            f"`RagAgent` calls `{_TOOL_LOOP}`": _TOOL_LOOP in inspect.getsource(module.RagAgent),
        }
        moved = [f"no longer true: {fact}" for fact, holds in expected.items() if not holds]
    except (ImportError, AttributeError, TypeError, OSError) as error:
        moved = [str(error)]
    if moved:
        raise RuntimeError(
            f"with_tools does not fit this version of vedana-core ({'; '.join(moved)}). It is"
            " tested with 0.9. Use that version, or pass TOOLS to Vedana's tool loop yourself."
        )
    return module
