"""What the adapters share: their imports, their run context, and calls that pause for a person."""

import importlib
import json
import uuid
from collections.abc import Mapping
from typing import Any

from ..call.context import supplied_context
from ..call.gate import Intent
from ..data.errors import StoreError, ToolError
from ..data.file_digests import file_digest
from ..data.file_forms import map_files
from ..store.drafts import Draft
from ..toolset.approval import Drafts
from ..toolset.execution import Execution
from ..toolset.results import Result
from ..toolset.stop_reasons import member_of
from ..toolset.tools import Tool

MCP_REQUIREMENT = "mcp>=2.4"
NOT_SHOWN = Result(
    "The draft that was shown for this call cannot be found for this user, so nothing was done."
    " Ask again.",
    is_error=True,
)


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


def context_refusal(tool: Tool | None, draft: Draft) -> Result | None:
    """Refuse a draft that holds a context value for which the host now supplies another."""
    if tool is None or not (names := _ContextCheck(tool.runnable).changes(draft)):
        return None
    text = f"This draft was made under another context.{names[0]}, so nothing was done. Ask again."
    return Result(text, is_error=True)


async def approve_once(tools: Mapping[str, Tool], drafts: Drafts, id: str) -> Result:
    """Approve a draft. A repeat of an approval gets the first one's result."""
    try:
        draft = await drafts.get(id, supplied_context("user_id"))
    except StoreError as error:
        return Result(str(error), is_error=True)
    if draft is None:
        return NOT_SHOWN
    if refusal := context_refusal(tools.get(draft.tool), draft):
        return refusal
    if draft.status == "done" and draft.outcome is not None:
        return Result(draft.outcome)
    return await drafts.approve(id, supplied_context("user_id"))


def awaiting(draft: Draft) -> Result:
    return Result(draft.preview, draft_id=draft.id, preview=draft.preview)


class PausedCall:
    """A model's call that a framework pauses, and may resume in another process.

    The ids of its drafts are derived from the call, so that they can be found again. Some models
    use one call id again and again, so each use gets a number, and an adapter must tell which of
    the drafts is the one that its pause showed.
    """

    def __init__(self, tool: Tool, drafts: Drafts, arguments: Any, *identity: object) -> None:
        self._tool = tool
        self._drafts = drafts
        self._arguments = arguments
        user = supplied_context("user_id")
        facts = [tool.runnable.package.name, tool.name, str(user), identity, arguments]
        self._key = json.dumps(facts, sort_keys=True, default=str)

    async def made(self) -> list[Draft]:
        """Return the drafts of every use of this call, oldest first. It raises `StoreError`."""
        found: list[Draft] = []
        while draft := await self._drafts.get(self._id(len(found))):
            found.append(draft)
        return found

    async def free_id(self) -> str:
        return self._id(len(await self.made()))

    async def start(self) -> Result:
        """Run the tool as far as its first write, which makes a new draft."""
        return await _Drafting(self._tool, self).run(self._arguments)

    async def approve(self, id: str) -> Result:
        return await approve_once({self._tool.name: self._tool}, self._drafts, id)

    def _id(self, number: int) -> str:
        return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{number} {self._key}"))


class _Drafting(Execution):
    def __init__(self, tool: Tool, paused: PausedCall) -> None:
        super().__init__(tool.runnable)
        self._paused = paused

    async def at_first_write(self, write: Intent) -> None:
        while True:
            self.call.draft_id = await self._paused.free_id()
            try:
                await super().at_first_write(write)
            except StoreError:
                # Another run of the same call may have taken the id in the meantime.
                if self.call.draft_id == await self._paused.free_id():
                    raise


class _ContextCheck(Execution):
    def changes(self, draft: Draft) -> list[str]:
        declared = [name for name in draft.context if name in self.tool.package.context]
        supplied = [name for name in declared if supplied_context(name) is not None]
        return [name for name in supplied if not self._still_is(name, draft.context[name])]

    def _still_is(self, name: str, value: Any) -> bool:
        try:
            return bool(map_files(self._checked_context(name), file_digest) == value)
        except ToolError:
            return False
