"""One module for each way of signing in. A module here is found without being listed anywhere."""

import importlib
import pkgutil

from toolc.auth.ways import WAYS, auth_schema, read_scheme

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")

__all__ = ["WAYS", "auth_schema", "read_scheme"]
