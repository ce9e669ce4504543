"""toolc compiles YAML specs and OpenAPI operations into tools for LLM agents.

The product is the `toolc` command. `File` and `ToolError` are here for the files of `python` steps:
a build points their import at the generated package's own classes.
"""

from toolc.runtime.errors import ToolError
from toolc.runtime.files import File

__all__ = ["File", "ToolError"]
