"""Turns a web page into text that keeps its headings, lists, tables and links."""

import re
from html.parser import HTMLParser

from ..call.state import charge
from .declaring import TextOrNull, expression_function
from .texts import changed_text

_UNSEEN = {"script", "style", "template", "noscript", "svg", "title", "iframe", "select"}
_HEADINGS = {f"h{level}": "#" * level + " " for level in range(1, 7)}
_PARAGRAPHS = {*_HEADINGS, "p", "pre", "blockquote", "table", "hr", "dl", "figure"}
_LISTS = {"ul", "ol", "menu"}
_LINES = {*_LISTS, "li", "br", "tr", "dt", "dd", "div", "section", "article", "header", "footer"}
_LINES |= {"nav", "main", "aside", "form", "address", "caption", "figcaption", "details", "summary"}
_DEEPEST_INDENT = 8


class _PageReader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        # What is owed before the next word: line breaks, the mark of a heading or item, or a gap.
        self._breaks, self._mark, self._gap = 0, "", ""
        self._unseen: list[str] = []
        # The next number of each open list, or None where it has bullets.
        self._lists: list[int | None] = []
        self._link, self._link_start = "", 0
        self._is_preformatted, self._cells = False, 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        charge(2 + len(attrs))
        if tag in _UNSEEN and self._unseen[-1:] in ([], [tag]):
            self._unseen.append(tag)
        if self._unseen:
            return
        given = {name: (value or "").strip() for name, value in attrs}
        self._break_at(tag)
        if tag in _HEADINGS:
            self._mark = self._mark.partition("#")[0] + _HEADINGS[tag]
        elif tag in _LISTS:
            start = given.get("start", "")
            first = int(start) if re.fullmatch("[0-9]{1,9}", start) else 1
            self._lists.append(first if tag == "ol" else None)
        elif tag == "li":
            self._start_item()
        elif tag in ("td", "th"):
            self._start_cell()
        elif tag == "a":
            self._end_link()
            address = "".join(given.get("href", "").split())
            is_useful = not address.lower().startswith(("#", "javascript:", "data:"))
            self._link, self._link_start = address * is_useful, len(self.parts)
        elif tag == "img":
            self.handle_data(f" {given.get('alt', '')} ")
        elif tag == "sup":
            # Without its mark, 10<sup>6</sup> would read as 106.
            self.handle_data("^")
        self._is_preformatted |= tag == "pre"

    def handle_endtag(self, tag: str) -> None:
        if self._unseen:
            if tag == self._unseen[-1]:
                self._unseen.pop()
            return
        if tag == "a":
            self._end_link()
        elif tag in _LISTS and self._lists:
            self._lists.pop()
        elif tag == "li" or tag in _HEADINGS:
            self._mark = ""
        self._is_preformatted &= tag != "pre"
        self._break_at(tag)

    def handle_data(self, data: str) -> None:
        charge(1)
        if self._unseen:
            return
        if data[:1].isspace() and not self._is_preformatted:
            self._gap = " "
        if text := data if self._is_preformatted else " ".join(data.split()):
            before = "\n" * self._breaks + self._mark or self._gap
            self.parts += [before, text]
            self._breaks, self._mark = 0, ""
            self._gap = " " * (data[-1].isspace() and not self._is_preformatted)

    def parse_marked_section(self, i: int, report: int = 1) -> int:
        # Browsers take `<![` for a comment, where some Pythons raise an error.
        end = self.rawdata.find(">", i)
        return end + 1 if end >= 0 else -1

    def _break_at(self, tag: str) -> None:
        if tag in ("tr", "table"):
            self._cells = 0
        if tag in _PARAGRAPHS or tag in _LINES:
            self._gap = " "
            # A row stays on one line, whatever its cells hold.
            if not self._cells:
                self._breaks = max(self._breaks, 2 if tag in _PARAGRAPHS and not self._lists else 1)

    def _start_item(self) -> None:
        number = self._lists[-1] if self._lists else None
        indent = "  " * min(len(self._lists) - 1, _DEEPEST_INDENT)
        self._mark = indent + ("- " if number is None else f"{number}. ")
        if number is not None:
            self._lists[-1] = number + 1

    def _start_cell(self) -> None:
        if self._cells:
            self.handle_data(" | ")
        self._cells += 1

    def _end_link(self) -> None:
        words = self.parts[self._link_start + 1 :] if self._link else []
        if words and words != [self._link]:
            self.parts[self._link_start + 1] = f"[{words[0]}"
            self.parts.append(f"]({self._link})")
        self._link = ""


def _readable(page: str) -> str:
    reader = _PageReader()
    # The last tag flushes the text before it. `close()` would take quadratic time on broken tags.
    reader.feed(f"{page}<a>")
    return "".join(reader.parts).strip()


@expression_function("html_text", steps=10, chars=20, heavy=True)
def readable_page(page: TextOrNull) -> TextOrNull:
    return changed_text(page, _readable)
