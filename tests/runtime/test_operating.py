"""Settings, shared specs, readiness and the log."""

import logging
import os

import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from support import call

SPEC = """
name: shop
settings:
  port: {env: SHOP_PORT, type: integer}
  tenant: {env: SHOP_TENANT, default: main}
services:
  shop:
    base_url: "http://127.0.0.1:{settings.port}"
    auth:
      oauth2:
        token_url: /{settings.tenant}/token
        client_id: {env: SHOP_ID}
        client_secret: {env: SHOP_SECRET}
  api: {retry: {attempts: 1}}
tools:
  stock: {description: Get the stock., request: {service: shop, get: /stock}}
  look_up:
    description: Look it up.
    args: {name: {type: string}}
    steps:
      - {request: {service: api, get: /first}, as: first}
      - {request: {service: api, get: "/people/{name}"}, as: person}
"""


def test_settings_fill_an_address_and_an_auth_scheme(project, server, monkeypatch):
    package = project.build(SPEC)
    monkeypatch.setenv("SHOP_ID", "shop"), monkeypatch.setenv("SHOP_SECRET", "sec-81b2c4d0")
    assert call(package, "stock").text == "A setting is missing: set SHOP_PORT."
    monkeypatch.setenv("SHOP_PORT", "eighty")
    assert "The setting SHOP_PORT" in call(package, "stock").text
    monkeypatch.setenv("SHOP_PORT", str(server.server_port))
    server.script({"json": {"access_token": "tok-55aa01c9"}}, {"json": {}})
    assert not call(package, "stock").is_error
    assert [seen.path for seen in server.seen] == ["/main/token", "/stock"]


def test_check_names_what_is_missing_and_sends_nothing(project, server, monkeypatch):
    project.build(SPEC)
    done = project.toolc("check")
    assert done.exit_code == 1 and "1 of 2 tools can run here" in done.output
    assert all(word in done.output for word in ("SHOP_PORT", "SHOP_SECRET", "Needed by `stock`"))
    project.write("a.env", "SHOP_PORT=9\nSHOP_ID=shop\nSHOP_SECRET='sec-81b2c4d0'\n")
    monkeypatch.setattr(os, "environ", dict(os.environ))
    assert project.toolc("check", "--env-file", "a.env").exit_code == 0
    assert server.seen == []


def test_the_log_locates_a_failure_without_its_arguments(project, server, caplog):
    package = project.build(SPEC)
    server.script({"json": {}}, {"status": 503, "json": {"error": "No Zelda here"}})
    with (
        caplog.at_level(logging.INFO, "toolc"),
        package.context(user_id="u\n7", conversation_id="c1"),
    ):
        call(package, "look_up", {"name": "Zelda"})
    [record] = [record for record in caplog.records if record.name == "toolc"]
    assert (record.step, record.service, record.status) == ("person", "api", 503)
    line = record.getMessage()
    assert f'call_id={record.call_id} user="u\\n7" conversation=c1 step=person' in line
    assert "Zelda" not in line


def test_each_step_is_a_span_whose_context_reaches_the_service(project, server):
    package, provider, exporter = project.build(SPEC), TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    package.enable_tracing(provider)
    call(package, "look_up", {"name": "a"})
    first, second, whole = exporter.get_finished_spans()
    assert [first.name, second.name] == ["step first", "step person"]
    assert second.parent.span_id == whole.context.span_id
    assert f"{second.context.span_id:016x}" in server.seen[1].headers["traceparent"]


def tool(name):
    return f"tools: {{{name}: {{description: Get it., result: {name}}}}}\n"


def test_included_and_linked_specs_are_built_once_and_followed(project):
    shared = project.write("common/billing/a.yaml", "name: other\n" + tool("a"))
    project.write("linked/b.yaml", "include: [../common/billing/a.yaml]\n" + tool("b"))
    project.write("specs/spec.yaml", "name: own\ninclude: [../common/billing]\n" + tool("c"))
    (project.folder / "specs/more").symlink_to(project.folder / "linked")
    package = project.build()
    assert (package.TOOLS.name, sorted(package.TOOLS)) == ("own", ["a", "b", "c"])
    shared.write_text(tool("renamed"))
    assert (
        "seems to have been renamed" in project.toolc("breaking", "--against", "generated").output
    )
    assert "renamed" in project.build().TOOLS
    shared.write_text(tool("c"))
    [error] = project.findings()
    assert "a.yaml" in str(error) and "spec.yaml" in str(error)


POLL = """
services: {api: {}}
tools:
  export:
    description: Export it.
    steps:
      - request:
          service: api
          get: /job
          poll: {until: response.done, every: 0.01, timeout: 0.02, result: "Ask about {response.id}."}
        as: job
      - request: {service: api, get: /file}
"""


def test_a_job_that_outlasts_its_poll_can_end_with_a_normal_result(project, server):
    server.script({"json": {"done": False, "id": "J7"}})
    result = call(project.build(POLL), "export")
    assert (result.text, result.is_error) == ("Ask about J7.", False)
    assert {seen.path for seen in server.seen} == {"/job"}


@pytest.mark.parametrize("effect", ["read", "write"])
def test_a_python_step_gets_a_secret_and_cannot_return_it(project, monkeypatch, effect):
    project.write("specs/own.py", "def run(key):\n    return [len(key), key]\n")
    package = project.build(f"""
        secrets: {{key: {{env: SIGNING_KEY}}}}
        tools:
          sign:
            description: Sign it.
            steps: [{{python: "own.py:run", with: {{key: "{{secrets.key}}"}}, effect: {effect}}}]
    """)
    assert "SIGNING_KEY" in package.TOOLS.check_sync()[0].message
    monkeypatch.setenv("SIGNING_KEY", "key-0a61c7e2f3")
    result = call(package, "sign")
    if effect == "write":
        monkeypatch.setenv("SIGNING_KEY", "key-rotated-3b")
        result = package.drafts.approve_sync(result.draft_id)
    assert result.text == "[14, [secret]]"


def test_a_crash_is_logged_without_its_arguments(project, caplog):
    project.write("specs/code.py", "def parse(card):\n    return int(card)\n")
    package = project.build("""
        tools:
          t:
            description: Parse it.
            args: {card: {type: string}}
            steps: [{python: "code.py:parse", with: {card: "{card}"}}]
    """)
    assert call(package, "t", {"card": "4242-9137\nAna"}).is_error
    assert "with base 10: '[argument]'" in caplog.text
    assert "return int(card)" in caplog.text and "9137" not in caplog.text
