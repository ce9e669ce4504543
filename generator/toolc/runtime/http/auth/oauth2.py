"""OAuth 2 grants: client credentials, refresh token and token exchange (RFC 8693)."""

import asyncio
import os
import shutil
import sqlite3
import tempfile
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ...call import current_call
from ...context import subject_token
from ...errors import StoreError, ToolError
from ...scalars import load_json
from ...secrets import Secret
from ...settings import with_settings
from ...store.tokens import TokenLease
from ..auth_scheme import AuthChain
from ..bodies import encode_body
from ..responses import Reply
from ..retries import Message, Signer
from .keys import basic_header
from .sessions import Renewable, SignedIn, credential_digest, end_after

_DEFAULT_SECONDS = 3600


@dataclass(frozen=True)
class OAuth2(Renewable):
    token_url: str
    client_id: Secret | None = None
    client_secret: Secret | None = None
    scopes: Sequence[str] = ()
    client_auth: str = "basic"
    params: Callable[[], Mapping[str, Any]] = dict
    # The token services that have turned out to want Basic credentials form-encoded.
    _encoding: set[str] = field(default_factory=set, repr=False)

    def secrets(self) -> Sequence[Secret]:
        return [*filter(None, (self.client_id, self.client_secret)), *self.reads]

    def private(self) -> Sequence[Secret]:
        # The client's id is no secret, and is often a word that results need.
        return [secret for secret in self.secrets() if secret is not self.client_id]

    async def sign_in(self, chain: AuthChain) -> SignedIn:
        return self.session_of(await self.granted({"grant_type": "client_credentials"}, chain))

    def settings_used(self) -> list[str]:
        return [with_settings(text) for text in (self.token_url, *self.scopes)]

    def url(self, chain: AuthChain) -> str:
        url = with_settings(self.token_url)
        return url if "://" in url else f"{chain.service.url()}/{url.lstrip('/')}"

    async def granted(
        self, grant: Mapping[str, Any], chain: AuthChain, signer: Signer | None = None
    ) -> dict[str, Any]:
        """Ask the token service, and return its answer."""
        form = {**grant, "scope": with_settings(" ".join(self.scopes)) or None}
        client, secret = (s and s.find() for s in (self.client_id, self.client_secret))
        if client and secret and self.client_auth == "basic":
            reply = await self._asked_with_basic(form, client, secret, chain, signer)
        else:
            form |= {"client_id": client, "client_secret": secret}
            reply = await self._asked(form, chain, signer)
        # Some services refuse with 200.
        if not reply.ok or ("error" in (answer := _answer(reply)) and "access_token" not in answer):
            raise self.failure(chain, reply)
        return answer

    def session_of(self, answer: Mapping[str, Any]) -> SignedIn:
        try:
            token, seconds = (
                answer["access_token"],
                float(answer.get("expires_in") or _DEFAULT_SECONDS),
            )
        except (ValueError, TypeError, KeyError):
            token = None
        if not token:
            raise ToolError("The token service's reply holds no access token.")
        return SignedIn(str(token), end_after(seconds))

    async def _asked_with_basic(
        self,
        form: Mapping[str, Any],
        client: str,
        secret: str,
        chain: AuthChain,
        signer: Signer | None,
    ) -> Reply:
        """RFC 6749 has the two form-encoded, and some services want them as they are."""
        url, encoded = self.url(chain), (quote(client, safe=""), quote(secret, safe=""))
        raw = encoded if ":" in client else (client, secret)
        for login in dict.fromkeys((encoded, raw) if url in self._encoding else (raw, encoded)):
            reply = await self._asked(form, chain, signer, basic_header(*login))
            knows_client = _answer(reply).get("error") in ("invalid_grant", "invalid_scope")
            if knows_client or reply.status not in (400, 401, 403):
                break
        if reply.ok and login != raw:
            self._encoding.add(url)
        return reply

    async def _asked(
        self, form: Mapping[str, Any], chain: AuthChain, signer: Signer | None, basic: str = ""
    ) -> Reply:
        message = Message(
            "POST",
            self.url(chain),
            headers={"authorization": basic} if basic else {},
            signer=signer,
        )
        message.body, message.headers["content-type"] = encode_body(
            "form", {**form, **self.params()}, None
        )
        reply = await chain.delivery.aside().deliver(message)
        for name, value in _answer(reply).items():
            if name.endswith("_token") and isinstance(value, str):
                current_call().secrets.add(value)
        return reply


def _answer(reply: Reply) -> dict[str, Any]:
    try:
        answer = load_json(reply.body.decode("utf-8-sig"))
    except ValueError:
        return {}
    return answer if isinstance(answer, dict) else {}


_WAIT_SECONDS = 0.02


@dataclass(frozen=True, kw_only=True)
class Refreshing(OAuth2):
    refresh_token: Secret
    # An answer that is not waited for may hold the only token that still works.
    grace = 30

    def secrets(self) -> Sequence[Secret]:
        return [*super().secrets(), self.refresh_token]

    def identity(self) -> list[str]:
        *others, token, context = super().identity()
        return [*others, context, self._first_of(token)]

    async def sign_in(self, chain: AuthChain) -> SignedIn:
        async with self._locked() as ledger:
            while True:
                configured = self.refresh_token.read()
                with closing(TokenLease(configured)) as lease:
                    used = await self._newest(configured, lease, chain)
                    # The process that had the lease before may have written the file.
                    if self.refresh_token.read() != configured:
                        continue
                    current_call().secrets.add(used)
                    grant = {"grant_type": "refresh_token", "refresh_token": used}
                    answer = await self.granted(grant, chain)
                    token = str(answer.get("refresh_token") or used)
                    if token != used and not self._write_back(token, configured, ledger):
                        await lease.replace(token)
                    return self.session_of(answer)

    async def _newest(self, configured: str, lease: TokenLease, chain: AuthChain) -> str:
        """Return the token to spend, once it is certain that a new one could be kept."""
        try:
            return await lease.acquire(chain.service.timeout + self.grace)
        except StoreError:
            if (file := self._file()) and _written(file, self.refresh_token.read()):
                return configured
        raise ToolError(
            f"The refresh token from {self.refresh_token} was not used, because a new one could not"
            " be kept. Set TOOLC_STORE to a store that can be written; see the host's log."
        )

    def _file(self) -> Path | None:
        file = self.refresh_token.file
        return Path(file).expanduser().resolve() if file else None

    def _ledger(self, mode: str) -> sqlite3.Connection | None:
        """Open the file beside the token's that is its lock, and says which token it came from."""
        with suppress(sqlite3.Error):
            if file := self._file():
                # `as_uri` would put a Windows share's server where SQLite refuses one.
                address = (
                    f"file:{quote(os.fsencode(file.with_name(f'.{file.name}.toolc')))}?mode={mode}"
                )
                return sqlite3.connect(address, uri=True, timeout=0.1, isolation_level=None)
        return None

    def _first_of(self, token: str) -> str:
        """Name a token and all that replace it, or processes would renew in turns for ever."""
        digest = credential_digest(token)
        if ledger := self._ledger("ro"):
            with closing(ledger), suppress(sqlite3.Error):
                for [first] in ledger.execute("SELECT first FROM line WHERE last = ?", [digest]):
                    return str(first)
        return digest

    @asynccontextmanager
    async def _locked(self) -> AsyncIterator[sqlite3.Connection | None]:
        # SQLite's is the standard library's only lock that works on every system.
        if not (ledger := self._ledger("rwc")):
            yield None
            return
        with closing(ledger):
            ledger.execute("PRAGMA busy_timeout = 0")
            while not _has_lock(ledger):
                await asyncio.sleep(_WAIT_SECONDS)
            yield ledger

    def _write_back(self, token: str, configured: str, ledger: sqlite3.Connection | None) -> bool:
        first = self._first_of(configured)
        if not ((file := self._file()) and _written(file, token)):
            return False
        if ledger:
            with suppress(sqlite3.Error):
                ledger.execute("PRAGMA busy_timeout = 100")
                ledger.execute("CREATE TABLE IF NOT EXISTS line (first TEXT, last TEXT)")
                ledger.execute("DELETE FROM line")
                ledger.execute("INSERT INTO line VALUES (?, ?)", [first, credential_digest(token)])
                ledger.execute("COMMIT")
        return True


def _has_lock(ledger: sqlite3.Connection) -> bool:
    try:
        ledger.execute("BEGIN IMMEDIATE")
    except sqlite3.Error as error:
        # A ledger that cannot be written at all is no reason not to sign in.
        return error.sqlite_errorcode != sqlite3.SQLITE_BUSY
    return True


def _written(file: Path, token: str) -> bool:
    with suppress(OSError), tempfile.TemporaryDirectory(dir=file.parent) as folder:
        with open(staged := Path(folder, "token"), "w", encoding="utf-8") as out:
            shutil.copymode(file, staged)
            print(token, file=out, flush=True)
            os.fsync(out.fileno())
        staged.replace(file)
        return True
    # A file that is mounted by itself cannot be replaced, only written.
    with suppress(OSError):
        file.write_text(f"{token}\n", "utf-8")
        return True
    return False


class _AskersToken(Secret):
    def __str__(self) -> str:
        return "the asking user's token"

    def _look_up(self) -> str:
        return subject_token() or ""


@dataclass(frozen=True, kw_only=True)
class TokenExchange(OAuth2):
    subject: Secret = _AskersToken()  # noqa: RUF009
    subject_type: str = "urn:ietf:params:oauth:token-type:access_token"
    audience: Sequence[str] = ()
    resource: Sequence[str] = ()

    def secrets(self) -> Sequence[Secret]:
        return [*super().secrets(), self.subject]

    async def sign_in(self, chain: AuthChain) -> SignedIn:
        grant = {
            "grant_type": "urn:ietf:params:oauth:grant-type:token-exchange",
            "subject_token": self.subject.read(),
            "subject_token_type": self.subject_type,
            "audience": self.audience,
            "resource": self.resource,
        }
        session = self.session_of(await self.granted(grant, chain))
        if session.token == grant["subject_token"]:
            raise ToolError(
                "The token service gave back the user's own token, which is not sent on."
            )
        return session
