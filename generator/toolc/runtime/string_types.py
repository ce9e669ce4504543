"""Subclasses of `str` and `dict` that record where a value came from."""

from collections.abc import Mapping
from typing import Any, Self

from .scalars import read_number


class Untyped(str):
    """Text from a format that has no types, such as XML, CSV or a header.

    `false` and `0` are false there, as they would be in JSON.
    """

    def __bool__(self) -> bool:
        return len(self) > 0 and boolean_of(self) is not False and read_number(self) != 0


class BodyText(Untyped):
    """A reply that is labelled as text."""

    media_type = ""
    # What it holds if it parses as JSON or XML. Many servers label those as text.
    data: Any = None
    # Set if a secret was redacted from it.
    original: str | None = None

    def __bool__(self) -> bool:
        return super().__bool__() if self.data is None else bool(self.data)

    @classmethod
    def of(cls, text: str, media_type: str, data: Any = None) -> Self:
        body = cls(text)
        body.media_type, body.data = media_type, data
        body.original = text.original if isinstance(text, Redacted) else None
        return body


class XmlRecord(dict[str, Any]):
    """An element with children. XML cannot mark a list of one, so it may stand for such a list."""

    __slots__ = ()


class XmlText(Untyped):
    """An element that holds text. It too may stand for a list of one."""

    attributes: Mapping[str, str] = {}
    # Set for an only child that is known to be a list, by its parent's name or by other parents.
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


class Redacted(str):
    """A value with a secret taken out. Passed on whole to a later step, it is as it came."""

    original: Any

    def __new__(cls, text: str, original: Any = None) -> Self:
        self = super().__new__(cls, text)
        self.original = original
        return self


class BrokenRules(str):
    """The result of a `require_all` that failed."""


def boolean_of(text: str) -> bool | None:
    """Return the boolean that a text spells, if it spells one."""
    word = text.strip().lower() if len(text) < 20 else ""
    if isinstance(text, Untyped) and word in ("0", "1"):
        return word == "1"
    return {"true": True, "false": False}.get(word)


def structured(value: Any) -> Any:
    """Return the data in a reply that is labelled as text, for a spec that reads into it."""
    return value.data if isinstance(value, BodyText) and value.data is not None else value


def stands_for_list(value: Any) -> bool:
    return isinstance(value, XmlRecord) or (isinstance(value, XmlText) and value.is_listed)


def unredacted(value: Any) -> Any:
    if isinstance(value, dict):
        return {unredacted(key): unredacted(item) for key, item in value.items()}
    if isinstance(value, list):
        return [unredacted(item) for item in value]
    if isinstance(value, Redacted | BodyText) and value.original is not None:
        return value.original
    return value
