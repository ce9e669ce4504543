"""Monitoring: a log line, hooks, metrics, spans and progress for each call."""

import importlib
import json
import logging
import re
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from .call import LOG


@dataclass(frozen=True)
class CallEvent:
    tool_name: str
    # ok, draft, invalid (bad arguments), refused (by a rule), limited, error or cancelled.
    outcome: str
    seconds: float
    draft_id: str | None = None
    call_id: str = ""
    user: str | None = None
    conversation: str | None = None
    # Where and why it failed. These hold no argument and no secret.
    step: str | None = None
    service: str | None = None
    status: int | None = None
    cause: str | None = None


_CALL_HOOKS: dict[Any, Callable[[CallEvent], object]] = {}
_tracer: Any = None
# Any other value is quoted, so that it cannot pass for another field or line of the log.
_PLAIN_VALUE = re.compile(r"[\w.:@/-]+", re.ASCII)


def on_call(hook: Callable[[CallEvent], object]) -> Callable[[], None]:
    """Call `hook` after each call. Returns a function that removes it again."""
    _CALL_HOOKS[hook] = hook

    def remove() -> None:
        _CALL_HOOKS.pop(hook, None)

    return remove


def enable_prometheus(registry: Any = None) -> None:
    """Keep `toolc_calls_total` and `toolc_call_duration_seconds`, by tool and outcome."""
    import prometheus_client as prometheus  # type: ignore[import-not-found, unused-ignore]

    registry = registry or prometheus.REGISTRY
    # Kept on the registry, so that every generated package in the process feeds the same metrics.
    if not hasattr(registry, "toolc_metrics"):
        labels = ("tool_name", "outcome")
        registry.toolc_metrics = (
            prometheus.Counter("toolc_calls", "Tool calls.", labels, registry=registry),
            prometheus.Histogram(
                "toolc_call_duration_seconds",
                "How long tool calls take.",
                labels,
                registry=registry,
            ),
        )
    calls, durations = registry.toolc_metrics

    def record(event: CallEvent) -> None:
        calls.labels(event.tool_name, event.outcome).inc()
        durations.labels(event.tool_name, event.outcome).observe(event.seconds)

    _CALL_HOOKS[registry] = record


def enable_tracing(tracer_provider: Any = None) -> None:
    """Open an OpenTelemetry span around each call and step, and pass its context to services."""
    from opentelemetry import trace  # type: ignore[import-not-found, unused-ignore]

    global _tracer
    _tracer = trace.get_tracer("toolc", tracer_provider=tracer_provider)


def call_span(tool_name: str) -> AbstractContextManager[Any]:
    if _tracer is None:
        return nullcontext()
    attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": tool_name}
    span: AbstractContextManager[Any] = _tracer.start_as_current_span(
        f"execute_tool {tool_name}", attributes=attributes
    )
    return span


def step_span(name: str) -> AbstractContextManager[Any]:
    if _tracer is None:
        return nullcontext()
    return _traced_step(name)


@contextmanager
def _traced_step(name: str) -> Iterator[None]:
    from opentelemetry import trace  # type: ignore[import-not-found, unused-ignore]

    # An error's message may hold arguments, so the span gets only its cause.
    options = {"record_exception": False, "set_status_on_exception": False}
    with _tracer.start_as_current_span(f"step {name}", **options) as span:
        try:
            yield
        except Exception as error:
            span.set_status(trace.StatusCode.ERROR, getattr(error, "cause", None))
            raise


def trace_headers() -> dict[str, str]:
    """Return W3C's `traceparent` if tracing is on. Baggage may be private, and stays here."""
    headers: dict[str, str] = {}
    if _tracer is not None:
        tracecontext = importlib.import_module("opentelemetry.trace.propagation.tracecontext")
        tracecontext.TraceContextTextMapPropagator().inject(headers)
    return headers


def _log_call(event: CallEvent) -> None:
    if not LOG.isEnabledFor(logging.INFO):
        return
    fields = {name: value for name, value in vars(event).items() if value is not None}
    details = [
        f"{name}={value if _PLAIN_VALUE.fullmatch(str(value)) else json.dumps(value)}"
        for name, value in fields.items()
        if name not in ("tool_name", "outcome", "seconds")
    ]
    summary = (event.tool_name, event.outcome, event.seconds, " ".join(details))
    LOG.info("%s: %s in %.3f s %s", *summary, extra=fields)


def report_call(event: CallEvent, span: Any, error_type: str) -> None:
    _log_call(event)
    if span is not None:
        from opentelemetry import trace  # type: ignore[import-not-found, unused-ignore]

        span.set_attributes({"toolc.outcome": event.outcome, "toolc.call_id": event.call_id})
        if event.outcome == "error":
            span.set_status(trace.StatusCode.ERROR)
            span.set_attribute("error.type", error_type)
    for hook in list(_CALL_HOOKS.values()):
        try:
            hook(event)
        except Exception:
            LOG.exception("A hook given to on_call failed")


_LISTENER: ContextVar[Callable[[str], Awaitable[object]]] = ContextVar("toolc_progress")


@contextmanager
def progress_listener_set(listener: Callable[[str], Awaitable[object]]) -> Iterator[None]:
    token = _LISTENER.set(listener)
    try:
        yield
    finally:
        _LISTENER.reset(token)


async def report_progress(message: str) -> None:
    try:
        if listener := _LISTENER.get(None):
            await listener(message)
    except Exception:
        LOG.exception("The host could not be told of a call's progress")
