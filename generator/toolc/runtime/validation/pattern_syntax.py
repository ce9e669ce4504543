"""Rewrites an ECMA-262 pattern in the syntax that pydantic-core and `regex` share.

Whatever the two read differently, such as `\\w`, `.` and `$`, is spelled out.
"""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

_Ranges = list[tuple[int, int]]

_DEEPEST = 60
# `regex` writes out the least count of each repeat as it compiles.
_LONGEST_REQUIRED = 100_000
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
    r"|(?:[*+?]|\{[0-9]+(?:,[0-9]*)?\})\??|.",
    re.DOTALL,
)
_CLASS_TOKEN = re.compile(rf"{_PATTERN_ESCAPE}|.", re.DOTALL)
_COUNT = re.compile(r"([*+?]|\{([0-9]+)(?:,([0-9]*))?\})\??")
_SHORT_COUNTS = {"*": (0, 1), "+": (1, 2), "?": (0, 1)}
_WORD = "[0-9A-Z_a-z]"
# Each as pydantic-core and as `regex` spell it.
_ANCHORS = {
    r"\A": (r"\A", r"\A"),
    r"\Z": (r"\z", r"\Z"),
    r"\z": (r"\z", r"\Z"),
    r"\b": (r"(?-u:\b)", f"(?<={_WORD})(?!{_WORD})|(?<!{_WORD})(?={_WORD})"),
    r"\B": (r"(?-u:\B)", f"(?<={_WORD})(?={_WORD})|(?<!{_WORD})(?!{_WORD})"),
}


class Translation(NamedTuple):
    text: str
    # Its length in characters and classes, with every count written out.
    size: int
    # The classes that rest on an engine's Unicode tables: those with a property, or without case.
    unicode_classes: frozenset[str]


class _Atom(NamedTuple):
    text: str
    size: int = 1
    required: int = 1
    is_repeated: bool = False


@dataclass(eq=False, repr=False)
class _Group:
    opening: str
    flags: str
    atoms: list[_Atom] = field(default_factory=list)

    def closed(self) -> _Atom:
        text = "".join(atom.text for atom in self.atoms)
        size = sum(atom.size for atom in self.atoms)
        required = sum(atom.required for atom in self.atoms)
        return _Atom(f"{self.opening}{text})", max(size, 1), max(required, 1))


def translate_pattern(pattern: str, for_regex: bool) -> Translation:
    """Raises ValueError for a bad pattern."""
    groups = [_Group("(?:", "")]
    captures: list[str] = []
    unicode_classes = set()
    for token in _PATTERN_TOKEN.findall(pattern):
        group = groups[-1]
        if token in ("[", "\\"):
            raise ValueError(f"`{token}` is left open")
        if token[0] == "(":
            _open_group(token, groups, captures)
        elif token == ")":
            if len(groups) == 1:
                raise ValueError("a `)` closes nothing")
            groups.pop()
            groups[-1].atoms.append(group.closed())
        elif count := _COUNT.fullmatch(token):
            if not group.atoms or group.atoms[-1].text == "|":
                raise ValueError("nothing to repeat")
            group.atoms[-1] = _repeated(group.atoms[-1], count)
        elif token == "|":
            group.atoms.append(_Atom(token, 0, 0))
        elif token in ("^", "$") or token in _ANCHORS:
            group.atoms.append(_Atom(_anchor(token, group.flags, for_regex)))
        elif re.fullmatch(r"\\[1-9]|\\k<\w+>", token):
            group.atoms.append(_Atom(_back_reference(token, captures, group.flags)))
        else:
            text = _character_class(token, group.flags)
            if "i" in group.flags or "\\p" in text.lower():
                unicode_classes.add(text)
            group.atoms.append(_Atom(text))
    if len(groups) > 1:
        raise ValueError("a `(` is left open")
    whole = groups[0].closed()
    if whole.required > _LONGEST_REQUIRED:
        raise ValueError(f"its counts ask for over {_LONGEST_REQUIRED:,} characters")
    text = whole.text
    if for_regex and "(?i:[" in text:
        # `regex` guesses where a match can begin, and guesses wrongly if only a part ignores case.
        # A branch that could begin with any character, but always fails, prevents that.
        text = f"(?:|(?!)(?s:.)){text}"
    return Translation(text, whole.size, frozenset(unicode_classes))


def _open_group(token: str, groups: list[_Group], captures: list[str]) -> None:
    flags = groups[-1].flags
    if given := re.fullmatch(r"\(\?([a-z]+)[:)]", token):
        if unknown := given[1].strip("aimsu"):
            raise ValueError(f"the flag `{unknown[0]}` is unknown")
        if token.endswith(")"):
            groups[-1].flags += given[1]
            return
        flags, token = flags + given[1], "(?:"
    elif token == "(" or token.endswith(">"):
        captures.append(token[3:-1])
        token = "("
    if len(groups) > _DEEPEST:
        raise ValueError("it is nested too deeply")
    groups.append(_Group(token, flags))


def _repeated(atom: _Atom, count: re.Match[str]) -> _Atom:
    if count[1] in _SHORT_COUNTS:
        least, written_out = _SHORT_COUNTS[count[1]]
    else:
        least = int(count[2])
        written_out = least + 1 if count[3] == "" else int(count[3] or least)
    if least > written_out:
        raise ValueError("a count runs backwards")
    # To `regex`, the `+` of `a*+` would mean that nothing is given back.
    text = f"(?:{atom.text})" if atom.is_repeated else atom.text
    return _Atom(text + count[0], atom.size * written_out, atom.required * max(least, 1), True)


def _anchor(token: str, flags: str, for_regex: bool) -> str:
    if token in ("^", "$") and "m" in flags:
        return f"(?m:{token})"
    for_core, for_module = _ANCHORS[{"^": r"\A", "$": r"\z"}.get(token, token)]
    return f"(?:{for_module if for_regex else for_core})"


def _back_reference(token: str, captures: list[str], flags: str) -> str:
    if token[1] == "k":
        number = captures.index(token[3:-1]) + 1 if token[3:-1] in captures else 0
    else:
        number = int(token[1])
    if not 0 < number <= len(captures):
        raise ValueError("a back-reference names no earlier group")
    # A group that took no part matches the empty text.
    return f"(?{'i' if 'i' in flags else ''}:(?({number})\\g<{number}>))"


def _character_class(token: str, flags: str) -> str:
    if token == ".":
        token = "[^]" if "s" in flags else r"[^\n\r\u2028\u2029]"
    is_negated = token.startswith("[^")
    body = token[1:-1].removeprefix("^") if token[0] == "[" else token
    tokens, members = _CLASS_TOKEN.findall(body), []
    while tokens:
        member = _class_member(tokens.pop(0), flags)
        # Beside a class such as `\w`, a hyphen stands for itself.
        if isinstance(member, int) and len(tokens) > 1 and tokens[0] == "-":
            last = _class_member(tokens[1], flags)
            if isinstance(last, int):
                if last < member:
                    raise ValueError("a range runs backwards")
                member, tokens = _range_text([(member, last)]), tokens[2:]
        members.append(_range_text([(member, member)]) if isinstance(member, int) else member)
    if not any(members):
        is_negated, members = not is_negated, [_range_text([(0, _LAST_POINT)])]
    text = f"[{'^' if is_negated else ''}{''.join(members)}]"
    return f"(?i:{text})" if "i" in flags else text


def _class_member(token: str, flags: str) -> int | str:
    """Return a code point, or the members of a class as text."""
    if len(token) == 1:
        return ord(token)
    letter, rest = token[1], token[2:].strip("{}")
    if letter == "W" and "i" in flags:
        # The long s and the Kelvin sign would bring in `s` and `k`.
        return _range_text(_bounds(_CLASS_ESCAPES["w"] + "\u017f\u017f\u212a\u212a"), True)
    if letter in "dswDSW":
        return _range_text(_bounds(_CLASS_ESCAPES[letter.lower()]), letter.isupper())
    if letter in "pP" and rest in _POSIX_CLASSES:
        return _range_text(_bounds(_POSIX_CLASSES[rest]), letter == "P")
    if letter in "pP" and rest:
        if not re.fullmatch(r"[\w =-]+", rest):
            raise ValueError(f"the Unicode property `{rest}` is unknown")
        return token
    if letter in "ux" and rest:
        if "\\" in rest:
            return ord(bytes.fromhex(rest.replace("\\u", "")).decode("utf-16-be"))
        return min(int(rest, 16), _LAST_POINT)
    if letter == "c" and rest:
        return ord(rest) % 32
    return ord(_CONTROL_ESCAPES.get(letter, letter))


def _bounds(pairs: str) -> _Ranges:
    return [(ord(first), ord(last)) for first, last in zip(pairs[::2], pairs[1::2], strict=True)]


def _range_text(ranges: _Ranges, inverted: bool = False) -> str:
    if inverted:
        starts = [0, *(last + 1 for _, last in ranges)]
        ends = [*(first - 1 for first, _ in ranges), _LAST_POINT]
        ranges = list(zip(starts, ends, strict=True))
    # Text holds no surrogates, and pydantic's engine refuses to name one.
    halves = [part for a, b in ranges for part in ((a, min(b, 0xD7FF)), (max(a, 0xE000), b))]
    return "".join(f"\\U{first:08x}-\\U{last:08x}" for first, last in halves if first <= last)
