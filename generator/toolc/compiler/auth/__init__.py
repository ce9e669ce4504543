"""Compile a service's `auth`. Each module here registers its auth schemes on import."""

import importlib
import pkgutil

from toolc.compiler.auth.registry import AUTH_SCHEMES, auth_schema, read_scheme

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")

__all__ = ["AUTH_SCHEMES", "auth_schema", "read_scheme"]
