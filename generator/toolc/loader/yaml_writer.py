"""Writes YAML for people to edit, and adds to their files without touching what is there."""

import copy
import re
import textwrap
from decimal import Decimal
from typing import Any

import yaml

from toolc.diagnostics import Problem
from toolc.loader import Node, parse, read_text
from toolc.loader.text_files import edited_bytes, replace_file
from toolc.loader.yaml_scalars import plain_scalar
from toolc.runtime.scalars import number_text


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def ignore_aliases(self, data: Any) -> bool:
        return True


def _represent_text(dumper: _Dumper, text: str) -> yaml.Node:
    # PyYAML quotes by YAML 1.1's rules, and specs are read by 1.2's.
    is_ambiguous = type(plain_scalar(text)) is not str or "#" in text or text[:1] == "{"
    # A block that ends in a blank line would take in whatever blank lines follow it.
    is_block = "\n" in text and text.removesuffix("\n")[-1:] not in ("\n", "")
    style = "|" if is_block else '"' if is_ambiguous or "\n" in text else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


def _represent_decimal(dumper: _Dumper, number: Decimal) -> yaml.Node:
    text = number_text(number)
    return dumper.represent_scalar(f"tag:yaml.org,2002:{'float' if '.' in text else 'int'}", text)


_Dumper.add_representer(str, _represent_text)
_Dumper.add_representer(Decimal, _represent_decimal)


def to_yaml(value: Any, flow_leaves: bool = True) -> str:
    style = None if flow_leaves else False
    return yaml.dump(
        value,
        Dumper=_Dumper,
        sort_keys=False,
        allow_unicode=True,
        width=96,
        default_flow_style=style,
    )


def append_entries(block: Node, entries: Any, text: str | None = None) -> bool:
    """Add `entries`, written as `text`, to the end of a block mapping or list in its file.

    The file is changed only if it then reads as it did before, plus the entries.
    """
    file = read_text(block.source.file)
    children = [child for _, child in block.items()] or list(block)
    lines, first = file.text.removesuffix("\n").split("\n"), (children or [block])[0].key
    indent = len(first.source_line) - len(first.source_line.lstrip())
    end = (children or [block])[-1].key.line
    if not children:
        lines[end - 1], indent = re.sub(r": *(\[ *\]|\{ *\})", ":", lines[end - 1]), indent + 2
    for number, line in enumerate(lines[end:], end + 1):
        # A list under the last key may stand at that key's own indentation.
        is_item = isinstance(block.value, dict) and line.startswith(" " * indent + "- ")
        if is_item or (line.strip() and len(line) - len(line.lstrip()) > indent):
            end = number
        elif line.strip() and not line.lstrip().startswith("#"):
            break
    added = textwrap.indent(text or to_yaml(entries), " " * indent).rstrip("\n")
    edited = "\n".join([*lines[:end], added, *lines[end:], ""])
    expected = target = copy.deepcopy(parse(file.path, file.text).value)
    for key in block.path:
        target = target[key]
    target.update(entries) if isinstance(target, dict) else target.extend(entries)
    try:
        if parse(file.path, edited).value != expected:
            return False
    except Problem:
        return False
    replace_file(file.path, edited_bytes(file, edited))
    return True
