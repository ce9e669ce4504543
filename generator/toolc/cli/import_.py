"""`toolc import`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from toolc.diagnostics import Diagnostic, Problem, counted, listed

if TYPE_CHECKING:
    from toolc.loader import Node
    from toolc.scaffold import Added, Candidate

_LISTED_ONE_BY_ONE = 100


@click.command("import")
@click.argument("document", required=False)
@click.argument("operations", nargs=-1)
@click.option("--tag", "tags", multiple=True, help="Operations with this tag. Repeatable.")
@click.option("--method", "methods", multiple=True, help="Operations with this method. Repeatable.")
@click.option(
    "--path",
    "paths",
    multiple=True,
    help="Operations on this path; * matches anything. Repeatable.",
)
@click.option("--all", "every", is_flag=True, help="Every operation.")
@click.option("--list", "only_list", is_flag=True, help="List what matches, and write no spec.")
@click.option(
    "--update",
    is_flag=True,
    help="Fetch the services' documents again, and report the changes that touch the specs.",
)
@click.option(
    "--dialect",
    type=click.Choice(["sqlite", "postgresql", "mysql"]),
    help="What a schema is written for.",
)
@click.option("--name", help="The service's name. [default: from the document]")
@click.option(
    "--with",
    "values",
    multiple=True,
    metavar="INPUT=VALUE",
    help="Fix an input for all of a new service's tools. Repeatable.",
)
@click.option(
    "--expose",
    "exposed",
    multiple=True,
    metavar="INPUT",
    help="Leave an input to the model, though all operations share it. Repeatable.",
)
@click.option(
    "--overlay",
    "overlays",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="An OpenAPI Overlay that fixes the document. Repeatable.",
)
@click.option(
    "-s", "--specs", type=click.Path(path_type=Path), help="Where the specs are. [default: specs]"
)
def command(
    document: str | None,
    operations: tuple[str, ...],
    tags: tuple[str, ...],
    methods: tuple[str, ...],
    paths: tuple[str, ...],
    every: bool,
    only_list: bool,
    update: bool,
    dialect: str | None,
    name: str | None,
    values: tuple[str, ...],
    exposed: tuple[str, ...],
    overlays: tuple[Path, ...],
    specs: Path | None,
) -> None:
    """Start editable specs from an OpenAPI document or a database's schema.

    DOCUMENT is a file, or a URL that is downloaded into the project with all that it refers to.
    With nothing chosen, its operations are listed by tag with their cost in tokens. Choose by id,
    by "GET /path" or with the options. Run again, it adds and never overwrites.

    For a database, DOCUMENT is a .sql file or a folder of migrations, and tables are chosen by
    name. Each gets a tool to get a row by its key, and one to list by each indexed column.

    \b
    toolc import github.json --tag issues --list
    toolc import github.json issues/get issues/create
    toolc import migrations --dialect postgresql orders customers
    toolc import --update
    """
    from toolc.cli.reports import echo, report
    from toolc.compiler.spec_files import document_name
    from toolc.loader import read
    from toolc.openapi.selection import select
    from toolc.scaffold import Wishes, add_to_specs, candidates, overlaid_document
    from toolc.settings import load_settings

    if name and not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,63}", name):
        raise click.UsageError("--name takes letters, digits, `_` and `-`.")
    if not all("=" in value for value in values):
        raise click.UsageError("--with takes INPUT=VALUE, such as owner=acme.")
    specs = specs or load_settings().specs
    if update:
        from toolc.cli.import_update import update_documents

        if (
            operations
            or tags
            or methods
            or paths
            or every
            or only_list
            or values
            or exposed
            or overlays
        ):
            raise click.UsageError("--update takes only a DOCUMENT, --name and --specs.")
        update_documents(specs, document, name)
        return
    if document is None:
        raise click.UsageError("Missing argument 'DOCUMENT'.")
    is_url = re.match("https?://", document) is not None
    if not is_url and (dialect or document.lower().endswith(".sql") or Path(document).is_dir()):
        from toolc.cli.import_schema import import_schema

        if tags or methods or paths or values or exposed or overlays:
            raise click.UsageError("A schema's tables are chosen by name, or with --all.")
        writes = bool(operations or every) and not only_list
        import_schema(Path(document), operations, dialect, writes, name or "db", specs)
        return
    if not is_url and not Path(document).is_file():
        raise click.UsageError(f"There is no file `{document}`.")
    root = read(_download(document, specs, name) if is_url else Path(document))
    given = {"ids": operations, "tags": tags, "methods": methods, "paths": paths}
    filters = {kind: list(values) for kind, values in given.items() if values}
    found: list[Diagnostic] = []
    if only_list or not (filters or every):
        parsed = overlaid_document(root, overlays, found)
        selected = select(parsed, root.holding(filters), found)
        _refuse_errors(found)
        chosen = candidates(parsed, selected, found)
        report(found)
        _list(chosen, one_by_one=only_list or len(chosen) <= _LISTED_ONE_BY_ONE)
        echo(
            f"\nTo start specs: toolc import {root.source.file} OPERATION... (or --tag TAG)",
            err=True,
        )
        return
    wishes = Wishes(
        name or document_name(root),
        document if is_url else None,
        overlays,
        dict(value.split("=", 1) for value in values),
        exposed,
    )
    added = add_to_specs(specs, root, filters, wishes, found)
    _refuse_errors(found)
    report(found)
    for line in _account(added) if added else ():
        echo(line)


def _refuse_errors(found: list[Diagnostic]) -> None:
    if errors := [diagnostic.message for diagnostic in found if diagnostic.severity == "error"]:
        raise click.UsageError(" ".join(errors))


def _account(added: "Added") -> Iterator[str]:
    """Say what was written, and what is left for the user to do."""
    from toolc.lint.config import Config
    from toolc.lint.sizes import tokens, what_to_expose
    from toolc.settings import load_settings

    there = f"; {added.there_already} there already" if added.there_already else ""
    yield f"Added {counted(len(added.tools), 'tool')} to {added.path}{there}."
    if added.paged:
        yield f"Paging is set up for {counted(added.paged, 'list')}."
    if added.variables:
        yield f"To sign in, set {' and '.join(added.variables)}."
    elif added.is_new_service:
        yield "The document names no way to sign in. If there is one, give the service `auth`."
    if added.fixed:
        yield f"Fixed for all tools, under the service's `with`: {listed(added.fixed)}."
    if open_ := [name for name, value in added.fixed.items() if str(value).startswith("{context.")]:
        yield f"The host is to supply {listed(open_)} as context, unless you write values there."
        yield "To let the model choose one, move it from there to each tool's `expose`."
    if added.tools:
        blanks = f", and {counted(added.blanks, 'blank description')}" if added.blanks else ""
        yield f"Left to write: each tool's `use_when` and `avoid_when`{blanks}."
    budget = Config(load_settings()).budgets.tool_tokens
    for name, tool in added.tools.items():
        if (cost := tokens([name, tool.description, tool.parameters])) > budget:
            yield f"`{name}` takes about {cost:,} tokens. {what_to_expose(tool, budget)}"


def _download(url: str, specs: Path, name: str | None) -> Path:
    from toolc.cli.reports import echo
    from toolc.compiler.spec_files import document_name
    from toolc.scaffold.download import download

    root, files = download(url)
    _check_is_document(root)
    name, first = name or document_name(root), next(iter(files))
    folder = (specs.parent if specs.is_file() else specs) / "openapi"
    if len(files) > 1:
        folder /= name
    else:
        files = {name + Path(first).suffix: files[first]}
    changed = [
        folder / key
        for key, data in files.items()
        if (folder / key).exists() and (folder / key).read_bytes() != data
    ]
    if changed:
        raise click.ClickException(
            f"{changed[0]} exists and differs. To take the new version, add --update."
        )
    folder.mkdir(parents=True, exist_ok=True)
    for key, data in files.items():
        (folder / key).write_bytes(data)
    echo(f"Saved {counted(len(files), 'file')} in {folder}", err=True)
    return folder / next(iter(files))


def _check_is_document(root: "Node") -> None:
    from toolc.compiler.spec_files import is_document

    if not is_document(root):
        raise Problem("invalid-document", "This is not an OpenAPI or Swagger document.", root)


def _list(chosen: list["Candidate"], one_by_one: bool) -> None:
    from toolc.cli.reports import echo
    from toolc.lint.sizes import tokens

    by_tag: dict[str, list[tuple[Candidate, int]]] = {}
    for found in chosen:
        tool = found.tool
        cost = tokens([tool.name, tool.description, tool.parameters]) if tool else 0
        by_tag.setdefault((found.operation.tags or ["(no tag)"])[0], []).append((found, cost))
    for tag, entries in sorted(by_tag.items()):
        total = sum(cost for _, cost in entries)
        echo(f"{tag}: {counted(len(entries), 'operation')}, about {total:,} tokens")
        names = [found.operation.id or found.operation.name for found, _ in entries]
        width = max(map(len, names))
        for name, (found, cost) in zip(names, entries, strict=True) if one_by_one else ():
            echo(f"  {name:{width}}  {cost or 'skipped':>7}  {found.operation.route}")
    if not one_by_one:
        echo("\nAdd `--tag TAG --list` to see a tag's operations.", err=True)
