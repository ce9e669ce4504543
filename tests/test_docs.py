"""The docs' examples work, and their generated parts are fresh. Run this file to rewrite those."""

import contextlib
import io
import json
import re
import tempfile
import textwrap
from pathlib import Path

import click
import pytest
from rich.console import Console
from rich.text import Text

from support import ROOT, Workspace
from toolc.cli import main
from toolc.expressions.functions import FUNCTIONS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# A block marked `yml` needs a file that is not in this repository.
BLOCKS = {
    f"{page.stem}-{number}": block
    for page in PAGES
    for number, block in enumerate(re.findall(r"```yaml\n(.*?)```", page.read_text("utf-8"), re.S))
}
# An excerpt shows the keys of one tool, beside any top-level keys that it needs.
EXCERPTS = [
    name
    for name, block in BLOCKS.items()
    if name.startswith(("specs-", "expressions-", "testing-")) and "tools:" not in block
]
SPECS = [
    pytest.param(block, id=name)
    for name, block in BLOCKS.items()
    if name not in EXCERPTS and re.search("^(tools|services):", block, re.M)
]
PICTURE = """<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg">
<style>.{unique_id}-matrix {{font-family: monospace; font-size: {char_height}px}}
{styles}</style>
<defs>{lines}</defs>{chrome}
<g transform="translate({terminal_x}, {terminal_y})" class="{unique_id}-matrix">{matrix}</g>
</svg>
"""


def commands_page():
    def sections(command, parent):
        context = click.Context(
            command,
            parent,
            command.name if parent else "toolc",
            terminal_width=96,
            max_content_width=96,
            **command.context_settings,
        )
        yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
        for name in command.list_commands(context) if isinstance(command, click.Group) else ():
            yield from sections(command.get_command(context, name), context)

    note = "This page is each command's `--help`. Defaults come from [settings](build-step.md).\n"
    return "\n".join(["# Commands\n", note, *sections(main, None)])


def diagnostic_picture():
    spec = re.search(r"```yaml\n(.*?)```", PAGES[0].read_text("utf-8"), re.S)[1]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        project = Workspace(Path(folder))
        project.write("specs/vat.yaml", spec.replace('result: "{amount}', 'result: "{ammount}'))
        output = project.toolc("build", color=True).stderr
    console = Console(record=True, width=92, file=io.StringIO(), color_system="truecolor")
    console.print(Text.from_ansi(f"$ toolc build\n{output}".rstrip()))
    return console.export_svg(title="", code_format=PICTURE, unique_id="t")


def write_schemas(project):
    schemas = re.findall(
        r"```sql\n-- (\S+)\n(.*?)```", (ROOT / "docs/sql.md").read_text("utf-8"), re.S
    )
    for name, text in schemas:
        project.write(name, text)


@pytest.mark.parametrize("spec", SPECS)
def test_a_spec_in_the_docs_builds_cleanly_and_passes_its_tests(project, spec):
    write_schemas(project)
    project.build(spec, "--strict")
    if "tests:" in spec:
        done = project.toolc("test")
        assert done.exit_code == 0, done.output


@pytest.mark.parametrize("name", EXCERPTS)
def test_an_excerpt_in_the_docs_builds_and_passes_its_tests(project, name):
    page = (ROOT / "docs/specs.md").read_text("utf-8")
    for path, text in re.findall(r"```python\n# (\S+)\n(.*?)```", page, re.S):
        project.write(path, text)
    top_level = tuple(f"{key}:" for key in documented_keys("specs", "Top-level keys"))
    entries = re.split(r"^(?=\w)", BLOCKS[name], flags=re.M)
    spec = "".join(entry for entry in entries if entry.startswith(top_level))
    tool = "".join(entry for entry in entries if not entry.startswith(top_level))
    if "services:" not in spec:
        spec += 'services: {shop: {base_url: "https://shop.example.com"}}\n'
    spec += "tools:\n  example:\n" + textwrap.indent(f"description: Do it.\n{tool}", "    ")
    project.write("specs/spec.yaml", spec)
    done = project.toolc("test" if "tests:" in tool else "build")
    assert done.exit_code == 0, done.output


def test_the_expression_reference_is_right_and_complete(project):
    rows = re.findall(
        r"^\| `(\{.*\})` \| `(.*)` \|$", (ROOT / "docs/expressions.md").read_text("utf-8"), re.M
    )
    assert FUNCTIONS.keys() <= set(re.findall(r"(\w+)\(", str(rows)))
    lamps = "{lamps: [{name: Arc, price: 49.90}, {name: Nook, price: 19.50}]}"
    tools = "".join(
        f"  t{n}: {{description: Do it., args: {{lamps: {{type: array}}}}, result: {json.dumps(template)},\n"
        f"    tests: [{{today: 2031-03-04, args: {lamps}, result: {json.dumps(gives)}}}]}}\n"
        for n, (template, gives) in enumerate(rows)
    )
    project.write("specs/spec.yaml", f"tools:\n{tools}")
    assert project.toolc("test").output == f"{len(rows)} passed, 0 failed\n"


def documented_keys(page, heading):
    """Return the keys in the first column of the tables under a heading."""
    text = (ROOT / f"docs/{page}.md").read_text("utf-8")
    section = re.search(rf"^#+ {heading}\n(.*?)(?=^##|\Z)", text, re.M | re.S)[1]
    cells = re.findall(r"^\| (.*?) \|", section, re.M)
    return set(re.findall(r"`(\w+)[^`]*`", " ".join(cells)))


def alternatives(schema):
    """Return the keys of every form that a schema's conditions choose between."""
    branches = [*schema.get("allOf", ()), *(schema[k] for k in ("then", "else") if k in schema)]
    return set(schema.get("properties", ())).union(*map(alternatives, branches))


def test_the_tables_of_keys_match_the_schema(project):
    schema = json.loads(project.toolc("schema").stdout)
    definitions = schema["$defs"]
    request, test, csv = (definitions[name]["properties"] for name in ("request", "test", "csv"))
    tables = {
        ("specs", "Top-level keys"): schema["properties"],
        ("specs", "Tool keys"): definitions["tool"]["properties"],
        ("specs", "Step keys"): alternatives(definitions["step"]),
        ("specs", "Request keys"): request,
        ("specs", "Reply keys"): request["reply"]["properties"].keys() - csv.keys(),
        ("specs", "Pagination keys"): request["paginate"]["properties"],
        ("specs", "Section keys"): alternatives(definitions["section"]),
        ("specs", "Services"): definitions["service"]["properties"],
        ("specs", "CSV"): csv,
        ("workflows", "Wait for a job"): request["poll"]["properties"],
        ("testing", "Test keys"): test,
        ("testing", "Expected requests"): test["requests"]["items"]["properties"],
    }
    for place, keys in tables.items():
        assert documented_keys(*place) == set(keys), place


def test_the_first_example_runs_as_the_readme_says(project):
    readme = PAGES[0].read_text("utf-8")
    project.write("specs/vat.yaml", re.search(r"```yaml\n(.*?)```", readme, re.S)[1])
    command, said = re.search(r"^toolc (call .*?) +# (.*)$", readme, re.M).groups()
    assert project.toolc(*command.split()).output == f"{said}\n"


def test_links_lead_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(
            r"\]\((?!https?:)([^)#]*)#?([^)]*)\)",
            re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text("utf-8")),
        ):
            path = page.parent / target if target else page
            assert path.exists(), (page.name, target)
            if anchor:
                headings = re.findall("^#+ (.*)", path.read_text("utf-8").lower(), re.M)
                assert anchor in [
                    re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings
                ], (page.name, anchor)


def test_the_commands_page_is_fresh():
    assert (ROOT / "docs/commands.md").read_text("utf-8") == commands_page()


def test_the_picture_shows_what_toolc_says_today():
    def words(picture):
        return "".join(re.findall(r">([^<]*)</text>", picture))

    assert "ammount" in words(diagnostic_picture())
    assert words((ROOT / "docs/diagnostic.svg").read_text("utf-8")) == words(diagnostic_picture())


if __name__ == "__main__":
    (ROOT / "docs/commands.md").write_text(commands_page(), "utf-8")
    (ROOT / "docs/diagnostic.svg").write_text(diagnostic_picture(), "utf-8")
