"""One tool called by another, as a part of the same call."""

import re
from collections.abc import Mapping
from typing import Any, cast

from ..call.computing import action, computed
from ..call.keeping import BRANCH, next_key
from ..call.state import CURRENT_CALL, UNLIMITED_CHARS, Call, Purpose, count_action, current_call
from ..call.truncation import SHOWN, Need
from ..data.arguments import plain
from ..data.errors import ArgumentError, RuleError, ToolError
from ..data.marked import BrokenRules
from .execution import CURRENT_EXECUTION, checked_args


class _Called:
    """The call as a called tool sees it, with that tool's own room for text and its own notes."""

    def __init__(self, call: Call, max_chars: int, purpose: Purpose) -> None:
        own: dict[str, Any] = {
            "max_chars": max_chars,
            "purpose": purpose,
            "notes": [],
            "depth": call.depth + 1,
        }
        vars(self).update(own, _call=call)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._call, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._call, name, value)


@action
async def call_tool(
    name: str,
    arguments: Mapping[str, Any],
    data_only: bool = False,
    files: list[Any] | None = None,
    need: Need = SHOWN,
) -> Any:
    """Return the tool's data, or its text if it has none. Its files are added to `files`."""
    count_action()
    execution = CURRENT_EXECUTION.get()
    call, tool = current_call(), execution.tool.package.find(name)
    try:
        _, args = await checked_args(tool, await computed(plain, arguments), strict=False)
    except ArgumentError as error:
        raise ToolError(f"The step that calls `{name}` failed. {error}") from None
    purpose = need.in_call().purpose()
    needs_whole_text = purpose != "shown" and not tool.has_data
    part = _Called(call, UNLIMITED_CHARS if needs_whole_text else tool.handler().max_chars, purpose)
    tokens = BRANCH.set(next_key(name)), CURRENT_CALL.set(cast(Call, part))
    try:
        output = await execution.output_of(tool, args)
    finally:
        BRANCH.reset(tokens[0])
        CURRENT_CALL.reset(tokens[1])
    if isinstance(output.text, BrokenRules) and (tool.writes or not any(need)):
        # The caller would go on as if the rules had held.
        raise RuleError(output.text)
    call.notes.extend(part.notes)
    if files is not None:
        files += output.files
    # A text from the cache may describe a file that this call has never held.
    call.described.update(re.findall(r"binary data \([^()]*\)\.", output.text.lower()))
    return output.text if output.data is None and not data_only else output.data
