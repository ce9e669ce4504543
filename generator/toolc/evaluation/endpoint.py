"""Asks an OpenAI-compatible endpoint, and remembers its replies."""

import asyncio
import hashlib
import json
import os
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import openai
from platformdirs import user_cache_path

from toolc.evaluation.scoring import Call
from toolc.runtime.providers.stop_reasons import stop_reason, unfinished_error
from toolc.runtime.scalars import shorten

_RETRIES = 5
DEFAULT_TIMEOUT = 300
# Raised whenever what is kept in the cache changes.
_CACHE_FORMAT = 1


class Unusable(Exception):
    """No question could succeed, so the run ends."""


class NoReply(Exception):
    """One question got no usable reply."""


@dataclass(frozen=True)
class Reply:
    text: str
    # One that the model did not finish has an `error`, and must not run.
    calls: list[Call]
    # What stands for this reply in the conversation's next request.
    message: dict[str, Any]
    # As the endpoint counted them, if it did.
    prompt_tokens: int | None


class Endpoint:
    def __init__(
        self,
        model: str,
        base_url: str | None,
        use_cache: bool,
        timeout: float | None = None,
        temperature: float = 0,
    ) -> None:
        base_url = base_url or os.environ.get("OPENAI_BASE_URL") or None
        self._key = os.environ.get("OPENAI_API_KEY", "").strip()
        if not (self._key or base_url):
            raise Unusable("Set OPENAI_API_KEY, or name another endpoint with --base-url.")
        if not (self._key.isascii() and self._key.isprintable()):
            raise Unusable("OPENAI_API_KEY holds characters that no key has.")
        try:
            self._client = openai.AsyncOpenAI(
                base_url=base_url,
                # A local server needs no key, but the client insists on one.
                api_key=self._key or "none",
                max_retries=_RETRIES,
                # The client would retry a slow reply, which only adds to a slow server's queue.
                timeout=openai.Timeout(None, connect=10),
            )
        except Exception as error:
            raise Unusable(f"The endpoint's address or proxy cannot be used: {error}") from None
        if self._client.base_url.scheme not in ("http", "https"):
            raise Unusable("The endpoint's address must begin with http:// or https://.")
        self._model, self._use_cache = model, use_cache
        self._timeout, self._temperature = timeout or DEFAULT_TIMEOUT, temperature
        # Options that this endpoint has turned down, and that a request can do without.
        self._refused: set[str] = set()
        self._folder = user_cache_path("toolc") / f"replies-{_CACHE_FORMAT}"
        self.asked = self.cached = self.retried = 0

    async def close(self) -> None:
        await self._client.close()

    async def reply(
        self,
        messages: list[dict[str, Any]],
        tools: list[dict[str, Any]],
        repetition: int = 0,
        schema: dict[str, Any] | None = None,
    ) -> Reply:
        """Each `repetition` is remembered apart. `schema` asks for JSON of that shape."""
        request = {"model": self._model, "messages": messages} | ({"tools": tools} if tools else {})
        options: dict[str, Any] = {"temperature": self._temperature}
        if schema:
            shape = {"name": "reply", "schema": schema}
            options["response_format"] = {"type": "json_schema", "json_schema": shape}
        unusual = [repetition, options] if repetition or self._temperature or schema else []
        key = json.dumps([str(self._client.base_url), request, *unusual])
        file = self._folder / hashlib.sha256(key.encode()).hexdigest()
        if self._use_cache:
            with suppress(OSError, NoReply):
                reply = _parsed(file.read_bytes())
                self.cached += 1
                return reply
        try:
            async with asyncio.timeout(self._timeout):
                body = await self._post(request, options)
        except TimeoutError:
            raise NoReply(
                f"no reply came within {self._timeout:g} s; raise --timeout, or lower --jobs"
            ) from None
        reply = _parsed(body)
        # A file that is truncated does not parse, so it is merely asked for again.
        with suppress(OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            file.write_bytes(body)
        return reply

    async def _post(self, request: dict[str, Any], options: dict[str, Any]) -> bytes:
        options = {name: value for name, value in options.items() if name not in self._refused}
        try:
            create = self._client.chat.completions.with_raw_response.create
            response = await create(**request, **options)
        except openai.APIStatusError as error:
            status = error.status_code
            detail = error.body.get("message") if isinstance(error.body, dict) else error.body
            said = " ".join(str(detail or error.message).split())
            said = shorten(said.replace(self._key, "[secret]") if self._key else said, 300)
            # Reasoning models take no temperature, and some servers no schema.
            if status == 400 and (refused := {name for name in options if name in said}):
                self._refused |= refused
                return await self._post(request, options)
            hopeless = status in (401, 403, 404, 405) or error.code == "insufficient_quota"
            raise (Unusable if hopeless else NoReply)(
                f"the endpoint answered {status}: {said}"
            ) from None
        except openai.APIConnectionError as error:
            reason = f"the endpoint did not answer ({type(error.__cause__ or error).__name__})"
            raise (NoReply if self.asked else Unusable)(reason) from None
        except UnicodeEncodeError:
            raise NoReply("the conversation holds text that is not valid Unicode") from None
        self.asked += 1
        self.retried += response.retries_taken
        return bytes(response.http_response.content)


def _parsed(body: bytes) -> Reply:
    """Read a reply by hand, because the client lets any shape through."""
    try:
        completion = json.loads(body)
        choice = completion["choices"][0]
        message = choice["message"]
        text = message.get("content") or ""
        if isinstance(text, list):
            text = "".join(part.get("text", "") for part in text)
        listed = [_call(call, index) for index, call in enumerate(message.get("tool_calls") or ())]
        if not isinstance(text, str):
            raise TypeError
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        start = shorten(" ".join(body[:400].decode(errors="replace").split()), 120)
        raise NoReply(f"the endpoint's reply is not a chat completion: {start}") from None
    reason = stop_reason(choice)
    if not listed and unfinished_error(reason):
        raise NoReply(f"the reply was cut off ({reason})")
    calls = [
        Call(
            call["function"]["name"],
            call["function"]["arguments"],
            error=unfinished_error(reason, is_last=call is listed[-1]),
        )
        for call in listed
    ]
    usage = completion.get("usage")
    tokens = usage.get("prompt_tokens") if isinstance(usage, dict) else None
    message = {"role": "assistant", "content": text or None, "tool_calls": listed}
    return Reply(text, calls, message, tokens if isinstance(tokens, int) else None)


def _call(call: Any, index: int) -> dict[str, Any]:
    name, arguments = call["function"]["name"], call["function"].get("arguments") or "{}"
    if not isinstance(name, str):
        raise TypeError
    # Some servers send the arguments as an object, or leave the id out.
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    named = {"id": call.get("id") or f"call_{index}", "type": "function"}
    # Others add a signature that they want back.
    return {**call, **named, "function": {"name": name, "arguments": text}}
