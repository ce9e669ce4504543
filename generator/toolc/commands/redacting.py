"""Takes undeclared credentials out of a recorded test, by their names and their looks."""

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
# A name and its value inside text: in a query, in JSON, as an element, or as a form's input.
_NAMED = [
    re.compile(rf"(?<![\w-])([\w-]{{3,40}}){value}")
    for value in (
        r"""=(?=([^\s"'<>&;]+))""",
        r"""(?:"\s*:\s*|["'] value=|=)"(?=((?:[^"\\]|\\.){1,4000}))""",
        r"""["'] value='(?=([^']{1,4000}))""",
        r">\s*(?=([^<>]{0,4000}[^<>\s]))",
    )
]
_COLUMN = r" ?[\w-]+( [\w-]+)? ?"
_SURELY = re.compile(
    r"(?<![\w-])eyJ[\w-]+\.[\w-]+\.[\w-]+|(?<=PRIVATE KEY-----)[\w\s+/=\\]+(?=-----END)"
)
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
    places: dict[str, str] = {}
    for place, name, text in _texts(test):
        for found in _credentials(name, text):
            places.setdefault(found, place)
    kept = {text: place for place, _, text in reversed([*_texts(test)])}
    for found in (found for _, name, text in _texts(whole) for found in _credentials(name, text)):
        if found in kept:
            places.setdefault(found, kept[found])
    stand_ins = {
        spelling: _stand_in(value, number, keeps_length)
        for number, value in enumerate(places, 1)
        for spelling in (value, quote(value, safe=""))
    }
    if stand_ins:
        spellings = map(_pattern, sorted(stand_ins, key=len, reverse=True))
        test = _replaced(test, re.compile("|".join(spellings)), stand_ins)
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


def _stand_in(value: str, number: int, keeps_length: bool) -> str:
    if value.isdecimal():
        return f"1{number:0{len(value) - 1 if keeps_length else 5}}"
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
        if _FLAG.match(words) or _ANSWER.fullmatch(value) or "[secret]" in value:
            continue
        is_token = (
            _TOKEN.search(words) and not _POSITION.search(words) and len(value) >= _TOKEN_CHARS
        )
        if (is_token or _PASSWORD.search(words)) and value.strip():
            yield re.sub(r"^(Bearer|Basic|Token) ", "", value)
    yield from _SURELY.findall(text)


def _cells(text: str) -> Iterator[tuple[str, str]]:
    """Yield the cells of text that may be CSV, each with the name of its column."""
    with suppress(ValueError):
        for row in read_csv_reply(text) if "\n" in text else ():
            named = {name: cell for name, cell in row.items() if re.fullmatch(_COLUMN, name)}
            yield from ((name, str(cell)) for name, cell in named.items() if cell is not None)


def _pattern(value: str) -> str:
    is_short = len(value) < _TOKEN_CHARS
    return rf"(?<!\w){re.escape(value)}(?!\w)" if is_short else re.escape(value)


def _replaced(value: Any, pattern: re.Pattern[str], stand_ins: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {k: v if k in _BYTES else _replaced(v, pattern, stand_ins) for k, v in value.items()}
    if isinstance(value, list):
        return [_replaced(item, pattern, stand_ins) for item in value]
    if type(value) is int and str(value) in stand_ins:
        return int(stand_ins[str(value)])
    return (
        pattern.sub(lambda found: stand_ins[found[0]], value) if isinstance(value, str) else value
    )


def _is_random(word: str) -> bool:
    longest = max(re.split("[_+-]", word), key=len)
    return len(longest) >= 12 and not longest.isalpha() and not _UUID.fullmatch(word)


def _listed(places: list[str]) -> str:
    places = [*dict.fromkeys(places)]
    return ", ".join(places[:5]) + (f" and {len(places) - 5} more" if places[5:] else "")
