"""The IR as files: a pure function, with no timestamp, version or absolute path in its result."""

from toolc.emit.handlers import with_handlers
from toolc.emit.layouts import Layouts
from toolc.emit.package import package_files
from toolc.emit.runtime_files import requirements
from toolc.emit.single_file import single_file

__all__ = ["Layouts", "package_files", "requirements", "single_file", "with_handlers"]
