"""Read a YAML or JSON file, whichever its text is."""

import gc
import re
from pathlib import Path

from toolc.diagnostics import Diagnostic, Place
from toolc.sources.json_reader import parse_json
from toolc.sources.node import Node
from toolc.sources.text import read_text
from toolc.sources.yaml_reader import parse_yaml


def read(path: Path, named_at: Place | None = None, slips: list[Diagnostic] | None = None) -> Node:
    """Read a file. With `slips`, YAML that is valid but surely not meant is reported there."""
    return parse(path, read_text(path, named_at).text, slips)


def parse(path: Path, text: str, slips: list[Diagnostic] | None = None) -> Node:
    # The collector would rescan the growing tree again and again, and it holds no cycles.
    collecting = gc.isenabled()
    gc.disable()
    try:
        if path.suffix.lower() == ".json" and slips is None and re.match(r"\s*[\[{/]", text):
            return parse_json(path, text)
        return parse_yaml(path, text, slips)
    finally:
        if collecting:
            gc.enable()
