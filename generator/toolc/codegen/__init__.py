"""The IR as files: a pure function, with no timestamp, version or absolute path in its result."""

from toolc.codegen.bundle import single_file
from toolc.codegen.handlers import with_handlers
from toolc.codegen.package import package_files, requirements
from toolc.codegen.templates import Templates

__all__ = ["Templates", "package_files", "requirements", "single_file", "with_handlers"]
