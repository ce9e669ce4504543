"""RFC 8693: the asking user's own token is traded for one that the service takes."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...call.identity import subject_token
from ...call.secrets import Secret
from ...data.errors import ToolError
from .oauth2 import OAuth2
from .scheme import Passage
from .sessions import SignedIn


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

    async def sign_in(self, passage: Passage) -> SignedIn:
        grant = {
            "grant_type": "urn:ietf:params:oauth:grant-type:token-exchange",
            "subject_token": self.subject.read(),
            "subject_token_type": self.subject_type,
            "audience": self.audience,
            "resource": self.resource,
        }
        session = self.session_of(await self.granted(grant, passage))
        if session.token == grant["subject_token"]:
            raise ToolError(
                "The token service gave back the user's own token, which is not sent on."
            )
        return session
