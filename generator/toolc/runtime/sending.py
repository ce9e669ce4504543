"""The one path that every request takes, and so the place where a write waits for approval."""

import asyncio
import hashlib
import uuid
from collections.abc import Sequence
from typing import Any

import httpx

from .calls import current_call
from .connections import UnreadableReply
from .errors import ToolError
from .exact import shorten
from .exchange import Delivery, Message, retry_after
from .replies import Reply
from .services import Request
from .texts import show_inline


async def send(request: Request) -> Reply:
    """Return the reply to a request that succeeds, and raise `ToolError` for any other."""
    message = request.message()
    if request.writes:
        await current_call().before_write(_describe_writes([message]))
    return await _send(request, message)


async def fetch(request: Request) -> Any:
    return (await send(request)).data


async def fetch_each(requests: Sequence[Request], max_items: int = 20, concurrency: int = 5) -> Any:
    """Make one request for each item of a list, and return the replies in the same order."""
    call, writes = current_call(), any(request.writes for request in requests)
    if len(requests) > max_items:
        if writes:
            raise ToolError(
                f"That is {len(requests):,} items, and {max_items} is the most at once."
            )
        call.notes.append(
            f"[Only the first {max_items} of {len(requests):,} items were looked up.]"
        )
    messages = [request.message() for request in requests[:max_items]]
    if writes:
        await call.before_write(_describe_writes(messages))
    replies: list[Any] = [None] * len(messages)
    waiting, failures = iter(enumerate(messages)), list[Exception]()

    async def work() -> None:
        # After a failure nothing new is begun, but what is under way is not cut off.
        for index, message in waiting:
            if failures:
                return
            try:
                replies[index] = (await _send(requests[index], message)).data
            except Exception as error:
                failures.append(error)

    await asyncio.gather(*(work() for _ in range(concurrency)))
    if failures:
        raise failures[0]
    return replies


def _describe_writes(messages: list[Message]) -> str:
    return repr(
        [(m.method, m.url, m.query, hashlib.sha256(m.body or b"").hexdigest()) for m in messages]
    )


async def _send(request: Request, message: Message) -> Reply:
    service, call, writes = request.service, current_call(), request.writes
    deadline = asyncio.get_running_loop().time() + service.timeout
    delivery = Delivery(service.attempts, service.max_bytes, deadline, repeatable=not writes)
    if writes:
        call.writes_begun += 1
        if service.idempotency_key:
            key = call.draft_id or str(uuid.uuid4())
            suffix = f"-{call.writes_begun}" if call.writes_begun > 1 else ""
            message.headers.setdefault(service.idempotency_key.lower(), key + suffix)
            delivery.repeatable = True
    status = None
    try:
        async with asyncio.timeout_at(deadline):
            reply = await _deliver_signed(request, message, delivery)
        status = reply.status
    except UnreadableReply as error:
        # GraphQL's status says nothing, as its errors are in the body.
        status = None if request.options.get("graphql") else error.status
        raise
    except TimeoutError:
        raise ToolError(f"`{service.name}` did not answer within {service.timeout:g} s.") from None
    except (httpx.TransportError, OSError) as error:
        reason = shorten(str(error) or type(error).__name__, 200).rstrip(".")
        raise ToolError(f"The connection to `{service.name}` failed: {reason}.") from None
    finally:
        if writes and delivery.sent:
            _count_write(request, delivery, status)
    reply.format = request.options.get("reply_format")
    reply.lists = request.options.get("reply_lists", ())
    if not reply.ok:
        raise ToolError(_failure(request, reply))
    if request.options.get("graphql"):
        _check_graphql(reply, writes)
    return reply


def _count_write(request: Request, delivery: Delivery, status: int | None) -> None:
    if delivery.accepted or (status and 200 <= status < 300):
        current_call().writes_done += not request.options.get("graphql")
    elif status is None or delivery.doubted:
        current_call().writes_in_doubt += 1


async def _deliver_signed(request: Request, message: Message, delivery: Delivery) -> Reply:
    schemes, renewed = request.service.credentials(), False
    while True:
        signed = message.copy() if schemes else message
        for scheme in schemes:
            await scheme.sign(signed, request.service.url(), delivery)
        reply = await delivery.deliver(signed)
        is_refused = reply.status == 401 and not (request.writes and delivery.accepted)
        if not is_refused or renewed or not any(s.discard(signed) for s in schemes):
            return reply
        # A request that was refused as unauthorised did nothing, so even a write may go again.
        renewed, delivery.sent = True, delivery.doubted


def _failure(request: Request, reply: Reply) -> str:
    errors = request.options.get("errors", {})
    for key in (str(reply.status), f"{reply.status // 100}xx", "default"):
        if key in errors:
            try:
                return errors[key](reply.status, reply.data)
            except ToolError:
                # The reply is not what the template expects, and its status must still be told.
                break
    text = f"`{request.service.name}` answered {reply.status_line}"
    if seconds := retry_after(reply.headers):
        text += f" (try again in {seconds:.0f} s)"
    explanation = reply.explanation()
    return f"{text}: {explanation}" if explanation else f"{text}."


def _check_graphql(reply: Reply, writes: bool) -> None:
    body = reply.data if isinstance(reply.data, dict) else {}
    errors, data = body.get("errors"), body.get("data")
    if not errors:
        current_call().writes_done += writes
        return
    # Data beside the errors means that part of a mutation may have run.
    current_call().writes_in_doubt += writes and isinstance(data, dict) and any(data.values())
    messages = [
        show_inline(error.get("message", error) if isinstance(error, dict) else error)
        for error in (errors[:5] if isinstance(errors, list) else [errors])
    ]
    raise ToolError(shorten(f"GraphQL error: {'; '.join(messages)}", 600))
