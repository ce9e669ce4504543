"""JSON Schema's ECMA-262 patterns, run by engines that speak other dialects.

pydantic's engine takes linear time on any text, so it is tried first. Python's takes over for
look-around and back-references, which only it has.
"""

import functools
import re
import unicodedata
import warnings
from collections.abc import Callable

from pydantic_core import SchemaError, SchemaValidator

_Ranges = list[tuple[int, int]]

_LAST_POINT = 0x10FFFF
_CLASS_ESCAPES = {
    "d": "09",
    "w": "09AZ__az",
    "s": "\t\r  \xa0\xa0\u1680\u1680\u2000\u200a\u2028\u2029\u202f\u202f\u205f\u205f\u3000\u3000",
}
# Documents written from Java code use its POSIX names.
_POSIX_CLASSES = {
    "ASCII": "\x00\x7f",
    "Alnum": "09AZaz",
    "Alpha": "AZaz",
    "Blank": "\t\t  ",
    "Cntrl": "\x00\x1f\x7f\x7f",
    "Digit": "09",
    "Graph": "!~",
    "Lower": "az",
    "Print": " ~",
    "Punct": "!/:@[`{~",
    "Space": "\t\r  ",
    "Upper": "AZ",
    "XDigit": "09AFaf",
}
_CONTROL_ESCAPES = {"t": "\t", "n": "\n", "v": "\v", "f": "\f", "r": "\r", "0": "\0", "b": "\b"}
_PATTERN_ESCAPE = (
    r"\\[pP]\{[^}]*\}|\\[ux]\{[0-9a-fA-F]{1,6}\}|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w"
    r"|\\u[0-9a-fA-F]{4}|\\x[0-9a-fA-F]{2}|\\c[A-Za-z]|\\k<\w+>|\\."
)
_PATTERN_TOKEN = re.compile(
    rf"{_PATTERN_ESCAPE}|\[(?:\\.|[^\\\]])*\]|\(\?<\w+>|\(\?(?:[:=!]|<[=!]|[a-z]+[):])"
    r"|\{[0-9]+(?:,[0-9]*)?\}|.",
    re.DOTALL,
)
_CLASS_TOKEN = re.compile(rf"{_PATTERN_ESCAPE}|.", re.DOTALL)


@functools.lru_cache(maxsize=1024)
def matcher(pattern: str) -> Callable[[str], bool]:
    """Return a test for whether a text holds a match. Raises ValueError for a bad pattern."""
    try:
        linear = SchemaValidator({"type": "str", "pattern": _translate(pattern, for_python=False)})
    except SchemaError:
        pass
    else:
        return linear.isinstance_python
    try:
        with warnings.catch_warnings(action="ignore"):
            compiled = re.compile(_translate(pattern, for_python=True), re.ASCII)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(getattr(error, "msg", "it is too large")) from None
    return lambda text: compiled.search(text) is not None


def _translate(pattern: str, for_python: bool) -> str:
    end = r"\Z" if for_python else r"\z"
    fixed = {"$": end, r"\z": end, r"\Z": end, r"\A": r"\A"}
    fixed["."] = "." if "(?s" in pattern else r"[^\n\r\u2028\u2029]"
    for boundary in (r"\b", r"\B"):
        fixed[boundary] = boundary if for_python else f"(?-u:{boundary})"
    parts = []
    for token in _PATTERN_TOKEN.findall(pattern):
        if token in fixed:
            parts.append(fixed[token])
        elif token in ("[", "\\"):
            raise ValueError(f"`{token}` is left open")
        elif token[0] == "[":
            parts.append(_translate_class(token[1:-1], for_python))
        elif named := re.fullmatch(r"\(\?<(\w+)>|\\k<(\w+)>", token):
            parts.append(f"(?P<{named[1]}>" if named[1] else f"(?P={named[2]})")
        elif re.fullmatch(r"[()|*+?^]|\(\?.+|\{.+\}|\\[1-9]", token):
            parts.append(token)
        else:
            parts.append(_translate_class(token, for_python))
    return "".join(parts)


def _translate_class(body: str, for_python: bool) -> str:
    negated = body.startswith("^")
    tokens, members = _CLASS_TOKEN.findall(body[negated:]), []
    while tokens:
        member = _class_member(tokens.pop(0), for_python)
        # Beside a class such as `\w`, a hyphen stands for itself.
        if isinstance(member, int) and len(tokens) > 1 and tokens[0] == "-":
            last = _class_member(tokens[1], for_python)
            if isinstance(last, int):
                if last < member:
                    raise ValueError("a range runs backwards")
                member, tokens = _range_text([(member, last)]), tokens[2:]
        members.append(_range_text([(member, member)]) if isinstance(member, int) else member)
    if not any(members):
        negated, members = not negated, [_range_text([(0, _LAST_POINT)])]
    return f"[{'^' * negated}{''.join(members)}]"


def _class_member(token: str, for_python: bool) -> int | str:
    """Return a code point, or the ranges of a class as text."""
    if len(token) == 1:
        return ord(token)
    letter, rest = token[1], token[2:].strip("{}")
    if letter.lower() in _CLASS_ESCAPES:
        return _range_text(_bounds(_CLASS_ESCAPES[letter.lower()]), letter.isupper())
    if letter in "pP" and rest in _POSIX_CLASSES:
        return _range_text(_bounds(_POSIX_CLASSES[rest]), letter == "P")
    if letter in "pP" and rest:
        return _range_text(_category(rest), letter == "P") if for_python else token
    if letter in "ux" and rest:
        if "\\" in rest:
            return ord(bytes.fromhex(rest.replace("\\u", "")).decode("utf-16-be"))
        return min(int(rest, 16), _LAST_POINT)
    if letter == "c" and rest:
        return ord(rest) % 32
    return ord(_CONTROL_ESCAPES.get(letter, letter))


def _bounds(pairs: str) -> _Ranges:
    return [(ord(first), ord(last)) for first, last in zip(pairs[::2], pairs[1::2], strict=True)]


@functools.cache
def _category(name: str) -> _Ranges:
    name = {"Letter": "L", "Number": "N"}.get(name, name.rpartition("=")[2])
    if not re.fullmatch("[LMNPSZC][a-z]?", name):
        raise ValueError(f"the Unicode property `{name}` is not supported here")
    marks = bytes(unicodedata.category(chr(point)).startswith(name) for point in range(0x32400))
    return [(run.start(), run.end() - 1) for run in re.finditer(b"\x01+", marks)]


def _range_text(ranges: _Ranges, inverted: bool = False) -> str:
    if inverted:
        starts = [0, *(last + 1 for _, last in ranges)]
        ends = [*(first - 1 for first, _ in ranges), _LAST_POINT]
        ranges = list(zip(starts, ends, strict=True))
    # Text holds no surrogates, and pydantic's engine refuses to name one.
    halves = [part for a, b in ranges for part in ((a, min(b, 0xD7FF)), (max(a, 0xE000), b))]
    return "".join(f"\\U{first:08x}-\\U{last:08x}" for first, last in halves if first <= last)
