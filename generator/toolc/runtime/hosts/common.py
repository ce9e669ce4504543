"""What the adapters share: imports, run context, saved files and calls that pause for a person."""

import importlib
import itertools
import json
import re
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..context import supplied_context
from ..drafts.manager import Drafts
from ..drafts.records import Draft
from ..errors import StoreError, ToolError
from ..execution import Execution, in_review_result
from ..files import WINDOWS_DEVICES, File, file_digest, map_files
from ..gate import Intent
from ..providers.stop_reasons import member_of
from ..results import Result
from ..tool import Tool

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
        names = " ".join(f"'{name}'" for name in requirement.split())
        raise ImportError(f"This host needs `pip install {names}`.") from error


def context_from(tool: Tool, *sources: Any) -> dict[str, Any]:
    """Read context values from a framework's own mappings or objects. A later source wins."""
    found = {}
    for source in sources:
        # A secret need not be declared, so every field counts. A property is read only if it is.
        fields = source if isinstance(source, Mapping) else getattr(source, "__dict__", ())
        slots = getattr(source, "__dataclass_fields__", ())
        for name in {"user_id", "conversation_id", *tool.runnable.package.context, *fields, *slots}:
            if isinstance(name, str) and (value := member_of(source, name)) is not None:
                found[name] = value
    return found


def scopes_in(claims: Mapping[str, Any], claim: str) -> list[str]:
    """Read scopes or roles from a token. `claim` may be a path, such as `realm_access.roles`."""
    value = claims.get(claim, claims if "." in claim else None)
    for key in claim.split(".") if value is claims else ():
        value = value.get(key) if isinstance(value, Mapping) else None
    if isinstance(value, list):
        return [item for item in value if isinstance(item, str)]
    return value.split() if isinstance(value, str) else []


async def own_draft(drafts: Drafts, id: str) -> Draft | None:
    """Return the current user's draft, even one from another context. See `context_refusal`."""
    draft, user = await drafts.store.get(id), supplied_context("user_id")
    return draft if draft and (user is None or draft.owner == str(user)) else None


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
        draft = await own_draft(drafts, id)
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
    """Return what the call that made a draft returned."""
    if draft.events and draft.events[0].action == "sent to review":
        return in_review_result(draft.id, draft.preview, draft.review_scopes)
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
        while draft := await self._drafts.store.get(self._id(len(found))):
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
                return await super().at_first_write(write)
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


def save_file(file: File, folder: Path) -> Path:
    """Nothing is overwritten, and no link followed: a name that is taken gets a number."""
    folder.mkdir(parents=True, exist_ok=True)
    # A file system counts a name's bytes.
    name = Path(file.name.encode()[-240:].decode(errors="ignore"))
    if name.name.partition(".")[0].rstrip().lower() in WINDOWS_DEVICES:
        name = Path(f"_{name}")
    path, numbers = folder / name, itertools.count(2)
    while True:
        try:
            with path.open("xb") as opened:
                opened.write(file.content)
            return path
        except FileExistsError:
            path = folder / f"{name.stem}-{next(numbers)}{name.suffix}"


_MARKDOWN = re.compile(
    r"[`*~\\]|<\S|&#?\w+;|\][(\[:]|(?<![^\W_])_|_(?![^\W_])|^ *([-+=#>:|]|\d+[.)]\s)",
    re.MULTILINE,
)
# jims-telegram converts Markdown with patterns that heed neither escapes nor code blocks. These are
# the places where a character without width keeps one of them from matching.
_TELEGRAM_SEAMS = re.compile(
    r"(?<=[*~@<])(?=[*~@<+_-])|(?<=\])(?=\()|(?<=\\)(?=[][()_])|^(?= *[-*>#\d])", re.MULTILINE
)
# A message holds 4,096 UTF-16 units, and a character takes up to two, or one and a seam.
_TELEGRAM_PART = re.compile(r".{1,1900}(?:\n|\Z)|.{1900}", re.DOTALL)


def for_markdown(text: str) -> str:
    """Put text in a code block if Markdown or HTML could act on it. Read as plain, it is whole."""
    if not _MARKDOWN.search(text):
        return text
    fence = max(["``", *re.findall("`+", text)], key=len) + "`"
    return f"{fence}\n{text}\n{fence}"


def for_telegram(text: str) -> list[str]:
    """Return numbered messages that jims-telegram can deliver, and that read as `text`."""
    # No spelling of a backtick gets through the converter.
    parts = _TELEGRAM_PART.findall(text.replace("`", "\\u0060"))
    if len(parts) > 1:
        parts = [f"({number}/{len(parts)}) {part}" for number, part in enumerate(parts, 1)]
    parts = [_TELEGRAM_SEAMS.sub("\u200b", part) for part in parts]
    # Two underscores on a line would vanish as italics, except in code.
    return [re.sub(r"_.*_", lambda run: re.sub("_+", r"`\g<0>`", run[0]), part) for part in parts]
