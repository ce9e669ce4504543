"""PostgreSQL, through psycopg's binding of libpq.

psycopg's cursors either fetch all rows or take a round trip for each command. libpq's pipeline
sends a read with its read-only transaction in one, and hands over the rows one at a time.
"""

import asyncio
import functools
import math
import re
import select
import threading
import time
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from ..call import LOG
from ..redaction import without_address
from ..threads import in_thread
from .databases import SqlDatabase
from .pool import SqlConnection, SqlRefusal
from .postgres_values import postgres_loaders, postgres_text, postgres_type
from .rows import SqlRows
from .statements import Bound, SqlQuery

# libpq's `ExecStatusType`.
_COMMAND_OK, _TUPLES_OK, _FATAL_ERROR, _SINGLE_TUPLE, _SYNC, _ABORTED = 1, 2, 7, 9, 10, 11
_TEXT, _JSON_TYPES = 25, (114, 3802)
_SESSION = "set datestyle = iso; set intervalstyle = iso_8601; set bytea_output = hex"
_RESET = (
    "close all; set session authorization default; reset all; unlisten *; discard temp;"
    f" discard sequences; select pg_advisory_unlock_all(); {_SESSION}"
)
_REASONS = {
    "authentication|password|pg_hba|role .* does not": "the login was refused",
    "database .* does not exist": "the server has no such database",
    "too many|slots are reserved": "the server has too many connections",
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

        # SQLAlchemy's URLs name a driver.
        address = re.sub(r"^(postgres\w*)\+\w+:", r"\1:", address)
        settings: dict[str, Any] = {"connect_timeout": math.ceil(timeout), "autocommit": True}
        try:
            # libpq would take a part of such a password for the host, and print it.
            if re.match(r"\w+://[^?/@]*[/@][^?]*@", address):
                raise psycopg.ProgrammingError
            return _Connection(psycopg.connect(address, client_encoding="utf8", **settings))
        except psycopg.ProgrammingError:
            raise ConnectionError(
                "its address must be postgresql://user:password@host/name"
            ) from None
        except psycopg.Error as error:
            LOG.error("Cannot connect to `%s`: %s", self.name, without_address(str(error), address))
            known = (words for sign, words in _REASONS.items() if re.search(sign, str(error)))
            raise ConnectionError(next(known, "it cannot be reached")) from None


class _Types(NamedTuple):
    sent: list[int]
    # What the server takes the values for.
    seen: list[int]
    is_unmatched: bool = False


class _Connection(SqlConnection):
    def __init__(self, owner: Any) -> None:
        owner.execute(_SESSION)
        self._loaders = postgres_loaders(owner)
        self._owner, self._pq, self._failure = owner, owner.pgconn, owner.OperationalError
        self._pq.notice_handler = None
        self._pq.enter_pipeline_mode()
        self._patience: float | None = None
        # By a statement and the types of its values.
        self._types: dict[tuple[bytes, tuple[int, ...]], _Types] = {}

    async def wake(self, seconds: float, writes: bool) -> None:
        # A read can be run again, so the answer to its `begin` saves it the round trip of a ping.
        self._patience = None if writes else seconds
        if writes:
            await super().wake(seconds, writes)

    async def ping(self) -> None:
        await self._exchange([(b"select",)])

    async def reset(self) -> None:
        await self._exchange([(command.encode(),) for command in _RESET.split(";")])

    async def run(self, query: SqlQuery) -> list[SqlRows]:
        statements = [await self._encoded(parts) for parts in query.statements]
        found = [SqlRows(query) for _ in statements]
        begin = b"begin" if query.writes else b"begin read only"
        limit = b"set local statement_timeout = %d" % math.ceil(query.timeout * 1000)
        # A rollback also undoes whatever a read has set for the session.
        commands = [(begin,), (limit,), *statements, *([] if query.writes else [(b"rollback",)])]
        try:
            await self._exchange(commands, dict(enumerate(found, 2)), not query.writes)
        except SqlRefusal:
            with suppress(ConnectionError):
                await self._exchange([(b"rollback",)])
            raise
        self.is_clean &= not query.writes
        return found

    async def commit(self) -> None:
        await self._exchange([(b"commit",)])

    def discard(self) -> None:
        def stop() -> None:
            if not self.is_clean:
                with suppress(Exception):
                    self._owner.cancel_safe(timeout=2)
            self._owner.close()

        threading.Thread(target=stop, name="toolc-sql-closing").start()

    async def _encoded(self, parts: list[str | Bound]) -> tuple[Any, ...]:
        for shared in _sharings(parts):
            text, values = _numbered(parts, shared)
            own = tuple(map(postgres_type, values))
            types = self._types.get((text, own)) or await self._described(text, own)
            if not types.is_unmatched:
                break
        pairs = zip(values, types.seen, strict=True)
        return text, [postgres_text(v, t in _JSON_TYPES) for v, t in pairs], types.sent

    async def _described(self, text: bytes, own: tuple[int, ...]) -> _Types:
        """Ask what the untyped values are taken for. One that could be anything is sent as text."""
        types = _Types(list(own), list(own))
        while 0 in types.sent:
            try:
                described = await self._exchange([(text, types.sent)], describes=True)
                types = _Types(types.sent, [described.param_type(at) for at in range(len(own))])
                break
            except _Unmatched:
                types = types._replace(is_unmatched=True)
                break
            except SqlRefusal as refusal:
                number = re.search(r"\$(\d+)", str(refusal))
                if not number or types.sent[int(number[1]) - 1 :][:1] != [0]:
                    # The statement will be refused in its turn, unless an earlier one mends this.
                    return types
                types.sent[int(number[1]) - 1] = _TEXT
        if len(self._types) >= 200:
            self._types.clear()
        self._types[text, own] = types
        return types

    async def _exchange(
        self,
        commands: list[tuple[Any, ...]],
        rows: dict[int, SqlRows] | None = None,
        may_stop: bool = False,
        describes: bool = False,
    ) -> Any:
        """Send commands together, fill in `rows` by their positions, and return the last result."""
        pq, self.is_clean = self._pq, False
        try:
            for at, (text, *given) in enumerate(commands):
                if at == 1 and self._patience:
                    pq.send_flush_request()
                if describes:
                    pq.send_prepare(b"", text, *given)
                    pq.send_describe_prepared(b"")
                else:
                    pq.send_query_params(text, *(given or [None]))
            pq.pipeline_sync()
            while pq.flush():
                if not await _ready(pq.socket, self._patience, writing=True):
                    raise ConnectionError("it went silent")
                pq.consume_input()
            if patience := self._patience:
                self._patience = None
                if not await _ready(pq.socket, patience):
                    raise ConnectionError("it went silent")
                pq.consume_input()
            return await self._results(rows or {}, may_stop, len(commands) + describes)
        except self._failure:
            raise ConnectionError("it was lost") from None

    async def _results(self, rows: dict[int, SqlRows], may_stop: bool, count: int) -> Any:
        pq, at, last, error = self._pq, 0, None, None
        found, give_up, final = None, 0.0, max(rows, default=0)
        while True:
            while pq.is_busy():
                if may_stop and at == final and found and found.has_more:
                    give_up = give_up or time.monotonic() + _SKIPPING_SECONDS
                seconds = give_up - time.monotonic() if give_up else None
                if (seconds or 0) < 0 or not await _ready(pq.socket, seconds):
                    return None
                pq.consume_input()
            if (result := pq.get_result()) is None:
                if pq.status or at > count + 1:
                    raise ConnectionError("it was lost")
                if found := rows.get(at := at + 1):
                    with suppress(self._failure):
                        pq.set_single_row_mode()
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
        self.is_clean = not error or isinstance(error, SqlRefusal)
        # What fails in rows that were not wanted is of no account.
        if error and not (may_stop and rows[final].has_more):
            raise error
        self.is_clean &= not (error and may_stop)
        return last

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


def _sharings(parts: list[str | Bound]) -> Iterator[list[str]]:
    """Yield the names to try as one parameter each, beginning with none.

    A use takes its type from where it stands, but `group by` knows an expression again only if it
    has the very same parameters.
    """
    yield []
    uses = Counter(p.name for p in parts if isinstance(p, Bound) and not postgres_type(p.value))
    repeated = [name for name, count in uses.items() if count > 1]
    yield from ([name] for name in repeated[:20])
    yield repeated


def _numbered(parts: list[str | Bound], shared: Collection[str]) -> tuple[bytes, list[Any]]:
    """Each use of a value with no type is a parameter of its own, unless its name is `shared`."""
    pieces, values, numbers = [], list[Any](), dict[str, int]()
    for part in parts:
        if isinstance(part, Bound):
            if part.name not in numbers or not (postgres_type(part.value) or part.name in shared):
                values.append(part.value)
                numbers[part.name] = len(values)
            part = f"${numbers[part.name]}"
        pieces.append(part)
    return "".join(pieces).encode(), values


def _fault(result: Any) -> Exception:
    state, severity, message, detail = (
        (result.error_field(ord(field)) or b"").decode(errors="replace") for field in "CVMD"
    )
    if not state or severity != "ERROR":
        return ConnectionError("it was lost")
    if state == "57014" and "timeout" in message:
        return TimeoutError()
    if state in _UNMATCHED_STATES:
        return _Unmatched(message)
    # Only for a key is the detail safe. Elsewhere it shows whole rows, with unselected columns.
    return SqlRefusal(f"{message}. {detail}" if state in ("23503", "23505") else message)


async def _ready(socket: int, seconds: float | None, writing: bool = False) -> bool:
    """Wait for the socket, and return False if `seconds` pass first."""
    loop = asyncio.get_running_loop()
    ready: asyncio.Future[bool] = loop.create_future()

    def wake(is_ready: bool) -> None:
        if not ready.done():
            ready.set_result(is_ready)

    try:
        loop.add_reader(socket, wake, True)
    except NotImplementedError:
        # Windows' default loop cannot watch a socket. A thread must not wait for ever.
        watch = functools.partial(select.select, [socket], [socket] * writing, [], seconds or 0.5)
        return any(await in_thread("sql", 128, watch)) or not seconds
    timer = loop.call_later(seconds, wake, False) if seconds else None
    try:
        if writing:
            loop.add_writer(socket, wake, True)
        return await ready
    finally:
        loop.remove_reader(socket)
        if writing:
            loop.remove_writer(socket)
        if timer:
            timer.cancel()
