"""A large body, sent from the bytes that it is made of and never copied whole."""

import hashlib
from collections.abc import AsyncIterator, Mapping, Sequence

import httpx

_CHUNK = 262_144


class Pieces(httpx.AsyncByteStream):
    """It can be sent again, for a retry or a redirect."""

    def __init__(self, parts: Sequence[bytes]) -> None:
        self.parts = parts

    async def __aiter__(self) -> AsyncIterator[bytes]:
        for part in self.parts:
            for at in range(0, len(part), _CHUNK):
                yield part[at : at + _CHUNK]


Body = bytes | Pieces


def joined_body(parts: Sequence[bytes]) -> Body:
    return Pieces(parts) if sum(map(len, parts)) > _CHUNK else b"".join(parts)


def body_parts(body: Body | None) -> Sequence[bytes]:
    return body.parts if isinstance(body, Pieces) else [body or b""]


def body_digest(body: Body | None) -> str:
    digest = hashlib.sha256()
    for part in body_parts(body):
        digest.update(part)
    return digest.hexdigest()


def body_of(request: httpx.Request) -> Body:
    return request.stream if isinstance(request.stream, Pieces) else request.content


def request_with(
    body: Body | None, method: str, url: httpx.URL | str, headers: Mapping[str, str]
) -> httpx.Request:
    if not isinstance(body, Pieces):
        return httpx.Request(method, url, headers=headers, content=body)
    length = {"content-length": str(sum(map(len, body.parts)))}
    request = httpx.Request(method, url, headers={**headers, **length}, content=body)
    request.stream = body
    return request
