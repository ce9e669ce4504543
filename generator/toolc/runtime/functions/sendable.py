"""Keeps the sentence that describes a file from being sent in the file's place."""

from ..call.state import CURRENT_CALL
from ..data.errors import ToolError


def text_to_send(text: str) -> str:
    call = CURRENT_CALL.get(None)
    if call and call.described:
        lowered = text.lower()
        if "binary data (" in lowered and any(words in lowered for words in call.described):
            raise ToolError("A file's description would be sent in its place. Pass on the file.")
    return text
