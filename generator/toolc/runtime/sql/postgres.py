"""PostgreSQL, through psycopg's public binding of libpq.

psycopg's cursors either fetch all rows or take a round trip for each command, which makes a point
read much slower. libpq's pipeline sends a read with its read-only transaction in one, and hands
over the rows one at a time.
"""

import asyncio
import functools
import math
import re
import select
import socket
import threading
import time
from collections import Counter
from collections.abc import Collection, Iterator
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, NamedTuple

from ..call import LOG
from ..redaction import without_address
from ..threads import in_thread
from .coercion import coerced
from .databases import SqlDatabase
from .pool import DeadConnection, SqlConnection, SqlRefusal
from .postgres_address import PostgresAddress
from .postgres_values import ParameterType, postgres_loaders, postgres_text, postgres_type
from .rows import SqlRows
from .statements import Bound, FlatPart, SqlQuery, sql_text

# libpq's `ExecStatusType`.
_COMMAND_OK, _TUPLES_OK, _FATAL_ERROR, _SINGLE_TUPLE, _SYNC, _ABORTED = 1, 2, 7, 9, 10, 11
_TEXT, _IDLE = 25, 0
# These end with the transaction, so that a pooler's other clients never get them. Once it has run
# this query, a read-only transaction can no longer be made to write.
_SETTINGS = b"""select set_config('statement_timeout', '%d', true),
    set_config('datestyle', 'iso', true), set_config('intervalstyle', 'iso_8601', true),
    set_config('bytea_output', 'hex', true)"""
# Gives a statement that brings back the session's present settings. Behind a pooler, its owner may
# have made them for all clients.
_PRESENT_SETTINGS = b"""select 'select ' || string_agg(
    format('set_config(%L, %L, false)', name, current_setting(name)), ', ' order by name = 'role')
    from (select name from pg_settings where source = 'session' and name !~ '^transaction_'
    union select 'role') names"""
# A rollback leaves these. Statements that a client or a pooler has prepared must stay.
_RELEASE = b"""do $$ declare made text; begin perform pg_advisory_unlock_all(); discard sequences;
    for made in select name from pg_prepared_statements where from_sql
    loop execute format('deallocate %I', made); end loop; end $$"""
_RESET = b"close all; set session authorization default; reset all; unlisten *; discard temp"
# Gives the name of each type and whether it is an array, looking through domains and arrays.
_BASE_TYPES = b"""with recursive chain(given, oid, is_array) as (
        select oid, oid, false from unnest($1::oid[]) oid
        union all
        select given, case when typtype = 'd' then typbasetype else typelem end,
            is_array or typtype <> 'd'
        from chain join pg_type using (oid) where typtype = 'd' or typcategory = 'A')
    select given, typname, is_array from chain join pg_type using (oid)
    where typtype <> 'd' and typcategory <> 'A'"""
_REASONS = {
    "authentication|password|pg_hba|role .* does not": "the login was refused",
    "database .* does not exist": "the server has no such database",
    "too many|slots are reserved": "the server has too many connections",
    "does not support SSL": "the server offers no TLS",
    "certificate": "its certificate could not be verified",
}
# Rows past the cap are skipped for this long, which is cheaper than opening another connection.
_SKIPPING_SECONDS = 0.02
# An expression is not among those that are grouped by, or that are distinct.
_UNMATCHED_STATES = ("42803", "42P10")


class _Unmatched(SqlRefusal):
    pass


class PostgresDatabase(SqlDatabase):
    driver = ("psycopg", "psycopg[binary]>=3.2")
    in_nothing = ("= any('{}')", "<> all('{}')")

    def connect(self, address: str, timeout: float) -> "_Connection":
        import psycopg  # type: ignore[import-not-found, unused-ignore]

        place = PostgresAddress.read(address)
        own: dict[str, Any] = {"connect_timeout": math.ceil(timeout), "client_encoding": "utf8"}
        try:
            owner = psycopg.connect(**place.settings | own, autocommit=True)
            return _Connection(owner, place.search_path)
        except psycopg.Error as error:
            LOG.error("Cannot connect to `%s`: %s", self.name, without_address(str(error), address))
            known = (words for sign, words in _REASONS.items() if re.search(sign, str(error)))
            raise ConnectionError(next(known, "it cannot be reached")) from None

    def target_of(self, address: str) -> str:
        return PostgresAddress.read(address).target()


class _Types(NamedTuple):
    sent: list[int]
    # What the server takes the values for.
    seen: list[ParameterType]
    is_unmatched: bool = False


class _Command(NamedTuple):
    text: bytes
    values: list[bytes | None] | None = None
    types: list[int] | None = None
    # Where its rows go, if it is one of the step's own statements.
    found: SqlRows | None = None


# A pooler passes commands that are sent together to one server connection.
_ROLLBACK = [_Command(b"rollback"), _Command(_RELEASE)]


class _Connection(SqlConnection):
    def __init__(self, owner: Any, search_path: str) -> None:
        self._loaders = postgres_loaders(owner)
        self._owner, self._pq, self._failure = owner, owner.pgconn, owner.OperationalError
        self._pq.notice_handler = None
        self._pq.enter_pipeline_mode()
        self._search_path = search_path
        # Commands that go with the next exchange.
        self._unsent: list[_Command] = []
        self._restore = b""
        self._has_committed = False
        # By a statement and the types of its values.
        self._types: dict[tuple[bytes, tuple[int, ...]], _Types] = {}

    async def run(self, query: SqlQuery) -> list[SqlRows]:
        found = [SqlRows(query) for _ in query.statements]
        try:
            await self._begin(query)
            for parts, rows in zip(query.statements, found, strict=True):
                command = await self._encoded(parts, rows)
                self._unsent.append(command)
            if query.writes:
                # Were one to fail in the commit, the reset that is sent with it would be skipped.
                await self._exchange([_Command(b"set constraints all immediate")])
            else:
                await self._exchange(_ROLLBACK, may_cap=found[-1])
        except SqlRefusal:
            await self._roll_back()
            raise
        finally:
            self._unsent = []
        return found

    async def _begin(self, query: SqlQuery) -> None:
        self.is_clean = False
        if query.writes:
            try:
                present = await self._exchange([_Command(b"begin"), _Command(_PRESENT_SETTINGS)])
            except ConnectionError as error:
                raise DeadConnection(*error.args) from None
            self._restore = present.get_value(0, 0)
        else:
            self._unsent.append(_Command(b"begin read only"))
        self._unsent.append(_Command(_SETTINGS % math.ceil(query.timeout * 1000)))
        if self._search_path:
            text = b"select set_config('search_path', $1, true)"
            self._unsent.append(_Command(text, [self._search_path.encode()]))

    async def commit(self) -> None:
        self._has_committed = False
        reset = [*_RESET.split(b";"), _RELEASE, self._restore]
        try:
            await self._exchange([_Command(b"commit"), *map(_Command, reset)])
        except SqlRefusal:
            if not self._has_committed:
                await self._roll_back()
                raise
            # Only the reset failed, so the write is done and the connection is not used again.
            self.is_clean = False

    async def _roll_back(self) -> None:
        self._unsent = []
        try:
            await self._exchange(_ROLLBACK)
        except (ConnectionError, SqlRefusal):
            self.is_clean = False

    def discard(self) -> Future[None]:
        def stop() -> None:
            if not self.is_clean:
                with suppress(Exception):
                    self._owner.cancel_safe(timeout=2)
            # The server closes its end last, when it has released the session's locks.
            with suppress(Exception), socket.socket(fileno=socket.dup(self._pq.socket)) as link:
                self._owner.close()
                link.shutdown(socket.SHUT_WR)
                link.settimeout(1)
                give_up = time.monotonic() + 1
                while link.recv(1 << 20) and time.monotonic() < give_up:
                    pass
            self._owner.close()
            closed.set_result(None)

        closed: Future[None] = Future()
        closed.set_running_or_notify_cancel()
        threading.Thread(target=stop, name="toolc-sql-closing").start()
        return closed

    async def _encoded(self, parts: list[FlatPart], found: SqlRows) -> _Command:
        parts = [_coerced(part) if isinstance(part, Bound) else part for part in parts]
        for shared in _sharings(parts):
            text, values = _numbered(parts, shared)
            own = tuple(map(postgres_type, values))
            types = self._types.get((text, own)) or await self._described(text, own)
            if not types.is_unmatched:
                break
        texts = [postgres_text(*pair) for pair in zip(values, types.seen, strict=True)]
        return _Command(text, texts, types.sent, found)

    async def _described(self, text: bytes, own: tuple[int, ...]) -> _Types:
        """Ask what the untyped values are taken for. One that could be anything is sent as text."""
        types = _Types(list(own), [ParameterType("")] * len(own))
        if 0 in own:
            # The earlier statements run first, as this one may use a table that they make.
            await self._exchange([_Command(b"savepoint toolc_describe")])
        while 0 in types.sent:
            try:
                described = await self._exchange([_Command(text, None, types.sent)], describes=True)
            except SqlRefusal as refusal:
                await self._exchange([_Command(b"rollback to toolc_describe")])
                if isinstance(refusal, _Unmatched):
                    types = types._replace(is_unmatched=True)
                    break
                number = re.search(r"\$(\d+)", str(refusal))
                if not number or types.sent[int(number[1]) - 1 :][:1] != [0]:
                    raise
                types.sent[int(number[1]) - 1] = _TEXT
            else:
                seen = [described.param_type(at) for at in range(len(own))]
                types = types._replace(seen=await self._base_types(seen))
                break
        if 0 in own:
            self._unsent.append(_Command(b"release toolc_describe"))
        if len(self._types) >= 200:
            self._types.clear()
        self._types[text, own] = types
        return types

    async def _base_types(self, oids: list[int]) -> list[ParameterType]:
        listed = b"{%s}" % b",".join(b"%d" % oid for oid in set(oids))
        result = await self._exchange([_Command(_BASE_TYPES, [listed])])
        rows = ([result.get_value(row, at) for at in range(3)] for row in range(result.ntuples))
        types = {int(oid): ParameterType(name.decode(), flag == b"t") for oid, name, flag in rows}
        return [types[oid] for oid in oids]

    async def _exchange(
        self, commands: list[_Command], may_cap: SqlRows | None = None, describes: bool = False
    ) -> Any:
        """Send commands together, and return the last result.

        `may_cap` is the rows of a statement that need not end once there are enough of them.
        """
        pq, self.is_clean = self._pq, False
        commands, self._unsent = [*self._unsent, *commands], []
        patience, self.patience = self.patience, None
        try:
            for at, command in enumerate(commands):
                if at == 1 and patience:
                    # The answer to `begin` shows that the server is there.
                    pq.send_flush_request()
                if describes:
                    pq.send_prepare(b"", command.text, command.types)
                    pq.send_describe_prepared(b"")
                else:
                    pq.send_query_params(command.text, command.values, command.types)
            pq.pipeline_sync()
            while pq.flush():
                if not await _ready(pq.socket, patience, writing=True):
                    raise ConnectionError("it went silent")
                pq.consume_input()
            if patience:
                if not await _ready(pq.socket, patience):
                    raise ConnectionError("it went silent")
                pq.consume_input()
            rows = [command.found for command in commands]
            return await self._results([None, None] if describes else rows, may_cap)
        except self._failure:
            raise ConnectionError("it was lost") from None

    async def _results(self, rows: list[SqlRows | None], may_cap: SqlRows | None) -> Any:
        pq, at, last, error, give_up = self._pq, 0, None, None, 0.0
        found = self._expect(rows, at)
        while True:
            while pq.is_busy():
                if found and found is may_cap and found.has_more:
                    give_up = give_up or time.monotonic() + _SKIPPING_SECONDS
                seconds = give_up - time.monotonic() if give_up and found else None
                if (seconds or 0) < 0 or not await _ready(pq.socket, seconds):
                    return None
                pq.consume_input()
            if (result := pq.get_result()) is None:
                if pq.status or at > len(rows) + 1:
                    raise ConnectionError("it was lost")
                found = self._expect(rows, at := at + 1)
            elif (status := result.status) == _SYNC:
                break
            elif status == _FATAL_ERROR:
                error = error or _fault(result)
            elif status not in (_COMMAND_OK, _TUPLES_OK, _SINGLE_TUPLE, _ABORTED):
                raise ConnectionError("`copy` to or from the client is not supported")
            elif found:
                self._take(result, found)
            else:
                last = result
                self._has_committed |= result.command_status == b"COMMIT"
        self.is_clean = not error and pq.transaction_status == _IDLE
        # What fails in rows that were not wanted is of no account.
        if error and not (may_cap and may_cap.has_more):
            raise error
        return last

    def _expect(self, rows: list[SqlRows | None], position: int) -> SqlRows | None:
        found = rows[position] if position < len(rows) else None
        if found:
            with suppress(self._failure):
                self._pq.set_single_row_mode()
        return found

    def _take(self, result: Any, found: SqlRows) -> None:
        columns = range(result.nfields)
        if found.names is None and columns:
            found.names = [result.fname(at).decode() for at in columns]
            loads = [self._loaders.get_loader(result.ftype(at), 0).load for at in columns]
            found.load = lambda row: [
                value if value is None else load(value)
                for load, value in zip(loads, row, strict=True)
            ]
        if result.status == _SINGLE_TUPLE:
            if not found.has_more:
                found.add([result.get_value(0, at) for at in columns])
        elif not (result.command_status or b"").startswith(b"SELECT"):
            found.changed = result.command_tuples or 0


def _coerced(bound: Bound) -> Bound:
    if isinstance(bound.value, bool) or not (bound.type and isinstance(bound.type, str)):
        return bound
    return Bound(bound.name, coerced(bound, bound.type))


def _sharings(parts: list[FlatPart]) -> Iterator[list[str]]:
    """Yield the names to try as one parameter each, beginning with none.

    A use takes its type from where it stands, but `group by` knows an expression again only if it
    has the very same parameters.
    """
    yield []
    uses = Counter(p.name for p in parts if isinstance(p, Bound) and not postgres_type(p.value))
    repeated = [name for name, count in uses.items() if count > 1]
    yield from ([name] for name in repeated[:20])
    yield repeated


def _numbered(parts: list[FlatPart], shared: Collection[str]) -> tuple[bytes, list[Any]]:
    """Each use of a value with no type is a parameter of its own, unless its name is `shared`."""
    values, numbers = list[Any](), dict[tuple[str, str], int]()

    def mark(bound: Bound) -> str:
        if not (postgres_type(bound.value) or bound.name in shared):
            values.append(bound.value)
            return f"${len(values)}"
        key = (bound.name, repr(bound.value))
        if key not in numbers:
            values.append(bound.value)
            numbers[key] = len(values)
        return f"${numbers[key]}"

    return sql_text(parts, mark).encode(), values


def _fault(result: Any) -> Exception:
    state, severity, message, detail = (
        (result.error_field(ord(field)) or b"").decode(errors="surrogateescape") for field in "CVMD"
    )
    if not state or severity != "ERROR":
        return ConnectionError("it was lost")
    if state == "57014" and "timeout" in message:
        return TimeoutError()
    if state in _UNMATCHED_STATES:
        return _Unmatched(message)
    # Only for a key is the detail safe. Elsewhere it shows whole rows, with unselected columns.
    return SqlRefusal(f"{message}. {detail}" if state in ("23503", "23505") else message)


async def _ready(number: int, seconds: float | None, writing: bool = False) -> bool:
    """Wait for the socket, and return False if `seconds` pass first."""
    loop = asyncio.get_running_loop()
    ready: asyncio.Future[bool] = loop.create_future()

    def wake(is_ready: bool) -> None:
        if not ready.done():
            ready.set_result(is_ready)

    try:
        loop.add_reader(number, wake, True)
    except NotImplementedError:
        # Windows' default loop cannot watch a socket. A thread must not wait for ever.
        watch = functools.partial(
            select.select, [number], [number] if writing else [], [], seconds or 0.5
        )
        return any(await in_thread("sql", 128, watch)) or not seconds
    timer = loop.call_later(seconds, wake, False) if seconds else None
    try:
        if writing:
            loop.add_writer(number, wake, True)
        return await ready
    finally:
        loop.remove_reader(number)
        if writing:
            loop.remove_writer(number)
        if timer:
            timer.cancel()
