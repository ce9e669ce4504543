"""OAuth 2: what every grant shares, and the client-credentials grant."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from ...call.secrets import Secret
from ...call.state import current_call
from ...data.errors import ToolError
from ...data.exact import load_json
from ..bodies import encode_body
from ..exchange import Message
from ..replies import Reply
from .basic import basic_header
from .scheme import Passage
from .sessions import Renewable, SignedIn, end_after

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

    async def sign_in(self, passage: Passage) -> SignedIn:
        return self.session_of(await self.granted({"grant_type": "client_credentials"}, passage))

    def url(self, passage: Passage) -> str:
        url = self.token_url
        return url if "://" in url else f"{passage.service.url()}/{url.lstrip('/')}"

    async def granted(self, grant: Mapping[str, Any], passage: Passage) -> dict[str, Any]:
        """Ask the token service, and return its answer."""
        form = {**grant, "scope": " ".join(self.scopes) or None}
        client, secret = (s and s.find() for s in (self.client_id, self.client_secret))
        if client and secret and self.client_auth == "basic":
            reply = await self._asked_with_basic(form, client, secret, passage)
        else:
            reply = await self._asked(
                form | {"client_id": client, "client_secret": secret}, passage
            )
        # Some services refuse with 200.
        if not reply.ok or ("error" in (answer := _answer(reply)) and "access_token" not in answer):
            raise self.failure(passage, reply)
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
        self, form: Mapping[str, Any], client: str, secret: str, passage: Passage
    ) -> Reply:
        """RFC 6749 has the two form-encoded, and some services want them as they are."""
        url, encoded = self.url(passage), (quote(client, safe=""), quote(secret, safe=""))
        raw = encoded if ":" in client else (client, secret)
        for login in dict.fromkeys((encoded, raw) if url in self._encoding else (raw, encoded)):
            reply = await self._asked(form, passage, basic_header(*login))
            knows_client = _answer(reply).get("error") in ("invalid_grant", "invalid_scope")
            if knows_client or reply.status not in (400, 401, 403):
                break
        if reply.ok and login != raw:
            self._encoding.add(url)
        return reply

    async def _asked(self, form: Mapping[str, Any], passage: Passage, basic: str = "") -> Reply:
        message = Message(
            "POST", self.url(passage), headers={"authorization": basic} if basic else {}
        )
        message.body, message.headers["content-type"] = encode_body(
            "form", {**form, **self.params()}, None
        )
        reply = await passage.delivery.aside().deliver(message)
        for name, value in _answer(reply).items():
            if name.endswith("_token") and isinstance(value, str):
                current_call().secrets.hide(value)
        return reply


def _answer(reply: Reply) -> dict[str, Any]:
    try:
        answer = load_json(reply.body.decode("utf-8-sig"))
    except ValueError:
        return {}
    return answer if isinstance(answer, dict) else {}
