"""Read YAML, JSON, TOML and CSV files into data that keeps its source positions."""

from toolc.loader.node import Node, Padded
from toolc.loader.parse import parse, read
from toolc.loader.text_files import TextFile, UnknownEncoding, read_text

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
