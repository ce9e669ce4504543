"""SQL statements and their rows. A driver is imported when its database is first used."""

from .execution import no_rows_yet, run_sql, show_change
from .mysql import MysqlDatabase
from .postgres import PostgresDatabase
from .sqlite import SqliteDatabase
from .statements import (
    Bound,
    BoundList,
    BoundPattern,
    Chosen,
    ColumnDefault,
    Omittable,
    like_text,
    sql_statement,
)

__all__ = [
    "Bound",
    "BoundList",
    "BoundPattern",
    "Chosen",
    "ColumnDefault",
    "MysqlDatabase",
    "Omittable",
    "PostgresDatabase",
    "SqliteDatabase",
    "like_text",
    "no_rows_yet",
    "run_sql",
    "show_change",
    "sql_statement",
]
