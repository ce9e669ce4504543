"""Gets the catalog that a git commit had, leaving the work tree and the index alone."""

import os
import subprocess
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from toolc.commands.breaking.catalogs import (
    BrokenSpecs,
    Catalog,
    NoCatalog,
    catalog_at,
    from_code,
    relabelled,
)
from toolc.core.diagnostics import Problem
from toolc.core.settings import Settings, load_settings
from toolc.pipeline.importing import scratch_folder


class _GitFailed(Exception):
    pass


def catalog_in_git(ref: str, specs: Path | None, settings: Settings) -> Catalog:
    """Read the commit's output, or else its specs. `specs` names a path to read in their place."""
    try:
        root = Path(os.fsdecode(_git(Path(), "rev-parse", "--show-toplevel")).rstrip("\r\n"))
        named = _git(root, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    except _GitFailed as error:
        raise NoCatalog(
            f"`{ref}` is neither a path nor a commit that git knows here ({error})."
            " In a shallow clone, fetch it first."
        ) from None
    with scratch_folder() as scratch:
        commit = _Commit(root.resolve(), named.decode().strip(), ref, scratch)
        try:
            return commit.catalog(specs, settings)
        except _GitFailed as error:
            raise NoCatalog(f"git cannot read `{ref}` ({error}).") from None
        except Problem as problem:
            found = [problem.diagnostic]
        except BrokenSpecs as broken:
            found = broken.diagnostics
        except NoCatalog as error:
            raise NoCatalog(str(error).replace(f"{commit.tree}{os.sep}", f"{ref}:")) from None
        raise BrokenSpecs([relabelled(d, commit.tree, f"{ref}:") for d in found])


class _Commit:
    def __init__(self, root: Path, id: str, ref: str, scratch: Path) -> None:
        self._root, self._id, self._ref, self._scratch = root, id, ref, scratch
        self.tree = scratch / "tree"

    def catalog(self, specs: Path | None, now: Settings) -> Catalog:
        then = self._settings(now)
        if specs is None and (code := self._read(then.output / "catalog.py")) is not None:
            return from_code(code.decode(errors="replace"), str(then.output / "catalog.py"))
        # Specs may name documents, tables and steps anywhere in the repository.
        index = {"GIT_INDEX_FILE": str(self._scratch / "index")}
        _git(self._root, "read-tree", self._id, **index)
        _git(self._root, "checkout-index", "-af", f"--prefix={self.tree.as_posix()}/", **index)
        path = self._copy_of(specs) if specs else then.specs
        if not path.exists():
            wanted = f"`{specs}`" if specs else f"`{now.output}` or `{now.specs}`"
            raise NoCatalog(f"`{self._ref}` has no {wanted}, so there is nothing to compare with.")
        return catalog_at(path, then)

    def _settings(self, now: Settings) -> Settings:
        """Take the commit's own settings, since the folders may have moved."""
        file = self._copy_of(now.file.file)
        if (text := self._read(file)) is not None:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(text)
            if (then := load_settings(file.parent)).file.text:
                return then
        return replace(now, specs=self._copy_of(now.specs), output=self._copy_of(now.output))

    def _copy_of(self, path: Path) -> Path:
        with suppress(ValueError):
            return self.tree / path.resolve().relative_to(self._root)
        raise NoCatalog(f"`{path}` is outside the git repository. Compare with a folder.")

    def _read(self, copy: Path) -> bytes | None:
        name = Path(os.path.relpath(copy, self.tree)).as_posix()
        try:
            return _git(self._root, "cat-file", "blob", f"{self._id}:{name}")
        except _GitFailed:
            return None


def _git(folder: Path, *arguments: str, **variables: str) -> bytes:
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=folder, env=os.environ | variables, capture_output=True
        )
    except (OSError, ValueError) as error:
        raise _GitFailed(f"git cannot be run: {error}") from None
    if done.returncode:
        raise _GitFailed(done.stderr.decode(errors="replace").strip().partition("\n")[0])
    return done.stdout
