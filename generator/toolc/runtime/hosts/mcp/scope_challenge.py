"""Answer a call that lacks a scope with 403, so that the client can ask its user for that scope."""

import json
from typing import Any

from ..common import MCP_REQUIREMENT, framework
from .users import Users

_responses = framework("starlette.responses", MCP_REQUIREMENT)

# The SDK refuses a larger request.
_MAX_BYTES = 4 * 1024 * 1024


class ScopeChallenge:
    """ASGI middleware. It only explains a refusal: the server itself never runs such a call."""

    def __init__(self, app: Any, users: Users, metadata_url: str) -> None:
        self._app, self._users, self._metadata_url = app, users, metadata_url

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        token = getattr(scope.get("user"), "access_token", None)
        if not token or scope.get("method") != "POST" or self._users.scopes <= {*token.scopes}:
            await self._app(scope, receive, send)
            return
        events, body = [], bytearray()
        while len(body) <= _MAX_BYTES:
            events.append(await receive())
            body += events[-1].get("body", b"")
            if not events[-1].get("more_body"):
                break

        async def replay() -> Any:
            return events.pop(0) if events else await receive()

        needed, held = self._needed(body), self._users.scopes.intersection(token.scopes)
        # A client replaces its token, so the new one must keep the scopes that it has.
        app = self._app if needed <= held else self._challenge(" ".join(sorted(needed | held)))
        await app(scope, replay, send)

    def _needed(self, body: bytearray) -> set[str]:
        tools = self._users.tools
        try:
            message = json.loads(body)
            name = message["params"]["name"]
            if name == "call_tool" and name not in tools:
                name = message["params"]["arguments"]["name"]
            return {*tools[name].scopes} if message["method"] == "tools/call" else set()
        except (ValueError, LookupError, TypeError, RecursionError):
            return set()

    def _challenge(self, scopes: str) -> Any:
        error = "insufficient_scope"
        header = (
            f'Bearer error="{error}", scope="{scopes}", resource_metadata="{self._metadata_url}"'
        )
        body = {"error": error, "error_description": f"The token needs these scopes: {scopes}"}
        return _responses.JSONResponse(body, 403, {"WWW-Authenticate": header})
