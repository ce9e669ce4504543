"""Who is asking an MCP server, and what they may use."""

import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from ...context import acting_as, context, supplied_context
from ...toolset import Toolset
from ..common import scopes_in

RequestContext = Callable[[Any], Mapping[str, Any]]


class Unidentified(Exception):
    """A request over HTTP does not say enough about its user."""


def scopes_of(tools: Toolset) -> frozenset[str]:
    return frozenset(scope for tool in tools.values() for scope in tool.scopes)


def verified_token(ctx: Any) -> Any:
    """Return the SDK's `AccessToken` of this very request, as a session outlives its tokens."""
    user = getattr(ctx.request, "scope", {}).get("user")
    return getattr(user, "access_token", None)


class Users:
    def __init__(self, tools: Toolset, supplied: RequestContext | None) -> None:
        self.tools = tools
        self.scopes = scopes_of(tools)
        self.claims = tools.claims
        # The claim that holds a user's scopes, if it is not the token's `scope`.
        self.scopes_claim: str | None = None
        self._process_conversation = str(uuid.uuid4())
        self._supplied = supplied or (lambda _: {})
        self._permitted = lru_cache(64)(lambda scopes: tools.offered(scopes=scopes))

    @property
    def are_expected(self) -> bool:
        return bool(self.scopes or self.claims)

    def tools_for(self, ctx: Any) -> Toolset:
        token = self._token(ctx)
        if token is None:
            return self._permitted(None)
        held = (
            scopes_in(token.claims or {}, self.scopes_claim) if self.scopes_claim else token.scopes
        )
        return self._permitted(self.scopes.intersection(held))

    def claimed(self, claims: Mapping[str, Any]) -> dict[str, Any]:
        for claim in self.claims.values():
            if claims.get(claim) in (None, ""):
                raise Unidentified(f"The token has no `{claim}` claim.")
        return {name: claims[claim] for name, claim in self.claims.items()}

    @contextmanager
    def asking(self, ctx: Any) -> Iterator[None]:
        token = self._token(ctx)
        claimed = self.claimed(token.claims or {}) if token else {}
        values = {"conversation_id": self._conversation(ctx), **self._supplied(ctx), **claimed}
        with context(**values), acting_as(token and token.token):
            yield

    def _conversation(self, ctx: Any) -> str | None:
        """Over HTTP it is the session. A client without one may name it in a header."""
        if ctx.request is None:
            return str(supplied_context("conversation_id") or self._process_conversation)
        headers = ctx.request.headers
        named = headers.get("x-conversation-id") or headers.get("mcp-session-id")
        # The prefix keeps a client from naming a conversation of another host.
        return f"mcp:{named}" if named else None

    def _token(self, ctx: Any) -> Any:
        token = verified_token(ctx)
        # An app that was not made by `http_app` may have no verifier.
        if token is None and ctx.request is not None and self.are_expected:
            raise Unidentified("These tools need a verified user, and this server verifies nobody.")
        return token
