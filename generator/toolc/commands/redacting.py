"""Takes undeclared credentials out of a recorded test, by their names and their looks."""

import html
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from toolc.core.code import snake_case
from toolc.runtime.http.replies import read_csv_reply

_PASSWORD = re.compile(r"(^|_)(pass(word|wd|phrase)|pwd|secret|(api|private|secret|access)_?key)$")
_TOKEN = re.compile(
    r"(^|_)(token|jwt|session(_?(id|key))?|sid|authorization|credential|signature)$"
)
_POSITION = re.compile(r"page|next|cursor|continuation|sync")
# A shorter value is a word, as in `token: USDT` or `session: morning`.
_TOKEN_CHARS = 10
# These say whether there is one, as in `has_password` or `secret: no`.
_FLAG = re.compile(r"(has|is|use|need|require)s?_")
_ANSWER = re.compile(r"(?i)yes|no|true|false|on|off|none|null|[yn]|-?\d{1,3}")
_NAME = r"(?<![\w-])([\w-]{3,40})"
_OPENINGS = (
    r"<(?:\w{1,40}:)?([\w.-]{3,40}+)(?:\s[^<>]{0,400}+)?(?<!/)>\s*+",
    r"""<(?!input)\w{1,40} (?:name|key)=["']([\w.-]{3,40})["']>\s*+""",
)
_CONTENTS = (r"(?=([^<>]{0,4000}[^<>\s]))", r"<!\[CDATA\[\s*+([\s\S]*?)(?:\]\]>|\Z)")
# A name and its value inside text: in a query, in JSON, as an attribute or a form's input, as an
# element, or as an element that an attribute names.
_NAMED = [
    re.compile(pattern)
    for pattern in (
        rf"""{_NAME}=(?=([^\s"'<>&;]+))""",
        rf"""{_NAME}(?:"\s*:\s*|["'] value=|=)"(?=((?:[^"\\]|\\.){{1,4000}}))""",
        rf"""{_NAME}(?:["'] value)?='(?=([^']{{1,4000}}))""",
        *(opening + content for opening in _OPENINGS for content in _CONTENTS),
    )
]
_COLUMN = re.compile(r" ?[\w.-]+( [\w.-]+){0,4} ?")
_SURELY = re.compile(
    r"(?<![\w-])(eyJ[\w-]+\.[\w-]+\.[\w-]+)|(?<=PRIVATE KEY-----)([\w\s+/=\\]+)(?=-----END)"
    r"""|://[^\s/:@"'<>]{0,200}:([^\s/@"'<>]{1,400})@"""
)
_NUMBER = re.compile(r"-?[0-9]+")
# A shorter number or word turns up by chance.
_DISTINCT_CHARS = 6
_RANDOM = re.compile(r"(?<![\w+-])(?=[\w+-]*\d)(?=[\w+-]*[A-Za-z])[\w+-]{24,}", re.ASCII)
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
# The content of a file.
_BYTES = ("base64", "sha256")


def redacted(
    test: dict[str, Any], whole: Any = None, keeps_length: bool = False
) -> tuple[dict[str, Any], list[str]]:
    """Return the test, and what to tell its author.

    Each credential has one stand-in wherever it occurs, so that the test still passes. `whole` is
    what the test was cut from, and may have the names that tell a credential from other text.
    """
    places = _credential_places(test)
    kept = [(place, text) for place, _, text in _texts(test)]
    all_kept = "\0".join(text for _, text in kept)
    for found, home in _credential_places(whole).items():
        if found not in places and found in all_kept:
            for place in (place for place, text in kept if _is_copy(found, home, text, place)):
                places.setdefault(found, place)
    stand_ins = {
        value: _stand_in(value, number, keeps_length) for number, value in enumerate(places, 1)
    }
    test = _with_stand_ins(test, stand_ins)
    suspects = [
        place
        for place, _, text in _texts(test)
        if any(_is_random(word) for word in _RANDOM.findall(text))
    ]
    notes = [f"Blanked what looks like a credential in {_listed([*places.values()])}."] * bool(
        places
    )
    notes += [f"Warning: {_listed(suspects)} may hold a secret, and was kept."] * bool(suspects)
    return test, notes


def blanked(value: Any) -> Any:
    """For what is only shown, where no stand-in may pass for a real number."""
    found = enumerate(_credential_places(value), 1)
    return _with_stand_ins(value, {text: f"blanked-{number}" for number, text in found})


def _credential_places(value: Any) -> dict[str, str]:
    places: dict[str, str] = {}
    for place, name, text in _texts(value):
        for found in _credentials(name, text):
            places.setdefault(found, place)
    return places


def _is_copy(credential: str, home: str, text: str, place: str) -> bool:
    if len(credential) >= _DISTINCT_CHARS:
        return credential in text
    is_same_field = home.rpartition(".")[2] == place.rpartition(".")[2]
    return text == credential and (is_same_field or not _NUMBER.fullmatch(text))


def _with_stand_ins(value: Any, stand_ins: dict[str, str]) -> Any:
    spelt = {
        spelling: stand_in
        for text, stand_in in stand_ins.items()
        for spelling in (text, quote(text, safe=""), text.replace('"', '""'), html.unescape(text))
        if spelling.strip()
    }
    pattern = "|".join(map(_pattern, sorted(spelt, key=len, reverse=True)))
    return _replaced(value, re.compile(pattern), spelt) if spelt else value


def _stand_in(value: str, number: int, keeps_length: bool) -> str:
    if _NUMBER.fullmatch(value):
        sign, digits = "-" * value.startswith("-"), len(value.lstrip("-"))
        return f"{sign}1{number:0{digits - 1 if keeps_length else 5}}"
    return f"blanked-{number}".ljust(len(value) * keeps_length, "x")


def _texts(value: Any, place: str = "", name: str = "") -> Iterator[tuple[str, str, str]]:
    if isinstance(value, dict):
        for key in (key for key in value if key not in _BYTES):
            # In `token: {value: ...}` and `{name: token, value: ...}`, the name stands apart.
            named = value.get("name") or value.get("key") or name if key == "value" else key
            yield from _texts(value[key], f"{place}.{key}".lstrip("."), str(named))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _texts(item, f"{place}[{index}]", name)
    elif type(value) is int or isinstance(value, str):
        yield place, name, str(value)


def _credentials(name: str, text: str) -> Iterator[str]:
    inside = (pair for pattern in _NAMED for pair in pattern.findall(text))
    for key, value in [(name, text), *inside, *_cells(text)]:
        words = snake_case(key)
        is_flag = _FLAG.match(words) and not re.search("[0-9]", value)
        if is_flag or _ANSWER.fullmatch(value) or "[secret]" in value:
            continue
        is_token = (
            _TOKEN.search(words) and not _POSITION.search(words) and len(value) >= _TOKEN_CHARS
        )
        if (is_token or _PASSWORD.search(words)) and value.strip():
            yield re.sub(r"^(Bearer|Basic|Token) ", "", value)
    found = map("".join, _SURELY.findall(text))
    yield from (value for value in found if "[secret]" not in value)


def _cells(text: str) -> Iterator[tuple[str, str]]:
    """Yield the cells of text that may be CSV, each with the name of its column."""
    with suppress(ValueError):
        for row in read_csv_reply(text) if "\n" in text else ():
            for name, cell in row.items():
                # One column under several words is more likely a sentence and the line below it.
                is_column = _COLUMN.fullmatch(name) and (len(row) > 1 or len(name.split()) < 3)
                yield from [(name, str(cell))] if is_column and cell is not None else ()


def _pattern(value: str) -> str:
    is_short = len(value) < _TOKEN_CHARS
    return rf"(?<!\w){re.escape(value)}(?!\w)" if is_short else re.escape(value)


def _replaced(value: Any, pattern: re.Pattern[str], stand_ins: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {k: v if k in _BYTES else _replaced(v, pattern, stand_ins) for k, v in value.items()}
    if isinstance(value, list):
        return [_replaced(item, pattern, stand_ins) for item in value]
    if type(value) is int and str(value) in stand_ins:
        stand_in = stand_ins[str(value)]
        return int(stand_in) if _NUMBER.fullmatch(stand_in) else stand_in
    return (
        pattern.sub(lambda found: stand_ins[found[0]], value) if isinstance(value, str) else value
    )


def _is_random(word: str) -> bool:
    longest = max(re.split("[_+-]", word), key=len)
    return len(longest) >= 12 and not longest.isalpha() and not _UUID.fullmatch(word)


def _listed(places: list[str]) -> str:
    places = [*dict.fromkeys(places)]
    return ", ".join(places[:5]) + (f" and {len(places) - 5} more" if places[5:] else "")
