"""Plain data written as XML."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from ..data.arguments import plain
from ..data.errors import ToolError
from ..data.exact import brief
from ..data.scalars import scalar_text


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
