"""toolc compiles YAML specs and OpenAPI operations into tools for LLM agents.

The product is the `toolc` command. `ToolError` is here for the files of `python` steps: a build
points their import at the generated package's own class.
"""

from toolc.runtime.data.errors import ToolError

__all__ = ["ToolError"]
