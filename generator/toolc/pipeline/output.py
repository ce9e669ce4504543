"""Puts generated files in place: whole or not at all, and never over a file that is not ours."""

import difflib
import errno
import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from toolc.codegen.package import MANIFEST
from toolc.codegen.templates import HEADER
from toolc.diagnostics import Problem, Span


@dataclass(frozen=True)
class Change:
    path: Path
    # None where the file does not exist.
    old: str | None
    new: str | None

    def diff(self) -> list[str]:
        old, new = ((text or "").splitlines() for text in (self.old, self.new))
        was, now = (
            "/dev/null" if text is None else str(self.path) for text in (self.old, self.new)
        )
        return list(difflib.unified_diff(old, new, was, now, lineterm=""))


def package_changes(files: Mapping[str, str], folder: Path) -> list[Change]:
    """Compare a package with what is on disk."""
    changes = [_change(folder / name, text) for name, text in files.items()]
    for name in (_read(folder / MANIFEST) or "").splitlines()[1:]:
        is_gone = name not in files and re.fullmatch(r"(\w+/)*\w+\.py", name)
        if is_gone and (_read(folder / name) or "").startswith(HEADER):
            changes.append(_change(folder / name, None))
    return [change for change in changes if change.old != change.new]


def file_changes(text: str, path: Path) -> list[Change]:
    return [change for change in [_change(path, text)] if change.old != change.new]


def write_package(files: Mapping[str, str], folder: Path) -> list[Change]:
    target = folder.resolve()
    if target == Path.cwd() or target in Path.cwd().parents:
        message = "The output must be a folder of its own, and not hold the working folder."
        raise Problem("output", message, Span(folder), "Use `-o generated`, for example.")
    with _writing(folder):
        staged, retired = (
            target.with_name(f".{target.name}.toolc-{end}") for end in ("new", "old")
        )
        if retired.exists() and not target.exists():
            retired.rename(target)
        for leftover in (staged, retired):
            shutil.rmtree(leftover, ignore_errors=True)
        changes = package_changes(files, folder)
        if changes:
            try:
                _stage(staged, folder, changes)
                _swap(staged, target, retired)
            finally:
                shutil.rmtree(staged, ignore_errors=True)
        return changes


def write_file(text: str, path: Path) -> list[Change]:
    with _writing(path):
        changes, staged = (
            file_changes(text, path),
            path.resolve().with_name(f".{path.name}.toolc-new"),
        )
        try:
            if changes:
                staged.write_bytes(text.encode())
                staged.replace(path.resolve())
        finally:
            staged.unlink(missing_ok=True)
        return changes


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    from filelock import FileLock

    key = hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:24]
    try:
        path.resolve().parent.mkdir(parents=True, exist_ok=True)
        with FileLock(Path(tempfile.gettempdir(), f"toolc-{key}.lock"), mode=0o666):
            yield
    except OSError as error:
        message = f"Cannot write the output: {error.strerror or error}. It is as it was before."
        raise Problem("output", message, Span(path)) from None


def _read(path: Path) -> str | None:
    try:
        # Git may have checked the file out with Windows line endings.
        return path.read_bytes().decode(errors="replace").replace("\r\n", "\n")
    except FileNotFoundError:
        return None
    except OSError as error:
        raise Problem("output", f"Cannot use `{path}`: {error.strerror}.", Span(path)) from None


def _change(path: Path, new: str | None) -> Change:
    old = _read(path)
    if old is not None and old != new and not old.startswith(HEADER):
        message = "toolc did not write this file, and will not overwrite it."
        raise Problem("output", message, Span(path, old), "Move it away, or choose another output.")
    return Change(path, old, new)


def _stage(staged: Path, folder: Path, changes: list[Change]) -> None:
    """Make the next version of the folder beside it. What stays the same is linked, not copied."""
    if folder.exists():
        shutil.copytree(folder, staged, symlinks=True, copy_function=_link)
    by_parent: dict[Path, list[Change]] = {}
    for change in changes:
        by_parent.setdefault(change.path.parent, []).append(change)
    # A folder that is emptied goes, so those inside it come first.
    for parent in sorted(by_parent, reverse=True):
        inside = staged / parent.relative_to(folder)
        if staged not in inside.resolve().parents and inside != staged:
            raise OSError(errno.ELOOP, f"`{parent}` is a link to another folder")
        _apply(by_parent[parent], inside)


def _apply(changes: list[Change], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    names = {change.path.name for change in changes}
    # Python tells stale bytecode by size and second, which a quick small edit can fool.
    for compiled in folder.glob("__pycache__/*.pyc"):
        if f"{compiled.name.partition('.')[0]}.py" in names:
            compiled.unlink()
    for change in changes:
        path = folder / change.path.name
        # Writing into a linked file would change the one that is still in use.
        path.unlink(missing_ok=True)
        if change.new is not None:
            path.write_bytes(change.new.encode())
    for emptied in (folder / "__pycache__", folder):
        with suppress(OSError):
            emptied.rmdir()


def _link(source: str, destination: str) -> None:
    try:
        os.link(source, destination)
    except OSError:
        shutil.copy2(source, destination)


def _swap(staged: Path, target: Path, retired: Path) -> None:
    if not target.exists():
        staged.rename(target)
    else:
        # If this is cut off between the two, the next build puts the old folder back.
        target.rename(retired)
        try:
            staged.rename(target)
        except BaseException:
            retired.rename(target)
            raise
        shutil.rmtree(retired, ignore_errors=True)
