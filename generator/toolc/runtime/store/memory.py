"""Conversation memory: values that tools remember, and that the model can neither see nor set."""

import json
import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from ..call import current_call
from ..context import context_digest, supplied_context
from ..environment import environment
from ..errors import RuleError, ToolError
from ..scalars import load_json, stored_json
from .connection import Connection
from .database import open_store

MEMORY_SECONDS = 86400
_TOUCH = """INSERT INTO toolc_memory VALUES (?, ?, '{}', ?) ON CONFLICT (project, conversation)
    DO UPDATE SET used = excluded.used,
    content = CASE WHEN toolc_memory.used > ? THEN toolc_memory.content ELSE '{}' END"""
_TENANT = re.compile(
    r"(?i)tid|(tenant|org(ani[sz]ation)?|workspace|company|team|account|shop|store|site|realm)"
    r"(_?(id|slug|key|code|name))?"
)
_ROW = "WHERE project = ? AND conversation = ?"


def from_memory(name: str) -> Any:
    call = current_call()
    return call.remembered.get(name, call.memory.get(name))


def conversation_key(declared: Iterable[str], claims: Collection[str]) -> str:
    conversation, user = supplied_context("conversation_id"), supplied_context("user_id")
    if conversation in (None, ""):
        raise ToolError(
            "This tool uses memory, and the host did not say which conversation this is"
            " (through `context(conversation_id=...)`)."
        ).logged_as("no conversation_id")
    # Each tenant may number its conversations and its users from 1.
    names = [name for name in declared if name in claims or _TENANT.fullmatch(name)]
    tenants = [context_digest(supplied_context(name)) for name in names]
    return json.dumps([str(conversation), None if user is None else str(user), *tenants])


async def load_memory(project: str, conversation: str) -> dict[str, Any]:
    return await open_store().transact(lambda db: _locked_values(db, project, conversation))


async def save_memory(
    project: str, conversation: str, seen: Mapping[str, Any], values: Mapping[str, Any]
) -> None:
    """Store `values`, unless another call has given one of them a different value since `seen`."""

    def save(connection: Connection) -> None:
        stored = _locked_values(connection, project, conversation)
        # Of two calls at once, both may have passed a rule that only one of them may.
        if any(stored.get(name) not in (seen.get(name), values[name]) for name in values):
            raise RuleError("Another call has just changed what this conversation remembers.")
        content = stored_json({**stored, **values})
        connection.execute(
            f"UPDATE toolc_memory SET content = ? {_ROW}", content, project, conversation
        )
        connection.prune("toolc_memory", "used", environment().now() - MEMORY_SECONDS)

    await open_store().transact(save)


def _locked_values(connection: Connection, project: str, conversation: str) -> dict[str, Any]:
    now = environment().now()
    connection.execute(_TOUCH, project, conversation, now, now - MEMORY_SECONDS)
    found = connection.execute(f"SELECT content FROM toolc_memory {_ROW}", project, conversation)
    return dict(load_json(found.fetchone()[0]))
