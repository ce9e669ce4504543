"""The httpx clients that a `python` step is lent. They send as a `request` step does."""

import asyncio
import contextvars
import functools
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any, Unpack
from weakref import WeakSet

import httpx

from ..call import current_call
from ..errors import ToolError
from ..gate import READ_METHODS
from ..models import plain
from ..scalars import dump_json
from .links import linked
from .requests import admitted, deliver, failure_text
from .responses import Reply
from .services import Request, RequestOptions, Service

# These describe one transfer, and are worked out again for the one that really happens.
_TRANSFER_HEADERS = ("host", "content-length", "transfer-encoding", "accept-encoding")
_ERRORS = (
    (TimeoutError, httpx.TimeoutException),
    (httpx.ConnectError, httpx.ConnectError),
    (httpx.TransportError | OSError, httpx.TransportError),
)


class _ServiceClient(httpx.BaseTransport, httpx.AsyncBaseTransport):
    """Carries a function's requests, from whatever thread, to the loop that runs its call."""

    def __init__(self, service: Service, **options: Unpack[RequestOptions]) -> None:
        self._service = service
        self._options = options
        self._lock = threading.Lock()
        self._under_way: set[Future[httpx.Response]] = set()
        self._tasks: WeakSet[asyncio.Task[Any]] = WeakSet()
        self._has_ended = False
        self.has_written = False

    def _client(self, **settings: Any) -> httpx.Client | httpx.AsyncClient:
        raise NotImplementedError

    @contextmanager
    def open(self, may_write: bool) -> Iterator[httpx.Client | httpx.AsyncClient]:
        self._may_write = may_write
        self._loop, self._thread = asyncio.get_running_loop(), threading.current_thread()
        self._context = contextvars.copy_context()
        address = httpx.URL(self._service.url()).copy_with(userinfo=b"")
        client = self._client(base_url=address, transport=self, trust_env=False)
        # httpx's defaults would take the place of the service's own headers.
        client.headers.clear()
        try:
            yield client
        except httpx.HTTPStatusError as error:
            if (answered := error.response.extensions.get("toolc_reply")) is None:
                raise
            raise ToolError(failure_text(*answered)) from None
        finally:
            with self._lock:
                self._has_ended = True
                for sending in [*self._under_way]:
                    sending.cancel()
            # That takes a turn of the loop, in which a write could still leave.
            for task in self._tasks:
                task.cancel()

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        if threading.current_thread() is self._thread:
            raise RuntimeError("A sync client cannot wait on the event loop; use `async def`.")
        request.read()
        return self._submit(request).result()

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        await request.aread()
        return await asyncio.wrap_future(self._submit(request))

    def _submit(self, request: httpx.Request) -> Future[httpx.Response]:
        with self._lock:
            if self._has_ended:
                raise ToolError(f"The step has ended, so `{self._service.name}` was not called.")
            start = asyncio.run_coroutine_threadsafe
            sending = self._context.run(start, self._answer(request), self._loop)
            self._under_way.add(sending)
        sending.add_done_callback(self._under_way.discard)
        return sending

    async def _answer(self, asked: httpx.Request) -> httpx.Response:
        if self._has_ended or not (task := asyncio.current_task()):
            raise asyncio.CancelledError
        self._tasks.add(task)
        request = self._request(asked)
        [message] = await admitted([request])
        message.body = asked.content or None
        self.has_written |= request.writes
        try:
            reply = await deliver(request, message, parsed=False)
        except ToolError as error:
            for cause, kind in _ERRORS:
                if isinstance(error.__context__, cause):
                    raise _tool_error(kind)(str(error)) from None
            raise
        finally:
            # httpx logs this URL, and one that a reply gave may repeat a key.
            query = current_call().secrets.redact_text(asked.url.query.decode())
            asked.url = asked.url.copy_with(query=query.encode() or None)
        return _response(request, reply)

    def _request(self, asked: httpx.Request) -> Request:
        usual = "read" if asked.method in READ_METHODS else "write"
        if (effect := asked.extensions.get("effect", usual)) not in ("read", "write"):
            raise ToolError('A request\'s `effect` is "read" or "write".')
        if effect == "write" and not self._may_write:
            raise ToolError(
                f"A Python step that only reads may not send {asked.method} to"
                f" `{self._service.name}`. Give the step `effect: write`, or if this changes"
                ' nothing, give the request `extensions={"effect": "read"}`.'
            )
        own: RequestOptions = {
            "headers": {k: v for k, v in asked.headers.items() if k not in _TRANSFER_HEADERS},
            "allow": ("3xx", "4xx", "5xx"),
            # The function may read any header, so a recording must keep them.
            "meta": {},
            "writes": effect == "write",
        }
        return linked(self._service, asked.method, str(asked.url), **(self._options | own))


class _ExactJson:
    """A function's numbers are `Decimal`, which httpx's own `json` refuses."""

    def build_request(self, *args: Any, json: Any = None, **options: Any) -> httpx.Request:
        if json is not None and not any(options.get(k) for k in ("content", "data", "files")):
            options["content"] = dump_json(plain(json)).encode()
            options["headers"] = httpx.Headers(options.get("headers"))
            options["headers"].setdefault("content-type", "application/json")
        request: httpx.Request = super().build_request(*args, **options)  # type: ignore[misc]
        return request


class _SyncClient(_ExactJson, httpx.Client): ...


class _AsyncClient(_ExactJson, httpx.AsyncClient): ...


class SyncServiceClient(_ServiceClient):
    def _client(self, **settings: Any) -> httpx.Client:
        return _SyncClient(**settings)


class AsyncServiceClient(_ServiceClient):
    def _client(self, **settings: Any) -> httpx.AsyncClient:
        return _AsyncClient(**settings)


@functools.cache
def _tool_error(kind: type[Exception]) -> type[Exception]:
    """Make an error that a function catches as httpx's, and that otherwise the model reads."""
    return type(kind.__name__, (ToolError, kind), {})


def _response(request: Request, reply: Reply) -> httpx.Response:
    # An allowed status left no data, and the words for a failure come from it.
    vars(reply).pop("data", None)
    headers = reply.headers.copy()
    if headers.pop("content-encoding", None):
        headers["content-length"] = str(len(reply.body))
    return httpx.Response(
        reply.status,
        headers=headers,
        stream=httpx.ByteStream(reply.body),
        extensions={"toolc_reply": (request, reply)},
    )
