"""`toolc init`."""

import os
import re
from importlib import resources
from pathlib import Path

import click

SCHEMA_FILE = "toolc.schema.json"
_SETTINGS = '[tool.toolc]\nspecs = "specs"\noutput = "generated"\n'


@click.command("init")
@click.argument("folder", default=".", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--name",
    help="The project's key in the store of drafts. [default: the folder's name, with a random"
    " ending]",
)
def command(folder: Path, name: str | None) -> None:
    """Start a project, with a first spec. No file is overwritten."""
    from toolc.cli.reports import echo
    from toolc.compiler.spec_schema import schema_text
    from toolc.loader import read_text
    from toolc.loader.discovery import find_specs
    from toolc.loader.text_files import edited_bytes, replace_file
    from toolc.loader.yaml_writer import to_yaml
    from toolc.names import new_project_name
    from toolc.settings import load_settings

    def create(path: Path, text: str) -> None:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")
            echo(f"Wrote {path}")

    project = folder / "pyproject.toml"
    create(project, _SETTINGS)
    specs = load_settings(folder).specs
    file = read_text(project)
    if not re.search(r"^\s*(\[tool\.toolc|toolc\s*[.=])", file.text, re.MULTILINE):
        replace_file(project, edited_bytes(file, f"{file.text}\n{_SETTINGS}"))
        echo(f"Added [tool.toolc] to {project}")
        specs = folder / "specs"
    create(folder / SCHEMA_FILE, schema_text())
    if specs.is_file() or find_specs(specs, ()):
        echo(f"{specs} holds specs already, so no example was added.")
        return
    key = (
        re.sub(r"[^A-Za-z0-9_.-]+", "-", name or folder.resolve().name).strip("-_.")[:100]
        or "tools"
    )
    key = key if name else new_project_name(key)
    schema = Path(os.path.relpath(folder / SCHEMA_FILE, specs)).as_posix()
    example = (resources.files("toolc_templates") / "first_spec.yaml").read_text("utf-8")
    heading = (
        f"# yaml-language-server: $schema={schema}\n{to_yaml({'name': key}, flow_leaves=False)}"
    )
    create(specs / "tools.yaml", f"{heading}\n{example}")
    move = f"  cd {folder}\n" if folder != Path() else ""
    echo(f"\nNext:\n{move}  toolc build\n  toolc call price_with_vat net=19.99 country=DE")
