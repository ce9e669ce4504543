"""`toolc import --update`."""

import os
import re
from pathlib import Path

import click

from toolc.breaking.report import as_text
from toolc.breaking.vendor import Usage
from toolc.cli.reports import echo, report
from toolc.compiler.spec_files import is_document
from toolc.diagnostics import Problem, listed
from toolc.loader import Node, read
from toolc.loader.text_files import replace_file
from toolc.pipeline.build import in_order, summarised
from toolc.scaffold.download import download
from toolc.scaffold.project import existing_specs
from toolc.settings import load_settings


def update_documents(specs: Path, source: str | None, name: str | None) -> None:
    services = existing_specs(specs).sections["services"]
    sources = _sources({key: it for key, it in services.items() if "openapi" in it}, source, name)
    # Every download succeeds before any file is replaced.
    files: dict[Path, bytes] = {}
    for node, origin in sources:
        files |= _new_files(node.beside(node.text("openapi")), origin)
    changed = {p: data for p, data in files.items() if not p.exists() or p.read_bytes() != data}
    if not changed:
        echo("The documents have not changed.")
        return
    settings = load_settings()
    old = Usage(specs, settings)
    if errors := [it for it in old.errors if it.severity == "error"]:
        report(in_order(summarised(errors)))
        raise click.ClickException("Fix these errors first, so that the changes can be told apart.")
    for path, data in changed.items():
        replace_file(path, data)
    echo(f"Updated {listed(os.path.relpath(path) for path in changed)}.", err=True)
    new = Usage(specs, settings)
    known = {(it.rule, it.message) for it in old.errors}
    errors = [it for it in new.errors if (it.rule, it.message) not in known]
    changes = new.changes_since(old)
    if errors:
        report(in_order(summarised(errors)))
    if changes:
        click.echo(as_text(changes))
    if errors or changes:
        raise click.exceptions.Exit(1)
    echo("No change touches what the specs send or read.")


def _sources(
    services: dict[str, Node], source: str | None, name: str | None
) -> list[tuple[Node, str]]:
    if name and name not in services:
        raise click.UsageError(
            f"`{name}` is no service with a document. These are: {listed(services)}."
        )
    chosen = {name: services[name]} if name else services
    if source:
        same = [node for node in chosen.values() if node.text("openapi_url") == source]
        if not same and len(chosen) != 1:
            raise click.UsageError(f"Say which service to update with --name: {listed(services)}.")
        return [(node, source) for node in same or chosen.values()]
    found = [(it, it.text("openapi_url")) for it in chosen.values() if "openapi_url" in it]
    if not found:
        raise click.UsageError(
            "No service has an `openapi_url`. Give the new document: toolc import --update URL"
        )
    for key in (key for key, node in chosen.items() if "openapi_url" not in node):
        echo(f"`{key}` is skipped, as it has no `openapi_url`.", err=True)
    return found


def _new_files(target: Path, source: str) -> dict[Path, bytes]:
    if re.match("https?://", source):
        root, files = download(source, target.name)
    else:
        root = read(Path(source))
        files = {target.name: Path(source).read_bytes()}
    if not is_document(root):
        raise Problem("invalid-document", "This is not an OpenAPI or Swagger document.", root)
    return {target.parent / key: data for key, data in files.items()}
