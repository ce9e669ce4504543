"""Files as people save them, read into data that remembers where it came from."""

from toolc.core.sources.node import Node, Padded
from toolc.core.sources.reading import parse, read
from toolc.core.sources.text import TextFile, UnknownEncoding, read_text

# Beside downloaded documents, this file maps each URL to the file that holds it.
URL_INDEX = "toolc-urls.json"

__all__ = [
    "URL_INDEX",
    "Node",
    "Padded",
    "TextFile",
    "UnknownEncoding",
    "parse",
    "read",
    "read_text",
]
