"""Send requests: one, one for each item, or one until a job has ended."""

import asyncio
import functools
from collections.abc import Callable, Sequence
from typing import Any

import httpx

from ..call import count_action, current_call
from ..concurrency import in_branches, item_names, within_limit
from ..drafts.journal import journal_entry
from ..environment import environment
from ..errors import StillRunning, ToolError
from ..functions.display import MISSING, show_inline
from ..functions.presence import typed
from ..gate import Intent
from ..monitoring import report_progress, trace_headers
from ..query.records import active_filter
from ..scalars import shorten
from ..string_types import Headers, Untyped, structured
from ..threads import computed
from ..truncation import SHOWN, Need
from .auth_scheme import AuthChain
from .body_stream import body_digest
from .connections import origin_of
from .partial_replies import note_if_partial
from .responses import Reply
from .retries import Delivery, Message, retry_after
from .services import Request


async def send(request: Request) -> Reply:
    """Return the reply to a request that succeeds, and raise `ToolError` for any other."""
    return await reply_to(request)


async def fetch(request: Request) -> Any:
    return (await reply_to(request, parsed=True)).data


async def reply_to(request: Request, parsed: bool = False) -> Reply:
    [message] = await admitted([request])
    return await deliver(request, message, parsed)


async def admitted(requests: Sequence[Request]) -> list[Message]:
    """Encode requests. If they write, a person approves them together."""
    messages = await computed(lambda: [request.message() for request in requests])
    if any(request.writes for request in requests):
        await current_call().gate.admit(lambda: _intent(requests, messages))
    return messages


def _intent(requests: Sequence[Request], messages: list[Message]) -> Intent:
    pairs = zip(requests, messages, strict=True)
    messages = [request.masked.message() if request.masked else sent for request, sent in pairs]
    rows = [(m.method, m.url, m.query, body_digest(m.body)) for m in messages]
    parts = {
        name: repr([row[index] for row in rows])
        for index, name in enumerate(("method", "address", "query", "body"))
    }
    # A service's fixed headers are left out, as they may hold a secret that has been rotated.
    own = [
        {
            name.lower()
            for name in (*r.options.get("headers", ()), *r.options.get("service_headers", ()))
        }
        for r in requests
    ]
    parts["headers"] = repr(
        [
            (sorted(pair for pair in message.headers.items() if pair[0] in names), message.cookies)
            for message, names in zip(messages, own, strict=True)
        ]
    )
    return Intent(repr(rows), parts)


async def deliver(request: Request, message: Message, parsed: bool) -> Reply:
    """With `parsed`, the reply's data is read within the service's timeout."""
    service, call, options = request.service, current_call(), request.options
    delivery = _delivery(request, message)
    observe, reply = environment().watch("request", request), None
    write = delivery.write if request.writes else None
    entry = journal_entry("request", write, lambda: _intent([request], [message]))
    try:
        async with asyncio.timeout_at(delivery.deadline):
            if entry.earlier is None:
                reply = await _deliver_signed(request, message, delivery)
            else:
                reply = Reply.restored(entry.replay())
            if entry.key:
                entry.record(await computed(reply.stored), has_succeeded=False)
            reply.format, reply.charset = options.get("reply_format"), options.get("reply_charset")
            reply.lists = options.get("reply_lists", ())
            reply.base64_fields = options.get("reply_base64", ())
            settings = options.get("reply_csv", {})
            columns = [*settings.get("text_columns", ()), *options.get("text_columns", ())]
            reply.csv_settings = {**settings, "text_columns": columns}
            observe(reply)
            if "meta" in options:
                headers = Headers((name, Untyped(text)) for name, text in reply.headers.items())
                headers = call.secrets.redact(headers)
                options["meta"].update(status=reply.status, headers=headers)
            await computed(_judge, request, reply, delivery, parsed)
    except TimeoutError:
        failure = ToolError(f"`{service.name}` did not answer within {service.timeout:g} s.")
        raise failure.logged_as("timeout", service.name) from None
    except (httpx.TransportError, OSError) as error:
        kind = type(error).__name__
        reason = shorten(call.secrets.redact_text(str(error)) or kind, 200).rstrip(".")
        failure = ToolError(f"The connection to `{service.name}` failed: {reason}.")
        raise failure.logged_as(f"no connection: {kind}", service.name) from None
    except ToolError as error:
        if reply is None:
            raise error.logged_as("the request or its sign-in failed", service.name) from None
        cause = "the reply was not accepted" if reply.ok else reply.status_line
        raise error.logged_as(cause, service.name, reply.status) from None
    entry.has_succeeded = True
    return reply


def _delivery(request: Request, message: Message) -> Delivery:
    count_action()
    service, call = request.service, current_call()
    deadline = asyncio.get_running_loop().time() + service.timeout
    delivery = Delivery(service.attempts, service.max_bytes, deadline, not request.writes)
    if request.guard:
        delivery.guard, delivery.home = request.guard, origin_of(httpx.URL(service.url()))
    if not request.link:
        message.headers = {**trace_headers(), **message.headers}
    if request.writes:
        delivery.write = call.gate.begin()
        delivery.status_decides = not request.options.keys() & {"graphql", "success"}
        if service.idempotency_key:
            key, number = call.draft_id or environment().uuid(), delivery.write.number
            key += f"-{number}" if number > 1 else ""
            # A server may answer a key that it has refused with the same refusal for ever.
            key += f"-resume{call.journal.runs}" if call.journal and call.journal.runs else ""
            message.headers.setdefault(service.idempotency_key.lower(), key)
            delivery.repeatable = True
    return delivery


def _judge(request: Request, reply: Reply, delivery: Delivery, parsed: bool) -> None:
    """Raise `ToolError` unless the request has worked, or has failed in a way that is allowed."""
    options, name = request.options, request.service.name
    if not reply.ok:
        if not {str(reply.status), f"{reply.status // 100}xx"} & {*options.get("allow", ())}:
            raise ToolError(failure_text(request, reply))
        reply.data = None
        return
    if request.writes and delivery.hops and "html" in reply.content_type:
        raise ToolError(f"`{name}` redirected to a web page, such as a form to sign in with.")
    data = reply.data if parsed or options.keys() & {"graphql", "success"} else None
    if options.get("graphql"):
        _check_graphql(structured(data), delivery, request.writes)
    # An empty reply has nothing to judge, and after a 303 the reply is about something else.
    is_judged = (
        "success" in options and data is not None and not (request.writes and 303 in delivery.hops)
    )
    if is_judged and not options["success"](data):
        delivery.refuse()
        raise ToolError(failure_text(request, reply))
    delivery.write.outcome = "done"
    if kind := options.get("reply_kind"):
        if data is None and kind == "record" and reply.status == 200 and not request.writes:
            raise ToolError(f"The reply from `{name}` is empty, though its schema requires fields.")
        reply.data = typed(data, kind, "body")


async def _deliver_signed(request: Request, message: Message, delivery: Delivery) -> Reply:
    service, reply = request.service, None
    schemes = sorted(
        filter(None, [service.cookies, *service.credentials()]), key=lambda s: s.is_last
    )

    async def send_next(at: int, message: Message) -> Reply:
        nonlocal reply
        if at < len(schemes):
            chain = AuthChain(service, delivery, functools.partial(send_next, at + 1))
            return await schemes[at].send(message.copy(), chain)
        if reply is None or delivery.may_go_again:
            delivery.doubted |= delivery.write.outcome == "unknown"
            reply = await delivery.deliver(message)
        return reply

    try:
        return await send_next(0, message)
    finally:
        # `send_next` refers to itself, so it would hold the reply until a garbage collection.
        reply = None


def failure_text(request: Request, reply: Reply) -> str:
    errors = request.options.get("errors", {})
    for key in (str(reply.status), f"{reply.status // 100}xx", "default"):
        if key in errors:
            try:
                text = errors[key](reply.status, reply.data)
                text = current_call().secrets.redact_text(text, strict=reply.status in (401, 403))
            except ToolError:
                # The reply is not what the template expects, and its status must still be told.
                break
            if key != "default":
                return text
            # It words every failure, so it may have been written for a reply of another form.
            if MISSING in text:
                break
            return (
                text if reply.ok or str(reply.status) in text else f"{text} ({reply.status_line})"
            )
    text = f"`{request.service.name}` {'refused' if reply.ok else f'answered {reply.status_line}'}"
    if seconds := retry_after(reply.headers):
        text += f" (try again in {seconds:.0f} s)"
    explanation = current_call().secrets.redact_text(reply.explanation(), strict=not reply.ok)
    return f"{text}: {explanation}" if explanation else f"{text}."


def _check_graphql(body: Any, delivery: Delivery, writes: bool) -> None:
    if not isinstance(body, dict) or (writes and not (body.get("data") or body.get("errors"))):
        raise ToolError("The reply is not GraphQL's.")
    errors, data = body.get("errors"), body.get("data")
    if not errors:
        return
    errors = [
        e if isinstance(e, dict) else {"message": e}
        for e in (errors if isinstance(errors, list) else [errors])
    ]
    # Data beside the errors, or an error in a field of its result, means that a mutation has run.
    is_inside = any(isinstance(e.get("path"), list) and e["path"][1:] for e in errors)
    if not (is_inside or (isinstance(data, dict) and any(data.values()))):
        delivery.refuse()
    messages = [show_inline(error.get("message", error)) for error in errors[:5]]
    raise ToolError(shorten(f"GraphQL error: {'; '.join(messages)}", 600))


async def fetch_each(
    items: Sequence[Any],
    request_for: Callable[[Any], Request],
    *,
    max_items: int | None = None,
    concurrency: int = 5,
    writes: bool = False,
    need: Need = SHOWN,
    queried: bool = False,
) -> list[Any]:
    """Make every request before any is sent, so that writes are approved as one."""
    items = within_limit(items, max_items, writes, need)
    requests = await computed(lambda: [request_for(item) for item in items])
    messages = await admitted(requests)

    async def fetch_one(at: int) -> Any:
        reply = await deliver(requests[at], messages[at], parsed=any(need))
        if queried and (query := active_filter()):
            query.has_several_replies = True
            await computed(note_if_partial, reply)
        return reply.data if any(need) else None

    return await in_branches(item_names(items), fetch_one, concurrency, writes)


async def poll_until(
    request: Request,
    until: Callable[[Any], object],
    *,
    every: float = 1,
    timeout: float = 30,
    otherwise: Callable[[Any], str] | None = None,
    result: Callable[[Any], str] | None = None,
    shows_path: bool = True,
) -> Any:
    started, name = environment().now(), request.service.name
    while True:
        reply = await reply_to(request, parsed=True)
        if await computed(until, reply.data):
            return reply.data
        waited, asked = environment().now() - started, retry_after(reply.headers) or 0
        # The last look is at the timeout itself, unless the server asks for longer than that.
        if waited >= timeout or waited + asked > timeout:
            break
        await report_progress(f"Waiting for `{name}` ({waited:.0f} s of at most {timeout:g} s).")
        await environment().sleep(max(min(every, timeout - waited), asked))
    if result:
        raise StillRunning(await computed(result, reply.data))
    if otherwise:
        raise ToolError(await computed(otherwise, reply.data))
    where = f" at {reply.url.path}" if shows_path else ""
    when = f"in {asked:.0f} s" if asked else "later"
    raise ToolError(
        f"It is still running after {waited:.0f} s. Ask `{name}` for its state{where} {when};"
        " do not start it again."
    )
