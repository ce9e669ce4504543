"""Tools in the form that Faraday takes."""

import importlib
import sys
from collections.abc import Awaitable, Callable, Iterable
from typing import Any

from ..toolset.tools import Tool
from ..toolset.toolsets import Toolset

FaradayHandler = Callable[..., Awaitable[dict[str, Any]]]


class FaradayTools:
    def __init__(self, tools: Toolset) -> None:
        self._tools = tools
        # Faraday keeps a replaced built-in's definition, and a second one would repeat its name.
        self.definitions = [
            tool.definition("openai-responses")
            for tool in tools.values()
            if tool.overrides != "faraday"
        ]
        self.handlers = {name: _faraday_handler(tool) for name, tool in tools.items()}

    def agent_options(
        self, only: Iterable[str] | None = None, exclude: Iterable[str] = ()
    ) -> dict[str, Any]:
        """Return some of the tools as keyword arguments: `FaradayAgent(**agent_options(...))`."""
        chosen = FaradayTools(self._tools.select(only, exclude))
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
    # Faraday fills in parameters that are named `chat_id` or `mode`, so none is named.
    async def handle(**arguments: Any) -> dict[str, Any]:
        result = await tool.call(arguments)
        return {"markdown_output": result.text, "has_error": result.is_error}

    handle.__name__ = tool.name
    return handle
