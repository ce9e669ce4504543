"""One tool called by another, as a part of the same call."""

import re
from collections.abc import Mapping
from typing import Any

from ..call.computing import action, computed
from ..call.keeping import BRANCH, next_key
from ..call.state import count_action
from ..data.arguments import plain
from ..data.errors import ArgumentError, ToolError
from .execution import CURRENT_EXECUTION, checked_args


@action
async def call_tool(
    name: str, arguments: Mapping[str, Any], data_only: bool = False, files: list[Any] | None = None
) -> Any:
    """Return the tool's data, or its text if it has none. Its files are added to `files`."""
    count_action()
    execution = CURRENT_EXECUTION.get()
    call, tool = execution.call, execution.tool.package.find(name)
    try:
        _, args = await checked_args(tool, await computed(plain, arguments), strict=False)
    except ArgumentError as error:
        raise ToolError(f"The step that calls `{name}` failed. {error}") from None
    token = BRANCH.set(next_key("call"))
    call.depth += 1
    try:
        output = await execution.output_of(tool, args)
    finally:
        call.depth -= 1
        BRANCH.reset(token)
    if files is not None:
        files += output.files
    # A text from the cache may describe a file that this call has never held.
    call.described.update(re.findall(r"binary data \([^()]*\)\.", output.text.lower()))
    return output.text if output.data is None and not data_only else output.data
