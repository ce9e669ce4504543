"""AWS Signature Version 4. botocore only signs: it never looks for credentials, or sends."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote, unquote_to_bytes

from ...environment import environment
from ...errors import ToolError
from ...secrets import Secret
from ...threads import in_thread
from ..auth_scheme import AuthChain, Scheme
from ..body_stream import body_parts
from ..connections import redact_log
from ..responses import Reply
from ..retries import Message

_HOST = re.compile(r"(?:^|\.)([a-z0-9-]+)\.([a-z]{2}(?:-[a-z]+)+-\d+)\.amazonaws\.com(?:\.cn)?$")

# It logs what it signs, and with that the session's token.
logging.getLogger("botocore.auth").addFilter(redact_log)


@dataclass(frozen=True)
class AwsSignature(Scheme):
    access_key_id: Secret
    secret_access_key: Secret
    session_token: Secret | None = None
    region: str | None = None
    service: str | None = None
    is_last = True

    def secrets(self) -> Sequence[Secret]:
        return [*filter(None, (self.access_key_id, self.secret_access_key, self.session_token))]

    async def send(self, message: Message, chain: AuthChain) -> Reply:
        if environment().signs_in:
            # Loading the library and hashing a body both take too long for the event loop.
            await in_thread("signing", 2, lambda: self._sign(message, chain.service.name))
        return await chain.send_next(message)

    def _sign(self, message: Message, name: str) -> None:
        try:
            from botocore import auth, awsrequest, credentials  # type: ignore
        except ImportError:
            raise ToolError("Signing in with `aws` needs the package `botocore`.") from None
        named = _HOST.search(message.to_httpx().url.host)
        service, region = self.service or (named and named[1]), self.region or (named and named[2])
        if not (service and region):
            raise ToolError(
                f"The address of `{name}` does not tell `aws` its `service` and `region`."
            )
        # botocore signs the URL as it is spelt, and a server spells it anew before it checks.
        pairs = (pair.replace("+", " ").partition("=") for pair in message.query)
        message.query = [f"{_respelt(key)}={_respelt(value)}" for key, _, value in pairs]
        if service == "s3":
            parts = message.url.split("/")
            message.url = "/".join([*parts[:3], *map(_respelt, parts[3:])])
        url = message.to_httpx().url
        body = b"".join(body_parts(message.body))
        # The key's id is public, and is part of every presigned link.
        private = [secret.read() for secret in self.secrets()[1:]]
        keys = credentials.Credentials(self.access_key_id.find(), *private)
        request = awsrequest.AWSRequest(message.method, str(url), message.headers, body)
        signer = auth.S3SigV4Auth if service == "s3" else auth.SigV4Auth
        signer(keys, service, region).add_auth(request)
        message.headers = {name.lower(): value for name, value in request.headers.items()}


def _respelt(text: str) -> str:
    return quote(unquote_to_bytes(text), safe="")
