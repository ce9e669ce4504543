"""What a text costs a model. Each has a tokenizer of its own, so this is an estimate."""

from toolc.runtime.scalars import dump_json

_BYTES_PER_TOKEN = 4


def text_tokens(text: str) -> int:
    size = len(text) if text.isascii() else len(text.encode(errors="replace"))
    return -(-size // _BYTES_PER_TOKEN)


def tokens(value: object) -> int:
    """Estimate the cost of a value as compact JSON."""
    return text_tokens(dump_json(value))
