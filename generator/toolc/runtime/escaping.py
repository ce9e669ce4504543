"""Autoescaping: a value in a template is escaped for the place where it lands.

A `Composed` string remembers which of its parts the spec's author wrote. It is escaped when it is
sent, as only then is its media type known.
"""

import html
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from urllib.parse import quote

from .errors import ToolError
from .files import File, file_from_data_url
from .scalars import brief, read_number
from .string_types import BodyText, Untyped

_RAW_ADVICE = "If the value is meant as it is, the spec should write `:raw` in its placeholder."
_SAFE_ANYWHERE = re.compile(r"[\w.@+-]*")
_JSON_START = re.compile(r'\s*(\{\s*"|\[\s*[{"])')
_MARKUP_SIGN = re.compile(r"</[A-Za-z][\w:.-]*>|/>|<\?xml|<(?i:br|hr|p|li)>|<(?i:img) ")
_PLAIN_TYPES = re.compile(r"|text/(plain|markdown|x-markdown)|application/octet-stream")


class Verbatim(str):
    """Text that goes in as it is: the author's own, or a placeholder with `:raw`."""


class JsonText(str):
    """Text that is JSON already, such as a number."""


class MarkupText(str):
    """Text that is escaped for HTML and XML already."""


class UrlEncoded(str):
    """Text that is percent-encoded already."""


class Composed(str):
    """A filled template. It reads as its parts, with nothing escaped."""

    parts: tuple[str, ...] = ()

    def literals(self) -> Iterator[str]:
        for part in self.parts:
            if isinstance(part, Composed):
                yield from part.literals()
            elif isinstance(part, Verbatim):
                yield part


def composed(parts: Iterable[str]) -> Composed:
    parts = tuple(parts)
    text = Composed("".join(parts))
    text.parts = parts
    return text


def joined(separator: str, items: list[str]) -> str:
    """Join texts with a separator that the author wrote."""
    if len(items) == 1 and isinstance(items[0], Composed):
        return items[0]
    between = Verbatim(separator)
    return composed([part for item in items for part in (between, item)][1:])


def escaped(text: str, media_type: str = "", is_file: bool = False) -> str:
    """Escape a template's values for a media type.

    Where that type is plain text, the author's own text tells whether it is JSON or markup.
    """
    if not isinstance(text, Composed):
        return text
    media_type = media_type.partition(";")[0].strip().lower()
    written = "\0".join(text.literals())
    if "json" in media_type:
        return _Json().fill(text)
    if "xml" in media_type or "html" in media_type:
        return _Markup(is_xml="html" not in media_type).fill(text)
    if "csv" in media_type or "tab-separated" in media_type:
        return _Csv(written, media_type, is_file).fill(text)
    if "urlencoded" in media_type:
        return _Form().fill(text)
    if not _PLAIN_TYPES.fullmatch(media_type):
        return _Unknown(media_type).fill(text)
    if is_json_template(written):
        return _Json().fill(text)
    return _Markup("<?xml" in written).fill(text) if is_markup_template(written) else text


def file_from_text(text: str, media_type: str = "", may_be_url: bool = False) -> File:
    """Make a file of text. It is a `data:` URL only if the spec or a schema says that it may be."""
    written = text.parts[0] if isinstance(text, Composed) and text.parts else ""
    is_written_as_url = isinstance(written, Verbatim) and written.startswith("data:")
    if (may_be_url or is_written_as_url) and (file := file_from_data_url(text)):
        return file
    return File("", escaped(text, media_type, is_file=True).encode())


def is_json_template(written: str) -> bool:
    return bool(_JSON_START.match(written)) and written.rstrip().endswith(("}", "]"))


def is_markup_template(written: str) -> bool:
    return bool(_MARKUP_SIGN.search(written))


def escape_for_url(text: str) -> str:
    return _Url().fill(text) if isinstance(text, Composed) else text


def url_start(argument: str) -> str:
    """An argument that opens a URL is either a whole address, or one segment of its path."""
    if re.match("(?i)https?://", argument):
        return argument
    if argument in ("", ".", ".."):
        raise _refusal(argument, "in the path of a URL")
    return quote(argument, safe="")


def escape_for_cookies(text: str) -> str:
    return _Cookies().fill(text) if isinstance(text, Composed) else text


def escaped_parameter(text: str) -> str:
    """Escape for a query parameter or a header, which often hold a filter with quoted values."""
    text = escaped(text)
    return _Quoted().fill(text) if isinstance(text, Composed) else text


def csv_cell(text: str, disarm: bool = True) -> str:
    is_number = read_number(text) is not None or re.fullmatch(r"\+[\d ()./-]+", text)
    if disarm and text.lstrip()[:1] in ("=", "+", "-", "@") and not is_number:
        # A spreadsheet would run it as a formula.
        text = f"'{text}"
    return '"' + text.replace('"', '""') + '"' if re.search('[",;|\t\r\n]', text) else text


def _refusal(value: str, place: str) -> ToolError:
    return ToolError(f"{brief(str(value))} cannot be put {place}. {_RAW_ADVICE}")


class _Context:
    """Fills a template from left to right, and tracks where the next value would land."""

    def __init__(self) -> None:
        self._written: list[str] = []

    def fill(self, template: Composed) -> str:
        self._add(template)
        return self.finish()

    def _add(self, template: Composed) -> None:
        for at, part in enumerate(template.parts):
            following = template.parts[at + 1] if at + 1 < len(template.parts) else None
            if isinstance(part, Composed) and self.is_fragment(part, following):
                self._add(part)
            elif isinstance(part, Verbatim):
                self.add_literal(part)
            else:
                self.add_value(part)

    def is_fragment(self, inner: Composed, following: str | None) -> bool:
        """Tell whether a template inside this one adds structure, or is a single value."""
        return True

    def add_literal(self, text: str) -> None:
        self.advance(text)
        self._written.append(text)

    def add_value(self, value: str) -> None:
        self._written.append(self.escape(value))

    def advance(self, literal: str) -> None:
        """Update the position for the author's text."""

    def escape(self, value: str) -> str:
        raise NotImplementedError

    def finish(self) -> str:
        return "".join(self._written)


class _Json(_Context):
    _is_in_string = False

    def advance(self, literal: str) -> None:
        if re.sub(r"\\.", "", literal).count('"') % 2:
            self._is_in_string = not self._is_in_string

    def is_fragment(self, inner: Composed, following: str | None) -> bool:
        if self._is_in_string:
            return False
        # Words that were joined are one string.
        written = "".join(inner.literals())
        return bool(re.search(r'[{\["]|^[\s,]*$|^(true|false|null|-?[\d.]+)$', written))

    def escape(self, value: str) -> str:
        text = json.dumps(value, ensure_ascii=False)
        if self._is_in_string:
            return text[1:-1]
        is_scalar = isinstance(value, Untyped) and re.fullmatch(r"true|false|-?\d+(\.\d+)?", value)
        return value if isinstance(value, JsonText) or is_scalar else text


class _Markup(_Context):
    """XML and HTML."""

    _TOKEN = re.compile(r"<!\[CDATA\[|\]\]>|<!--|-->|</?[\w:.!?-]*|/?>|[\"']|[\w:-]+\s*=")
    _CODE_ELEMENTS = ("script", "style")

    def __init__(self, is_xml: bool) -> None:
        super().__init__()
        # The type of a reply that is markup already, and goes in as it is.
        self._own_type = "xml" if is_xml else "html|xml"
        # `text`, `tag`, `cdata`, `comment`, `code`, or the quote that opened an attribute.
        self._state = "text"
        self._depth = 0
        self._tag = self._attribute = ""

    def advance(self, literal: str) -> None:
        for token in self._TOKEN.findall(literal):
            self._state = self._after(token)

    def _after(self, token: str) -> str:
        state = self._state
        if state in ("cdata", "comment"):
            return "text" if token == ("]]>" if state == "cdata" else "-->") else state
        if state in ('"', "'"):
            return "tag" if token == state else state
        if state == "tag":
            return self._after_in_tag(token)
        if not token.startswith("<") or (state == "code" and token[2:].lower() != self._tag):
            return state
        self._tag = token[1:].lower()
        return {"<![CDATA[": "cdata", "<!--": "comment"}.get(token, "tag")

    def _after_in_tag(self, token: str) -> str:
        if token in ('"', "'"):
            return token
        if not token.endswith(">"):
            self._attribute = token.rstrip("= ").lower()
            return "tag"
        if self._tag.startswith("/"):
            self._depth -= 1
        elif token == ">" and not self._tag.startswith(("!", "?")):
            self._depth += 1
            if self._tag in self._CODE_ELEMENTS:
                return "code"
        return "text"

    def is_fragment(self, inner: Composed, following: str | None) -> bool:
        signs = '"' if self._state == "tag" else r"<[A-Za-z/!?]|&#?\w+;"
        return any(re.search(signs, literal) for literal in inner.literals())

    def add_value(self, value: str) -> None:
        is_page = isinstance(value, BodyText) and re.search(self._own_type, value.media_type)
        if is_page and self._state == "text":
            self._written.append(value)
        else:
            super().add_value(value)

    def escape(self, value: str) -> str:
        if re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", value):
            raise ToolError(f"{brief(value)} holds a control character, which XML cannot carry.")
        if self._state == "cdata":
            return (
                value.replace(">", "]]><![CDATA[>") if "]" in value or value[:1] == ">" else value
            )
        if self._state == "code" and isinstance(value, JsonText):
            return value.replace("<", "\\u003c")
        if self._state in ("tag", "comment", "code"):
            if not _SAFE_ANYWHERE.fullmatch(value) or "--" in value:
                place = {"tag": "a tag, outside quotes", "code": "a script or a style"}
                raise _refusal(value, f"in {place.get(self._state, 'a comment')}")
            return value
        if self._state != "text":
            return self._attribute_value(value)
        if isinstance(value, MarkupText):
            return value
        if self._depth <= 0 and re.search("</?[A-Za-z]", value):
            # Beside the author's elements it may be a page to keep, or text to escape.
            raise ToolError(
                f"{brief(value)} holds markup and stands outside any element. The spec should"
                " write `:raw` in its placeholder to keep the markup, or use `html_escape()`."
            )
        return html.escape(value, quote=False).replace("\r", "&#13;")

    def _attribute_value(self, value: str) -> str:
        is_script = re.sub(r"\s", "", value[:50]).lower().startswith("javascript:")
        is_handler = self._attribute in ("onclick", "onload", "onerror", "onmouseover", "srcdoc")
        if (is_script and self._attribute in ("href", "src", "action")) or (
            is_handler and not _SAFE_ANYWHERE.fullmatch(value)
        ):
            raise _refusal(value, f"in the attribute `{self._attribute}`")
        text = value if isinstance(value, MarkupText) else html.escape(value)
        return re.sub("[\t\r\n]", lambda found: f"&#{ord(found[0])};", text)


class _Csv(_Context):
    """Collects each cell, because a value may be only a part of one."""

    def __init__(self, written: str, media_type: str, is_file: bool) -> None:
        super().__init__()
        counts = Counter(re.findall("[,;\t|]", written.lstrip().partition("\n")[0] or written))
        usual = "\t" if "tab-separated" in media_type else ","
        self._delimiter = max((usual, *counts), key=counts.__getitem__)
        # Only a file is opened in a spreadsheet. A server that imports a body wants the value.
        self._is_file = is_file
        self._cell: list[str] = []
        self._starts_with_value = self._has_value = self._is_quoted = False
        self._is_first_cell = True

    def is_fragment(self, inner: Composed, following: str | None) -> bool:
        ends_line = not isinstance(following, Verbatim) or following[:1] in "\r\n"
        return self._is_first_cell and not (self._cell or self._is_quoted) and ends_line

    def add_literal(self, text: str) -> None:
        for piece in filter(None, re.split(f'([\r\n"{self._delimiter}])', text)):
            if piece == '"':
                self._is_quoted = not self._is_quoted
            if piece in ("\r", "\n", self._delimiter) and not self._is_quoted:
                self._end_cell()
                self._written.append(piece)
                self._is_first_cell = piece != self._delimiter
            else:
                self._cell.append(piece)

    def add_value(self, value: str) -> None:
        if isinstance(value, BodyText) and "csv" in value.media_type:
            self.add_literal(value)
            return
        self._starts_with_value |= not "".join(self._cell).strip('" ')
        self._has_value = True
        self._cell.append(value.replace('"', '""') if self._is_quoted else value)
        if self._is_quoted and self._cell[0] != '"':
            raise _refusal(value, "between quotes in the middle of a cell")

    def _end_cell(self) -> None:
        text = "".join(self._cell)
        if self._has_value:
            disarm = self._is_file and self._starts_with_value
            if self._cell[0] == self._cell[-1] == '"' and len(self._cell) > 2:
                inside = csv_cell(text[1:-1].replace('""', '"'), disarm)
                text = inside if inside.startswith('"') else f'"{inside}"'
            else:
                text = csv_cell(text, disarm)
        self._written.append(text)
        self._cell, self._starts_with_value, self._has_value = [], False, False

    def finish(self) -> str:
        self._end_cell()
        return super().finish()


class _Form(_Context):
    def is_fragment(self, inner: Composed, following: str | None) -> bool:
        return any("=" in literal for literal in inner.literals())

    def escape(self, value: str) -> str:
        return value if isinstance(value, UrlEncoded) else quote(value, safe="")


class _Url(_Context):
    """A value that opens the URL is its base. Any other stays within its own part."""

    _starts_with_value = False

    def advance(self, literal: str) -> None:
        # The author's path would become a part of the base's query or fragment.
        is_base = len(self._written) == 1 and self._starts_with_value
        if is_base and literal.startswith("/") and re.search("[?#]", self._written[0]):
            raise _refusal(self._written[0], "before a path, as it has a `?` or a `#`")

    def escape(self, value: str) -> str:
        before = "".join(self._written)
        self._starts_with_value |= not before
        if not before:
            return value
        if re.fullmatch(r"(\w+:)?//[^/?#]*", before):
            if not re.fullmatch(r"[\w-]+" if before[-1] in "/.-:" else r"(?!)", value):
                raise _refusal(value, "in the host of a URL")
            return value
        if not re.search("[?#]", before) and value in ("", ".", ".."):
            raise _refusal(value, "in the path of a URL")
        return value if isinstance(value, UrlEncoded) else quote(value, safe="")


class _Cookies(_Context):
    def is_fragment(self, inner: Composed, following: str | None) -> bool:
        return any("=" in literal for literal in inner.literals())

    def escape(self, value: str) -> str:
        is_name = "=" not in "".join(self._written).rpartition(";")[2]
        if is_name and re.search("[=;]", value):
            raise _refusal(value, "in the name of a cookie")
        return quote(value, safe="!#$%&'()*+/:<=>?@[]^`{|}")


class _Quoted(_Context):
    """Query languages escape quotes in different ways, so a value that would need it is refused."""

    _quote = ""

    def advance(self, literal: str) -> None:
        # A typed literal, such as OData's `guid'...'`, opens just before its value.
        literal = re.sub(r"\w(?=[\"']$)", " ", literal)
        for letter, mark in re.findall(r"\\.|(\w?)([\"'])", literal):
            if mark == self._quote:
                self._quote = ""
            elif not self._quote and not letter:
                # After a letter it is an apostrophe.
                self._quote = mark

    def escape(self, value: str) -> str:
        if self._quote and (self._quote in value or value.endswith("\\")):
            raise ToolError(
                f"{brief(value)} would end the quotes that the request puts around it. Leave the"
                " quote out, or have the spec escape it with `replace()`."
            )
        return value


class _Unknown(_Context):
    def __init__(self, media_type: str) -> None:
        super().__init__()
        self._media_type = media_type

    def escape(self, value: str) -> str:
        if not _SAFE_ANYWHERE.fullmatch(value.replace(" ", "")):
            raise _refusal(value, f"in {self._media_type}, which toolc cannot escape")
        return value
