"""Tools in the form that Vedana takes, and the wrapper that adds them to its pipeline."""

import copy
import importlib
import inspect
import json
import re
from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

from ...context import context, context_variable, scope_set, supplied_context
from ...files import File
from ...models import plain
from ...providers.stop_reasons import stop_reason, unfinished_error
from ...results import Result
from ...scalars import dump_json
from ...search.embeddings import Embed, load_search_model, search_in_thread
from ...tool import Tool
from ...toolset import Toolset
from .confirmation import Confirmation, text_with_files
from .messages import gather_for_backoffice
from .wording import Wording

try:
    _vedana_llm: Any = importlib.import_module("vedana_core.llm")
except ModuleNotFoundError as error:
    raise ImportError("This host needs Vedana: `pip install vedana-core`.") from error

_TOOL_LOOP = "generate_cypher_query_with_tools"
# As LiteLLM names them, directly or behind a router.
_OPENAI_MODEL = re.compile(r"(?i)azure/|(.*/)?(ft:)?((chat)?gpt-(?!oss)|o[0-9])")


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
        text = await text_with_files(result, turn.on_file if turn else None)
        if turn:
            if result.draft_id:
                turn.draft_ids.append(result.draft_id)
            if result.needs_confirmation:
                text += "\nThe chat will ask them to confirm, right after your answer."
            turn.calls.append(_call_record(self.name, args_json, text))
        return text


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
        self._adapted = {name: VedanaTool(tool) for name, tool in tools.items()}
        self.by_name = {name: self._adapted[name] for name in tools.offered()}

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
        scopes: Callable[[Any], Iterable[str]] | None = None,
    ) -> Any:
        """Return `pipeline` with the tools added: `app.pipeline = with_tools(app.pipeline)`.

        With `search`, each question is offered only that many of the best-fitting tools.
        With `embed`, which turns a list of texts into vectors, they are found by meaning.
        `context` gives further context values from the thread's `ctx`.
        `trusted_keys` are the keys of `thread_config` that become context. By default none
        does, because under jims-api the HTTP caller writes them.
        `on_file`, sync or async, gets `ctx` and each file of a result, and may return a link.
        `scopes` gives the scopes of a thread's user from its `ctx`, in place of TOOLC_SCOPES.
        """
        _add_hook()
        chosen = self.toolset.select(only, exclude)
        # With `scopes`, which of them count is settled for each message.
        every_scope = [scope for tool in chosen.values() for scope in tool.scopes]
        chosen = chosen.offered(scopes=every_scope if scopes else None)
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
        chat = _Chat(
            chosen, self._adapted, search, embed, context, wording, trusted, on_file, scopes
        )
        return _Pipeline(pipeline, chat)


def _check_context_is_supplied(tools: Toolset, trusted: frozenset[str]) -> None:
    supplied = {"thread_id", "conversation_id", *trusted}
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
    scopes: Callable[[Any], Iterable[str]] | None
    _by_scopes: dict[frozenset[str], Toolset] = field(default_factory=dict)

    def tools_for(self, ctx: Any) -> Toolset:
        if self.scopes is None:
            return self.tools
        used = {scope for tool in self.tools.values() for scope in tool.scopes}
        held = scope_set(self.scopes(ctx)) & used
        if held not in self._by_scopes:
            self._by_scopes[held] = self.tools.offered(scopes=held)
        return self._by_scopes[held]

    def confirmation(self, ctx: Any) -> Confirmation:
        return Confirmation(ctx, self.tools_for(ctx), self.wording, self.file_taker(ctx))

    def file_taker(self, ctx: Any) -> Callable[[File], Any] | None:
        return partial(self.on_file, ctx) if self.on_file else None

    def context_of(self, ctx: Any) -> dict[str, Any]:
        config = ctx.thread_config or {}
        values = {key: config[key] for key in config if key in self.trusted}
        values.setdefault("thread_id", str(ctx.thread_id))
        values.setdefault("conversation_id", str(ctx.thread_id))
        if "telegram_user_id" in values:
            values.setdefault("user_id", f"telegram:{values['telegram_user_id']}")
        return values | dict(self.more_context(ctx) if self.more_context else {})

    async def offered(self, ctx: Any) -> list[Any]:
        tools = self.tools_for(ctx)
        if self.search is None:
            return [self.adapted[name] for name in tools]
        # A follow-up such as "and in pounds?" says little, so the question before it counts too.
        asked = [message["content"] for message in ctx.history if message["role"] == "user"]
        found = [
            t.name
            for text in dict.fromkeys([" ".join(asked[-1:]), " ".join(asked[-2:])])
            for t in await search_in_thread(
                partial(tools.search, text, self.search, embed=self.embed)
            )
        ]
        found = [*dict.fromkeys(found)][: self.search]
        found += [name for name, tool in tools.items() if tool.overrides == "vedana"]
        return [self.adapted[name] for name in dict.fromkeys(found)]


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
            confirmation = self._chat.confirmation(ctx)
            await confirmation.report_reviews()
            answered: bool = await confirmation.answer()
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
        with context(**values):
            await self._chat.confirmation(ctx).ask(turn.draft_ids)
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
