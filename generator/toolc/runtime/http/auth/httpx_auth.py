"""Any `httpx.Auth`. Its flow yields requests, and they take the path that all others take."""

from collections.abc import Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace

import httpx

from ...call import current_call
from ...environment import environment
from ...errors import ToolError
from ...threads import in_thread
from ..auth_scheme import AuthChain
from ..responses import Reply
from ..retries import Message, Send
from .keys import Password
from .sessions import Renewable, SignedIn

# A flow that goes on for longer is retrying in a loop.
_MAX_REQUESTS = 6
# What a flow adds that is shorter than this is a setting, unless it is in `Authorization`.
_CREDENTIAL_CHARS = 16
_OF_THE_TRANSFER = ("content-encoding", "content-length", "transfer-encoding")


@dataclass(frozen=True)
class Digest(Password):
    async def send(self, message: Message, chain: AuthChain) -> Reply:
        # Calls that shared a nonce could reach the server out of the order of their counts.
        auth, name = httpx.DigestAuth(*self.login()), chain.service.name

        async def signer(request: httpx.Request, send: Send) -> Reply:
            flow = auth.sync_auth_flow(request)
            request = next(flow)
            while True:
                current_call().secrets.add(
                    request.headers.get("authorization", "").partition(" ")[2]
                )
                reply = await send(request)
                try:
                    request = flow.send(_as_response(reply, request))
                except StopIteration:
                    return reply
                except (KeyError, ValueError, NotImplementedError):
                    raise ToolError(
                        f"`{name}` asks for a kind of Digest that is not supported."
                    ) from None

        if environment().signs_in:
            message.signer = signer
        return await chain.send_next(message)


@dataclass(frozen=True)
class OwnAuth(Renewable):
    """One object is made for each credential, and keeps whatever tokens it gets."""

    make: Callable[[], object]
    is_last = True

    async def sign_in(self, chain: AuthChain) -> SignedIn:
        auth = await in_thread("signing", 2, self.make)
        if not isinstance(auth, httpx.Auth):
            name = chain.service.name
            raise ToolError(f"The `auth` function of `{name}` did not return an `httpx.Auth`.")
        return SignedIn(held=auth)

    async def send(self, message: Message, chain: AuthChain) -> Reply:
        return await _driven((await self.session(chain)).held, message, chain)


async def _driven(auth: httpx.Auth, message: Message, chain: AuthChain) -> Reply:
    if not environment().signs_in:
        return await chain.send_next(message)
    original, reply, name = message.to_httpx(), None, chain.service.name
    plain = {*original.headers.values(), *original.url.params.values()}
    async with aclosing(auth.async_auth_flow(original)) as flow:
        with suppress(StopAsyncIteration):
            request = await anext(flow)
            for _ in range(_MAX_REQUESTS):
                _hide_additions(request, plain)
                await request.aread()
                sent = Message.of(request)
                if request is original or _route(request) == _route(original):
                    sent.jars, sent.signer = message.jars, message.signer
                    answer = reply = await chain.send_next(sent)
                else:
                    # Nothing says that it is safe to repeat.
                    aside = replace(chain.delivery.aside(), repeatable=False)
                    answer = await aside.deliver(sent)
                request = await flow.asend(_as_response(answer, request))
            raise ToolError(f"The sign-in to `{name}` did not end after {_MAX_REQUESTS} requests.")
    if reply is None:
        if not chain.delivery.repeatable:
            chain.delivery.write.outcome = "unknown"
        raise ToolError(f"The `auth` of `{name}` did not pass on the request that it was given.")
    return reply


def _route(request: httpx.Request) -> tuple[str, httpx.URL]:
    return request.method, request.url.copy_with(query=None)


def _hide_additions(request: httpx.Request, plain: set[str]) -> None:
    secrets = current_call().secrets
    if (value := request.headers.get("authorization", "")) not in plain:
        secrets.add(value.split(" ", 1)[-1])
    headers = [it for name, it in request.headers.items() if name not in ("host", "content-type")]
    for value in {*headers, *request.url.params.values()} - plain:
        if len(value) >= _CREDENTIAL_CHARS:
            secrets.add(value)


def _as_response(reply: Reply, request: httpx.Request) -> httpx.Response:
    headers = [
        pair for pair in reply.headers.raw if pair[0].lower().decode() not in _OF_THE_TRANSFER
    ]
    return httpx.Response(reply.status, headers=headers, content=reply.body, request=request)
