"""XML to plain data, and back."""

import functools
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any

from ..call import charge
from ..errors import ToolError
from ..models import plain
from ..scalars import brief, scalar_text
from ..string_types import Untyped, XmlRecord, XmlText

_MAX_DEPTH = 100
_CHUNK = 50_000
# An element that holds only these is a text, even with nothing around them.
_INLINE_TAGS = frozenset(("b", "i", "u", "em", "strong", "sub", "sup", "italic", "bold"))
_LIST_ENDINGS = ("s", "es", "list", "set", "_list")
_DECLARATION = re.compile(rb"""\s*<\?xml\s[^>]*?encoding\s*=\s*["']([\w.-]+)""")


def declared_encoding(document: bytes) -> str | None:
    """Return the encoding that a document names, if its declaration is itself written in that."""
    if declared := _DECLARATION.match(document[:200]):
        with suppress(LookupError, UnicodeError):
            if declared[0].decode(name := declared[1].decode()) == declared[0].decode():
                return name
    return None


def read_xml(document: str | bytes, lists: Collection[str] = ()) -> Any:
    """Return `{root: content}`. The elements named in `lists` are lists even when alone."""
    from xml.etree.ElementTree import TreeBuilder
    from xml.parsers import expat

    def refuse_entity(*_: object) -> None:
        raise ToolError("The XML reply declares entities, which are refused as unsafe.")

    # ElementTree's own parser would expand entities, and refuse a prefix that is not declared.
    tree, parser = TreeBuilder(), expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = tree.start
    parser.EndElementHandler = tree.end
    parser.CharacterDataHandler = tree.data
    parser.EntityDeclHandler = refuse_entity
    document = document.lstrip()
    try:
        # Other threads get their turn only between two chunks.
        for start in range(0, len(document), _CHUNK):
            charge(0)
            parser.Parse(document[start : start + _CHUNK], start + _CHUNK >= len(document))
    except (expat.ExpatError, LookupError) as error:
        raise ValueError(str(error)) from None
    root = tree.close()
    return {_local(root.tag): _data(root, lists, _repeated(root), 1)}


def _repeated(root: Any) -> set[tuple[str, str]]:
    """Find the children that some parent has several of, each with that parent's name."""
    pairs = set()
    for parent in root.iter():
        if len(parent) > 1:
            counts = Counter(child.tag for child in parent)
            pairs |= {(parent.tag, tag) for tag, count in counts.items() if count > 1}
    return {(_local(parent), _local(child)) for parent, child in pairs}


@functools.lru_cache(maxsize=1000)
def _local(name: str) -> str:
    return name.rpartition(":")[2]


def _check_depth(depth: int) -> None:
    if depth > _MAX_DEPTH:
        raise ToolError(f"The XML reply is nested over {_MAX_DEPTH} levels deep.")


def _markup(element: Any, depth: int) -> str:
    _check_depth(depth)
    inner = (
        f"<{_local(child.tag)}>{_markup(child, depth + 1)}</{_local(child.tag)}>{child.tail or ''}"
        for child in element
    )
    return "".join([element.text or "", *inner])


def _data(
    element: Any, lists: Collection[str], repeated: Collection[tuple[str, str]], depth: int
) -> Any:
    _check_depth(depth)
    attributes = {_local(k): Untyped(v) for k, v in element.items() if not k.startswith("xmlns")}
    has_text = (element.text or "").strip() or any((c.tail or "").strip() for c in element)
    if has_text or (len(element) and all(_local(c.tag) in _INLINE_TAGS for c in element)):
        text = XmlText((_markup(element, depth) if len(element) else element.text).strip())
        if attributes:
            text.attributes = attributes
        return text
    charge(0)
    grouped: dict[str, list[Any]] = {}
    for child in element:
        grouped.setdefault(_local(child.tag), []).append(_data(child, lists, repeated, depth + 1))
        child.clear()
    record = XmlRecord({f"@{k}" if k in grouped else k: v for k, v in attributes.items()})
    for name, values in grouped.items():
        pair = (_local(element.tag), name)
        if isinstance(values[0], XmlText) and (pair in repeated or _is_list_of(*pair)):
            values[0].is_listed = True
        record[name] = values if len(values) > 1 or name in lists else values[0]
    return record or None


@functools.lru_cache(maxsize=1000)
def _is_list_of(parent: str, child: str) -> bool:
    plurals = (f"{child[:-1]}ies", *(child + ending for ending in _LIST_ENDINGS))
    return parent.lower() in map(str.lower, plurals)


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
