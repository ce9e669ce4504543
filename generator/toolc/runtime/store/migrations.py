"""The tables of the store. Entry N takes it from version N to N + 1, and is never changed."""

from collections.abc import Callable
from typing import Any

from ..scalars import load_json, stored_json


def _move_kept_values(connection: Any) -> None:
    """Version 1 stored a draft's kept values inside its context."""
    rows = connection.execute(
        "SELECT id, content FROM toolc_drafts WHERE content LIKE ?", "%toolc:kept%"
    )
    for id, text in rows.fetchall():
        content = load_json(text)
        if "toolc:kept" in content["context"]:
            content["kept"] = content["context"].pop("toolc:kept")
            text = stored_json(content)
            connection.execute("UPDATE toolc_drafts SET content = ? WHERE id = ?", text, id)


MIGRATIONS: tuple[tuple[str | Callable[[Any], None], ...], ...] = (
    (
        """CREATE TABLE toolc_drafts (
            id TEXT PRIMARY KEY, project TEXT NOT NULL, tool TEXT NOT NULL, owner TEXT NOT NULL,
            status TEXT NOT NULL, content TEXT NOT NULL, outcome TEXT NOT NULL,
            created DOUBLE PRECISION NOT NULL, expires DOUBLE PRECISION NOT NULL,
            decided DOUBLE PRECISION, decided_by TEXT NOT NULL)""",
        "CREATE INDEX toolc_drafts_by_owner ON toolc_drafts (project, owner, status)",
        "CREATE INDEX toolc_drafts_by_age ON toolc_drafts (expires)",
        """CREATE TABLE toolc_counters (
            project TEXT NOT NULL, name TEXT NOT NULL, ends BIGINT NOT NULL, used BIGINT NOT NULL,
            PRIMARY KEY (project, name, ends))""",
        "CREATE INDEX toolc_counters_by_age ON toolc_counters (ends)",
    ),
    (
        _move_kept_values,
        "ALTER TABLE toolc_drafts ADD review_scopes TEXT NOT NULL DEFAULT '[]'",
        "ALTER TABLE toolc_drafts ADD events TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE toolc_drafts ADD runs INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE toolc_drafts ADD report TEXT NOT NULL DEFAULT '{}'",
        "ALTER TABLE toolc_drafts ADD journal TEXT NOT NULL DEFAULT 'null'",
        "CREATE INDEX toolc_drafts_by_review ON toolc_drafts (project, review_scopes)",
        "CREATE INDEX toolc_drafts_by_time ON toolc_drafts (project, created, id)",
        "CREATE INDEX toolc_drafts_by_status ON toolc_drafts (project, status, created, id)",
        """CREATE TABLE toolc_memory (
            project TEXT NOT NULL, conversation TEXT NOT NULL, content TEXT NOT NULL,
            used DOUBLE PRECISION NOT NULL, PRIMARY KEY (project, conversation))""",
        "CREATE INDEX toolc_memory_by_age ON toolc_memory (used)",
        """CREATE TABLE toolc_tokens (
            id TEXT PRIMARY KEY, newest TEXT NOT NULL, holder TEXT NOT NULL,
            held_until DOUBLE PRECISION NOT NULL)""",
    ),
)
