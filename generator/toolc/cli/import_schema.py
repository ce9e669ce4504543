"""`toolc import`, given a database's schema."""

from pathlib import Path
from typing import cast

import click

from toolc.cli.reports import echo, report
from toolc.diagnostics import counted, did_you_mean
from toolc.names import variable_name
from toolc.scaffold.project import existing_specs
from toolc.scaffold.tables import add_tables, service_of, table_tools
from toolc.sql.ddl import read_schema
from toolc.sql.migrations import schema_files
from toolc.sql.tokens import Dialect


def import_schema(
    schema: Path, names: tuple[str, ...], dialect: str | None, writes: bool, name: str, specs: Path
) -> None:
    known = service_of(existing_specs(specs), schema)
    if not (dialect := known[1].get("dialect", "sqlite") if known else dialect):
        raise click.UsageError("Say what the schema is written for, with --dialect.")
    catalog, warnings = read_schema(schema_files(schema, None), cast(Dialect, dialect))
    report(warnings)
    tables = [] if names else [table for table in catalog.tables if not table.may_be_gone]
    for wanted in names:
        owner, _, last = wanted.rpartition(".")
        if not (table := catalog.find(last, owner)):
            hint = did_you_mean(wanted, [table.name for table in catalog.tables])
            raise click.UsageError(f"The schema has no table `{wanted}`.{hint}")
        tables.append(table)
    if not tables:
        raise click.UsageError(f"`{schema}` creates no table.")
    if not writes:
        for table in tables:
            tools = ", ".join(tool for tool, _ in table_tools(catalog, table, name))
            echo(f"{table.name}: {tools or 'no key or index that a tool can use'}")
        command = f"toolc import {schema} --dialect {dialect} TABLE..."
        echo(f"\nTo start specs: {command} (or --all)", err=True)
        return
    path, added, there = add_tables(specs, schema, catalog, list(dict.fromkeys(tables)), name)
    ending = f"; {there} there already." if there else "."
    echo(f"Added {counted(len(added), 'tool')} to {path}{ending}")
    if not known:
        echo(f"The database's address comes from {variable_name(name, 'database')}.")
    if added:
        echo(
            "They read anyone's rows. To keep each user to their own, filter by a `context` value."
        )
