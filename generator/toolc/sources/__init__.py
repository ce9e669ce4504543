"""Files as people save them, read into data that remembers where it came from."""

from toolc.sources.node import Node, Padded
from toolc.sources.reading import parse, read
from toolc.sources.text import TextFile, read_text

__all__ = ["Node", "Padded", "TextFile", "parse", "read", "read_text"]
