"""Run SQL statements, through the gate and the pool."""

import asyncio
import hashlib
import re
from collections.abc import Mapping, Sequence
from typing import Any

from ..call import count_action, current_call
from ..drafts.journal import journal_entry
from ..environment import environment
from ..errors import ToolError
from ..gate import Intent, Write
from ..query.records import active_filter
from ..scalars import dump_json, shorten
from ..threads import LIGHT_DATA, computed, in_thread
from ..truncation import SHOWN, ListLimit, Need
from .databases import SqlDatabase
from .pool import DeadConnection, SqlConnection, SqlRefusal, pool_for
from .rows import SqlRows, row_records
from .statements import SqlPart, SqlQuery, SqlType, flat_statements, sql_text

# A pooled connection that is silent for longer than this is replaced.
_PING_SECONDS = 2
_CLOSING_SECONDS = 1
_CONNECTING_THREADS = 32
_DEFAULT_ROWS, _MOST_ROWS = 100, 100_000
_COUNTED = re.compile(r"(?i)\s*(insert|update|delete)\b")


async def run_sql(
    database: SqlDatabase,
    *statements: Sequence[SqlPart],
    columns: Mapping[str, str] | None = None,
    by_position: bool = True,
    max_rows: int | None = None,
    need: Need = SHOWN,
    timeout: float | None = None,
    writes: bool = False,
    checked_by_rule: bool = False,
    alters_session: bool = False,
    compares: Sequence[tuple[SqlType, SqlType]] = (),
    meta: dict[str, Any] | None = None,
    queried: bool = False,
) -> list[dict[str, Any]]:
    """Run statements as one transaction, and return the rows of the last that gives any."""
    count_action()
    call, write = current_call(), Write(0)
    flat = await computed(flat_statements, statements, database.in_nothing)
    timeout = timeout or database.timeout
    limit = ListLimit("max_rows", max_rows, _DEFAULT_ROWS, _MOST_ROWS, need)
    if wanted := active_filter() if queried else None:
        wanted.keep_only(0, limit.value)
    if wanted or (active_filter() and max_rows is None):
        limit.value = _MOST_ROWS
    query = SqlQuery(
        database.name,
        flat,
        writes,
        timeout,
        limit.value,
        database.max_bytes,
        columns or {},
        alters_session,
        compares,
    )
    if writes:
        await call.gate.admit(lambda: _intent(query))
        write = call.gate.begin()
    observe = environment().watch("sql", query)
    entry = journal_entry("sql", write if writes else None, lambda: _intent(query))
    try:
        if entry.earlier is None:
            records, has_more, count = await _rows(database, query, write, by_position)
        else:
            records, has_more, count = entry.replay()
    except SqlRefusal as refusal:
        reason = shorten(call.secrets.redact_text(" ".join(str(refusal).split())), 300).rstrip(".")
        observe({"refused": reason})
        error = ToolError(f"`{database.name}` refused: {reason}.")
        raise error.logged_as("the database refused the statement", database.name) from None
    entry.record([records, has_more, count])
    if has_more:
        kept = "row is" if len(records) == 1 else f"{len(records):,} rows are"
        cause = f"`max_reply_bytes` is {database.max_bytes:,}" if len(records) < limit.value else ""
        limit.reached(len(records), f"[Only the first {kept} included; there are more.]", cause)
        if queried and not wanted:
            limit.advise(len(records))
    if writes and not count and all(_COUNTED.match(str(parts[0])) for parts in flat):
        call.gate.idle_writes += 1
        # The rule may also be in the tool that has called this one.
        is_passed_up = call.checked_by_rule and (meta is not None or bool(columns))
        write.is_declined = checked_by_rule or is_passed_up
    if meta is not None:
        # With `each`, these are totals over the items.
        meta.update(count=meta["count"] + count, more=meta["more"] or has_more)
    observe({"rows": records, "count": count, "more": has_more})
    return await computed(wanted.matching, records) if wanted else records


async def _rows(
    database: SqlDatabase, query: SqlQuery, write: Write, by_position: bool
) -> tuple[list[dict[str, Any]], bool, int]:
    """Return the rows, whether there are more, and how many were read or changed."""
    found, call = await _outcome(database, query, write), current_call()
    last = next((rows for rows in reversed(found) if rows.names is not None), None)
    records = []
    if last is not None:
        call.is_heavy |= last.size + 20 * len(last.rows) * len(last.names or ()) > LIGHT_DATA
        records = await computed(lambda: _redacted(row_records(last, query, by_position)))
    count = sum(rows.changed for rows in found) if query.writes else len(records)
    return records, bool(last and last.has_more), count


def no_rows_yet() -> dict[str, Any]:
    return {"count": 0, "more": False}


def show_change(meta: Mapping[str, Any]) -> str:
    return f"Done. Rows changed: {meta['count']:,}."


def _redacted(records: list[dict[str, Any]]) -> list[dict[str, Any]]:
    secrets = current_call().secrets
    return secrets.redact(records) if secrets and secrets.may_be_in(repr(records)) else records


def _intent(query: SqlQuery) -> Intent:
    texts = [sql_text(parts, lambda bound: f":{bound.name}") for parts in query.statements]
    values: dict[str, list[Any]] = {}
    for bound in query.bound():
        values.setdefault(f"`{bound.name.partition('[')[0]}`", []).append(_comparable(bound.value))
    parts = {name: dump_json(value) for name, value in {**values, "statement": texts}.items()}
    return Intent(dump_json([query.service, parts]), parts)


def _comparable(value: Any) -> Any:
    if isinstance(value, list):
        return [_comparable(item) for item in value]
    return {"sha256": hashlib.sha256(value).hexdigest()} if isinstance(value, bytes) else value


async def _outcome(database: SqlDatabase, query: SqlQuery, write: Write) -> list[SqlRows]:
    name = database.name
    try:
        async with asyncio.timeout(query.timeout):
            if stand_in := environment().database:
                return await _transact(stand_in(query), query, write)
            return await _pooled(database, query, write)
    except TimeoutError:
        message, cause = f"`{name}` did not answer within {query.timeout:g} s.", "timeout"
    except ConnectionError as error:
        message, cause = f"The connection to `{name}` failed: {error}.", f"no connection: {error}"
    is_undone = query.writes and write.outcome == "unsent"
    raise ToolError(f"{message} Nothing was changed." if is_undone else message).logged_as(
        cause, name
    )


async def _pooled(database: SqlDatabase, query: SqlQuery, write: Write) -> list[SqlRows]:
    address = database.located()
    pool = pool_for(database.name, address, database.connections)
    connection = await pool.enter()
    try:
        if connection:
            connection.patience = min(_PING_SECONDS, query.timeout / 3)
            try:
                return await _transact(connection, query, write)
            except ConnectionError as error:
                if query.writes and not isinstance(error, DeadConnection):
                    raise
            # Whatever cut this one off, such as a restart, has most likely cut the others too.
            connection.discard()
            pool.close_idle()
            connection = None
        connection = await in_thread(
            "sql-connecting", _CONNECTING_THREADS, lambda: database.connect(address, query.timeout)
        )
        return await _transact(connection, query, write)
    finally:
        if connection is None or (connection.is_clean and not query.alters_session):
            pool.leave(connection)
        else:
            closed = connection.discard()
            pool.leave(None)
            # Its locks are to be free when the call returns, unless the server does not answer.
            await asyncio.wait([asyncio.wrap_future(closed)], timeout=_CLOSING_SECONDS)


async def _transact(connection: SqlConnection, query: SqlQuery, write: Write) -> list[SqlRows]:
    if not query.writes:
        return await connection.run(query)
    try:
        found = await connection.run(query)
        write.outcome = "unknown"
        await connection.commit()
        write.outcome = "done"
    except SqlRefusal:
        write.outcome = "refused"
        raise
    finally:
        if connection.may_have_written and write.outcome != "done":
            write.outcome = "unknown"
    return found
