"""The databases of a spec's test: scripted rows, or a scratch database made from the schema."""

import base64
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from toolc.compiler.workspace import Specs
from toolc.diagnostics import did_you_mean, listed
from toolc.loader import Node
from toolc.pipeline.importer import runtime_module
from toolc.runtime.scalars import dump_json, load_json
from toolc.runtime.validation.constraints import comparable
from toolc.testing.scratch import Row, Scratch, ScratchFault, SqliteScratch, given_value, has_table
from toolc.testing.scratch_servers import VARIABLES, server_scratch

Fault = tuple[Node, str, str]

_SQL_KEYS = ("rows", "count", "more", "refused", "bound")


def is_sql_reply(reply: Node) -> bool:
    return any(key in reply for key in _SQL_KEYS)


class ScratchDatabases:
    """Gives each query its connection, and afterwards says what went against the test."""

    def __init__(self, package: Any, specs: Specs, test: Node, folder: Path) -> None:
        self._package, self._test, self._folder = package, test, folder
        self._all_services = specs.sections["services"]
        self._services = {n: node for n, node in self._all_services.items() if "schema" in node}
        self._replies = [reply for reply in test["replies"] if is_sql_reply(reply)]
        self._asked = 0
        self.more_replies: Callable[[Any, bool], list[dict[str, Any]]] = lambda query, is_sql: []
        self._made: dict[str, Scratch] = {}
        self._connection: Any = None
        # These are the test's own faults, and explain whatever else goes wrong.
        self.faults: list[Fault] = []
        self._has_rows = "database" in test or "database_after" in test
        try:
            self._prepare()
        except ScratchFault as fault:
            self.faults.append(fault.args)
        except BaseException:
            self.drop()
            raise

    def connect(self, query: Any) -> Any:
        self._replies += map(self._test.holding, self.more_replies(query, True))
        if not self._replies and self._can_run(query.service):
            # A test runs one step at a time.
            self.close()
            try:
                database = self._database(query.service, self._test)
            except ScratchFault as fault:
                self.faults.append(fault.args)
                raise ConnectionError("its scratch database cannot be made") from None
            self._connection = database.connect(self._runtime, query)
            return self._connection
        if self._asked == len(self._replies):
            help = (
                "Give the test a `database`, or add `{rows: [...]}` or `{count: 1}` to `replies`."
            )
            self.faults.append((self._test, f"no rows are scripted for `{query.service}`.", help))
            raise ConnectionError("no rows are scripted")
        self._asked += 1
        return _Scripted(self._outcome(self._replies[self._asked - 1], query))

    def close(self) -> None:
        if self._connection:
            self._connection.discard().result()
            self._connection = None

    def drop(self) -> None:
        self.close()
        while self._made:
            self._made.popitem()[1].drop()

    def differences(self) -> Iterator[Fault]:
        if self._asked < len(self._replies):
            yield self._replies[self._asked], "this reply was never asked for.", ""
        for table, wanted in self._test["database_after"].items():
            database = self._made[self._homes(table, wanted)[0]]
            try:
                found = database.rows(table)
            except database.refusals as error:
                yield wanted, f"`{table}` cannot be read: {error}.", ""
                continue
            is_as_many = len(found) == len(wanted.value)
            if not (is_as_many and _can_be_paired(found, wanted.value, database.holds)):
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
            found.add([given_value(row.value.get(name)) for name in found.names])
        found.changed = reply.get("count", len(reply.get("rows", ())))
        found.has_more |= reply.get("more", False)
        return found

    def _prepare(self) -> None:
        given: dict[str, dict[str, Node]] = {}
        for key in ("database", "database_after"):
            for table, rows in self._test[key].items():
                if self._replies:
                    message = f"`{key}` cannot stand beside scripted rows."
                    raise ScratchFault(rows, message, "Remove it, or the rows under `replies`.")
                for service in self._homes(table, rows):
                    self._database(service, rows)
                    if key == "database":
                        given.setdefault(service, {})[table] = rows
        for service, tables in given.items():
            self._made[service].fill(tables)

    def _homes(self, table: str, place: Node) -> list[str]:
        """Return the services that have a table, but for those that this test cannot run."""
        homes = [name for name, node in self._services.items() if has_table(node, table)]
        if not homes:
            raise ScratchFault(place, f"no service has `{table}` in its `schema`.", "")
        return [name for name in homes if self._can_run(name)] or homes

    def _can_run(self, service: str) -> bool:
        if service not in self._services:
            return False
        dialect = self._services[service].get("dialect", "sqlite")
        # A test with no rows of its own gives the same answer whether a server is named or not.
        return dialect == "sqlite" or (self._has_rows and bool(os.environ.get(VARIABLES[dialect])))

    def _database(self, service: str, place: Node) -> Scratch:
        if service not in self._made:
            node, made = self._services[service], self._made
            dialect = node.get("dialect", "sqlite")
            if dialect == "sqlite":
                self._folder.mkdir(exist_ok=True)
                made[service] = SqliteScratch(self._folder / f"{len(made)}.db")
            else:
                made[service] = server_scratch(dialect, self._all_services, place)
            made[service].create(node["schema"])
        return self._made[service]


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


def _can_be_paired(found: list[Row], wanted: list[Row], holds: Callable[[Row, Row], bool]) -> bool:
    """Rows have no order, and one that gives few columns may fit several."""
    owners: dict[int, int] = {}

    def place(row: int, tried: set[int]) -> bool:
        fitting = [at for at, has in enumerate(found) if holds(has, wanted[row])]
        for at in sorted(fitting, key=lambda at: at in owners):
            if at not in tried:
                tried.add(at)
                if at not in owners or place(owners[at], tried):
                    owners[at] = row
                    return True
        return False

    return all(place(row, set()) for row in range(len(wanted)))
