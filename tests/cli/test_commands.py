import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support import ROOT, call
from toolc.loader import read
from toolc.runtime.providers.definitions import PROVIDERS

DESK = ROOT / "specs/openapi/helpdesk.yaml"
SPEC = """
name: a
services:
  api: {auth: {bearer: {env: TOKEN}}}
tools:
  stock:
    description: Get the stock.
    args: {sku: {type: string}, n: {type: integer, default: 1}}
    request: {service: api, get: "/stock/{sku}"}
    result: "{response.count} left"  # A comment.

  # The next tool.
  order: {description: Order it., request: {service: api, post: /orders, json: {n: 1}}}
"""


def test_init_build_call_and_test(project):
    project.write("pyproject.toml", '[project]\nname = "mine"\n')
    assert project.toolc("init").exit_code == 0
    assert project.toolc("build", "--strict").exit_code == 0
    assert (
        project.toolc("call", "price_with_vat", "net=10", "country=NO").stdout
        == "12.50 EUR, of which 2.50 EUR is VAT\n"
    )
    assert project.toolc("test").stdout == "1 passed, 0 failed\n"
    assert Path("pyproject.toml").read_text().startswith('[project]\nname = "mine"\n\n[tool.toolc]')
    assert Path("toolc.schema.json").read_text() == project.toolc("schema").stdout
    project.write("specs/tools.yaml", "# mine")
    project.toolc("init")
    assert Path("specs/tools.yaml").read_text() == "# mine"


def test_the_schema_is_described_throughout(project):
    undescribed, waiting = [], [json.loads(project.toolc("schema").stdout)]
    for node in waiting:
        if node.get("additionalProperties") is False:
            undescribed += [
                key for key, value in node["properties"].items() if "description" not in value
            ]
        children = [
            child
            for value in node.values()
            for child in (value if isinstance(value, list) else [value])
        ]
        waiting += [child for child in children if isinstance(child, dict)]
    assert (undescribed, len(waiting) > 200) == ([], True)


@pytest.mark.parametrize(
    "args",
    [
        ["build"],
        ["build", "nowhere"],
        ["nonsense"],
        ["lint", "--explain", "verb"],
        ["import", "nowhere"],
    ],
)
def test_wrong_usage_exits_with_2(project, args):
    assert project.toolc(*args).exit_code == 2


def test_help_does_not_load_the_compiler():
    code = "import sys; from toolc.cli import main; main(['--help'], standalone_mode=False); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "toolc.cli.build" in loaded
    assert not loaded & {"toolc.ir", "yaml", "jsonschema", "pydantic", "httpx", "jinja2", "rich"}


def test_settings_apply_from_a_subfolder_and_are_checked(project, monkeypatch):
    project.write("my specs/a.yaml", SPEC)
    settings = project.write(
        "pyproject.toml", '[tool.toolc]\nspecs = "my specs"\noutput = "src/tools"\n'
    )
    monkeypatch.chdir("my specs")
    assert project.toolc("build").exit_code == 0
    assert (project.folder / "src/tools/catalog.py").exists()
    settings.write_text('[tool.toolc]\nouput = "x"\n')
    assert (
        "pyproject.toml:2:1: error[settings] Unknown key `ouput`. Did you mean `output`?"
        in project.toolc("build").stderr
    )


def test_show(project):
    project.write("specs/a.yaml", SPEC)
    assert "writes, drafted" in project.toolc("show").stdout
    assert (
        "  sku: string, required\n  n: integer, default=1\n"
        in project.toolc("show", "stock").stdout
    )
    assert (
        json.loads(project.toolc("show", "stock", "--provider", "anthropic").stdout)[0]["name"]
        == "stock"
    )
    assert "Did you mean `stock`?" in project.toolc("show", "stok").stderr


def test_lint_fixes_and_takes_foreign_lists(project):
    spec = project.write("specs/a.yaml", SPEC.replace("Get the stock", "This tool gets the stock"))
    assert project.toolc("lint", "--fix").exit_code == 1
    assert spec.read_text() == SPEC.lstrip()
    project.write(
        "tools.json",
        json.dumps(
            [{"name": "a", "description": "List of users.", "inputSchema": {"type": "object"}}]
        ),
    )
    assert "verb-first" in {
        found["rule"]
        for found in json.loads(project.toolc("lint", "tools.json", "--format", "json").stdout)
    }


def test_a_recorded_call_becomes_a_test_without_its_secret(project, server, monkeypatch):
    monkeypatch.setenv("TOKEN", "token-12345")
    spec = project.write("specs/a.yaml", SPEC)
    for sku in ("010", "no"):
        server.script({"text": '{"count": 1.10, "seen": "token-12345", "code": "1e3"}'})
        assert (
            project.toolc("call", "stock", f"sku={sku}", "n=2", "--record").stdout == "1.10 left\n"
        )
    assert "token-12345" not in spec.read_text()
    assert spec.read_text().endswith(SPEC[SPEC.index("\n\n  # The next") :])
    monkeypatch.delenv("TOKEN"), server.script()
    assert (project.toolc("test").stdout, server.seen) == ("2 passed, 0 failed\n", [])


def test_call_stops_at_a_draft_unless_told_to_approve(project, server, monkeypatch):
    monkeypatch.setenv("TOKEN", "token-12345")
    project.write("specs/a.yaml", SPEC)
    assert ("toolc drafts approve" in project.toolc("call", "order").stderr, server.seen) == (
        True,
        [],
    )
    assert project.toolc("call", "order", "{}", "--approve").stdout == "ok: true\n"


@pytest.mark.parametrize(
    ("test", "words"),
    [
        ("{args: {sku: a}, replies: [{json: {count: 2}}], result: 3 left}", "- 3 left\n"),
        ("{args: {sku: a}}", "no reply is scripted for GET /stock/a"),
        ("{args: {sku: a}, replies: [{}, {}]}", "never asked for"),
        ("{args: {}}", "sku: is required"),
        ("{args: {sku: a}, replies: [{}], error: true}", "did not fail"),
        ("{args: {sku: a}, replies: [{status: 503}], error: '404'}", "does not hold this text"),
        ("{args: {sku: a}, replies: [{}], draft: true}", "made no draft"),
        ("{args: {sku: a}, replies: [{}], requests: [{path: /stock/b}]}", "+ /stock/a"),
        ("{args: {sku: a}, replies: [{}], requests: [{query: {a: 1}}]}", "- a=1"),
        ("{args: {sku: a}, replies: [{}], requests: []}", "made 1 request"),
    ],
)
def test_a_failing_test_says_why(project, test, words):
    passing = "{name: good, args: {sku: a}, replies: [{json: {count: 2}}], contains: [left]}"
    project.write(
        "specs/a.yaml", SPEC.replace("  # A comment.", f"\n    tests: [{test}, {passing}]")
    )
    done = project.toolc("test", "--junit", "report.xml")
    assert (done.exit_code, words in done.stdout, done.stdout.endswith("1 passed, 1 failed\n")) == (
        1,
        True,
        True,
    ), done.stdout
    assert [len(case) for case in ElementTree.parse("report.xml").iter("testcase")] == [1, 0]
    assert project.toolc("test", "-k", "good").exit_code == 0


def test_import_lists_and_then_adds_without_overwriting(project):
    listed = project.toolc("import", DESK).stdout
    assert (
        "tickets: 2 operations, about" in listed,
        "POST /tickets" in listed,
        Path("specs").exists(),
    ) == (True, True, False)
    assert "HELPDESK_TOKEN" in project.toolc("import", DESK, "listTickets").stdout
    spec = Path("specs/helpdesk.yaml")
    edited = (
        spec.read_text()
        .replace("List tickets.", "List our tickets.  # Reworded.")
        .replace("list_tickets", "ours")
    )
    spec.write_text(edited)
    assert (
        "Added 1 tool to specs/helpdesk.yaml; 1 there already."
        in project.toolc("import", DESK, "--tag", "tickets").stdout
    )
    assert spec.read_text().startswith(edited)
    assert list(project.build().TOOLS) == ["ours", "create_ticket"]


def test_import_downloads_a_document_with_what_it_refers_to(project, server, monkeypatch):
    files = {
        "/v1/openapi.yaml": "openapi: 3.0.0\ninfo: {title: Lamps}\nservers: [{url: /api}]\npaths: {/a: {$ref: 'parts/a.yaml'}}",
        "/v1/parts/a.yaml": f"get: {{parameters: [{{$ref: '{server.url}/common/a.yaml#/n'}}]}}",
        "/common/a.yaml": "n: {name: n, in: query, schema: {type: integer}}",
    }
    server.script(lambda handler: {"text": files[handler.path]})
    assert project.toolc("import", f"{server.url}/v1/openapi.yaml", "--all").exit_code == 0
    server.script()
    package = project.build()
    assert server.seen == []
    call(package, "get_a", {"n": 1})
    assert server.seen[0].target == "/api/a?n=1"
    server.script({"status": 404})
    assert "HTTP 404" in project.toolc("import", f"{server.url}/gone.yaml").stderr


def test_call_reads_null_as_null_unless_only_text_is_taken(project, server):
    project.write(
        "specs/spec.yaml",
        """
        services: {api: {confirm: false}}
        tools:
          t:
            description: Change it.
            args: {due: {type: [string, "null"], format: date}, tag: {type: string}}
            request: {service: api, put: /x, json: {due: "{due}", tag: "{tag}"}}
        """,
    )
    assert project.toolc("call", "t", "due=null", "tag=null").exit_code == 0
    assert server.seen[0].json == {"due": None, "tag": "null"}


def test_show_offers_every_provider_that_has_definitions(project):
    assert f"[{'|'.join(PROVIDERS)}]" in project.toolc("show", "--help").stdout


@pytest.mark.parametrize(
    "command",
    [["init"], ["import", "../db.sql", "--dialect", "sqlite", "--all"]],
    ids=lambda c: c[0],
)
def test_new_projects_in_folders_of_one_name_have_their_own_keys(project, monkeypatch, command):
    names = set()
    for client in ("acme", "bobco"):
        project.write(f"{client}/db.sql", "create table orders (id integer primary key);")
        monkeypatch.chdir(project.write(f"{client}/tools/pyproject.toml", "").parent)
        assert project.toolc(*command).exit_code == 0
        [spec] = Path("specs").iterdir()
        names.add(read(spec).value["name"])
    assert len(names) == 2


def test_an_import_leaves_the_key_of_a_project_in_use_as_it_is(project):
    project.write("db.sql", "create table orders (id integer primary key);")
    project.write("specs/spec.yaml", "tools: {t: {description: Get it., result: ok}}")
    assert project.toolc("import", "db.sql", "--dialect", "sqlite", "--all").exit_code == 0
    assert project.build().TOOLS.name == "default"
