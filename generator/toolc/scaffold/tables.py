"""Starts specs from a schema: a tool to get a row by its key, and to list by each index."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from sqlglot.dialects.mysql import MySQL

from toolc.compiler.workspace import Specs
from toolc.diagnostics import Problem, Span
from toolc.expressions.compiler import CONSTANTS
from toolc.loader import Node
from toolc.names import variable_name
from toolc.printer import identifier, snake_case
from toolc.scaffold.project import existing_specs, new_spec_path, write_sections
from toolc.secret_names import holds_secret
from toolc.sql.tables import Catalog, Column, Table

# MySQL's list is the longest. These are what PostgreSQL and SQLite reserve beyond it.
_RESERVED = MySQL.Generator.RESERVED_KEYWORDS | {
    *"""analyse any array asymmetric authorization autoincrement cast collation commit concurrently
    current_catalog current_role current_schema deferrable do end escape freeze full glob ilike
    initially isnull nothing notnull offset only overlaps placing raise returning session_user
    similar some symmetric tablesample transaction user variadic verbose""".split()
}
_ARGUMENTS: dict[str, dict[str, str]] = {
    "integer": {"type": "integer"},
    "number": {"type": "number"},
    "boolean": {"type": "boolean"},
    "date": {"type": "string", "format": "date"},
}
_LISTED_ROWS = 20


def service_of(specs: Specs, schema: Path) -> tuple[str, Node] | None:
    for name, node in specs.sections["services"].items():
        if "schema" in node and node.beside(node.text("schema")).resolve() == schema.resolve():
            return name, node
    return None


def table_tools(catalog: Catalog, table: Table, service: str) -> Iterator[tuple[str, Any]]:
    key = [column for name in table.primary_key if (column := catalog.column(table, name))]
    if len(key) < len(table.primary_key):
        # A part of a key does not single out a row.
        key = []
    shown = [
        column
        for column in table.all_columns
        if (column.kind != "blob" or column in key or _is_uuid(column)) and not _is_private(column)
    ]
    if not shown:
        return
    is_usual = table.schema in ("", "public", "main")
    path = [table.name] if is_usual else [table.schema, table.name]
    stem, words = identifier(snake_case("_".join(path))), _words(table.name)
    selected = ", ".join(_selected(catalog, column) for column in shown)
    select = f"select {selected}\nfrom {'.'.join(_quoted(catalog, n) for n in path)}"

    def tool(description: str, by: Sequence[Column], tail: str, **more: Any) -> dict[str, Any]:
        names: list[str] = []
        for column in by:
            names.append(identifier(snake_case(column.name), [*names, *CONSTANTS, "rows"]))
        pairs = list(zip(by, names, strict=True))
        where = " and ".join(_condition(catalog, column, name) for column, name in pairs)
        step = {"sql": f"{select}\nwhere {where}{tail}\n", "service": service, **more, "as": "rows"}
        arguments = {name: _argument(column) for column, name in pairs}
        return {"description": description, "args": arguments, "steps": [step]}

    if key and all(column in shown for column in key):
        by = " and ".join(_words(column.name) for column in key)
        entry = tool(f"Get one {words} record by its {by}.", key, "")
        entry["steps"].append({"require": "rows", "else": f"There is no such {words} record."})
        yield f"get_{stem}"[:64], entry | {"result": "{rows[0]}"}
    firsts = [*table.indexes.values(), *table.primary_key[: len(table.primary_key) > 1]]
    for column in dict.fromkeys(catalog.column(table, name) for name in firsts):
        if column in shown and column and [column] != key and column.kind not in ("json", "list"):
            order = f"\norder by {_names(catalog, key)}" if key else ""
            description = f"List the {words} records that have a given {_words(column.name)}."
            name = f"list_{stem}_by_{identifier(snake_case(column.name))}"[:64]
            yield name, tool(description, [column], order, max_rows=_LISTED_ROWS)


def add_tables(
    specs_path: Path, schema: Path, catalog: Catalog, tables: Sequence[Table], name: str
) -> tuple[Path, list[str], int]:
    """Write the tools that the project lacks. Return the file, those, and how many it had."""
    specs, additions = existing_specs(specs_path), dict[str, Any]()
    path = new_spec_path(specs_path, name)
    if known := service_of(specs, schema):
        name, path = known[0], known[1].source.file
    elif name in specs.sections["services"]:
        place = specs.sections["services"][name].key
        raise Problem(
            "repeated-name", f"The service `{name}` exists already.", place, "Choose a `--name`."
        )
    else:
        service = {
            "database": {"env": variable_name(name, "database")},
            "dialect": catalog.dialect,
            "schema": Path(os.path.relpath(schema, path.parent)).as_posix(),
        }
        additions["services"] = {name: service}
    offered: dict[str, Any] = {}
    for table in tables:
        for tool, entry in table_tools(catalog, table, name):
            offered[identifier(tool[:61], offered) if tool in offered else tool] = entry
    if not offered:
        message = "None of these tables has a key or an index that a tool can use."
        help = "Columns that hold JSON, arrays or files, or are named like secrets, are left out."
        raise Problem("import", message, Span(schema), help)
    entries = {
        tool: entry for tool, entry in offered.items() if tool not in specs.sections["tools"]
    }
    write_sections(path, specs, name, additions | {"tools": entries})
    return path, list(entries), len(offered) - len(entries)


def _argument(column: Column) -> dict[str, Any]:
    description = f"The {_words(column.name)}."
    schema: dict[str, Any] = _ARGUMENTS.get(column.kind, {"type": "string"})
    if column.values:
        schema = {"enum": list(column.values)}
    elif _is_uuid(column):
        schema = {"type": "string", "format": "uuid"}
    elif column.kind == "blob":
        schema = {"type": "string", "pattern": "^([0-9a-fA-F]{2})+$"}
        description = f"The {_words(column.name)}, in hexadecimal."
    return schema | {"description": description}


def _is_uuid(column: Column) -> bool:
    # MySQL has no type for a UUID, and keeps one in 16 bytes.
    return column.type.lower().replace(" ", "") in ("uuid", "binary(16)", "varbinary(16)")


def _selected(catalog: Catalog, column: Column) -> str:
    """Select a binary key as the string that its argument takes."""
    name = _quoted(catalog, column.name)
    if column.kind != "blob":
        return name
    if column.is_swapped_uuid:
        return f"bin_to_uuid({name}, 1) as {name}"
    if catalog.dialect == "postgresql":
        return f"encode({name}, 'hex') as {name}"
    digits = f"hex({name})"
    if catalog.dialect == "mysql" and _is_uuid(column):
        # MariaDB has no `bin_to_uuid`.
        for position in (9, 14, 19, 24):
            digits = f"insert({digits}, {position}, 0, '-')"
    return f"lower({digits}) as {name}"


def _condition(catalog: Catalog, column: Column, argument: str) -> str:
    name, value = _quoted(catalog, column.name), f":{argument}"
    if column.kind != "blob":
        return f"{name} = {value}"
    if column.is_swapped_uuid:
        return f"{name} = uuid_to_bin({value}, 1)"
    digits = f"replace({value}, '-', '')" if _is_uuid(column) else value
    if catalog.dialect == "sqlite":
        # It has `unhex` only since 3.41.
        return f"hex({name}) = upper({digits})"
    if catalog.dialect == "postgresql":
        return f"{name} = decode({digits}, 'hex')"
    return f"{name} = unhex({digits})"


def _is_private(column: Column) -> bool:
    # In a table, a lone `hash` is most often a password's.
    schema = _ARGUMENTS.get("date" if column.kind == "time" else column.kind, {})
    return column.name.lower() == "hash" or holds_secret(column.name, schema)


def _words(name: str) -> str:
    return snake_case(name).replace("_", " ") or "value"


def _names(catalog: Catalog, columns: Sequence[Column]) -> str:
    return ", ".join(_quoted(catalog, column.name) for column in columns)


def _quoted(catalog: Catalog, name: str) -> str:
    is_plain = re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) and catalog.spelt(name, False) == name
    if is_plain and name.lower() not in _RESERVED:
        return name
    quote = "`" if catalog.dialect == "mysql" else '"'
    return quote + name.replace(quote, quote * 2) + quote
