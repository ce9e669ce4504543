"""The tools as an MCP server."""

from .server import McpServers, mcp_tools
from .transports import http_app, run_command

__all__ = ["McpServers", "http_app", "mcp_tools", "run_command"]
