"""Tools in the form that Faraday takes."""

import asyncio
import importlib
import sys
from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path
from typing import Any

from ..call import LOG
from ..context import context, supplied_context
from ..environment import environment
from ..files import File, file_label
from ..tool import Tool
from ..toolset import Toolset
from .common import save_file

FaradayHandler = Callable[..., Awaitable[dict[str, Any]]]


class FaradayTools:
    def __init__(self, tools: Toolset, scopes: Iterable[str] | None = None) -> None:
        self._tools, tools = tools, tools.offered(scopes=scopes)
        # Faraday keeps a replaced built-in's definition, and a second one would repeat its name.
        self.definitions = [
            tool.definition("openai-responses")
            for tool in tools.values()
            if tool.overrides != "faraday"
        ]
        self.handlers = {name: _faraday_handler(tool) for name, tool in tools.items()}

    def agent_options(
        self,
        only: Iterable[str] | None = None,
        exclude: Iterable[str] = (),
        scopes: Iterable[str] | None = None,
    ) -> dict[str, Any]:
        """Return some of the tools as keyword arguments: `FaradayAgent(**agent_options(...))`."""
        chosen = FaradayTools(self._tools.select(only, exclude), scopes)
        return {"extra_tools": chosen.definitions, "extra_tool_handlers": chosen.handlers}

    def register(self, only: Iterable[str] | None = None, exclude: Iterable[str] = ()) -> None:
        """Give the tools to every `FaradayAgent` that this process makes from now on."""
        chosen, search = (
            FaradayTools(self._tools.select(only, exclude)),
            importlib.import_module("faraday.search"),
        )
        names = {definition["name"] for definition in chosen.definitions}
        others = [tool for tool in search.ALL_SEARCH_TOOLS if tool.get("name") not in names]
        search.ALL_SEARCH_TOOLS[:] = [*others, *chosen.definitions]
        search.SEARCH_TOOL_DICT.update(chosen.handlers)
        # The agent's module copies the registry when the first agent is made.
        if agent := sys.modules.get("faraday.faraday_agent"):
            vars(agent)["_tool_registry_cache"] = None


def _faraday_handler(tool: Tool) -> FaradayHandler:
    async def handle(**arguments: Any) -> dict[str, Any]:
        result = await tool.call(arguments)
        notes = [await asyncio.to_thread(_saved, file) for file in result.files]
        return {"markdown_output": "\n".join([result.text, *notes]), "has_error": result.is_error}

    async def handle_in_chat(chat_id: str | None = None, **arguments: Any) -> dict[str, Any]:
        with context(conversation_id=supplied_context("conversation_id") or chat_id):
            return await handle(**arguments)

    # Faraday overwrites a parameter that is named `chat_id`, which would lose a tool's own.
    handler: FaradayHandler = handle_in_chat
    if "chat_id" in tool.parameters["properties"]:
        handler = handle
    handler.__name__ = tool.name
    return handler


def _saved(file: File) -> str:
    """Faraday takes only text, but its code reads `agent_outputs`, and its user is given that."""
    config, own = sys.modules.get("faraday.config"), environment().variable("TOOLC_FILES")
    workspace = Path((config and config.get_workspace_source_root()) or ".")
    try:
        path = save_file(file, Path(own) if own else workspace / "agent_outputs")
    except OSError as error:
        LOG.error("Cannot save %s: %s", file.name, error)
        return f"[Could not be passed on: {file_label(file)}.]"
    return f"[Saved {file_label(file)} as {path if own else f'./agent_outputs/{path.name}'}]"
