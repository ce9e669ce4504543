"""`toolc import`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urljoin

import click

from toolc.cli.common import tokens
from toolc.core.diagnostics import Problem, counted, has_errors

if TYPE_CHECKING:
    from toolc.commands.starter import Candidate
    from toolc.core.sources import Node

_LISTED_ONE_BY_ONE = 100


@click.command("import")
@click.argument("document")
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
@click.option("--name", help="The service's name. [default: from the document]")
@click.option(
    "-s", "--specs", type=click.Path(path_type=Path), help="Where the specs are. [default: specs]"
)
def command(
    document: str,
    operations: tuple[str, ...],
    tags: tuple[str, ...],
    methods: tuple[str, ...],
    paths: tuple[str, ...],
    every: bool,
    only_list: bool,
    name: str | None,
    specs: Path | None,
) -> None:
    """Start editable specs from an OpenAPI document.

    DOCUMENT is a file, or a URL that is downloaded into the project with all that it refers to.
    With nothing chosen, its operations are listed by tag with their cost in tokens. Choose by id,
    by "GET /path" or with the options. Run again, it adds and never overwrites.

    \b
    toolc import github.json --tag issues --list
    toolc import github.json issues/get issues/create
    """
    from toolc.cli.reports import echo, report
    from toolc.commands.starter import add_to_specs, candidates
    from toolc.core.settings import load_settings
    from toolc.core.sources import read
    from toolc.spec.loading import document_name

    if name and not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,63}", name):
        raise click.UsageError("--name takes letters, digits, `_` and `-`.")
    specs = specs or load_settings().specs
    is_url = re.match("https?://", document) is not None
    if not is_url and not Path(document).is_file():
        raise click.UsageError(f"There is no file `{document}`.")
    root = read(_download(document, specs, name) if is_url else Path(document))
    given = {"ids": operations, "tags": tags, "methods": methods, "paths": paths}
    filters = {kind: list(values) for kind, values in given.items() if values}
    parsed, chosen, found = candidates(root, filters)
    if has_errors(found):
        raise click.UsageError(" ".join(diagnostic.message for diagnostic in found))
    report(found)
    if only_list or not (filters or every):
        _list(chosen, one_by_one=only_list or len(chosen) <= _LISTED_ONE_BY_ONE)
        echo(
            f"\nTo start specs: toolc import {root.source.file} OPERATION... (or --tag TAG)",
            err=True,
        )
        return
    server = parsed.versions.server(None, {}) or "/"
    base_url = urljoin(document, server).rstrip("/") if is_url and "://" not in server else None
    path, name, added = add_to_specs(specs, parsed, name or document_name(root), chosen, base_url)
    there = sum(found.tool is not None for found in chosen) - len(added)
    echo(
        f"Added {counted(len(added), 'tool')} to {path}"
        + (f"; {there} there already." if there else ".")
    )
    schemes = parsed.schemes(name)
    securities = [parsed.security(found.operation, {*schemes}) for found in chosen if found.tool]
    used = {scheme for security in securities for names in security or () for scheme in names}
    if variables := sorted(
        way.text("env") for scheme in used for _, way in schemes[scheme].items()
    ):
        echo(f"Unless the service has `auth`, credentials come from {', '.join(variables)}.")


def _download(url: str, specs: Path, name: str | None) -> Path:
    from toolc.cli.reports import echo
    from toolc.commands.download import download
    from toolc.spec.loading import document_name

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
            f"{changed[0]} exists and differs. Delete it to take the new version."
        )
    folder.mkdir(parents=True, exist_ok=True)
    for key, data in files.items():
        (folder / key).write_bytes(data)
    echo(f"Saved {counted(len(files), 'file')} in {folder}", err=True)
    return folder / next(iter(files))


def _check_is_document(root: "Node") -> None:
    from toolc.spec.loading import is_document

    if not is_document(root):
        raise Problem("invalid-document", "This is not an OpenAPI or Swagger document.", root)


def _list(chosen: list["Candidate"], one_by_one: bool) -> None:
    from toolc.cli.reports import echo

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
