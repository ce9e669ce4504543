"""Find the inputs and the response fields that a document marks as base64."""

import re

from toolc.ir import Schema
from toolc.openapi.responses import Field, Reply, kind_of

# Other fields in base64, such as keys, hashes and pictures, are never text.
_CONTENT = re.compile(
    r"(base64_?|encoded_)?((file|page|raw|message)_)?(contents?|data|body|text|payload|raw|source)"
    r"(_?(base64|b64|encoded))?"
)
_SAYS_BASE64 = re.compile(r"(?i)base[- ]?64")
_HEDGE = re.compile(r"(?i)\b(may|can|if|or|when|unless|optional(ly)?|either)\b")
_NOT_TEXT = re.compile(r"(?i)\b(image|picture|photo|pdf|audio|video|zip|binary|encrypted|uri|url)")


def holds_base64_text(words: str, schema: Schema) -> bool:
    """`words` is the field's name in snake_case."""
    description = str(schema.get("description", ""))
    if kind_of(schema) != "string" or not _CONTENT.fullmatch(words):
        return False
    sentences = [it for it in description.split(". ") if _SAYS_BASE64.search(it)]
    is_marked = schema.get("format") == "byte" or _SAYS_BASE64.search(words)
    is_said = bool(sentences) and not any(map(_HEDGE.search, sentences))
    return bool(is_marked or is_said) and not _NOT_TEXT.search(description)


def base64_fields(reply: Reply) -> list[tuple[str, ...]]:
    found, records = [], [reply.root]
    for record in records:
        children = reply.children(reply.item(record) if record.kind == "array" else record)
        # The runtime reads this field, and decodes only what it says is base64.
        has_encoding = any(child.path[-1] == "encoding" for child in children)
        for child in children:
            is_content = has_encoding and child.words == "content" and child.kind == "string"
            if is_content or holds_base64_text(child.words, child.schema):
                found.append(child.path)
            elif len(child.path) < 2 and _has_fields(child):
                records.append(child)
    return [path for path in found if "." not in "".join(path)]


def _has_fields(field: Field) -> bool:
    return field.kind in ("object", "array")
