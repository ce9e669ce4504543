"""What the adapters share: their imports, their run context, and calls that pause for a person."""

import importlib
import json
import uuid
from collections.abc import Mapping
from typing import Any

from ..call.context import supplied_context
from ..call.gate import Intent
from ..data.errors import StoreError
from ..store.drafts import Draft
from ..toolset.approval import Drafts
from ..toolset.execution import Execution
from ..toolset.providers import member_of
from ..toolset.results import Result
from ..toolset.tools import Tool


def framework(module: str, requirement: str) -> Any:
    """Import a framework untyped, so that the package type-checks with any version or none."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ImportError(f"This host needs `pip install '{requirement}'`.") from error


def context_from(tool: Tool, *sources: Any) -> dict[str, Any]:
    """Read context values from a framework's own mappings or objects. A later source wins."""
    found = {}
    for source in sources:
        # A secret need not be declared, so every field counts. A property is read only if it is.
        fields = source if isinstance(source, Mapping) else getattr(source, "__dict__", ())
        slots = getattr(source, "__dataclass_fields__", ())
        for name in {"user_id", *tool.runnable.package.context, *fields, *slots}:
            if isinstance(name, str) and (value := member_of(source, name)) is not None:
                found[name] = value
    return found


def stops_at_draft(tool: Tool) -> bool:
    return Execution(tool.runnable).needs_approval()


async def approve_once(drafts: Drafts, id: str) -> Result:
    """Approve a draft. A repeat of an approval gets the first one's result."""
    draft = await _stored(drafts, id)
    if draft and draft.status == "done" and draft.outcome is not None:
        return Result(draft.outcome)
    return await drafts.approve(id, supplied_context("user_id"))


async def _stored(drafts: Drafts, id: str) -> Draft | None:
    try:
        return await drafts.get(id, supplied_context("user_id"))
    except StoreError:
        # The step that follows meets the same fault, and reports it as a result.
        return None


class PausedCall:
    """A model's call that a framework pauses, and may resume in another process.

    Frameworks carry nothing of ours across the pause, so the draft's id is derived from the call.
    The person's answer then reaches the very draft that they were shown.
    """

    def __init__(self, tool: Tool, drafts: Drafts, arguments: Any, *identity: object) -> None:
        self._tool = tool
        self._drafts = drafts
        self._arguments = arguments
        user = supplied_context("user_id")
        facts = [tool.runnable.package.name, tool.name, str(user), identity, arguments]
        self.key = json.dumps(facts, sort_keys=True, default=str)

    async def draft(self) -> Draft | None:
        return (await self._find())[0]

    async def start(self) -> Result:
        """Run the tool as far as its first write, unless its draft is already waiting."""
        draft, free_id = await self._find()
        if draft and draft.status == "pending":
            return Result(draft.preview, draft_id=draft.id, preview=draft.preview)
        return await _Drafting(self._tool, free_id).run(self._arguments)

    async def approve(self) -> Result:
        if draft := await self.draft():
            return await approve_once(self._drafts, draft.id)
        # The person changed the arguments, or approved every call of this tool in advance.
        result = await self.start()
        return await approve_once(self._drafts, result.draft_id) if result.draft_id else result

    async def _find(self) -> tuple[Draft | None, str]:
        """Return the call's latest draft, and the id for its next one."""
        # Some models use one call id again and again, so each use gets a number.
        latest, number = None, 0
        while True:
            id = str(uuid.uuid5(uuid.NAMESPACE_OID, f"{number} {self.key}"))
            draft = await _stored(self._drafts, id)
            if draft is None or draft.status == "pending":
                return draft or latest, id
            latest, number = draft, number + 1


class _Drafting(Execution):
    def __init__(self, tool: Tool, draft_id: str) -> None:
        super().__init__(tool.runnable)
        self._draft_id = draft_id

    async def at_first_write(self, write: Intent) -> None:
        self.call.draft_id = self._draft_id
        await super().at_first_write(write)
