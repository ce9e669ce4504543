"""Reuses a compiled tool while its own spec and the project's shared parts stay the same.

To be cached, a tool is compiled in a workspace that holds only what the key covers. If it needs
more, such as another tool, a file or a document, or if it has findings, it is compiled in the
usual way each time.
"""

import io
import pickle
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from toolc.cache import Cache, file_digest
from toolc.compiler.tools import written_tool
from toolc.compiler.workspace import AlreadyReported, Workspace
from toolc.diagnostics import Problem, Span
from toolc.ir import Service, Tool
from toolc.loader import Node
from toolc.loader.node import Source
from toolc.loader.text_files import observing_reads
from toolc.printer import Source as SourceCode

HandlerWriter = Callable[[Tool, Mapping[str, Service]], SourceCode]


class _NotSelfContained(Exception):
    pass


def _refuse(_: object) -> Any:
    raise _NotSelfContained


class ToolCache:
    def __init__(self, cache: Cache, write_handler: HandlerWriter) -> None:
        self._cache = cache
        self._write_handler = write_handler
        self._files: dict[Path, str] = {}

    def note_input(self, path: Path) -> None:
        # A folder is read only to find the specs in it, which the key holds themselves.
        if path not in self._files and not path.is_dir():
            self._files[path] = file_digest(path)

    def open(self, workspace: Workspace) -> None:
        """Take the shared parts, once they have been compiled."""
        specs = workspace.specs
        sections = {**specs.sections, "tools": {}}
        services = {name: replace(it, document=None) for name, it in workspace.services.items()}
        self._shared = replace(
            workspace, specs=replace(specs, sections=sections, roots=[]), services=services
        )
        self._called = workspace.called_tools
        spec_files = {root.source.file for root in specs.roots}
        self._shared_key = self._cache.key(
            {
                k: [(n, it.source.file, it.value) for n, it in v.items()]
                for k, v in sections.items()
            },
            [(path, seen) for path, seen in self._files.items() if path not in spec_files],
            (specs.base, workspace.output),
        )

    def tool(self, name: str, node: Node) -> Tool | None:
        # A caller needs more of a tool than is kept here.
        if name in self._called:
            return None
        key = self._cache.key("tool", self._shared_key, name, node.source.file, node.value)
        stored = self._cache.get(key)
        if stored is None:
            stored = self._compiled(name, node)
            self._cache.put(key, stored)
        return _Unpickler(stored, node.source).load() if stored else None

    def _compiled(self, name: str, node: Node) -> bytes:
        """Return the pickled tool, or nothing if it cannot be cached."""
        workspace = replace(self._shared, diagnostics=[], revisions={}, half_read=set())
        workspace.find_tool = _refuse
        try:
            with observing_reads(_refuse):
                tool, _ = written_tool(workspace, name, node)
            if workspace.diagnostics:
                return b""
            services = {key: entry.service for key, entry in workspace.services.items()}
            tool = replace(tool, steps=(), handler=self._write_handler(tool, services))
            _Pickler(pickled := io.BytesIO(), node.source).dump(tool)
        except (_NotSelfContained, Problem, AlreadyReported):
            return b""
        return pickled.getvalue()


class _Pickler(pickle.Pickler):
    """Stores places by their paths in the spec, because an edit above a tool moves its text."""

    def __init__(self, file: io.BytesIO, source: Source) -> None:
        super().__init__(file)
        self._source = source

    def persistent_id(self, value: Any) -> str | None:
        if type(value) is Span or (isinstance(value, Source) and value is not self._source):
            raise _NotSelfContained
        return "source" if value is self._source else None


class _Unpickler(pickle.Unpickler):
    def __init__(self, pickled: bytes, source: Source) -> None:
        super().__init__(io.BytesIO(pickled))
        self._source = source

    def persistent_load(self, id: str) -> Source:
        return self._source
