"""An MCP server for the tools. A write is confirmed through elicitation."""

import asyncio
import os
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from typing import Any

from ...context import supplied_context
from ...errors import ArgumentError, StoreError
from ...execution import in_review_result
from ...monitoring import progress_listener_set
from ...providers.tool_calls import no_such_tool
from ...results import Result
from ...scalars import dump_json
from ...search.embeddings import load_search_model, search_in_thread
from ...tool import Tool
from ...toolset import Toolset
from ...validation.arguments import checked_arguments
from ..common import MCP_REQUIREMENT, NOT_SHOWN, approve_once, for_markdown, framework, own_draft
from .results import ProgressListener, mcp_result, progress_listener
from .users import RequestContext, Unidentified, Users, scopes_of, verified_token

_states = framework("mcp.server.request_state", MCP_REQUIREMENT)
_mcp = framework("mcp", MCP_REQUIREMENT)
_types = framework("mcp.types", MCP_REQUIREMENT)
_versions = framework("mcp_types.version", MCP_REQUIREMENT)

_STATE_KEY_VARIABLE = "TOOLC_MCP_STATE_KEY"
# A draft has its own expiry, which the sealed state must not truncated.
_STATE_SECONDS = 30 * 86400
# Some clients read only the first page, so it holds any set that a model could be shown whole.
_PAGE_TOOLS = 2000
_EXPIRED = "The sign-in expired before the user answered, so nothing was done. Ask again."
# A client may accept a form that has no fields without showing it.
_CONFIRM_FORM = {
    "type": "object",
    "properties": {"confirm": {"type": "boolean", "title": "Go ahead"}},
    "required": ["confirm"],
}
_SEARCH_SCHEMA = {
    "type": "object",
    "properties": {
        "query": {"type": "string", "description": "What you want to do, in a few plain words."},
        "limit": {
            "type": "integer",
            "minimum": 1,
            "maximum": 20,
            "default": 5,
            "description": "The most tools to return.",
        },
    },
    "required": ["query"],
    "additionalProperties": False,
}
_CALL_SCHEMA = {
    "type": "object",
    "properties": {
        "name": {"type": "string", "description": "The tool's name, as search_tools gave it."},
        "arguments": {"type": "object", "description": "Arguments that fit its inputSchema."},
    },
    "required": ["name"],
    "additionalProperties": False,
}
_FINDER_SCHEMAS = {"search_tools": _SEARCH_SCHEMA, "call_tool": _CALL_SCHEMA}

_Handler = Callable[[Any, Any], Awaitable[Any]]


def mcp_tools(tools: Toolset) -> list[Any]:
    return _as_mcp_tools(tools.definitions("mcp"))


class McpServers:
    def __init__(self, tools: Toolset) -> None:
        # Which scopes count is settled for each request.
        self._tools = tools.offered(scopes=scopes_of(tools))

    def create_server(
        self,
        *,
        only: Iterable[str] | None = None,
        exclude: Iterable[str] = (),
        search: bool = False,
        context: RequestContext | None = None,
    ) -> Any:
        """Return the SDK's low-level `Server`.

        With `search`, it offers `search_tools` and `call_tool` in place of the tools themselves.
        `context` gives context values from the SDK's `ctx` for each request.
        """
        return _Handlers(self._tools.select(only, exclude), search, context).server()


class _Handlers:
    def __init__(self, tools: Toolset, search: bool, context: RequestContext | None) -> None:
        self._tools = tools
        self._search = search
        if search:
            load_search_model()
        self._users = Users(tools, context)
        self._definitions: dict[str, Any] = {}
        self._approving: dict[str, _Approving] = {}
        self._draining = asyncio.Event()

    def server(self) -> Any:
        server = framework("mcp.server", MCP_REQUIREMENT).Server(
            self._tools.name,
            on_list_tools=_refusing_strangers(self._list),
            on_call_tool=_refusing_strangers(self._call),
            # Without this, each call over HTTP makes the SDK list every tool.
            get_tool_input_schema=lambda _: None,
        )
        # `http_app` is given only the server, and must know what its tools ask of a token.
        server.toolc_users, server.toolc_draining = self._users, self._draining
        # The seal ties a draft's id to the call that made it and to its user, so a client cannot
        # answer for a draft that it was not asked about.
        key = os.environ.get(_STATE_KEY_VARIABLE) or os.urandom(32)
        if len(key) < 32:
            raise ValueError(f"{_STATE_KEY_VARIABLE} must have at least 32 characters.")
        security = _states.RequestStateSecurity(
            keys=[key], ttl=_STATE_SECONDS, bind_principal=self._principal
        )
        server.middleware.append(
            _states.RequestStateBoundary(security, default_audience=self._tools.name)
        )
        return server

    def _principal(self, ctx: Any) -> str:
        with self._users.asking(ctx):
            return f"{_states.authenticated_principal(ctx)} {supplied_context('user_id')}"

    async def _list(self, ctx: Any, params: Any) -> Any:
        tools = self._users.tools_for(ctx)
        if self._search:
            return _types.ListToolsResult(tools=_as_mcp_tools(_finder_tools(tools)))
        # A cursor is the name of the next page's first tool, so it holds on any replica.
        names, cursor = list(tools), params and params.cursor
        if cursor and cursor not in tools:
            raise _mcp.MCPError(_types.INVALID_PARAMS, "The cursor is not valid. List again.")
        start = names.index(cursor) if cursor else 0
        page, rest = names[start : start + _PAGE_TOOLS], names[start + _PAGE_TOOLS :]
        for name in page:
            if name not in self._definitions:
                self._definitions[name] = _types.Tool.model_validate(tools[name].definition("mcp"))
                # Other requests go on while a long list is first made.
                await asyncio.sleep(0)
        listed = [self._definitions[name] for name in page]
        return _types.ListToolsResult(tools=listed, next_cursor=rest[0] if rest else None)

    async def _call(self, ctx: Any, params: Any) -> Any:
        tools, name, arguments = self._users.tools_for(ctx), params.name, params.arguments
        if self._draining.is_set():
            text = "The server is shutting down, so nothing was done. Try again."
            return mcp_result(Result(text, is_error=True))
        if name not in (_FINDER_SCHEMAS if self._search else tools):
            raise _mcp.MCPError(_types.INVALID_PARAMS, f"Unknown tool: {name[:200]}")
        if self._search:
            try:
                given = checked_arguments(arguments, _FINDER_SCHEMAS[name])
            except ArgumentError as error:
                return mcp_result(Result(str(error), is_error=True))
            if name == "search_tools":
                return mcp_result(await _found(tools, given["query"], given.get("limit", 5)))
            name, arguments = given["name"], given.get("arguments")
            if name not in tools:
                return mcp_result(Result(no_such_tool(name, tools), is_error=True))
        with self._users.asking(ctx):
            return await self._run(ctx, params, tools[name], arguments)

    async def _run(self, ctx: Any, params: Any, tool: Tool, arguments: Any) -> Any:
        answer, listener = (params.input_responses or {}).get("confirm"), progress_listener(ctx)
        if params.request_state and answer is not None:
            result = await self._decide(params.request_state, answer, listener)
        elif params.request_state:
            result = await self._unanswered(params.request_state)
        else:
            with progress_listener_set(listener):
                result = await tool.call(arguments)
        if result.needs_confirmation and _can_ask(ctx):
            if ctx.protocol_version not in _versions.HANDSHAKE_PROTOCOL_VERSIONS:
                return _question(result)
            result = await self._ask_now(ctx, result, listener)
        if result.files or result.data:
            # Either may be large, and other calls must not wait while it is encoded.
            return await asyncio.to_thread(mcp_result, result, tool)
        return mcp_result(result, tool)

    async def _unanswered(self, id: str) -> Result:
        """A retry that brings no answer decides nothing."""
        try:
            draft = await own_draft(self._tools.drafts, id)
        except StoreError as error:
            return Result(str(error), is_error=True)
        if draft is None:
            return NOT_SHOWN
        if draft.status == "pending":
            text = f"Nothing has been done yet. The user must confirm draft {id}."
            return Result(text, draft_id=id, preview=draft.preview)
        if draft.status == "in review":
            return in_review_result(id, draft.preview, draft.review_scopes)
        text = draft.outcome or f"This draft is no longer open. Its status is: {draft.status}."
        return Result(text, is_error=draft.status != "done")

    async def _ask_now(self, ctx: Any, draft: Result, listener: ProgressListener) -> Result:
        """Ask in the middle of the call, as the revisions before 2026-07-28 do."""
        try:
            shown = for_markdown(str(draft.preview))
            answer = await ctx.session.elicit_form(shown, _CONFIRM_FORM, ctx.request_id)
        except _mcp.MCPError:
            return draft
        # The answer came in a request of its own, so the call's token is the last one known.
        token = verified_token(ctx)
        if token and token.expires_at and token.expires_at < time.time() and _is_yes(answer):
            await self._tools.drafts.reject(draft.draft_id, supplied_context("user_id"))
            return Result(_EXPIRED, is_error=True)
        return await self._decide(str(draft.draft_id), answer, listener)

    async def _decide(self, id: str, answer: Any, listener: ProgressListener) -> Result:
        drafts = self._tools.drafts
        if not _is_yes(answer):
            return await drafts.reject(id, supplied_context("user_id"))
        # A broken stream cancels its request. The write goes on, and the resent request joins it.
        if id not in self._approving:
            self._approving[id] = _Approving(approve_once(self._tools, drafts, id))
            self._approving[id].task.add_done_callback(lambda _: self._approving.pop(id))
        return await self._approving[id].joined(listener)


class _Approving:
    """An approval that outlives its request. Whoever waits for it hears of its progress."""

    def __init__(self, approval: Coroutine[Any, Any, Result]) -> None:
        self._listeners: list[ProgressListener] = []
        with progress_listener_set(self._tell):
            self.task = asyncio.create_task(approval)

    async def joined(self, listener: ProgressListener) -> Result:
        self._listeners.append(listener)
        try:
            return await asyncio.shield(self.task)
        finally:
            self._listeners.remove(listener)

    async def _tell(self, message: str) -> None:
        await asyncio.gather(*(listener(message) for listener in self._listeners))


def _refusing_strangers(handler: _Handler) -> _Handler:
    async def handle(ctx: Any, params: Any) -> Any:
        try:
            return await handler(ctx, params)
        except Unidentified as error:
            raise _mcp.MCPError(_types.INVALID_REQUEST, str(error)) from None

    return handle


def _is_yes(answer: Any) -> bool:
    accepted = getattr(answer, "action", None) == "accept"
    return accepted and (answer.content or {}).get("confirm") is True


async def _found(tools: Toolset, query: str, limit: int) -> Result:
    found = await search_in_thread(lambda: tools.search(query, limit))
    lines = [dump_json(tool.definition("mcp")) for tool in found]
    return Result("\n".join(lines) or "No tool matches. Try other words.")


def _as_mcp_tools(definitions: list[dict[str, Any]]) -> list[Any]:
    return [_types.Tool.model_validate(definition) for definition in definitions]


def _finder_tools(tools: Toolset) -> list[dict[str, Any]]:
    writes = any(tool.writes for tool in tools.values())
    search = {
        "name": "search_tools",
        "description": f"Find the tools that fit a task, among the {len(tools)} of {tools.name}."
        " Use when you need a tool and do not have its inputSchema yet."
        " Do NOT use to search for data; it finds only tools, which call_tool then runs.",
        "inputSchema": _SEARCH_SCHEMA,
        "annotations": {"readOnlyHint": True, "openWorldHint": False},
    }
    call = {
        "name": "call_tool",
        "description": "Run a tool by its name. Use when search_tools has shown you the tool."
        " Do NOT use with a guessed name.",
        "inputSchema": _CALL_SCHEMA,
        "annotations": {"readOnlyHint": not writes, "destructiveHint": writes},
    }
    return [search, call]


def _can_ask(ctx: Any) -> bool:
    forms = _types.ElicitationCapability(form=_types.FormElicitationCapability())
    return bool(ctx.session.check_client_capability(_types.ClientCapabilities(elicitation=forms)))


def _question(draft: Result) -> Any:
    shown = for_markdown(str(draft.preview))
    form = _types.ElicitRequestFormParams(message=shown, requested_schema=_CONFIRM_FORM)
    return _types.InputRequiredResult(
        input_requests={"confirm": _types.ElicitRequest(params=form)}, request_state=draft.draft_id
    )
