"""Finds the specs in a folder, among the documents and data that lie beside them."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from toolc.core.diagnostics import Diagnostic, Problem
from toolc.core.sources import URL_INDEX, Node, parse, read, read_text
from toolc.spec.inputs import named_paths

_DOCUMENT_HEAD = re.compile(
    r"""(?:^|\A\s*\{\s*)["']?(?:openapi|swagger)["']?\s*:\s*["']?\d""", re.M
)
# A document with none of these leads to no YAML file, so a large one need not be searched.
_MAY_REFER = (r"""\$ref["']?\s*:\s*["']?[^#"'\s]""", r"\.[yY][aA]?[mM][lL]\b", r"\.json\b")
_ADDRESS_KEYS = ("$ref", "operationRef", "externalValue")


@dataclass
class SpecFile:
    """A file that was read as a spec, with either its content or the reason that there is none."""

    path: Path
    text: str = ""
    root: Node | None = None
    problem: Diagnostic | None = None
    slips: list[Diagnostic] = field(default_factory=list)

    @property
    def has_tools(self) -> bool:
        return self.root is not None and isinstance(self.root.get("tools"), dict)


def read_spec(path: Path) -> SpecFile:
    file = SpecFile(path)
    try:
        file.text = read_text(path).text
        is_foreign = path.suffix.lower() == ".json" or _DOCUMENT_HEAD.search(file.text)
        file.root = parse(path, file.text, None if is_foreign else file.slips)
    except Problem as problem:
        file.problem = problem.diagnostic
    return file


def find_specs(
    folder: Path, not_specs: Iterable[Path], documents: dict[Path, Node] | None = None
) -> list[SpecFile]:
    """Read the specs. Documents that had to be parsed on the way are put in `documents`."""
    others = _Others({_real(path) for path in not_specs}, {} if documents is None else documents)
    candidates = sorted(_yaml_files(folder, others.paths), key=Path.as_posix)
    for path in candidates:
        if path not in others and _DOCUMENT_HEAD.search(_text(path)):
            others.add_document(path)
    files = [read_spec(path) for path in candidates if path not in others]
    # Whatever names a file of tools is mistaken, and must not make those tools vanish.
    of_tools = {_real(file.path) for file in files if file.has_tools}
    for file in files:
        for kind, path in named_paths(file.root) if file.root is not None else ():
            if _real(path) in of_tools or _real(path) == _real(file.path):
                continue
            if kind == "document":
                others.add_document(path)
            else:
                others.paths.add(_real(path))
    for broken in (file for file in files if file.problem and file.path not in others):
        # The build fails anyway. What this file may name could be a secret, and is not to be shown.
        others.paths |= {
            _real(file.path)
            for file in files
            if file is not broken and not file.has_tools and file.path.name in broken.text
        }
    return [file for file in files if file.path not in others]


def _yaml_files(folder: Path, skipped: set[Path]) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        folders[:] = [
            name
            for name in folders
            if not name.startswith(".")
            and _real(Path(parent, name)) not in skipped
            and not Path(parent, name, "pyvenv.cfg").exists()
        ]
        # A leading dot or tilde marks an editor's or the system's own files.
        yield from (Path(parent, n) for n in files if re.fullmatch(r"(?i)[^.~].*\.ya?ml", n))


@dataclass
class _Others:
    """The files that are not specs."""

    paths: set[Path]
    documents: dict[Path, Node]

    def __contains__(self, path: Path) -> bool:
        return _real(path) in self.paths

    def add_document(self, first: Path) -> None:
        waiting = [first]
        while waiting:
            path = waiting.pop()
            if not os.path.isfile(path) or path in self:
                continue
            self.paths.add(_real(path))
            text = _text(path)
            if not any(re.search(sign, text) for sign in _MAY_REFER):
                continue
            # What is wrong with a document is said when a service uses it.
            with suppress(Problem):
                root = self.documents[_real(path)] = parse(path, text)
                names = {unquote(a.strip().partition("#")[0]) for a in _addresses(root.value)}
                if path is first and root.beside(URL_INDEX).is_file():
                    names |= {str(name.value) for _, name in read(root.beside(URL_INDEX)).items()}
                waiting += [root.beside(name) for name in sorted(names)]


def _addresses(document: Any) -> set[str]:
    found, waiting = list[Any](), [document]
    for value in waiting:
        if isinstance(value, list):
            waiting += value
        elif isinstance(value, dict):
            waiting += value.values()
            if value.keys().isdisjoint((*_ADDRESS_KEYS, "discriminator")):
                continue
            found += map(value.get, _ADDRESS_KEYS)
            discriminator = value.get("discriminator")
            if isinstance(discriminator, dict) and isinstance(discriminator.get("mapping"), dict):
                found += discriminator["mapping"].values()
    return {address for address in found if isinstance(address, str)}


def _real(path: Path) -> Path:
    """Unlike `Path.resolve`, this does not raise on a link that leads to itself."""
    return Path(os.path.realpath(path))


def _text(path: Path) -> str:
    try:
        return read_text(path).text
    except Problem:
        # If it is a spec, reading it as one will say what is wrong.
        return ""
