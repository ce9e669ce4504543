"""SQL statements and their rows. A driver is imported when its database is first used."""

from .mysql import MysqlDatabase
from .postgres import PostgresDatabase
from .running import no_rows_yet, run_sql, show_change
from .sqlite import SqliteDatabase
from .statements import Bound, BoundList, Chosen

__all__ = [
    "Bound",
    "BoundList",
    "Chosen",
    "MysqlDatabase",
    "PostgresDatabase",
    "SqliteDatabase",
    "no_rows_yet",
    "run_sql",
    "show_change",
]
