"""Values that remember where they came from."""

from collections.abc import Mapping
from typing import Any, Self


class XmlRecord(dict[str, Any]):
    """An element with children. XML cannot mark a list of one, so it may stand for such a list."""

    __slots__ = ()


class XmlText(str):
    """An element that holds text. It too may stand for a list of one."""

    attributes: Mapping[str, str] = {}
    # Set for the only child of an element that is named as a list of such, like `IdList`.
    is_listed = False

    def changed(self, text: str, attributes: Mapping[str, str]) -> "XmlText":
        copy = XmlText(text)
        copy.attributes, copy.is_listed = attributes, self.is_listed
        return copy


class Headers(dict[str, Any]):
    """A reply's headers, which are kept in lower case and read in any."""

    def get(self, name: str, default: Any = None) -> Any:
        return super().get(name.lower(), default)

    def __contains__(self, name: object) -> bool:
        return super().__contains__(str(name).lower())


class Blanked(str):
    """A value with a secret taken out. Passed on whole to a later step, it is as it came."""

    original: Any

    def __new__(cls, text: str, original: Any = None) -> Self:
        self = super().__new__(cls, text)
        self.original = original
        return self


def stands_for_list(value: Any) -> bool:
    return isinstance(value, XmlRecord) or (isinstance(value, XmlText) and value.is_listed)


def unblanked(value: Any) -> Any:
    if isinstance(value, dict):
        return {unblanked(key): unblanked(item) for key, item in value.items()}
    if isinstance(value, list):
        return [unblanked(item) for item in value]
    return value.original if isinstance(value, Blanked) else value
