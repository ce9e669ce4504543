"""How much of its reply a tool shows the model, for the rules that hold a description to it."""

import re
from collections.abc import Iterator
from typing import Any

from toolc.compiler.steps import StepReader
from toolc.compiler.steps.request.pagination import most_paged
from toolc.expressions import Shape
from toolc.ir import Shown
from toolc.loader import Node

# A reply's schema can be recursive, and a description seldom speaks of what lies deeper.
_DEPTH = 3
_PATH = r"(?<![\w.])[A-Za-z_]\w*(?:\.\w+)*"


def shown_by(tool: Node, steps: list[Node], reply: Shape) -> Shown | None:
    """Return None if the tool may show all of its reply, or has no one reply."""
    if "fields" in tool:
        paths = tuple(tool.get("fields"))
        return Shown(paths, tuple(_dropped(reply, paths, _DEPTH)), "fields")
    if "result" not in tool or "data" in tool or len(steps) != 1:
        return None
    [step] = steps
    if "request" not in step or "as" not in step:
        return None
    found = list(_paths(tool["result"].value, {step.text("as"): ""}))
    # A bare name stands for the whole reply, and an index or a call may lead anywhere in it.
    if not found or "" in found:
        return None
    paths = tuple(dict.fromkeys(found))
    return Shown(paths, tuple(_dropped(reply, paths, _DEPTH)), "result")


def _paths(section: Any, names: dict[str, str]) -> Iterator[str]:
    """Yield the paths that a result prints. `names` has the path behind each variable."""
    if isinstance(section, list):
        for part in section:
            yield from _paths(part, names)
    elif isinstance(section, str):
        for path in re.findall(_PATH, " ".join(re.findall(r"(?s)\{(.*?)\}", section))):
            name, _, rest = path.partition(".")
            if name in names:
                yield f"{names[name]}.{rest}".strip(".")
    elif isinstance(section, dict):
        if "each" in section:
            items = str(section["each"]).strip("{} ")
            if not re.fullmatch(_PATH, items) or items.partition(".")[0] not in names:
                yield ""
                return
            names = names | {section.get("as", "item"): next(_paths(f"{{{items}}}", names))}
        for key in ("line", "header", "footer", "empty", "file"):
            yield from _paths(section.get(key), names)


def _dropped(shape: Shape, paths: tuple[str, ...], depth: int) -> Iterator[str]:
    shape = shape.item if shape.kind == "list" else shape
    for name, inner in shape.fields.items():
        if name in paths:
            continue
        below = tuple(path[len(name) + 1 :] for path in paths if path.startswith(f"{name}."))
        if not below:
            yield name
        elif depth > 1:
            yield from (f"{name}.{path}" for path in _dropped(inner(), below, depth - 1))


def most_items(reader: StepReader, tool: Node, steps: list[Node]) -> int | None:
    """Return how many items a tool that gives one list can show, if the spec sets a bound."""
    bounds = [tool["result"].get("limit")]
    if len(steps) == 1 and "paginate" in steps[0]["request"]:
        bounds.append(most_paged(reader, steps[0]["request"]["paginate"]))
    return min((bound for bound in bounds if isinstance(bound, int)), default=None)
