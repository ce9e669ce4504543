"""Follows `$ref` within and between local files. It never touches the network."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

from toolc.diagnostics import Problem, did_you_mean
from toolc.loader import URL_INDEX, Node, read


class References:
    def __init__(self, root: Node) -> None:
        self._root = root
        self._files = {os.path.abspath(root.source.file): root}
        self._targets: dict[tuple[object, str], Node] = {}
        self._identified: dict[object, dict[str, Node]] = {}
        index = root.beside(URL_INDEX)
        listed = read(index).items() if index.is_file() else []
        self._downloaded = {url: str(name.value) for url, name in listed}

    def follow(self, node: Node) -> Node:
        """Return what a parameter, body, reply or path item stands for."""
        seen, description = set(), node.get("description")
        while isinstance(node.get("$ref"), str):
            if (node.source, node.path) in seen:
                raise Problem("reference", "its references go round in a circle", node["$ref"])
            seen.add((node.source, node.path))
            node = self.target(node["$ref"])
        if seen and description and isinstance(node.value, dict):
            return node.holding({**node.value, "description": description})
        return node

    def target(self, reference: Node) -> Node:
        key = (reference.source, reference.value)
        if key not in self._targets:
            address, _, fragment = str(reference.value).strip().partition("#")
            self._targets[key] = self._inside(self._file(address, reference), fragment, reference)
        return self._targets[key]

    def _file(self, address: str, reference: Node) -> Node:
        here = self._files[os.path.abspath(reference.source.file)]
        if not address:
            return here
        own = self._root.text("$self")
        if own and urljoin(own, address) == own:
            return self._root
        if own and urljoin(own, address).startswith(urljoin(own, ".")):
            address = urljoin(own, address).removeprefix(urljoin(own, "."))
        urls = [url for url, name in self._downloaded.items() if name == here.source.file.name]
        name = self._downloaded.get(urldefrag(urljoin(urls[0] if urls else "", address)).url)
        path = self._root.beside(name) if name else reference.beside(unquote(address))
        if os.path.abspath(path) not in self._files:
            if not os.path.isfile(path) and address in self._identifiers(here):
                return self._identifiers(here)[address]
            self._files[os.path.abspath(path)] = self._read(path, name or address, reference)
        return self._files[os.path.abspath(path)]

    @staticmethod
    def _read(path: Path, address: str, reference: Node) -> Node:
        if urlsplit(address).scheme or unquote(address).startswith(("/", "\\")):
            message = f"it refers to `{address}`, and a build reads only files beside the document"
            help = "`toolc import URL` downloads a document with all that it refers to."
            raise Problem("reference", message, reference, help)
        try:
            return read(path, reference)
        except Problem as problem:
            found = problem.diagnostic
            message = f"it refers to `{address}`. {found.message.rstrip('.')}"
            raise Problem("reference", message, found.place, found.help) from None

    def _inside(self, node: Node, fragment: str, reference: Node) -> Node:
        if fragment and not fragment.startswith("/"):
            if f"#{fragment}" in self._identifiers(node):
                return self._identifiers(node)[f"#{fragment}"]
            fragment = f"/{fragment}"
        for token in fragment.split("/")[1:]:
            spellings = [t.replace("~1", "/").replace("~0", "~") for t in (unquote(token), token)]
            key: Any = next((name for name in spellings if name in node), None)
            if isinstance(node.value, list) and token.isdecimal() and len(token) < 9:
                key = int(token) if int(token) < len(node.value) else None
            if key is None:
                hint = did_you_mean(
                    spellings[0], node.value if isinstance(node.value, dict) else ()
                )
                message = f"it refers to `{reference.value}`, which does not exist"
                raise Problem("reference", message, reference, hint.strip() or "Fix the reference.")
            node = node[key]
        return node

    def _identifiers(self, root: Node) -> dict[str, Node]:
        """Find the schemas of a file that name themselves with `$id` or `$anchor`."""
        if root.source not in self._identified:
            found = self._identified[root.source] = {}
            text = root.source.text
            for node in every_mapping(root) if "$id" in text or "$anchor" in text else ():
                found |= {node.text("$id"): node, f"#{node.text('$anchor')}": node}
        return self._identified[root.source]


def every_mapping(root: Node) -> Iterator[Node]:
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if isinstance(node.value, dict):
            yield node
        children = [child for _, child in node.items()] or node
        waiting += [child for child in children if isinstance(child.value, dict | list)]
