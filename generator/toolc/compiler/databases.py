"""A service that is a database: where it is, its dialect and its schema."""

import os
import re
from pathlib import Path

from toolc.compiler.workspace import ServiceEntry, Workspace, read_secret
from toolc.diagnostics import Problem
from toolc.ir import Limits, Secret, Service
from toolc.loader import Node
from toolc.names import variable_name
from toolc.printer import Code, Text, call, given, seconds
from toolc.sql.migrations import schema_files
from toolc.sql.tables import Catalog
from toolc.sql.tokens import Dialect

OWN_KEYS = ("database", "dialect", "schema", "connections")
_SHARED_KEYS = ("timeout", "max_reply_bytes", "limits", "confirm")
_CLASSES = {"sqlite": "SqliteDatabase", "postgresql": "PostgresDatabase", "mysql": "MysqlDatabase"}
_DRIVERS = {"postgresql": "psycopg[binary]>=3.2", "mysql": "pymysql>=1.2.0"}


def read_database(
    workspace: Workspace, name: str, node: Node, limits: Limits | None
) -> ServiceEntry:
    if "database" not in node:
        key = next(key for key in OWN_KEYS if key in node)
        help = "Add `database: {env: NAME}`, naming the variable that holds its URL or path."
        raise Problem("missing-key", f"`{key}` goes with `database`.", node[key].key, help)
    for key, child in node.items():
        if key not in (*OWN_KEYS, *_SHARED_KEYS):
            message = f"`{key}` is for an HTTP service, and `{name}` is a database."
            workspace.error("invalid-spec", message, child.key, "Remove it.")
    written, secret = node["database"], None
    dialect: Dialect = node.get("dialect", "sqlite")
    if isinstance(written.value, str):
        address = _path(workspace, written, dialect)
    else:
        secret = _secret(workspace, node)
        address = secret.code
    options = {
        "address": address,
        "timeout": seconds(node.get("timeout")),
        "max_bytes": given(node.get("max_reply_bytes")),
        "connections": given(node.get("connections")),
    }
    service = Service(
        name=name,
        variable=secret.name
        if secret and secret.source == "env"
        else variable_name(name, "database"),
        limits=limits,
        made_by=_CLASSES[dialect],
        options={key: code for key, code in options.items() if code},
        secrets=(secret,) if secret else (),
        requires=(_DRIVERS[dialect],) if dialect in _DRIVERS else (),
    )
    return ServiceEntry(service, node, catalog=_catalog(workspace, node["schema"], dialect))


def _path(workspace: Workspace, node: Node, dialect: Dialect) -> Code:
    if dialect != "sqlite" or re.search("://|=|\0", node.value):
        message = "Only a SQLite file's path may be written here. A URL is a secret."
        help = "Write `database: {env: NAME}`, so that it stays out of generated code."
        raise Problem("invalid-spec", message, node.key, help)
    if node.value.startswith(("~", "/")) or Path(node.value).is_absolute():
        return call("Path", Text(node.value))
    relative = Path(os.path.relpath(node.beside(node.value), workspace.output)).as_posix()
    return (call("Path", "__file__"), ".parent / ", Text(relative))


def _secret(workspace: Workspace, service: Node) -> Secret:
    secret = read_secret(workspace, node := service["database"])
    if secret.source == "file" and re.search(r"\.(db|sqlite3?)$", secret.written):
        message = "`file` names a file that holds the database's address, and not the database."
        raise Problem("invalid-spec", message, node, f"Write `database: {secret.written}`.")
    if "dialect" not in service:
        help = "Add `dialect: sqlite`, `postgresql` or `mysql`. MariaDB's is `mysql`."
        raise Problem("missing-key", "A database needs a `dialect`.", service.key, help)
    return secret


def _catalog(workspace: Workspace, node: Node, dialect: Dialect) -> Catalog:
    if node.value is None:
        return Catalog(dialect, is_open=True)
    # This brings in sqlglot, which a project without SQL should not wait for.
    from toolc.sql.ddl import read_schema

    catalog, warnings = read_schema(schema_files(node.beside(node.value), node), dialect)
    workspace.diagnostics += warnings
    if not (catalog.tables or warnings):
        help = "`schema` is a file of `create table` statements, or a folder of migrations."
        raise Problem("invalid-spec", f"`{node.value}` creates no table.", node, help)
    return catalog
