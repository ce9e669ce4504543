"""Sign-ins that last. One serves all callers with its credential, and no caller with another."""

import asyncio
import copy
import hashlib
import math
import threading
from collections.abc import Awaitable, Callable, Collection, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from ...call import CURRENT_CALL, Call, current_call
from ...environment import environment
from ...errors import ToolError
from ...redaction import Redactor
from ...scalars import dump_json, shorten
from ...secrets import Secret
from ...threads import computed
from ..auth_scheme import AuthChain, TemplatedScheme
from ..responses import Reply
from ..retries import Message
from .keys import KeyPlace

MAX_SESSIONS = 10_000
_MARGIN_SECONDS = 30


@dataclass(eq=False)
class SignedIn:
    token: str = ""
    ends: float = math.inf
    # What else an auth scheme keeps.
    held: Any = None
    # The secrets that the sign-in came across, which every call that shares it must blank.
    secrets: Sequence[str] = ()


def end_after(seconds: float) -> float:
    """Return when to renew what lasts this long, so that it does not run out on the way."""
    return environment().now() + max(seconds - _MARGIN_SECONDS, seconds / 2)


def credential_digest(facts: Any) -> str:
    return hashlib.sha256(dump_json(facts).encode(errors="surrogatepass")).hexdigest()


# None means that the sign-in was cut off, and then the next in line tries.
_Outcome = Future[SignedIn | Exception | None]
# The loop itself holds its tasks only weakly.
_SIGN_INS: dict[asyncio.Task[None], _Outcome] = {}


class _Listener(Redactor):
    def __init__(self, caller: Redactor) -> None:
        super().__init__()
        self._caller = caller
        self.observe: set[str] = set()

    def add(self, secret: str) -> None:
        super().add(secret)
        self._caller.add(secret)
        self.observe.add(secret)


class _Sessions:
    def __init__(self) -> None:
        self._outcomes: dict[str, _Outcome] = {}
        self._lock = threading.Lock()

    async def get(self, key: str, sign_in: Callable[[], Awaitable[SignedIn]]) -> SignedIn:
        _end_stranded()
        while True:
            with self._lock:
                known = self._outcomes.pop(key, None)
                # It goes to the end either way, so that the least used are the first to go.
                outcome = self._outcomes[key] = known if known and _is_live(known) else Future()
                if len(self._outcomes) > MAX_SESSIONS:
                    del self._outcomes[next(iter(self._outcomes))]
            if outcome is not known:
                _start(sign_in, outcome)
            if not outcome.done():
                await asyncio.shield(asyncio.wrap_future(outcome))
            if isinstance(found := outcome.result(), Exception):
                raise found.with_traceback(None)
            if found:
                return found


def _is_live(outcome: _Outcome) -> bool:
    if not outcome.done():
        return True
    return isinstance(found := outcome.result(), SignedIn) and environment().now() < found.ends


def _start(sign_in: Callable[[], Awaitable[SignedIn]], outcome: _Outcome) -> None:
    """Sign in apart from the caller, as others wait for it too, and it is no part of a draft."""

    async def run() -> None:
        secrets = _Listener((call := current_call()).secrets)
        CURRENT_CALL.set(Call(context=call.context, settings=call.settings, secrets=secrets))
        try:
            session = await sign_in()
            outcome.set_result(replace(session, secrets=[*secrets.observe]))
        except TimeoutError:
            return
        except ToolError as error:
            outcome.set_result(ToolError(call.secrets.redact_text(str(error))))
        except Exception as error:
            outcome.set_result(error)

    _SIGN_INS[task := asyncio.create_task(run())] = outcome
    task.add_done_callback(_end)


def _end(task: asyncio.Task[None]) -> None:
    if (outcome := _SIGN_INS.pop(task, None)) and not outcome.done():
        outcome.set_result(None)


def _end_stranded() -> None:
    """A host may close its loop under a sign-in, which would then be waited for for ever."""
    for task in [*_SIGN_INS]:
        if task.get_loop().is_closed() and (code := task.get_coro()):
            # It gives up its locks, and fails where it would need its loop.
            with suppress(RuntimeError, ValueError):
                code.close()
            _end(task)


@dataclass(frozen=True, kw_only=True)
class Renewable(KeyPlace, TemplatedScheme):
    """Signs in when it first has to, when the session has run out, and once if it is refused."""

    prefix: str = "Bearer "
    # What says that the session is over: statuses, or a rule over the status and the body.
    renew_on: Collection[int] | Callable[[int, Any], object] = (401,)
    _sessions: _Sessions = field(default_factory=_Sessions, repr=False)
    # Seconds for which a sign-in goes on after the request that began it has run out of time.
    grace: ClassVar[float] = 0

    async def sign_in(self, chain: AuthChain) -> SignedIn:
        raise NotImplementedError

    def present(self, session: SignedIn, message: Message) -> None:
        self.put(session.token, message)

    def is_refused(self, session: SignedIn, reply: Reply, chain: AuthChain) -> bool:
        if not callable(self.renew_on):
            return reply.status in self.renew_on
        try:
            # A reply keeps what it has parsed, and the step has yet to say how to read this one.
            is_over = bool(self.renew_on(reply.status, copy.copy(reply).data))
        except ToolError:
            # The rule is written for a refusal, and other replies need not have its fields.
            return reply.status == 401
        # After a 303 the write has been made, and only the reading of its result was refused.
        if is_over and reply.ok and 303 not in chain.delivery.hops:
            chain.delivery.refuse()
        return is_over

    def last_word(self, reply: Reply, chain: AuthChain) -> Reply:
        """Handle a refusal that is not followed by another sign-in."""
        if reply.ok:
            raise self.failure(chain, reply)
        return reply

    async def send(self, message: Message, chain: AuthChain) -> Reply:
        for is_first in (True, False):
            session, signed = await self.session(chain), message.copy()
            self.present(session, signed)
            reply = await chain.send_next(signed)
            if not await computed(self.is_refused, session, reply, chain):
                return reply
            # A new session that is refused too is kept, or each call would sign in twice.
            if is_first:
                session.ends = 0
            if not chain.delivery.may_go_again:
                break
        return self.last_word(reply, chain)

    def failure(self, chain: AuthChain, reply: Reply) -> ToolError:
        # A form that comes back with 200 is the whole page, and gives no reason.
        is_form = reply.ok and "html" in reply.content_type
        lines = [] if is_form else reply.explanation().splitlines()
        reason = shorten("; ".join(map(str.strip, lines)), 200).rstrip(".")
        name = chain.service.name
        told = f"({reply.status_line}){f': {reason}' if reason else ''}."
        if reply.status == 429 or reply.status >= 500:
            return ToolError(f"The sign-in to `{name}` failed {told}")
        return ToolError(f"`{name}` refused the sign-in {told}{self.advice()}")

    def advice(self) -> str:
        places = " and ".join(dict.fromkeys(map(str, self.secrets())))
        return f" Check {places}." if places else ""

    def private(self) -> Sequence[Secret]:
        """Return the secrets to blank, also in a call that does not itself sign in."""
        return self.secrets()

    def settings_used(self) -> list[str]:
        return []

    async def session(self, chain: AuthChain) -> SignedIn:
        async def sign_in() -> SignedIn:
            async with asyncio.timeout_at(chain.delivery.deadline + self.grace):
                return await self.sign_in(chain)

        for secret in self.private():
            secret.read()
        if not environment().signs_in:
            return SignedIn("test-token")
        service = chain.service
        facts = [service.url(), self.identity(), [s.find() for s in service.header_secrets()]]
        # Only the settings that the scheme names, so that all tools share one session.
        facts.append(self.settings_used())
        session = await self._sessions.get(credential_digest(facts), sign_in)
        for text in (session.token, *session.secrets):
            current_call().secrets.add(text)
        return session
