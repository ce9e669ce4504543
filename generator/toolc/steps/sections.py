"""The parts of a result's text: lines, and lists of lines."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import TypeAlias

from toolc.core.code import Code, Text, call, list_of
from toolc.core.diagnostics import Problem
from toolc.core.sources import Node
from toolc.expressions import Scope
from toolc.ir import Block, Schema
from toolc.reading.syntax import by_type, mapping, of, ref
from toolc.steps.reader import StepReader

_MAX_DEPTH = 4
_SECTION = {"$ref": "#/$defs/section"}
_LINE = mapping(
    "A line that appears only on a condition.",
    {"if": ref("expression", "The condition."), "line": ref("template", "The line.")},
    required=["line"],
)
_LISTING = mapping(
    "One entry for each item of a list.",
    {
        "each": ref("expression", "The list."),
        "as": of("string", "The item's name. Default: item.", pattern="^[A-Za-z][A-Za-z0-9_]*$"),
        "line": by_type(
            "The entry for `item`: a template, or several lines and lists.",
            {"string": None, "number": None, "array": {"items": _SECTION}},
        ),
        "header": ref("template", "Above the entries."),
        "footer": ref("template", "Below the entries."),
        "empty": ref("template", "The whole text when there are no items."),
        "limit": of(
            ["integer", "string"],
            "Most entries: a number or an expression. The rest are counted.",
            minimum=1,
        ),
        "if": ref("expression", "Shows this section only on a condition."),
    },
    required=["each", "line"],
)
_IS_LINE = {"propertyNames": {"enum": ["if", "line"]}}
DEFINITIONS: dict[str, Schema] = {
    "section": by_type(
        "A template, a conditional line or a list.",
        {
            "string": None,
            "number": None,
            "object": {"if": _IS_LINE, "then": _LINE, "else": _LISTING},
        },
    ),
    "result": by_type(
        "What the model reads: a template, `{each, line}` for a list, or a list of such sections.",
        {
            "string": None,
            "number": None,
            "object": _SECTION,
            "array": {"items": _SECTION, "minItems": 1},
        },
    ),
}


@dataclass(frozen=True)
class Line:
    text: Code
    condition: Code | None


@dataclass(frozen=True)
class Listing:
    items: Code
    variable: str
    lines: tuple["Section", ...]
    # Its `header`, `footer` and `empty`.
    texts: Mapping[str, Code]
    limit: Code | None
    condition: Code | None


Section: TypeAlias = Line | Listing


def read_sections(reader: StepReader, node: Node) -> tuple[Section, ...]:
    return _sections(reader, node, reader.scope, 0)


def _sections(reader: StepReader, node: Node, scope: Scope, depth: int) -> tuple[Section, ...]:
    return tuple(_section(reader, part, scope, depth) for part in list(node) or [node])


def _section(reader: StepReader, node: Node, scope: Scope, depth: int) -> Section:
    templates = reader.templates
    condition = templates.expression(node["if"], scope).code if "if" in node else None
    if "each" not in node:
        template = node["line"] if isinstance(node.value, dict) else node
        return Line(templates.text(template, scope, "show_inline" if depth else "show"), condition)
    if depth == _MAX_DEPTH:
        raise Problem("too-large", f"Lists may be nested {_MAX_DEPTH} deep.", node["each"].key)
    items, name = templates.items(node["each"], scope), node.get("as", "item")
    # A loop's variable outlives it in Python, so it may not be one that is still needed.
    taken = [*reader.variables, *(str(value.code) for value in scope.names.values())]
    inner = scope.binding(name, items.shape.item, taken=taken)
    return Listing(
        items=items.code,
        variable=inner.variable(name),
        lines=_sections(reader, node["line"], inner, depth + 1),
        texts={
            k: templates.text(node[k], scope) for k in ("header", "footer", "empty") if k in node
        },
        limit=templates.integer(node["limit"], scope) if "limit" in node else None,
        condition=condition,
    )


def write_sections(out: Block, sections: tuple[Section, ...]) -> Code:
    """Write the statements that the text needs, and return the text."""
    if len(sections) == 1 and sections[0].condition is None:
        return _text(out, sections[0], "No results.")
    opening = []
    for section in sections:
        if not isinstance(section, Line) or section.condition:
            break
        opening.append(section.text)
    if len(opening) == len(sections):
        return call((Text("\n"), ".join"), list_of(opening))
    lines = out.fresh("lines")
    out.add(f"{lines}: list[str] = ", list_of(opening))
    for section in sections[len(opening) :]:
        with _only_if(out, section.condition):
            out.add(call((f"{lines}.append",), _text(out, section, "No results.")))
    return call((Text("\n"), ".join"), lines)


def _only_if(out: Block, condition: Code | None) -> AbstractContextManager[None]:
    return out.block("if ", condition) if condition else nullcontext()


def _text(out: Block, section: Section, if_empty: str) -> Code:
    if isinstance(section, Line):
        return section.text
    listing = out.fresh("listing")
    around = {key: text for key, text in section.texts.items() if key != "empty"}
    fixed = {key: text for key, text in around.items() if isinstance(text, Text)}
    out.assign(listing, call("Listing", section.items, **fixed, limit=section.limit))
    if around.keys() - fixed.keys():
        # A text with placeholders may make no sense unless there are items.
        with out.block(f"if {listing}.items"):
            for key in [key for key in around if key not in fixed]:
                out.add(f"{listing}.{key} = ", around[key])
    variable = section.variable if out.is_read(section.variable) else f"_{section.variable}"
    with out.block(f"for {variable} in {listing}"):
        for line in section.lines:
            with _only_if(out, line.condition):
                method = "add" if isinstance(line, Line) else "add_list"
                out.add(call((f"{listing}.{method}",), _text(out, line, "")))
    empty = section.texts.get("empty", Text(if_empty))
    return f"{listing}.text()" if empty == Text("") else (f"{listing}.text() or ", empty)
