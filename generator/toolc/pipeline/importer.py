"""Imports generated code, so that commands run the very thing that hosts will."""

import importlib.util
import sys
import tempfile
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any


@contextmanager
def imported(path: Path) -> Iterator[Any]:
    """Import a generated package or single file under a name of its own."""
    name = f"toolc_generated_{uuid.uuid4().hex}"
    spec = importlib.util.spec_from_file_location(
        name, path / "__init__.py" if path.is_dir() else path
    )
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
        yield module
    finally:
        for loaded in [key for key in sys.modules if key.partition(".")[0] == name]:
            del sys.modules[loaded]


def runtime_module(package: Any, name: str) -> Any:
    """Return a package's own copy of a runtime module. A single file has its copy too."""
    runtime = package.Result.__module__.removesuffix(".results")
    return importlib.import_module(f"{runtime}.{name}")


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Give an empty place for a package that is needed only while a command runs."""
    with tempfile.TemporaryDirectory(prefix="toolc-") as folder:
        yield Path(folder).resolve()


def write_plainly(files: Mapping[str, str], folder: Path) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
