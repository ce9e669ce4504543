"""HTML as text: on one line, or with its headings, lists, tables and links."""

import re
from collections import defaultdict
from collections.abc import Callable
from html.parser import HTMLParser

from ..call import charge
from .registry import TextOrNull, expression_function
from .strings import changed_text

_CODE = {"script", "style", "template"}
_NOT_CONTENT = {*_CODE, "noscript", "svg", "title", "iframe", "select"}
_HEADINGS = {f"h{level}": "#" * level + " " for level in range(1, 7)}
_PARAGRAPHS = {*_HEADINGS, "p", "pre", "blockquote", "table", "hr", "dl", "figure"}
_LISTS = {"ul", "ol", "menu", "dir"}
# What a browser puts on a line of its own, and what it draws as a box within a line. All other
# elements, unknown ones included, flow with the text around them.
_BLOCKS = {
    *_PARAGRAPHS,
    *_LISTS,
    *"address article aside br caption center dd details dialog div dt fieldset figcaption".split(),
    *"footer form header hgroup legend li listing main nav optgroup option plaintext".split(),
    *"search section summary tbody tfoot thead title tr xmp".split(),
}
_BOXES = {
    *"audio button canvas embed iframe img input marquee math meter object progress rt".split(),
    *"select svg td text textarea th video mfrac mn mtd".split(),
}
_EDITS = {"del", "ins", "s", "strike"}
# These may lie inside a word, but the digits on their two sides belong to different numbers.
_NUMBER_BREAKS = {*_EDITS, "sub", "sup", "small"}
_STRUCTURAL = {*_BLOCKS, *_BOXES, *_NOT_CONTENT, "html", "head", "body"}
_BARE_ATTRIBUTE = re.compile("class|contenteditable|download|hidden|href|itemscope|style|.+-.+")
_DISPLAY = re.compile(r"(?i)(?<![\w-])display\s*:\s*([a-z-]+)")
_OPENS_NO_TAG = re.compile(r"<(?![!?]|/?[A-Za-z][\w:-]*+(?:>|[\s/][^<>=]*+[>=]))")
_DEEPEST_INDENT = 8


class _TextParser(HTMLParser):
    """Collects a page's text, and keeps apart just what a browser shows apart."""

    skipped_tags = _CODE

    def __init__(self, spend: Callable[[int], None]) -> None:
        super().__init__()
        self._spend = spend
        self._parts: list[str] = []
        # What goes before the next word: line breaks, a gap, and the mark of a heading or item.
        self._breaks, self._gap, self._mark = 0, "", ""
        # What goes before it only if two digits would meet.
        self._digit_gap = ""
        self._starts_superscript = False
        self._ended_edit = False
        self._is_preformatted = False
        self._skipped: list[str] = []
        self._open_layouts: dict[str, list[str]] = defaultdict(list)

    def read(self, page: str) -> str:
        tagged, end, rest = page.rpartition(">")
        escaped = _OPENS_NO_TAG.sub("&lt;", tagged + end) + rest.replace("<", "&lt;")
        # The last tag flushes the text before it. `close()` takes quadratic time on broken tags.
        self.feed(f"{escaped}<a>")
        return "".join(self._parts).strip()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._spend(2 + len(attrs))
        if self._skipped:
            if tag == self._skipped[-1]:
                self._skipped.append(tag)
            return
        if _is_prose(tag, attrs):
            self.handle_data(self.get_starttag_text() or "")
            return
        given = {name: (value or "").strip() for name, value in attrs}
        layout = _layout(tag, given.get("style", ""))
        self._open_layouts[tag].append(layout)
        self._separate(tag, layout)
        if tag in self.skipped_tags:
            self._skipped.append(tag)
        elif tag == "sup":
            self._starts_superscript = True
        elif tag == "sub":
            self._digit_gap = "_"
        elif tag in _EDITS and self._ended_edit:
            self._gap = " "
        self._start_element(tag, given)

    def handle_endtag(self, tag: str) -> None:
        if self._skipped:
            if tag == self._skipped[-1]:
                self._skipped.pop()
            if self._skipped:
                return
        self._end_element(tag)
        layouts = self._open_layouts[tag]
        self._separate(tag, layouts.pop() if layouts else _layout(tag, ""))
        if tag == "sup":
            self._starts_superscript = False
        elif tag in _EDITS:
            self._ended_edit = True

    def handle_data(self, data: str) -> None:
        self._spend(1)
        if self._skipped:
            return
        text = data if self._is_preformatted else " ".join(data.split())
        if data[:1].isspace() and not self._is_preformatted:
            self._gap = " "
        if not text:
            return
        before = ("\n" * self._breaks or self._gap) + self._mark
        if self._starts_superscript and text not in ("st", "nd", "rd", "th"):
            before += "^"
        elif not before and self._parts and self._parts[-1][-1].isdigit() and text[0].isdigit():
            before = self._digit_gap
        self._parts += [before, text]
        self._breaks, self._gap, self._mark, self._digit_gap = 0, "", "", ""
        self._starts_superscript = self._ended_edit = False
        if data[-1].isspace() and not self._is_preformatted:
            self._gap = " "

    def parse_marked_section(self, i: int, report: int = 1) -> int:
        # Browsers take `<![` for a comment, where some Pythons raise an error.
        end = self.rawdata.find(">", i)
        return end + 1 if end >= 0 else -1

    def _separate(self, tag: str, layout: str) -> None:
        if layout != "inline":
            self._gap = " "
        elif tag in _NUMBER_BREAKS:
            self._digit_gap = " "
        if tag == "q":
            self.handle_data('"')

    def _start_element(self, tag: str, attributes: dict[str, str]) -> None:
        """Plain text has no marks for elements."""

    def _end_element(self, tag: str) -> None:
        """Plain text has no marks for elements."""


class _OutlineParser(_TextParser):
    """Adds line breaks, and Markdown's marks for headings, lists, table cells and links."""

    skipped_tags = _NOT_CONTENT

    def __init__(self, spend: Callable[[int], None]) -> None:
        super().__init__(spend)
        # The next number of each open list, or None where it has bullets.
        self._lists: list[int | None] = []
        self._link, self._link_start = "", 0
        self._cells = 0

    def _separate(self, tag: str, layout: str) -> None:
        super()._separate(tag, layout)
        if tag in ("tr", "table"):
            self._cells = 0
        # A row stays on one line, whatever its cells hold.
        if layout == "block" and not self._cells:
            self._breaks = max(self._breaks, 2 if tag in _PARAGRAPHS and not self._lists else 1)

    def _start_element(self, tag: str, attributes: dict[str, str]) -> None:
        if tag in _HEADINGS:
            self._mark = self._mark.partition("#")[0] + _HEADINGS[tag]
        elif tag in _LISTS:
            start = attributes.get("start", "")
            first = int(start) if re.fullmatch("[0-9]{1,9}", start) else 1
            self._lists.append(first if tag == "ol" else None)
        elif tag == "li":
            self._start_item()
        elif tag in ("td", "th"):
            self._start_cell()
        elif tag == "a":
            self._end_link()
            address = "".join(attributes.get("href", "").split())
            if not address.lower().startswith(("#", "javascript:", "data:")):
                self._link, self._link_start = address, len(self._parts)
        elif tag == "img":
            self._add_apart(attributes.get("alt", ""))
        elif tag == "pre":
            self._is_preformatted = True

    def _end_element(self, tag: str) -> None:
        if tag == "a":
            self._end_link()
        elif tag in _LISTS and self._lists:
            self._lists.pop()
        elif tag == "li" or tag in _HEADINGS:
            self._mark = ""
        elif tag == "pre":
            self._is_preformatted = False

    def _add_apart(self, text: str) -> None:
        self._gap = " "
        self.handle_data(text)
        self._gap = " "

    def _start_item(self) -> None:
        number = self._lists[-1] if self._lists else None
        indent = "  " * min(len(self._lists) - 1, _DEEPEST_INDENT)
        self._mark = indent + ("- " if number is None else f"{number}. ")
        if number is not None:
            self._lists[-1] = number + 1

    def _start_cell(self) -> None:
        if self._cells:
            self._add_apart("|")
        self._cells += 1

    def _end_link(self) -> None:
        words = self._parts[self._link_start + 1 :] if self._link else []
        if words and words != [self._link]:
            self._parts[self._link_start + 1] = f"[{words[0]}"
            self._parts.append(f"]({self._link})")
        self._link = ""


def _is_prose(tag: str, attrs: list[tuple[str, str | None]]) -> bool:
    """In `a<b and c>d` there is no tag, though there is one in `<td nowrap>`."""
    if tag in _STRUCTURAL or not attrs:
        return False
    return all(value is None and not _BARE_ATTRIBUTE.fullmatch(name) for name, value in attrs)


def _layout(tag: str, style: str) -> str:
    """Return `block`, `box` or `inline`."""
    found = _DISPLAY.search(style)
    display = found[1].lower() if found else ""
    if display in ("block", "flex", "grid", "list-item", "table", "table-row", "flow-root"):
        return "block"
    if tag in _BOXES or display.startswith(("inline-", "table-")):
        return "box"
    if tag in _BLOCKS and (display != "inline" or tag == "br"):
        return "block"
    return "inline"


def plain_text(page: str) -> str:
    """For a reply that is shown. Its size has a limit of its own, so its work is not counted."""
    return _TextParser(lambda steps: None).read(page)


@expression_function("strip_tags", steps=10, chars=20)
def untagged_text(text: TextOrNull) -> TextOrNull:
    return changed_text(text, _TextParser(charge).read)


@expression_function("html_text", steps=10, chars=20)
def readable_page(page: TextOrNull) -> TextOrNull:
    return changed_text(page, _OutlineParser(charge).read)
