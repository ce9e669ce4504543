"""Python names for things in generated code, kept clear of every name that is already there."""

import ast
import functools
import re
import secrets
from collections.abc import Collection, Iterable
from importlib import resources
from pathlib import Path

from toolc.printer import identifier, snake_case
from toolc.runtime.files import WINDOWS_DEVICES

RUNTIME_FOLDER = Path(str(resources.files("toolc.runtime")))
# The runtime's public modules, apart from the adapters in `hosts`.
PUBLIC_MODULES = {
    "api": "api.py",
    "http": "http/__init__.py",
    "http.auth": "http/auth/__init__.py",
    "sql": "sql/__init__.py",
}
# Spelt out because `dir(builtins)` differs between Python versions, and the output must not.
_BUILTINS = frozenset(
    "abs all any bool dict float id int len list math max min object range set str sum type".split()
)
_MODEL_ATTRIBUTES = frozenset(
    """bool construct copy dict from_orm int json list parse_file parse_obj parse_raw schema
    schema_json str update_forward_refs validate""".split()
)
# What the templates define beside a project's own constants.
_TEMPLATE_CONSTANTS = ("CATALOG", "EXTRA_TOOL_HANDLERS", "EXTRA_TOOLS", "HANDLER", "TOOLS")
LIBRARY_NAMES = {
    "Annotated": "typing",
    "Any": "typing",
    "Decimal": "decimal",
    "Field": "pydantic",
    "Literal": "typing",
    "Path": "pathlib",
}


@functools.cache
def runtime_names() -> dict[str, str]:
    """Map each name that generated code may import from the runtime to its public module.

    The modules are parsed, because importing httpx would slow every build.
    """
    names: dict[str, str] = {}
    for module, path in PUBLIC_MODULES.items():
        for statement in ast.parse((RUNTIME_FOLDER / path).read_bytes()).body:
            match statement:
                case ast.Assign([ast.Name("__all__")], listed):
                    names |= dict.fromkeys(ast.literal_eval(listed), module)
    return names


@functools.cache
def _reserved() -> frozenset[str]:
    return frozenset(
        (
            *runtime_names(),
            *LIBRARY_NAMES,
            *_BUILTINS,
            "args",
            "broken",
            "reply",
            "request",
            "requests",
        )
    )


def local_name(text: str, taken: Collection[str] = ()) -> str:
    name = re.sub(r"_py$", "_py_value", snake_case(text))
    if name in ("item", "page", "response", "status") and name != text:
        name += "_value"
    # Linters object to `l`, which reads as a digit.
    return identifier("el" if name == "l" else name, taken, _reserved())


def module_name(text: str, taken: Collection[str] = ()) -> str:
    return identifier(snake_case(text), taken, WINDOWS_DEVICES)


def constant_name(text: str, taken: Collection[str] = ()) -> str:
    unusable = {*_TEMPLATE_CONSTANTS, *taken, "I", "O"}
    return identifier(snake_case(text).upper() or "VALUE", unusable, _reserved())


def class_name(text: str, taken: Collection[str]) -> str:
    base = "".join(word.capitalize() for word in snake_case(text).split("_"))[:80]
    # A name in capitals alone could be a service's constant.
    base = base if re.fullmatch("[A-Z].*[a-z].*", base) else f"Item{base}"
    name, number = base, 1
    while name in taken or name in _reserved() or name in ("None", "True", "False"):
        number += 1
        name = f"{base}{number}"
    return name


def field_names(keys: Iterable[str]) -> dict[str, str]:
    """Name a model's attributes. A key that is fit to be one keeps its name."""
    names: dict[str, str] = {}
    taken = {"l"}
    for key in sorted(keys, key=lambda key: snake_case(key) != key):
        name = snake_case(key)
        name = f"field_{name}" if name.startswith("model_") else name
        names[key] = identifier(name, taken, _MODEL_ATTRIBUTES)
        taken.add(names[key])
    return names


def variable_name(*words: str) -> str:
    """Name an environment variable."""
    return "_".join(snake_case(word).upper() for word in words)


def step_module_alias(module: str) -> str:
    return f"{module}_py"


def new_project_name(stem: str) -> str:
    """A name is the project's key in a store that others share, so a new one ends at random."""
    return f"{stem}-{secrets.token_hex(4)}"
