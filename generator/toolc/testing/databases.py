"""The databases of a spec's test: scripted rows, or a scratch SQLite file made from the schema."""

import base64
import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from toolc.compiler.workspace import Specs
from toolc.diagnostics import did_you_mean, listed
from toolc.loader import Node
from toolc.pipeline.importer import runtime_module
from toolc.runtime.scalars import dump_json, load_json
from toolc.runtime.sql.sqlite import sqlite_value
from toolc.runtime.validation.constraints import comparable
from toolc.sql.migrations import schema_files

Fault = tuple[Node, str, str]

_SQL_KEYS = ("rows", "count", "more", "refused", "bound")
# The shell's `.schema` prints these, though only SQLite itself may create them.
_INTERNAL_TABLE = re.compile(r"(?im)^create table sqlite_\w+\(.*\);")


def is_sql_reply(reply: Node) -> bool:
    return any(key in reply for key in _SQL_KEYS)


class ScratchDatabases:
    """Gives each query its connection, and afterwards says what went against the test."""

    def __init__(self, package: Any, specs: Specs, test: Node, folder: Path) -> None:
        self._package, self._test, self._folder = package, test, folder
        self._services = {
            name: node
            for name, node in specs.sections["services"].items()
            if "schema" in node and node.get("dialect", "sqlite") == "sqlite"
        }
        self._replies = [reply for reply in test["replies"] if is_sql_reply(reply)]
        self._asked = 0
        self.more_replies: Callable[[Any, bool], list[dict[str, Any]]] = lambda query, is_sql: []
        self._files: dict[str, Path] = {}
        self._connections: list[Any] = []
        # These are the test's own faults, and explain whatever else goes wrong.
        self.faults: list[Fault] = []
        if "database" in test or "database_after" in test:
            self._prepare()

    def connect(self, query: Any) -> Any:
        self._replies += map(self._test.holding, self.more_replies(query, True))
        if not self._replies and query.service in self._services:
            path = self._file(query.service)
            self._connections.append(self._runtime("sqlite").SqliteConnection(path))
            return self._connections[-1]
        if self._asked == len(self._replies):
            help = "Add `{rows: [...]}` or `{count: 1}` to `replies`."
            self.faults.append((self._test, f"no rows are scripted for `{query.service}`.", help))
            raise ConnectionError("no rows are scripted")
        self._asked += 1
        return _Scripted(self._outcome(self._replies[self._asked - 1], query))

    def close(self) -> None:
        for connection in self._connections:
            connection.close()

    def differences(self) -> Iterator[Fault]:
        if self._asked < len(self._replies):
            yield self._replies[self._asked], "this reply was never asked for.", ""
        for table, wanted in self._test["database_after"].items():
            with closing(sqlite3.connect(self._homes(table)[0])) as database:
                cursor = database.execute(f"select * from {_quoted(table)}")
                names = [column[0] for column in cursor.description]
                found = [dict(zip(names, row, strict=True)) for row in cursor]
            if len(found) != len(wanted.value) or not _can_be_paired(found, wanted.value):
                yield wanted, f"`{table}` holds other rows.", f"It holds: {found!r:.1000}"

    def _runtime(self, module: str) -> Any:
        return runtime_module(self._package, f"sql.{module}")

    def _outcome(self, reply: Node, query: Any) -> Any:
        bound: dict[str, Any] = {}
        for value in query.bound():
            name, _, position = value.name.partition("[")
            earlier = bound.get(name, []) if position not in ("", "0]") else []
            bound[name] = [*earlier, value.value] if position else value.value
        for name, wanted in reply["bound"].items():
            if comparable(wanted.value) != comparable(bound.get(name, [])):
                self.faults.append((wanted, f"`:{name}` differs.", f"Bound: {bound!r:.1000}"))
        if "refused" in reply:
            return self._runtime("pool").SqlRefusal(reply.value["refused"])
        found = self._runtime("rows").SqlRows(query)
        found.names = list(query.columns or {k: None for row in reply["rows"] for k in row.value})
        for row in reply["rows"]:
            for name, node in row.items():
                if name not in found.names:
                    message = f"the statement selects no `{name}`.{did_you_mean(name, found.names)}"
                    self.faults.append((node, message, f"It selects {listed(found.names)}."))
            found.add([_given(row.value.get(name)) for name in found.names])
        found.changed = reply.get("count", len(reply.get("rows", ())))
        found.has_more |= reply.get("more", False)
        return found

    def _prepare(self) -> None:
        for key in ("database", "database_after"):
            for table, rows in self._test[key].items():
                if self._replies or not (homes := self._homes(table)):
                    message = (
                        f"no SQLite service that this test runs has `{table}` in its `schema`."
                    )
                    help = "For another database, script the rows under `replies` alone."
                    self.faults.append((rows, message, help))
                    return
                for path in homes if key == "database" else ():
                    self._insert(path, table, rows)

    def _insert(self, path: Path, table: str, rows: Node) -> None:
        # Foreign keys are off here, so that a test gives only the rows that it is about.
        with closing(sqlite3.connect(path)) as database, database:
            for row in rows:
                names, marks = ", ".join(map(_quoted, row.value)), ", ".join("?" * len(row.value))
                values = [sqlite_value(_given(value)) for value in row.value.values()]
                given = f"({names}) values ({marks})" if values else "default values"
                try:
                    database.execute(f"insert into {_quoted(table)} {given}", values)
                except (sqlite3.Error, OverflowError) as error:
                    self.faults.append((row, f"this row is refused: {error}.", ""))

    def _homes(self, table: str) -> list[Path]:
        def has_table(path: Path) -> bool:
            with closing(sqlite3.connect(path)) as database:
                return bool(database.execute(f"pragma table_info({_quoted(table)})").fetchall())

        return list(filter(has_table, map(self._file, self._services)))

    def _file(self, service: str) -> Path:
        if service not in self._files:
            self._folder.mkdir(exist_ok=True)
            path = self._files[service] = self._folder / f"{len(self._files)}.db"
            named = self._services[service]["schema"]
            with closing(sqlite3.connect(path)) as database:
                database.execute("pragma synchronous = off")
                # A schema is not to reach any file but this one.
                database.set_authorizer(lambda action, *_: int(action == sqlite3.SQLITE_ATTACH))
                for file in schema_files(named.beside(named.value), named):
                    try:
                        database.executescript(_INTERNAL_TABLE.sub("", file.text))
                    except (sqlite3.Error, ValueError) as error:
                        self.faults.append((named, f"SQLite refuses {file.file}: {error}.", ""))
        return self._files[service]


class _Scripted:
    may_have_written = False

    def __init__(self, outcome: Any) -> None:
        self._outcome = outcome

    async def run(self, query: Any) -> list[Any]:
        if isinstance(self._outcome, Exception):
            raise self._outcome
        return [self._outcome]

    async def commit(self) -> None:
        pass


def scripted_outcome(outcome: dict[str, Any], writes: bool) -> dict[str, Any]:
    """Write what a real query gave as a test's reply."""

    def written(value: Any) -> Any:
        if isinstance(content := getattr(value, "content", None), bytes):
            return {"base64": base64.b64encode(content).decode()}
        return [*map(written, value)] if isinstance(value, list) else load_json(dump_json(value))

    if "refused" in outcome:
        return outcome
    reply = {"rows": [{name: written(v) for name, v in row.items()} for row in outcome["rows"]]}
    extras = {"count": outcome["count"] if writes else None, "more": outcome["more"] or None}
    return reply | {key: value for key, value in extras.items() if value is not None}


def _given(value: Any) -> Any:
    if isinstance(value, dict) and list(value) == ["base64"]:
        try:
            return base64.b64decode(value["base64"], validate=True)
        except (ValueError, TypeError):
            return value
    return [*map(_given, value)] if isinstance(value, list) else value


def _can_be_paired(found: list[dict[str, Any]], wanted: list[dict[str, Any]]) -> bool:
    """Rows have no order, and one that gives few columns may fit several."""
    owners: dict[int, int] = {}

    def place(row: int, tried: set[int]) -> bool:
        fitting = [at for at, has in enumerate(found) if _holds(has, wanted[row])]
        for at in sorted(fitting, key=lambda at: at in owners):
            if at not in tried:
                tried.add(at)
                if at not in owners or place(owners[at], tried):
                    owners[at] = row
                    return True
        return False

    return all(place(row, set()) for row in range(len(wanted)))


def _holds(row: dict[str, Any], wanted: dict[str, Any]) -> bool:
    return all(name in row and row[name] == sqlite_value(_given(v)) for name, v in wanted.items())


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
