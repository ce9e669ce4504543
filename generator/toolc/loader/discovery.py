"""Find the specs in a folder, and the files that they name."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal
from urllib.parse import unquote

from toolc.diagnostics import Diagnostic, Problem
from toolc.loader import URL_INDEX, Node, parse, read, read_text
from toolc.loader.csv_tables import is_csv
from toolc.loader.text_files import BEFORE_READING

# A `secret` is read when a tool is called. Every other kind is an input of the build.
Kind = Literal["document", "table", "python", "sql", "secret"]

# `*` stands for one key or item, and `**` for any number of them.
PLACES: dict[str, Kind] = {
    "services.*.openapi": "document",
    "services.*.overlays.*": "document",
    "services.*.auth.**.file": "secret",
    "services.*.auth.**.python": "python",
    "services.*.auth.**.python.function": "python",
    "services.*.headers.*.file": "secret",
    "services.*.database.file": "secret",
    "services.*.schema": "sql",
    "secrets.*.file": "secret",
    "tables.*": "table",
    "tables.*.csv": "table",
    "tools.*.steps.**.python": "python",
    "tools.*.steps.**.sql": "sql",
    "tools.*.steps.**.sql.*": "sql",
}


def named_paths(spec: Node) -> Iterator[tuple[Kind, Path]]:
    """Yield what a spec names, whether or not it exists. The spec need not be valid."""
    for place, kind in PLACES.items():
        for node in _at(spec, place.split(".")):
            name = node.value
            if not isinstance(name, str) or not name or "\0" in name:
                continue
            if kind == "table" and not is_csv(spec["tables"][node.path[1]]):
                continue
            if kind == "sql" and node.path[0] == "tools" and not name.lower().endswith(".sql"):
                continue
            if kind == "python":
                name = name.strip().rpartition(":")[0] or name
            yield kind, node.beside(os.path.expanduser(name) if kind == "secret" else name)


def _at(node: Node, keys: Sequence[str]) -> Iterator[Node]:
    if not keys:
        yield node
    elif keys[0] in ("*", "**"):
        is_deep = keys[0] == "**"
        if is_deep:
            yield from _at(node, keys[1:])
        for child in [child for _, child in node.items()] or node:
            yield from _at(child, keys if is_deep else keys[1:])
    elif keys[0] in node:
        yield from _at(node[keys[0]], keys[1:])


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
    hints: list[Diagnostic] = field(default_factory=list)

    is_included: bool = False

    @property
    def has_tools(self) -> bool:
        return self.root is not None and isinstance(self.root.get("tools"), dict)


def read_spec(path: Path) -> SpecFile:
    file = SpecFile(path)
    try:
        file.text = read_text(path).text
        is_foreign = path.suffix.lower() == ".json" or _DOCUMENT_HEAD.search(file.text)
        file.root = parse(path, file.text, None if is_foreign else file.hints)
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
    # A link may lead back up, or to a folder that another link has reached.
    seen, observe = {_real(folder), *skipped}, BEFORE_READING.get(None)
    for parent, folders, files in os.walk(folder, followlinks=True):
        if observe:
            observe(Path(parent))
        names, folders[:] = sorted(folders), []
        for name in names:
            path = Path(parent, name)
            is_above = _real(path) in _real(folder).parents
            if not (
                name.startswith(".")
                or _real(path) in seen
                or is_above
                or (path / "pyvenv.cfg").exists()
            ):
                seen.add(_real(path))
                folders.append(name)
        # A leading dot or tilde marks an editor's or the system's own files.
        yield from (Path(parent, n) for n in files if re.fullmatch(r"(?i)[^.~].*\.ya?ml", n))


def with_included(
    files: list[SpecFile], not_specs: Iterable[Path], documents: dict[Path, Node]
) -> list[SpecFile]:
    """Add what these specs `include`. A file that is reached twice is read once."""
    found = {_real(file.path): file for file in files}
    waiting, folders = list(found.values()), set[Path]()
    for file in waiting:
        for node in file.root["include"] if file.root is not None else ():
            if not isinstance(node.value, str) or not node.value or "\0" in node.value:
                continue
            written = node.beside(node.value)
            path = Path(os.path.normpath(written))
            # From inside a linked folder, `..` leads to the parent of its target.
            path = path if _real(path) == _real(written) else _real(written)
            if _real(path) in folders:
                continue
            folders.add(_real(path))
            included = (
                find_specs(path, not_specs, documents) if path.is_dir() else [read_spec(path)]
            )
            if not (included and path.exists()):
                message = (
                    f"`{node.value}` {'holds no specs' if path.exists() else 'does not exist'}."
                )
                file.hints.append(
                    Diagnostic("no-specs", message, node, "It is relative to this file.")
                )
                continue
            for other in included:
                if found.setdefault(_real(other.path), other) is other:
                    other.is_included = True
                    waiting.append(other)
    return waiting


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
