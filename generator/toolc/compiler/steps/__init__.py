"""One module for each kind of step. A module here is found without being listed anywhere."""

import importlib
import pkgutil

from toolc.compiler.steps.reader import StepReader
from toolc.compiler.steps.registry import KINDS, kind_of, step_definitions

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")

__all__ = ["KINDS", "StepReader", "kind_of", "step_definitions"]
