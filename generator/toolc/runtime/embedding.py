"""Imports the run-time modules from the texts that a single file holds."""

import importlib
import importlib.abc
import importlib.util
import sys
import uuid
from typing import Any


class EmbeddedModules(importlib.abc.SourceLoader):
    def __init__(self) -> None:
        # Each load of the file has its own modules, as each package has.
        self.package = f"_toolc_{uuid.uuid4().hex}"
        self.texts: dict[str, str] = {}
        sys.meta_path.insert(0, self)

    def module(self, name: str) -> Any:
        return importlib.import_module(f"{self.package}.{name}")

    def get(self, module: str, name: str) -> Any:
        return getattr(self.module(module), name)

    def find_spec(self, fullname: str, path: Any = None, target: Any = None) -> Any:
        is_ours = fullname.partition(".")[0] == self.package
        return importlib.util.spec_from_loader(fullname, self) if is_ours else None

    def get_filename(self, fullname: str) -> str:
        path = fullname.replace(".", "/")
        return (
            f"{path}.py" if f"{path}.py".partition("/")[2] in self.texts else f"{path}/__init__.py"
        )

    def get_data(self, path: str) -> bytes:
        return self.texts[path.partition("/")[2]].encode()
