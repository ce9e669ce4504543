"""What an unquoted scalar means under YAML 1.2, with exact numbers."""

import re
from decimal import Decimal, InvalidOperation

from toolc.loader.node import Padded

_WORDS: dict[str, bool | None] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER = re.compile(
    r"(?P<padded>[-+]?0[0-9]{1,99}(\.[0-9]+)?)|(?P<whole>[-+]?[0-9]+)"
    r"|(?P<based>0x[0-9a-fA-F]{1,99}|0o[0-7]{1,99})"
    r"|[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?"
)
# Past what a float can hold a number has no use in a schema, and is costly to write out.
_MAX_DIGITS = 308


def plain_scalar(text: str) -> object:
    if text in _WORDS:
        return _WORDS[text]
    match = _NUMBER.fullmatch(text) if text[0] in "0123456789+-." else None
    if not match:
        return text
    if match["padded"]:
        return Padded(text)
    if match["based"]:
        return int(text, 0)
    return whole_number(text) if match["whole"] else fraction(text)


def whole_number(text: str) -> int | str:
    return int(text) if len(text) <= _MAX_DIGITS else text


def fraction(text: str) -> Decimal | str:
    try:
        number = Decimal(text)
    except InvalidOperation:
        return text
    return number if abs(number.adjusted()) < _MAX_DIGITS else text
