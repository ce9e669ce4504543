"""Monitoring: a log line, hooks, metrics, spans and progress for each call."""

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


_CALL_HOOKS: dict[Any, Callable[[CallEvent], object]] = {}
_tracer: Any = None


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
    """Open an OpenTelemetry span around each call."""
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


def report_call(event: CallEvent, span: Any, error_type: str) -> None:
    LOG.info("%s: %s in %.3f s", event.tool_name, event.outcome, event.seconds)
    if span is not None:
        from opentelemetry import trace  # type: ignore[import-not-found, unused-ignore]

        span.set_attribute("toolc.outcome", event.outcome)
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
