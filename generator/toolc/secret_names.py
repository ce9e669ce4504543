"""Tells from the name of a field, a column or an argument whether it holds a secret."""

import functools
import re
from typing import Literal

from toolc.printer import snake_case
from toolc.runtime.schemas import Schema, schema_types

# A password is secret whatever its value, and so is a code, which may be a small number. A token
# is long text. A handle, such as a `session_id`, may be a token or a mere id.
SecretKind = Literal["password", "code", "token", "handle"]

# These say in which form a secret is kept, as in `pass_crypt` or `password_confirmation`.
_FORM = (
    "again|b64|base64|bcrypt|check|cipher(_?text)?|clear|confirm(ation)?|crypt(ed)?|current|data"
    "|digest|enc|encoded|encrypted|hash(ed)?|header|hex|hint|iv|json|md5|new|old|pem|plain(_?text)?|raw"
    r"|repeat|salt|sha_?\d*|str(ing)?|te?xt|val(ue)?|\d"
)
_PASS_OWNER = (
    "account|admin|auth|crypted|current|db|encrypted|ftp|hashed|imap|key|ldap|login|mail|mysql|new"
    "|old|proxy|redis|root|sftp|smtp|sql|ssh|user|wifi"
)
_KEY_USE = (
    "account|activation|admin|aes|app|application|auth|client|consumer|crypto|decryption|encryption"
    "|hmac|licen[cs]e|master|primary_?access|recovery|reset|server|service|session|shared|sign|signing"
    "|ssh|ssl|stream|subscription|tls|totp|webhook|write"
)
_CODE_USE = (
    "2_?fa|access|activation|auth|authentication|authorization|backup|login|mfa|one_?time|recovery"
    "|reset|scratch|security|sms|tfa|two_?factor|unlock|verification|verify"
)
_NAMES: dict[SecretKind, str] = {
    "password": rf"\w*(pass_?(word|wd|wort|phrase)|secret)|(\w+_)?(pwd?|psk|passkey|mnemonic"
    rf"|({_PASS_OWNER})_?pass|(api|private|priv|secret|access)_?key|(seed|recovery|secret)_?phrase"
    r"|(security|secret)_answer|authentication_string|(key|remember|reset|activation)_(hash|digest))"
    r"|pass",
    "code": rf"(\w+_)?(pass_?code|m?pin(_?(code|number|block))?|puk|[th]?otp(_?(code|seed))?|cv[vc]"
    rf"|({_CODE_USE})_?code|(card|cc)_?(number|num|no)|(credit|debit)_?card|ssn"
    r"|social_security_number)|pan",
    "token": rf"\w*token|(\w+_)?(jwt|bearer|authorization|credential|cookie|salt|dsn|session_data"
    rf"|connection_?string|({_KEY_USE})_?key)|encrypted_\w+",
    "handle": r"(\w+_)?(session(_?id)?|sid|signature)",
}
_HARMLESS = re.compile(
    r"(^|_)(public|pub|publishable)_(\w+_)?key|(^|_)(map|gpio|location)_pin|^set_cookie$"
    r"|(page|paging|pagination|next|prev|cursor|continuation|sync|idempotency)\w*token"
    r"|(^|_)(max|min|num|total|input|output|prompt|completion|cached|reasoning)_(\w+_)?tokens"
)
_FLAG = re.compile(r"(has|is|can|use|need|require|allow|enable|show)s?_")
_PATTERNS = {kind: re.compile(rf"({names})s?(_?({_FORM}))*") for kind, names in _NAMES.items()}
# Within a record, these are named by the record, as in `token.value` or `card.number`.
_PARTS = frozenset("code current hash key new number old plain value".split())


@functools.lru_cache(maxsize=4096)
def secret_kind(name: str) -> SecretKind | None:
    words = snake_case(name[-80:])
    if _HARMLESS.search(words):
        return None
    return next((kind for kind, pattern in _PATTERNS.items() if pattern.fullmatch(words)), None)


def is_flag(name: str) -> bool:
    """Tell a name such as `has_password`, which says only whether there is one."""
    return _FLAG.match(snake_case(name)) is not None


def name_within(owner: str, key: str) -> str:
    """Return the name by which to judge the field `key` of a record named `owner`."""
    if key.lower() not in _PARTS:
        return key
    return owner if secret_kind(owner) else f"{owner}_{key}"


def is_marked_secret(schema: Schema) -> bool:
    return schema.get("format") == "password" or schema.get("writeOnly") is True


def holds_secret(name: str, schema: Schema) -> bool:
    """Judge by a name and a type, where no value is known."""
    if is_marked_secret(schema):
        return True
    types, kind = set(schema_types(schema)) - {"null"}, secret_kind(name)
    is_time = schema.get("format") in ("date", "date-time")
    if types == {"boolean"} or "enum" in schema or is_time or is_flag(name):
        return False
    # Alone, such a name says nothing, but the field's description may.
    is_vague = snake_case(name).rpartition("_")[2] in ("key", "value") and not _HARMLESS.search(
        name
    )
    if is_vague and re.search(r"(?i)\bsecret\b", str(schema.get("description"))):
        return True
    is_number = bool(types) and types <= {"integer", "number"}
    return kind in ("password", "code") or (kind == "token" and not is_number)
