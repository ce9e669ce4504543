"""Files that go into a call, and come out of it, on the command line."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

file_option = click.option(
    "--file",
    "files",
    multiple=True,
    metavar="NAME=PATH",
    help="A context value that is a file. Repeat it for a list.",
)
save_option = click.option(
    "--save",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Save the result's files here. A name that is taken gets a number.",
)


def context_files(package: Any, pairs: Iterable[str]) -> dict[str, Any]:
    from toolc.diagnostics import did_you_mean
    from toolc.runtime.files import File, file_type, takes_files
    from toolc.runtime.schemas import schema_types

    found: dict[str, Any] = {}
    for name, sign, path in (pair.partition("=") for pair in pairs):
        if not sign:
            raise click.UsageError(f"`{name}` is not of the form name=path.")
        tools = [*package.TOOLS.values(), *package.TOOLS.hidden.values()]
        declared = tools[0].runnable.package.context if tools else {}
        schemas = {key: schema for key, schema in declared.items() if takes_files(schema)}
        if name not in schemas:
            hint = did_you_mean(name, schemas)
            raise click.UsageError(f"No context value `{name}` is of the type `file`.{hint}")
        try:
            file = File(Path(path).name, Path(path).read_bytes())
        except OSError as error:
            raise click.UsageError(f"Cannot read {path}: {error.strerror}.") from None
        supplied = package.File(file.name, file.content, file_type(file))
        if "array" in schema_types(schemas[name]):
            found.setdefault(name, []).append(supplied)
        elif found.setdefault(name, supplied) is not supplied:
            raise click.UsageError(f"The context value `{name}` is one file, and was given twice.")
    return found


def prepare_folder(folder: Path | None) -> None:
    """Find out before the call, which may write, that its files would have nowhere to go."""
    try:
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise click.UsageError(f"Cannot save in {folder}: {error.strerror}.") from None


def save_files(files: Iterable[Any], folder: Path | None) -> None:
    from toolc.cli.reports import echo
    from toolc.runtime.files import file_label
    from toolc.runtime.hosts.common import save_file

    for file in files:
        if folder is None:
            echo(f"Not saved: {file_label(file)}. Add --save FOLDER.", err=True)
            continue
        try:
            path = save_file(file, folder)
        except OSError as error:
            raise click.ClickException(f"Cannot save {file.name}: {error.strerror}.") from None
        taken = f", as {file.name} was taken" if path.name != file.name else ""
        echo(f"Saved {path}{taken}.", err=True)
