"""Read a YAML or JSON file, whichever its text is."""

import gc
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from toolc.diagnostics import Diagnostic, Place
from toolc.loader.json_reader import parse_json
from toolc.loader.node import Node
from toolc.loader.text_files import read_text
from toolc.loader.yaml_reader import parse_yaml


def read(path: Path, named_at: Place | None = None, hints: list[Diagnostic] | None = None) -> Node:
    """Read a file. With `slips`, YAML that is valid but surely not meant is reported there."""
    return parse(path, read_text(path, named_at).text, hints)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Parsing and building make millions of objects and free few, so collecting is all cost."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            # This ages all that was made at a stroke. The next collection would walk it as young.
            gc.freeze()
            gc.unfreeze()
            gc.enable()


@collector_paused()
def parse(path: Path, text: str, hints: list[Diagnostic] | None = None) -> Node:
    if path.suffix.lower() == ".json" and hints is None and re.match(r"\s*[\[{/]", text):
        return parse_json(path, text)
    return parse_yaml(path, text, hints)
