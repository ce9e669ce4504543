"""XML read into plain data, and plain data written as XML."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from .arguments import plain
from .errors import ToolError
from .exact import brief
from .layout import scalar_text

_MAX_XML_DEPTH = 100
# An element that holds only these is a text, even with nothing around them.
_INLINE_TAGS = frozenset(("b", "i", "u", "em", "strong", "sub", "sup", "italic", "bold"))


class XmlRecord(dict[str, Any]):
    """An element with children. XML cannot mark a list of one, so it may stand for such a list."""


class XmlText(str):
    """An element that holds text. It too may stand for a list of one."""

    attributes: Mapping[str, str] = {}
    # Set for the only child of an element that is named as a list of such, like `IdList`.
    is_listed = False


def stands_for_list(value: Any) -> bool:
    return isinstance(value, XmlRecord) or (isinstance(value, XmlText) and value.is_listed)


class _XmlElement:
    __slots__ = ("attributes", "content", "name")

    def __init__(self, name: str, attributes: dict[str, str]) -> None:
        self.name = name.rpartition(":")[2]
        self.attributes = {
            key.rpartition(":")[2]: value
            for key, value in attributes.items()
            if not key.startswith("xmlns")
        }
        self.content: list[Any] = []

    def markup(self) -> str:
        return "".join(
            part if isinstance(part, str) else f"<{part.name}>{part.markup()}</{part.name}>"
            for part in self.content
        )

    def data(self, lists: Collection[str]) -> Any:
        children = [part for part in self.content if not isinstance(part, str)]
        has_text = any(isinstance(part, str) and part.strip() for part in self.content)
        if has_text or (children and all(child.name in _INLINE_TAGS for child in children)):
            text = XmlText(self.markup().strip())
            if self.attributes:
                text.attributes = self.attributes
            return text
        grouped: dict[str, list[Any]] = {}
        for child in children:
            grouped.setdefault(child.name, []).append(child.data(lists))
        record = XmlRecord({f"@{k}" if k in grouped else k: v for k, v in self.attributes.items()})
        for name, values in grouped.items():
            plurals = (
                f"{name[:-1]}ies",
                *(name + end for end in ("s", "es", "list", "set", "_list")),
            )
            if isinstance(values[0], XmlText) and self.name.lower() in map(str.lower, plurals):
                values[0].is_listed = True
            record[name] = values if len(values) > 1 or name in lists else values[0]
        return record or None


def read_xml(text: str, lists: Collection[str] = ()) -> Any:
    """Return `{root: content}`. The elements named in `lists` are lists even when alone."""
    from xml.parsers import expat

    stack = [_XmlElement("", {})]

    def start(name: str, attributes: dict[str, str]) -> None:
        if len(stack) > _MAX_XML_DEPTH:
            raise ToolError(f"The XML reply is nested over {_MAX_XML_DEPTH} levels deep.")
        element = _XmlElement(name, attributes)
        stack[-1].content.append(element)
        stack.append(element)

    def refuse_entity(*_: object) -> None:
        raise ToolError("The XML reply declares entities, which are refused as unsafe.")

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: stack.pop()
    parser.CharacterDataHandler = lambda data: stack[-1].content.append(data)
    parser.EntityDeclHandler = refuse_entity
    try:
        parser.Parse(text.lstrip(), True)
    except expat.ExpatError as error:
        raise ValueError(str(error)) from None
    root = stack[0].content[0]
    return {root.name: root.data(lists)}


def write_xml(value: Any, shape: Mapping[str, Any]) -> str | None:
    """Write a document. `shape` holds OpenAPI's `xml` hints, with `properties` and `items`."""
    return None if value is None else "".join(_xml_elements(plain(value), "root", shape))


def _xml_elements(value: Any, default_name: str, shape: Mapping[str, Any]) -> Iterator[str]:
    if value is None:
        return
    name, attributes, content = _xml_name(default_name, shape), _xml_namespace(shape), ""
    if isinstance(value, list):
        item_name = shape.get("name", default_name)
        for item in value:
            content += "".join(_xml_elements(item, item_name, shape.get("items", {})))
        if not shape.get("wrapped"):
            yield content
            return
    elif isinstance(value, dict):
        for key, item in value.items():
            hints = shape.get("properties", {}).get(key, {})
            if item is not None and hints.get("attribute"):
                attributes += f'{_xml_namespace(hints)} {_xml_name(key, hints)}="{_xml_text(item)}"'
            elif item is not None and hints.get("text"):
                content += _xml_text(item)
            else:
                content += "".join(_xml_elements(item, key, hints))
    else:
        content = _xml_text(value)
    yield f"<{name}{attributes}>{content}</{name}>"


def _xml_name(default: str, shape: Mapping[str, Any]) -> str:
    name = ":".join(filter(None, (shape.get("prefix"), shape.get("name", default))))
    if not re.fullmatch(r"[^\W\d][\w.:-]*", name):
        raise ToolError(f"{brief(name)} cannot be the name of an XML element.")
    return name


def _xml_namespace(shape: Mapping[str, Any]) -> str:
    if "namespace" not in shape:
        return ""
    name = _xml_name(f"xmlns:{shape['prefix']}" if "prefix" in shape else "xmlns", {})
    return f' {name}="{_xml_text(shape["namespace"])}"'


def _xml_text(value: Any) -> str:
    text = scalar_text(value)
    if re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", text):
        raise ToolError(f"{brief(text)} holds a control character, which XML cannot carry.")
    named = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\r": "&#13;"}
    return text.translate(str.maketrans(named))
