"""The parts of a result: lines, lists of lines, and files."""

import keyword
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import TypeAlias

from toolc.compiler.requests import file_operand
from toolc.compiler.steps.reader import StepReader
from toolc.compiler.syntax import by_type, mapping, of, ref
from toolc.diagnostics import Problem
from toolc.expressions import Scope
from toolc.expressions.compiler import CONSTANTS
from toolc.expressions.usage import CONDITION
from toolc.ir import Block, Schema
from toolc.loader import Node
from toolc.printer import Code, Symbol, Text, call, given, list_of

_MAX_DEPTH = 4
_CONTINUING = {
    "type": "integer",
    "minimum": 0,
    "optional": True,
    "description": "How many entries to skip, to continue a truncated list.",
}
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
        "continue": of(
            "string",
            "An argument, such as `skip`, that says how many entries to skip. A truncated list"
            " tells its next value. It is added, unless `args` declares it.",
            pattern="^[A-Za-z][A-Za-z0-9_]*$",
        ),
        "if": ref("expression", "Shows this section only on a condition."),
    },
    required=["each", "line"],
)
_FILE = mapping(
    "A file for the host.",
    {
        "file": of("string", 'A file, or text that makes one, as in "{picture}".'),
        "name": ref("template", "Default: the file's own."),
        "content_type": ref("template", "Default: the file's own, or else told from its name."),
        "each": ref("expression", "Gives a file for each `item` of this list."),
        "as": _LISTING["properties"]["as"],
        "if": ref("expression", "Gives the file only on a condition."),
    },
    required=["file"],
)
_IS_LINE = {"propertyNames": {"enum": ["if", "line"]}}
DEFINITIONS: dict[str, Schema] = {
    "section": by_type(
        "A template, a conditional line, a list or a file.",
        {
            "string": None,
            "number": None,
            "object": {
                "if": {"required": ["file"]},
                "then": _FILE,
                "else": {"if": _IS_LINE, "then": _LINE, "else": _LISTING},
            },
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
    # The name and the value of the argument that continues it.
    continued: tuple[str, Code] | None = None


@dataclass(frozen=True)
class Attachment:
    file: Code
    condition: Code | None
    # The variable and the list, if there is a file for each item.
    loop: tuple[str, Code] | None = None


Section: TypeAlias = Line | Listing | Attachment


def declare_continuing(reader: StepReader, result: Node) -> None:
    for node in (part["continue"] for part in list(result) or [result] if "continue" in part):
        name, arguments = node.value, reader.arguments
        reader.continuing[name] = node
        if name not in arguments.by_name and name not in arguments.broken:
            arguments.declare(name, node.holding(_CONTINUING))
        elif name in arguments.derived:
            message = f"`{name}` is an input of the operation, so entries would be skipped twice."
            raise Problem("invalid-spec", message, node, "Choose another name.")


def _continued(node: Node, scope: Scope, depth: int) -> tuple[str, Code]:
    if depth:
        raise Problem("invalid-spec", "Only an outermost list can be continued.", node.key)
    value = scope.read("args", node.value)
    if value.shape.kind not in ("integer", "any"):
        message = f"`{node.value}` counts entries, so it must be an integer."
        raise Problem("wrong-type", message, node)
    return node.value, value.code


def read_sections(reader: StepReader, node: Node) -> tuple[Section, ...]:
    return _sections(reader, node, reader.scope, 0)


def _sections(reader: StepReader, node: Node, scope: Scope, depth: int) -> tuple[Section, ...]:
    return tuple(_section(reader, part, scope, depth) for part in list(node) or [node])


def _section(reader: StepReader, node: Node, scope: Scope, depth: int) -> Section:
    templates = reader.templates
    if "file" in node:
        scope = replace(scope, part=scope.flow.add("input"))
    condition = templates.expression(node["if"], scope, CONDITION).code if "if" in node else None
    if "file" in node and "each" not in node:
        if "as" in node:
            raise Problem("invalid-spec", "`as` goes with `each`.", node["as"].key)
        return Attachment(_file(reader, node, scope), condition)
    if "each" not in node:
        template = node["line"] if isinstance(node.value, dict) else node
        # In a list of one-line entries, a value's line breaks would pass for further entries.
        is_inline = depth and "\n" not in str(template.value).rstrip("\n")
        return Line(
            templates.text(template, scope, "show_inline" if is_inline else "show"), condition
        )
    if depth == _MAX_DEPTH:
        raise Problem("too-large", f"Lists may be nested {_MAX_DEPTH} deep.", node["each"].key)
    items, name = templates.items(node["each"], scope), node.get("as", "item")
    # A loop's variable outlives it in Python, so it may not be one that is still needed.
    taken = [*reader.variables, *(str(value.code) for value in scope.names.values())]
    if name in CONSTANTS or name in scope.spaces or keyword.iskeyword(name):
        raise Problem("invalid-name", f"`{name}` is a word of the language.", node["as"])
    inner = replace(scope.binding(name, items.shape.item, taken=taken), used=set())

    def loop_variable() -> str:
        scope.used.update(inner.used)
        variable = inner.variable(name)
        return variable if ("", variable) in inner.used else f"_{variable}"

    if "file" in node:
        return Attachment(_file(reader, node, inner), condition, (loop_variable(), items.code))
    lines = _sections(reader, node["line"], inner, depth + 1)
    if lines and not has_text(lines):
        help = 'For files alone, write `{each: ..., file: "{item}"}`.'
        raise Problem("invalid-spec", "These entries have no text.", node["line"].key, help)
    return Listing(
        items=items.code,
        variable=loop_variable(),
        lines=lines,
        texts={
            k: templates.text(node[k], scope) for k in ("header", "footer", "empty") if k in node
        },
        limit=templates.integer(node["limit"], scope) if "limit" in node else None,
        condition=condition,
        continued=_continued(node["continue"], scope, depth) if "continue" in node else None,
    )


def _file(reader: StepReader, node: Node, scope: Scope) -> Code:
    labels = {
        k: reader.templates.text(node[k], scope) for k in ("name", "content_type") if k in node
    }
    return call("attached_file", *file_operand(reader.workspace, node["file"], scope), **labels)


def has_text(sections: Iterable[Section]) -> bool:
    return not all(isinstance(section, Attachment) for section in sections)


def _has_files(sections: Iterable[Section]) -> bool:
    return any(
        _has_files(section.lines)
        if isinstance(section, Listing)
        else isinstance(section, Attachment)
        for section in sections
    )


def write_sections(out: Block, sections: tuple[Section, ...]) -> tuple[Code, str | None]:
    """Write the statements that a result needs. Returns its text, and the name of its files."""
    if not _has_files(sections):
        return _write_texts(out, sections, ""), None
    files = out.fresh("files")
    out.add(f"{files}: list[", Symbol("File"), "] = []")
    if not any(isinstance(section, Listing) and _has_files([section]) for section in sections):
        for attachment in (section for section in sections if isinstance(section, Attachment)):
            _attach(out, attachment, files)
        sections = tuple(section for section in sections if not isinstance(section, Attachment))
    if not sections:
        return call("show_files", files), files
    text = _write_texts(out, sections, files)
    if all(section.condition or isinstance(section, Attachment) for section in sections):
        text = (text, " or ", call("show_files", files))
    return text, files


def _attach(out: Block, section: Attachment, files: str) -> None:
    with _only_if(out, section.condition):
        if section.loop is None:
            out.add(call((f"{files}.append",), section.file))
            return
        variable, items = section.loop
        with out.block(f"for {variable} in ", items):
            out.add(call((f"{files}.append",), section.file))


def _write_texts(out: Block, sections: tuple[Section, ...], files: str) -> Code:
    match sections:
        case [Line(condition=None) | Listing(condition=None) as only]:
            return _text(out, only, "No results.", files)
    opening = []
    for section in sections:
        if not isinstance(section, Line) or section.condition:
            break
        opening.append(section.text)
    if len(opening) == len(sections):
        return call("joined", Text("\n"), list_of(opening))
    lines = out.fresh("lines")
    out.add(f"{lines}: list[str] = ", list_of(opening))
    for section in sections[len(opening) :]:
        if isinstance(section, Attachment):
            _attach(out, section, files)
            continue
        with _only_if(out, section.condition):
            out.add(call((f"{lines}.append",), _text(out, section, "No results.", files)))
    return call("joined", Text("\n"), lines)


def _only_if(out: Block, condition: Code | None) -> AbstractContextManager[None]:
    return out.block("if ", condition) if condition else nullcontext()


def _text(out: Block, section: Line | Listing, if_empty: str, files: str) -> Code:
    if isinstance(section, Line):
        return section.text
    listing = out.fresh("listing")
    around = {key: text for key, text in section.texts.items() if key != "empty"}
    fixed = {key: text for key, text in around.items() if isinstance(text, Text)}
    name, skip = section.continued or (None, None)
    options = {"limit": section.limit, "skip": skip, "argument": given(name)}
    out.assign(listing, call("Listing", section.items, **fixed, **options))
    if around.keys() - fixed.keys():
        # A text with placeholders may make no sense unless there are items.
        with out.block(f"if {listing}.items"):
            for key in [key for key in around if key not in fixed]:
                out.add(f"{listing}.{key} = ", around[key])
    with out.block(f"for {section.variable} in {listing}"):
        for line in section.lines:
            if isinstance(line, Attachment):
                _attach(out, line, files)
                continue
            with _only_if(out, line.condition):
                method = "add" if isinstance(line, Line) else "add_list"
                out.add(call((f"{listing}.{method}",), _text(out, line, "", files)))
    empty = section.texts.get("empty", Text(if_empty))
    return f"{listing}.text()" if empty == Text("") else (f"{listing}.text() or ", empty)
