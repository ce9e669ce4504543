"""The hatchling build hook, which generates a project's tools when its wheel is built.

Hatchling loads this module for every build in the environment, so the compiler is imported late.
"""

import os
import tempfile
from pathlib import Path
from typing import Any, NoReturn

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.plugin import hookimpl

from toolc.diagnostics import Diagnostic, Problem, Span, has_errors


class BuildHook(BuildHookInterface):  # type: ignore[type-arg]
    PLUGIN_NAME = "toolc"

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        try:
            self._build(version, build_data)
        except Problem as problem:
            self._stop([problem.diagnostic])

    def _build(self, version: str, build_data: dict[str, Any]) -> None:
        from toolc.cli.reports import report
        from toolc.compiler.spec_files import secret_files
        from toolc.loader.text_files import BEFORE_READING
        from toolc.pipeline import build as stages
        from toolc.pipeline import output
        from toolc.settings import load_settings

        root, inputs = Path(self.root), set[Path]()
        token = BEFORE_READING.set(inputs.add)
        try:
            settings = load_settings(root)
            # Without [tool.toolc] the paths are relative, and a build may start in any folder.
            specs, folder = root / settings.specs, root / settings.output
            checked = stages.check(specs, settings, folder)
        finally:
            BEFORE_READING.reset(token)
        found = stages.in_order(stages.summarised(checked.diagnostics))
        if has_errors(found):
            self._stop(found)
        report(found)
        if self.target_name == "sdist":
            # The wheel is built from these, whatever else the project leaves out of its sdist.
            inputs.update(settings.templates.rglob("*") if settings.templates else ())
            # A secret may lie among the templates, or have been read in the search for specs.
            secrets = {os.path.realpath(path) for path in secret_files(checked.specs)}
            packed = [p for p in inputs if p.is_file() and os.path.realpath(p) not in secrets]
            names = [self._inside(path) for path in sorted(packed)]
            build_data["force_include"] |= {
                str(root / name): name for name in names if name != "pyproject.toml"
            }
            return
        name = self._inside(folder)
        files = stages.generate(checked.project, settings)
        output.write_package(files, folder)
        package = Path(self.build_config.get_distribution_path(str(Path(name))))
        package = Path(package.as_posix().removeprefix("src/"))
        if version == "editable":
            self._expose(root.joinpath(name).parents[len(package.parts) - 1], build_data)
        else:
            # Forced, since git ignores these files and so hatchling would.
            build_data["force_include"] |= {
                str(root / name / file): str(package / file) for file in files
            }

    def _expose(self, folder: Path, build_data: dict[str, Any]) -> None:
        """Import the output from where it lies, so that `toolc build` takes effect at once."""
        self._scratch = tempfile.TemporaryDirectory(prefix="toolc-")
        file = Path(self._scratch.name, f"_{self.metadata.name.replace('-', '_')}_toolc.pth")
        file.write_bytes(os.fsencode(folder) + b"\n")
        # With `force_include_editable`, hatchling would drop the project's own forced files.
        build_data["force_include"][str(file)] = file.name

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if version == "editable":
            self._scratch.cleanup()

    def _inside(self, path: Path) -> str:
        name = Path(os.path.relpath(path, self.root))
        if name.parts[:1] in ((), ("..",)):
            message = f"This is not inside the project, so its {self.target_name} cannot hold it."
            raise Problem("output", message, Span(path), "Move it below pyproject.toml's folder.")
        return name.as_posix()

    def _stop(self, diagnostics: list[Diagnostic]) -> NoReturn:
        from toolc.cli.reports import report

        report(diagnostics)
        raise SystemExit("toolc could not generate the tools.")


@hookimpl
def hatch_register_build_hook() -> type[BuildHook]:
    return BuildHook
