"""Keeps a run apart: a package of its own, and no writes from any package in the process."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from toolc.ir import Project
from toolc.pipeline.build import generate
from toolc.pipeline.importer import imported, scratch_folder, write_plainly
from toolc.runtime.store.database import store_address
from toolc.runtime.store.tokens import TOKEN_STORE_VARIABLE
from toolc.settings import Settings


@contextmanager
def built(project: Project, settings: Settings) -> Iterator[Any]:
    """Give the project as a package that lasts only as long as the run."""
    with scratch_folder() as folder:
        write_plainly(generate(project, settings), folder)
        with imported(folder) as package:
            yield package


@contextmanager
def writes_drafted() -> Iterator[dict[str, str]]:
    """Make each write a draft that cannot be approved, in a scratch store. Yields the variables."""
    with tempfile.TemporaryDirectory(prefix="toolc-", ignore_cleanup_errors=True) as folder:
        variables = {"TOOLC_DRAFT_WRITES": "only", "TOOLC_STORE": str(Path(folder, "store.db"))}
        # Reads are real, so a refresh token that they replace must outlive the run.
        variables[TOKEN_STORE_VARIABLE] = os.environ.get(TOKEN_STORE_VARIABLE) or store_address()
        with environment(variables):
            yield variables


@contextmanager
def environment(variables: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in variables}
    try:
        os.environ.update(variables)
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
