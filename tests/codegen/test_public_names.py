"""What programs may rely on. Names are added here, and never removed or changed."""

import ast
import dataclasses
import inspect

import click

import toolc
from support import ROOT
from toolc.cli import main
from toolc.pipeline.importer import imported

COMMANDS = {
    "toolc": "--version",
    "toolc init": "FOLDER --name",
    "toolc import": "DOCUMENT OPERATIONS --tag --method --path --all --list --update --dialect --name --with --expose --overlay -s --specs --env-file",
    "toolc build": "SPECS -o --output --single-file --check --strict --watch --format --env-file",
    "toolc lint": "SPECS --fix --all --explain --format --env-file",
    "toolc show": "TOOLS -s --specs --provider --strict --env-file",
    "toolc call": "TOOL ARGUMENTS -s --specs -c --context --approve --record --trace --file --save --env-file",
    "toolc test": "SPECS -k --filter --junit --probe --env-file",
    "toolc eval": "SPECS --questions --model --agent --offline --base-url --top -j --jobs --timeout --no-cache --only --repeat --temperature --min-accuracy --save --against --format --env-file",
    "toolc improve": "SPECS --model --writer --questions --only --rounds --apply --base-url --top -j --jobs --timeout --no-cache --env-file",
    "toolc breaking": "SPECS --against --format --env-file",
    "toolc check": "-p --package --env-file",
    "toolc drafts": "--env-file",
    "toolc drafts approve": "ID -p --package --user --scope -c --context --file --save --env-file",
    "toolc drafts dismiss": "ID -p --package --user --scope --reason --env-file",
    "toolc drafts list": "-p --package --user --scope --all --env-file",
    "toolc drafts reject": "ID -p --package --user --scope --reason --env-file",
    "toolc drafts resume": "ID -p --package --user --scope -c --context --file --save --env-file",
    "toolc drafts serve": "-p --package SERVER_OPTIONS --env-file",
    "toolc drafts show": "ID -p --package --user --scope --env-file",
    "toolc serve": "-s --specs SERVER_OPTIONS --env-file",
    "toolc schema": "",
}
PACKAGE = "TOOLS CallEvent Draft File Result Tool ToolError Toolset configure context drafts enable_prometheus enable_tracing on_call"
HOSTS = {
    "approvals": "Person create_app",
    "faraday": "EXTRA_TOOLS EXTRA_TOOL_HANDLERS agent_options register",
    "langchain": "TOOLS approval_middleware tools_for",
    "mcp": "TOOLS create_server http_app",
    "openai_agents": "TOOLS draft_for tools_for",
    "pydantic_ai": "TOOLS tools_for",
    "vedana": "TOOLS Wording with_tools",
}
FUNCTIONS = {
    "configure": "(*, transport=None, proxy=None, ca_file=None, client_cert=None, client_key=None)",
    "context": "(**values)",
    "enable_prometheus": "(registry=None)",
    "enable_tracing": "(tracer_provider=None)",
    "on_call": "(hook)",
    "TOOLS.select": "(only=None, exclude=())",
    "TOOLS.offered": "(*, scopes=None)",
    "TOOLS.search": "(question, limit=5, *, embed=None)",
    "TOOLS.definitions": "(provider, strict=False, *, search=False, loaded=())",
    "TOOLS.respond": "async (provider, reply, *, strict=False, on_draft=None, on_file=None)",
    "TOOLS.check": "async ()",
    "TOOLS.check_sync": "()",
    "tool.definition": "(provider, strict=False)",
    "tool.call": "async (args=None, *, strict=False)",
    "tool.call_sync": "(args=None, *, strict=False)",
    "drafts.pending": "async (user=None, scopes=())",
    "drafts.history": "async (user=None, scopes=())",
    "drafts.get": "async (id, user=None, scopes=())",
    "drafts.matching": "async (prefix, user=None, limit=10, scopes=())",
    "drafts.page": "async (user=None, scopes=(), *, statuses=(), search='', before=None, size=50)",
    "drafts.close": "()",
    "drafts.approve": "async (id, user=None, scopes=())",
    "drafts.resume": "async (id, user=None, scopes=())",
    "drafts.reject": "async (id, user=None, scopes=(), reason=None)",
    "drafts.dismiss": "async (id, user=None, scopes=(), reason=None)",
    "drafts.pending_sync": "(user=None, scopes=())",
    "drafts.approve_sync": "(id, user=None, scopes=())",
    "drafts.resume_sync": "(id, user=None, scopes=())",
    "drafts.reject_sync": "(id, user=None, scopes=(), reason=None)",
}
FIELDS = {
    "CallEvent": "tool_name outcome seconds draft_id call_id user conversation step service status cause",
    "Draft": "id tool owner status preview arguments context outcome created expires decided decided_by revision write review_scopes events writes user_text runs kept session memory conversation",
    "File": "name content content_type",
    "Result": "text is_error draft_id preview data files in_review user_text",
}
TOOL_ATTRIBUTES = "name description parameters questions writes confirm overrides args_model"


def commands(command=main, path="toolc"):
    names = [
        name
        for p in command.params
        for name in (p.opts if isinstance(p, click.Option) else [p.name.upper()])
    ]
    found = {path: " ".join(names)}
    for name in command.list_commands(None) if isinstance(command, click.Group) else ():
        found |= commands(command.get_command(None, name), f"{path} {name}")
    return found


def host_names():
    found = {}
    for path in sorted((ROOT / "generated/hosts").glob("[a-z]*.py")):
        [names] = [
            n.value
            for n in ast.parse(path.read_text()).body
            if isinstance(n, ast.Assign) and n.targets[0].id == "__all__"
        ]
        found[path.stem] = " ".join(ast.literal_eval(names))
    return found


def signatures(package):
    owners = {
        "": package,
        "TOOLS.": package.TOOLS,
        "tool.": package.TOOLS["fx_convert"],
        "drafts.": package.drafts,
    }
    found = {}
    for prefix, owner in owners.items():
        for name in vars(type(owner)) if prefix else package.__all__:
            if name[0] != "_" and inspect.isroutine(function := getattr(owner, name)):
                signature = inspect.signature(function)
                bare = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
                found[prefix + name] = "async " * inspect.iscoroutinefunction(function) + str(
                    inspect.Signature(bare)
                )
    return found


def test_the_compiler_and_its_commands():
    assert toolc.__all__ == ["File", "ToolError"]
    assert commands() == COMMANDS


def test_the_generated_package():
    assert host_names() == HOSTS
    with imported(ROOT / "generated") as package:
        assert package.__all__ == PACKAGE.split()
        assert signatures(package) == FUNCTIONS
        assert {
            name: " ".join(f.name for f in dataclasses.fields(getattr(package, name)))
            for name in FIELDS
        } == FIELDS
        assert all(hasattr(package.TOOLS["fx_convert"], name) for name in TOOL_ATTRIBUTES.split())


def test_the_single_file_has_the_names_of_the_package_and_of_faraday(project):
    project.toolc("build", ROOT / "specs", "--single-file", "tools.py")
    with imported(project.folder / "tools.py") as module:
        assert {*PACKAGE.split(), *HOSTS["faraday"].split()} <= vars(module).keys()
