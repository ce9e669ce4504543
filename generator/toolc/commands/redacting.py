"""Takes undeclared credentials out of a recorded test, by their names and their looks."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from toolc.core.code import snake_case

_PASSWORD = re.compile(r"(^|_)(pass(word|wd|phrase)|pwd|secret|(api|private|secret|access)_?key)$")
_TOKEN = re.compile(
    r"(^|_)(token|jwt|session(_?(id|key))?|sid|authorization|credential|signature)$"
)
_POSITION = re.compile(r"page|next|cursor|continuation|sync")
# A shorter value is a word, as in `token: USDT` or `session: morning`.
_TOKEN_CHARS = 10
# A name and its value inside text: in a query, in JSON, as an element, or as a form's input.
_NAMED = re.compile(
    r"""(?<![\w-])([\w-]{3,40})(?:=|"\s*:\s*"|>|["'] value=["'])(?=([^\s"'<>&;]+))"""
)
_SURELY = re.compile(
    r"(?<![\w-])eyJ[\w-]+\.[\w-]+\.[\w-]+|(?<=PRIVATE KEY-----)[\w\s+/=\\]+(?=-----END)"
)
_RANDOM = re.compile(r"(?<![\w+-])(?=[\w+-]*\d)(?=[\w+-]*[A-Za-z])[\w+-]{24,}", re.ASCII)
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
# The content of a file.
_BYTES = ("base64", "sha256")


def redacted(test: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """Return the test, and what to tell its author.

    Each credential has one stand-in wherever it occurs, so that the test still passes.
    """
    places: dict[str, str] = {}
    for place, name, text in _texts(test):
        for found in _credentials(name, text):
            places.setdefault(found, place)
    stand_ins = {
        spelling: f"blanked-{number}"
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


def _texts(value: Any, place: str = "", name: str = "") -> Iterator[tuple[str, str, str]]:
    if isinstance(value, dict):
        for key in (key for key in value if key not in _BYTES):
            yield from _texts(value[key], f"{place}.{key}".lstrip("."), str(key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _texts(item, f"{place}[{index}]", name)
    elif isinstance(value, str):
        yield place, name, value


def _credentials(name: str, text: str) -> Iterator[str]:
    for key, value in [(name, text), *_NAMED.findall(text)]:
        words = snake_case(key)
        is_token = (
            _TOKEN.search(words) and not _POSITION.search(words) and len(value) >= _TOKEN_CHARS
        )
        if (is_token or _PASSWORD.search(words)) and value.strip() and "[secret]" not in value:
            yield re.sub(r"^(Bearer|Basic|Token) ", "", value)
    yield from _SURELY.findall(text)


def _pattern(value: str) -> str:
    is_short = len(value) < _TOKEN_CHARS
    return rf"(?<!\w){re.escape(value)}(?!\w)" if is_short else re.escape(value)


def _replaced(value: Any, pattern: re.Pattern[str], stand_ins: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {k: v if k in _BYTES else _replaced(v, pattern, stand_ins) for k, v in value.items()}
    if isinstance(value, list):
        return [_replaced(item, pattern, stand_ins) for item in value]
    return (
        pattern.sub(lambda found: stand_ins[found[0]], value) if isinstance(value, str) else value
    )


def _is_random(word: str) -> bool:
    longest = max(re.split("[_+-]", word), key=len)
    return len(longest) >= 12 and not longest.isalpha() and not _UUID.fullmatch(word)


def _listed(places: list[str]) -> str:
    places = [*dict.fromkeys(places)]
    return ", ".join(places[:5]) + (f" and {len(places) - 5} more" if places[5:] else "")
