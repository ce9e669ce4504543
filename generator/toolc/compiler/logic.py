"""The parts of a tool that decide what it writes, but are no effects. `breaking` compares them."""

import hashlib
from collections.abc import Sequence

from toolc.compiler.syntax import one_line, term
from toolc.ir import Tool
from toolc.loader import Node
from toolc.runtime.scalars import dump_json


def named_values(node: Node, called: Sequence[Tool]) -> dict[str, str]:
    values = {f"{it.name}.{name}": text for it in called for name, text in it.named_values.items()}
    for step in node["steps"]:
        condition = f" ({term(step, 'if')})" if "if" in step else ""
        values |= {name: one_line(it.value) + condition for name, it in step["let"].items()}
    return values


def other_logic(node: Node, tool: Tool, called: Sequence[Tool]) -> dict[str, str]:
    steps = [it for step in node["steps"] for it in (step, *step["parallel"])]
    sources = [text for it in tool.effects if it.kind == "python" for text in it.sources]
    confirm = node["confirm"].get("preview", node.get("confirm"))
    parts = {
        "early results": [term(step, "if") for step in steps if "result" in step],
        "frozen reads": [step.text("as") for step in steps if step.get("freeze")],
        "Python code": [
            hashlib.sha256(it.encode(errors="replace")).hexdigest()[:12] for it in sources
        ],
        "notice": [dump_json(notify.value)] if (notify := node["review"]["notify"]).value else [],
        "preview": [one_line(confirm)] if isinstance(confirm, str) else [],
    }
    for name in ("early results", "frozen reads", "notice"):
        parts[name] += [it.logic[name] for it in called if name in it.logic]
    return {name: "; ".join(texts) for name, texts in parts.items() if texts}
