"""Builds the specs and calls the tools as a host would, with a customer who always says yes."""

import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from shutil import copytree
from typing import Any

import yaml

from benchmarks.airline.loading import SPECS
from toolc.pipeline.build import check, generate
from toolc.pipeline.importer import imported, runtime_module, scratch_folder, write_plainly
from toolc.settings import Settings

# The data's times have no zone, so the tools read them as UTC.
NOW = datetime(2024, 5, 15, 15, tzinfo=UTC)


@dataclass
class Answer:
    refused: bool
    text: str
    data: Any


@dataclass
class Desk:
    package: Any
    database: sqlite3.Connection

    @contextmanager
    def conversation(self, start: sqlite3.Connection) -> Iterator[None]:
        """Begin with the rows of `start`, and with nothing in memory."""
        start.backup(self.database)
        with self.package.context(conversation_id=uuid.uuid4().hex):
            yield

    def call(self, name: str, arguments: dict[str, Any], agree: bool = True) -> Answer:
        tool = self.package.TOOLS[name]
        result = tool.call_sync(arguments)
        # A failed `require_all` is no error. It leaves no draft to approve.
        if tool.writes and not result.draft_id:
            return Answer(True, result.text, None)
        if tool.writes:
            drafts = self.package.drafts
            result = (drafts.approve_sync if agree else drafts.reject_sync)(result.draft_id)
            if result.is_error:
                raise RuntimeError(f"{name} passed its rules and then failed: {result.text}")
        return Answer(result.is_error or not agree, result.text, result.data)

    def rows(self, query: str, *values: Any) -> list[Any]:
        return self.database.execute(query, values).fetchall()


def _remove_rules(specs: Path) -> None:
    for path in specs.glob("*.yaml"):
        spec = yaml.safe_load(path.read_bytes())
        for tool in spec["tools"].values():
            tool["steps"] = [step for step in tool["steps"] if "require_all" not in step]
        path.write_text(yaml.safe_dump(spec, sort_keys=False))


@contextmanager
def open_desk(rules: bool) -> Iterator[Desk]:
    with scratch_folder() as folder:
        specs = copytree(SPECS, folder / "specs")
        if not rules:
            _remove_rules(specs)
        checked = check(specs, Settings(), folder / "out")
        if not checked.ok:
            raise RuntimeError(f"The specs do not build: {checked.diagnostics}")
        write_plainly(generate(checked.project, Settings()), folder / "out")
        variables = {
            "AIRLINE_DB": str(folder / "airline.db"),
            "TOOLC_STORE": str(folder / "store.db"),
        }
        with (
            imported(folder / "out") as package,
            closing(sqlite3.connect(variables["AIRLINE_DB"])) as database,
            closing(package.drafts),
        ):
            environment = runtime_module(package, "environment").environment()
            environment.now, environment.variable = NOW.timestamp, variables.get
            yield Desk(package, database)
