"""Token estimates for tool definitions, and their budgets."""

from dataclasses import dataclass

from toolc.ir import Schema, Tool
from toolc.runtime.scalars import dump_json
from toolc.runtime.schemas import reference_name, subschemas

_BYTES_PER_TOKEN = 4


def text_tokens(text: str) -> int:
    size = len(text) if text.isascii() else len(text.encode(errors="replace"))
    return -(-size // _BYTES_PER_TOKEN)


def tokens(value: object) -> int:
    """Estimate the cost of a value as compact JSON."""
    return text_tokens(dump_json(value))


@dataclass(frozen=True)
class Budgets:
    tool_tokens: int = 2000
    total_tokens: int = 25_000
    tools: int = 128
    arguments: int = 20


_NAMED = 3


def what_to_expose(tool: Tool, budget: int) -> str:
    """Name the largest arguments, and those that fit in `budget` tokens together."""
    costs = {argument.name: _tokens(argument.schema, tool) for argument in tool.arguments}
    kept = [argument.name for argument in tool.arguments if argument.required]
    room = budget - text_tokens(tool.description) - sum(costs[name] for name in kept)
    for name in sorted(costs, key=costs.__getitem__):
        if name not in kept and costs[name] <= room:
            kept.append(name)
            room -= costs[name]
    largest = sorted(costs, key=costs.__getitem__, reverse=True)[:_NAMED]
    sizes = ", ".join(f"`{name}` ({costs[name]:,})" for name in largest)
    fitting = f"`expose: [{', '.join(name for name in costs if name in kept)}]` would fit. "
    return (
        f"The largest arguments, in tokens: {sizes}. {fitting if room >= 0 else ''}"
        "To offer a large one in a simpler form, declare that in `args` and pass it under `with`."
    )


def _tokens(schema: Schema, tool: Tool) -> int:
    """Estimate a schema's cost together with the definitions that it refers to."""
    reached, names = [schema], set[str]()
    for part in reached:
        new = {reference_name(inner) for inner in subschemas(part) if "$ref" in inner} - names
        names |= new
        reached += [tool.definitions[name] for name in new if name in tool.definitions]
    return tokens(reached)
