"""AWS Signature Version 4. botocore only signs: it never looks for credentials, or sends."""

import functools
import gzip
import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

import httpx

from ...environment import environment
from ...errors import ToolError
from ...secrets import Secret
from ...settings import with_settings
from ...threads import in_thread
from ..auth_scheme import AuthChain, Scheme
from ..body_stream import body_parts
from ..connections import redact_log
from ..responses import Reply
from ..retries import Message, Send

_HOST = re.compile(
    r"(?P<before>.+?)[.-](?P<region>[a-z]{2}(?:-gov|-iso[a-z]?)?-[a-z]+-\d+)(?P<after>\.[a-z-]+)?"
    r"\.(?:amazonaws\.com(?:\.cn)?|api\.aws|on\.aws)"
)
_VARIANT = re.compile(r"[.-]fips\b|\.(dualstack|vpce)\b")
# These hosts belong to a customer's own resource, so botocore has no model of them.
_RESOURCE_HOSTS = {
    "appsync-api": "appsync",
    "aps-workspaces": "aps",
    "lambda-url": "lambda",
    "s3-accesspoint": "s3",
}

# It logs what it signs, and with that the session's token.
logging.getLogger("botocore.auth").addFilter(redact_log)


@dataclass(frozen=True)
class AwsSignature(Scheme):
    access_key_id: Secret
    secret_access_key: Secret
    session_token: Secret | None = None
    region: str | None = None
    service: str | None = None

    def secrets(self) -> Sequence[Secret]:
        return [*filter(None, (self.access_key_id, self.secret_access_key, self.session_token))]

    async def send(self, message: Message, chain: AuthChain) -> Reply:
        async def signer(request: httpx.Request, send: Send) -> Reply:
            signed = Message.of(request)
            # Loading the library and hashing a body both take too long for the event loop.
            await in_thread("signing", 2, lambda: self._sign(signed, chain.service.name))
            return await send(signed.to_httpx())

        if environment().signs_in:
            message.signer = signer
        return await chain.send_next(message)

    def _sign(self, message: Message, name: str) -> None:
        try:
            from botocore import auth, awsrequest, credentials  # type: ignore
        except ImportError:
            raise ToolError("Signing in with `aws` needs the package `botocore`.") from None
        service, region = with_settings(self.service or ""), with_settings(self.region or "")
        if host := _HOST.fullmatch(message.to_httpx().url.host):
            service, region = service or _signing_name(host), region or host["region"]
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


def _signing_name(host: re.Match[str]) -> str:
    name = _VARIANT.sub("", host["before"] + (host["after"] or ""))
    if name.endswith("-ats.iot"):
        return "iotdata"
    labels, known = name.split("."), _signing_names()
    for start in range(len(labels)):
        if (ending := ".".join(labels[start:])) in known:
            return known[ending]
    return labels[-1]


@functools.cache
def _signing_names() -> dict[str, str]:
    """Map each host prefix in botocore's service models to the name that it is signed with."""
    from botocore.loaders import Loader  # type: ignore

    names = dict(_RESOURCE_HOSTS)
    for path in sorted(Path(Loader.BUILTIN_DATA_PATH).glob("*/*/service-2.json*")):
        # Loading every model takes five seconds, and the metadata is at the start of each.
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as model:
            start = model.read(2000).decode(errors="replace")
        fields = dict(re.findall(r'"(endpointPrefix|signingName)"\s*:\s*"([^"]+)"', start))
        if prefix := fields.get("endpointPrefix"):
            names[prefix] = fields.get("signingName", prefix)
    return names


def _respelt(text: str) -> str:
    return quote(unquote_to_bytes(text), safe="")
