from importlib import import_module

import pytest

from support import call

SPEC = "tools: {greet: {description: Greet the user., result: Hello}}"


@pytest.fixture(autouse=True)
def with_templates(project):
    project.write("pyproject.toml", '[tool.toolc]\ntemplates = "layouts"\n')
    (project.folder / "layouts").mkdir()


def hosts(project, folder="hosts"):
    return {path.stem for path in (project.folder / "generated" / folder).glob("[!_]*.py")}


def test_a_template_overrides_the_built_in_one(project):
    layout = "# Owner: {{ tool.name }}\n{{ imports }}\n\n{{ code }}\n\nHANDLER = {{ function }}\n"
    project.write("layouts/tool.py.jinja", layout)
    assert call(project.build(SPEC), "greet").text == "Hello"
    assert "# Owner: greet" in (project.folder / "generated/tools/greet.py").read_text()


def test_a_template_under_hosts_adds_a_host(project):
    host = "from .. import TOOLS\n\nHANDLERS = [{% for t in project.tools %}TOOLS['{{ t.name }}'].call_sync{% endfor %}]\n"
    project.write("layouts/hosts/mine.py.jinja", host)
    package = project.build(SPEC)
    assert import_module(f"{package.__name__}.hosts.mine").HANDLERS[0]().text == "Hello"
    assert {"mine", "faraday", "vedana"} <= hosts(project)


def test_hosts_limits_what_is_written_and_removes_the_rest(project):
    project.build(SPEC)
    project.write("pyproject.toml", '[tool.toolc]\nhosts = ["faraday"]\n')
    package = project.build()
    assert hosts(project) == {"faraday"}
    assert "vedana" not in hosts(project, "runtime/hosts")
    assert list(import_module(f"{package.__name__}.hosts.faraday").EXTRA_TOOL_HANDLERS) == ["greet"]


def test_an_unknown_host_gets_the_nearest_name(project):
    project.write("pyproject.toml", '[tool.toolc]\nhosts = ["vedna"]\n')
    [error] = project.findings(SPEC)
    assert (error["line"], error["message"]) == (2, "Unknown host `vedna`. Did you mean `vedana`?")


@pytest.mark.parametrize("line", ["{{ projet.name }}", "{% for %}"])
def test_a_failing_template_is_placed_and_nothing_is_written(project, line):
    project.write("layouts/hosts/mine.py.jinja", f"# Mine\n{line}\n")
    [error] = project.findings(SPEC)
    assert (error["rule"], error["line"]) == ("template", 2)
    assert not (project.folder / "generated").exists()


def test_a_missing_folder_is_reported(project):
    (project.folder / "layouts").rmdir()
    assert [error["message"] for error in project.findings(SPEC)] == [
        "There is no folder `layouts`."
    ]
