"""Modules that a package holds only if its tools need them, and that no statement may import."""

import importlib
from typing import Any


def optional_module(name: str) -> Any:
    return importlib.import_module(f"..{name}", __package__)
