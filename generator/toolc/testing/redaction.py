"""Redact credentials and secret arguments from recordings and traces."""

import base64
import html
import json
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from toolc.expressions.instrumentation import Site
from toolc.printer import snake_case
from toolc.runtime.csv_reader import split_csv
from toolc.runtime.errors import ArgumentError
from toolc.runtime.scalars import load_json
from toolc.runtime.schemas import Schema, reference_name
from toolc.runtime.validation.arguments import checked_arguments
from toolc.secret_names import is_flag, is_marked_secret, name_within, secret_kind

# A shorter value is a word, as in `token: USDT` or `session: morning`.
_TOKEN_CHARS = 10
_HEADER_LINES = 20
_MIXED = re.compile(r"(?=.*[0-9])(?=.*[A-Za-z]).{10,}")
# These say whether there is one, as in `secret: no`.
_ANSWER = re.compile(r"(?i)yes|no|true|false|on|off|none|null|[yn]|-?\d{1,2}")
_CARD_NUMBER = re.compile(
    r"(?<![\w.-])(?:3[47]\d\d([ -]?)\d{6}\1\d{5}"
    r"|(?:4\d|5[1-5]|2[2-7]|35|6\d)\d\d([ -]?)(?:\d{4}\2){2}\d{4})"
    r"(?![\w-]|\.\d)",
    re.ASCII,
)
_NAME = r"(?<![\w-])([\w-]{3,40})"
_OPENINGS = (
    r"<(?:[\w.-]{1,40}:)?([\w.-]{3,200}+)(?:\s[^<>]{0,400}+)?(?<!/)>\s*+",
    r"""<(?!input|button|select|a )\w{1,40} (?:name|key)=["']([\w.-]{3,200})["']"""
    r"[^<>]{0,400}+(?<!/)>\s*+",
    r"<(?:name|key)>([\w.-]{3,200})</\w{3,4}>\s*+<(?:value|string)>\s*+",
)
_CONTENTS = (r"(?=([^<>]{0,4000}[^<>\s]))", r"<!\[CDATA\[\s*+([\s\S]*?)(?:\]\]>|\Z)")
# A name and its value inside text: in a query, in JSON, as an attribute or a form's input, as an
# element, or as an element that an attribute or a neighbour names.
_NAMED = [
    re.compile(pattern)
    for pattern in (
        rf"""{_NAME}=(?=([^\s"'<>&;]+))""",
        rf"""{_NAME}(?:"\s*:\s*|["'] value=|=)"(?=((?:[^"\\]|\\.){{1,4000}}))""",
        rf"""{_NAME}(?:["'] value)?='(?=([^']{{1,4000}}))""",
        *(opening + content for opening in _OPENINGS for content in _CONTENTS),
    )
]
_COLUMN = re.compile(r" ?[\w.-]+( [\w.-]+){0,2} ?")
_SURELY = re.compile(
    r"(?<![\w-])eyJ[\w-]+\.[\w-]+\.[\w-]+|(?<=PRIVATE KEY-----)[\w\s+/=\\]+(?=-----END)"
)
# A port that is followed by a query, or by the next cell, is no password.
_IN_ADDRESS = re.compile(
    r"""(://[^\s/:"'<>[]{0,200}+:)(?!\d{1,5}[?#,;|]|blanked|\[secret\])([^\s/"'<>]{1,400})@"""
)
_NUMBER = re.compile(r"-?[0-9]+")
# These, and shorter words, turn up by chance.
_SMALL_NUMBER = re.compile(r"[0-9]{1,4}")
_DISTINCT_CHARS = 6
_RANDOM = re.compile(r"(?<![\w+-])(?=[\w+-]*\d)(?=[\w+-]*[A-Za-z])[\w+-]{24,}", re.ASCII)
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
# The content of a file.
_BYTES = ("base64", "sha256")


def redacted(
    test: dict[str, Any], whole: Any, known: Collection[str], keeps_length: bool
) -> tuple[dict[str, Any], list[str]]:
    """Return the test, and what to tell its author.

    Each credential has one stand-in wherever it occurs, so that the test still passes. `whole` is
    what the test was cut from, and may have the names that tell a credential from other text.
    `known` are texts that are secret wherever they stand.
    """
    places = _credential_places(test)
    kept = [(place, text) for place, _, text in _texts(test)]
    all_kept = "\0".join(text for _, text in kept)
    for found, home in _credential_places(whole).items():
        if found not in places and found in all_kept:
            for place in (place for place, text in kept if _is_copy(found, home, text, place)):
                places.setdefault(found, place)
    for secret in known:
        for place in (p for p, text in kept if any(s in text for s in _spellings(secret))):
            places.setdefault(secret, place)
    stand_ins = {
        value: _stand_in(value, number, keeps_length) for number, value in enumerate(places, 1)
    }
    changed = [*places.values(), *(place for place, text in kept if _IN_ADDRESS.search(text))]
    test = _with_stand_ins(test, stand_ins, known)
    suspects = [
        place
        for place, _, text in _texts(test)
        if any(_is_random(word) for word in _RANDOM.findall(text))
    ]
    notes = [f"Blanked what looks like a credential in {_listed(changed)}."] if changed else []
    if suspects:
        notes.append(f"Warning: {_listed(suspects)} may hold a secret, and was kept.")
    return test, notes


def without_credentials(value: Any, whole: Any, known: Collection[str]) -> Any:
    """For what is only shown, where no stand-in may pass for a real number."""
    found = enumerate(dict.fromkeys([*_credential_places([value, whole]), *known]), 1)
    return _with_stand_ins(value, {text: f"blanked-{number}" for number, text in found}, known)


def _credential_places(value: Any) -> dict[str, str]:
    places: dict[str, str] = {}
    for place, name, text in _texts(value):
        for found in _credentials(name, text):
            places.setdefault(found, place)
    return places


def _is_copy(credential: str, home: str, text: str, place: str) -> bool:
    if _SMALL_NUMBER.fullmatch(credential):
        return text == credential and home.rpartition(".")[2] == place.rpartition(".")[2]
    is_word = credential.isalpha() and len(credential) < _DISTINCT_CHARS
    return text == credential if is_word else credential in text


def _with_stand_ins(value: Any, stand_ins: dict[str, str], known: Collection[str]) -> Any:
    spelt = {
        spelling: stand_in
        for text, stand_in in stand_ins.items()
        for spelling in _spellings(text)
        if spelling.strip()
    }
    certain = {spelling for text in known for spelling in _spellings(text)}
    longest_first = sorted(spelt, key=len, reverse=True)
    pattern = re.compile("|".join(_pattern(text, text in certain) for text in longest_first))

    def changed(text: str) -> str:
        text = pattern.sub(lambda found: spelt[found[0]], text) if spelt else text
        return _IN_ADDRESS.sub(r"\1blanked@", text)

    return _replaced(value, changed)


def _spellings(text: str) -> tuple[str, ...]:
    """How it reads in and out of a URL and of XML, in a cell of CSV, in JSON and in base64."""
    data = text.encode(errors="replace")
    in_url = quote(data, safe=""), quote(data), quote_plus(data), unquote(text)
    in_xml = html.escape(text), html.escape(text, quote=False), html.unescape(text)
    in_json = json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1]
    return (
        text,
        *in_url,
        *in_xml,
        *in_json,
        text.replace('"', '""'),
        base64.b64encode(data).decode(),
    )


def _stand_in(value: str, number: int, keeps_length: bool) -> str:
    if _NUMBER.fullmatch(value):
        sign, digits = ("-" if value.startswith("-") else ""), len(value.lstrip("-"))
        return f"{sign}1{number:0{digits - 1 if keeps_length else 5}}"
    return f"blanked-{number}".ljust(len(value) * keeps_length, "x")


def _texts(value: Any, place: str = "", name: str = "") -> Iterator[tuple[str, str, str]]:
    if isinstance(value, dict):
        for key in (key for key in value if key not in _BYTES):
            # In `token: {value: ...}` and `{name: token, value: ...}`, the name stands apart.
            label = (value.get("name") or value.get("key")) if key == "value" else None
            named = label or name_within(name, str(key))
            yield from _texts(value[key], f"{place}.{key}".lstrip("."), str(named))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _texts(item, f"{place}[{index}]", name)
    elif type(value) is int or isinstance(value, str):
        yield place, name, str(value)


def _credentials(name: str, text: str) -> Iterator[str]:
    inside = (pair for pattern in _NAMED for pair in pattern.findall(text))
    for key, value in [(name, text), *inside, *_cells(text)]:
        if is_credential(key, value):
            yield re.sub(r"^(Bearer|Basic|Token) ", "", value)
    yield from (found[0] for found in _CARD_NUMBER.finditer(text) if _passes_luhn(found[0]))
    yield from _SURELY.findall(text)
    # One such as `postgres` or `guest` is a word too, and is redacted only in its address.
    for _, password in _IN_ADDRESS.findall(text):
        yield from (
            [password] if len(password) >= _DISTINCT_CHARS and not password.isalpha() else []
        )


def is_credential(name: str, value: str) -> bool:
    kind = secret_kind(name)
    if not (kind and value.strip()) or _ANSWER.fullmatch(value) or "[secret]" in value:
        return False
    if is_flag(name) and not _MIXED.fullmatch(value):
        return False
    if kind == "code":
        return True
    if kind == "password":
        return not re.fullmatch(r"-?\d{3}", value)
    return len(value) >= _TOKEN_CHARS and not (
        snake_case(name).endswith("session") and " " in value
    )


def _passes_luhn(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number) if digit.isdigit()]
    doubled = [sum(divmod(2 * digit, 10)) for digit in digits[1::2]]
    return (sum(digits[::2]) + sum(doubled)) % 10 == 0


def _cells(text: str) -> Iterator[tuple[str, str]]:
    """Yield the cells of text that may be CSV, each with the name of its column."""
    with suppress(ValueError):
        rows = split_csv(text, None, strict=False)[1] if "\n" in text else []
        # Where the header is unclear, a password is looked for under each line that may be it.
        for at, header in enumerate(rows[:_HEADER_LINES]):
            if at and not header.follows_blank_line and header.filled <= rows[at - 1].filled:
                continue
            for row in rows[at + 1 :]:
                for name, cell in zip(header.cells, row.cells, strict=False):
                    # One column under several words is more likely a sentence and the next line.
                    is_column = header.filled > 1 or len(name.split()) < 3
                    if is_column and _COLUMN.fullmatch(name) and cell not in ("", name):
                        yield name, cell


def _pattern(value: str, is_certain: bool) -> str:
    is_short = len(value) < (_DISTINCT_CHARS if is_certain else _TOKEN_CHARS)
    return rf"(?<!\w){re.escape(value)}(?!\w)" if is_short else re.escape(value)


def _replaced(value: Any, changed: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {k: v if k in _BYTES else _replaced(v, changed) for k, v in value.items()}
    if isinstance(value, list):
        return [_replaced(item, changed) for item in value]
    if type(value) is int:
        return int(text) if _NUMBER.fullmatch(text := changed(str(value))) else text
    return changed(value) if isinstance(value, str) else value


def _is_random(word: str) -> bool:
    longest = max(re.split("[_+-]", word), key=len)
    return len(longest) >= 12 and not longest.isalpha() and not _UUID.fullmatch(word)


def _listed(places: list[str]) -> str:
    places = [*dict.fromkeys(places)]
    return ", ".join(places[:5]) + (f" and {len(places) - 5} more" if places[5:] else "")


class SecretArguments:
    def __init__(
        self, given: Any, parameters: Schema, context: Mapping[str, tuple[Any, Schema]]
    ) -> None:
        """`context` has each context value with its schema."""
        # The secret values, as text.
        self.texts: dict[str, None] = {}
        # The arguments and variables that hold one, and the other values of the arguments.
        self._names: set[str] = set()
        self._harmless: set[str] = set()
        try:
            given = checked_arguments(given, parameters)
        except ArgumentError:
            # A call that is refused can be recorded too.
            with suppress(TypeError, ValueError):
                given = load_json(given)
        for name, value in given.items() if isinstance(given, dict) else ():
            self._add(name, {name: value}, parameters)
        for name, (value, schema) in context.items():
            self._add(name, value, schema)

    def follow(self, site: Site, value: Any) -> None:
        """Take text that an expression has computed from a secret for a secret too."""
        if site.role != "expression" or self._names.isdisjoint(re.findall(r"\w+", site.text)):
            return
        for text in _strings(value):
            if text.strip() and text not in self._harmless and text not in site.text:
                self.texts[text] = None
                if site.key == "let":
                    self._names.add(str(site.node.path[-1]))

    def _add(self, name: str, value: Any, schema: Schema) -> None:
        for text, is_secret in _values(name, value, [schema], schema.get("$defs", {}), False):
            if is_secret:
                self.texts[text] = None
                self._names.add(name)
            else:
                self._harmless.add(text)


def _values(
    name: str, value: Any, schemas: list[Any], definitions: Schema, is_marked: bool
) -> Iterator[tuple[str, bool]]:
    """Yield each plain value as text, with whether it is a secret."""
    schemas = _alternatives(schemas, definitions)
    is_marked = is_marked or any(map(is_marked_secret, schemas))
    if isinstance(value, dict):
        for key, item in value.items():
            inner = [
                s.get("properties", {}).get(key, s.get("additionalProperties")) for s in schemas
            ]
            yield from _values(name_within(name, key), item, inner, definitions, is_marked)
    elif isinstance(value, list):
        inner = [part for s in schemas for part in (s.get("items"), *s.get("prefixItems", ()))]
        for item in value:
            yield from _values(name, item, inner, definitions, is_marked)
    elif value is not None and not isinstance(value, bool) and str(value).strip():
        is_choice = any("enum" in schema or "const" in schema for schema in schemas)
        yield str(value), (is_marked or is_credential(name, str(value))) and not is_choice


def _alternatives(schemas: list[Any], definitions: Schema) -> list[Schema]:
    found: list[Schema] = []
    waiting = list(schemas)
    for schema in waiting:
        if isinstance(schema, dict) and schema not in found:
            found.append(schema)
            waiting += [part for key in ("anyOf", "oneOf", "allOf") for part in schema.get(key, ())]
            if "$ref" in schema:
                waiting.append(definitions.get(reference_name(schema)))
    return found


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
    elif isinstance(value, str):
        yield str(value)
