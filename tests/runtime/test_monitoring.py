import prometheus_client
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from support import call

SPEC = """
name: a
services: {api: {}}
tools:
  half:
    description: Halve it.
    args: {n: {type: integer}}
    steps: [{require: n < 10, else: Too much.}]
    result: "{2 / n}"
  drop: {description: Drop it., limits: {per_day: 1}, request: {service: api, delete: /}}
"""


def test_a_hook_hears_of_each_call_and_cannot_break_one(project):
    package, events = project.build(SPEC), []
    package.on_call(lambda event: 1 / 0)
    remove = package.on_call(events.append)
    for n in (1, "x", 10, 0):
        call(package, "half", {"n": n})
    for _ in range(2):
        package.drafts.approve_sync(call(package, "drop").draft_id)
    remove()
    assert call(package, "half", {"n": 1}).text == "2"
    assert [event.outcome for event in events] == [
        "ok",
        "invalid",
        "refused",
        "error",
        "draft",
        "ok",
        "draft",
        "limited",
    ]
    assert events[4].draft_id == events[5].draft_id is not None


def test_two_packages_feed_the_same_prometheus_metrics(project):
    registry = prometheus_client.CollectorRegistry()
    for package in (project.build(SPEC), project.build(SPEC)):
        package.enable_prometheus(registry), package.enable_prometheus(registry)
        call(package, "half", {"n": 1})
    labels = {"tool_name": "half", "outcome": "ok"}
    assert registry.get_sample_value("toolc_calls_total", labels) == 2
    assert registry.get_sample_value("toolc_call_duration_seconds_count", labels) == 2


def test_each_call_is_a_span(project):
    exporter, provider, package = InMemorySpanExporter(), TracerProvider(), project.build(SPEC)
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    package.enable_tracing(provider)
    with provider.get_tracer("host").start_as_current_span("turn") as turn:
        package.TOOLS["half"].call_sync({"n": 0})
    span = exporter.get_finished_spans()[0]
    assert (span.name, span.attributes["toolc.outcome"], span.status.is_ok) == (
        "execute_tool half",
        "error",
        False,
    )
    assert span.attributes["error.type"] == "ToolError"
    assert span.parent.span_id == turn.context.span_id
