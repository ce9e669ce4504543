"""Runs the stages in order, and gathers what they find."""

from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from toolc.cache import Cache
from toolc.codegen import Templates, package_files, single_file
from toolc.codegen.handlers import write_handler
from toolc.compiler.project import analyze
from toolc.compiler.spec_files import load_specs
from toolc.compiler.tool_cache import ToolCache
from toolc.compiler.workspace import Specs
from toolc.diagnostics import (
    Diagnostic,
    Problem,
    Progress,
    counted,
    did_you_mean,
    has_errors,
    listed,
)
from toolc.expressions.instrumentation import Watches
from toolc.ir import Project
from toolc.lint import apply_settings, lint
from toolc.lint.tool_lists import is_tool_list, read_tool_list
from toolc.loader import read
from toolc.loader.parse import collector_paused
from toolc.loader.text_files import BEFORE_READING, observing_reads
from toolc.pipeline.source_map import pointed_at_specs
from toolc.settings import Settings

_SHOWN_ONE_BY_ONE = 3


@dataclass(frozen=True)
class Checked:
    project: Project
    diagnostics: list[Diagnostic]
    specs: Specs

    @property
    def ok(self) -> bool:
        return not has_errors(self.diagnostics)


def _silent(stage: str, done: int, total: int) -> None:
    pass


@collector_paused()
def check(
    path: Path,
    settings: Settings,
    output: Path,
    progress: Progress = _silent,
    watches: Watches | None = None,
    cache: Cache | None = None,
) -> Checked:
    """Check and lint a spec, a folder of specs or an OpenAPI document.

    With `cache`, tools may come with their handlers written, so it is only for a plain build.
    """
    tools = ToolCache(cache, write_handler) if cache else None
    with observing_reads(tools.note_input) if tools else nullcontext():
        specs = load_specs(path, [output, *settings.named_files], cache)
        project, found = analyze(specs, output, progress, watches, tools)
    found = [diagnostic for diagnostic in found if not _only_seems_missing(diagnostic, specs)]
    found = [*specs.diagnostics, *found, *lint(project, settings)]
    found = pointed_at_specs(apply_settings(found, project, settings), specs)
    return Checked(project, found, specs)


def _only_seems_missing(found: Diagnostic, specs: Specs) -> bool:
    """A name may be in a file that could not be read, or under a misspelt section."""
    named = found.message.split("`")[1:2]
    return found.rule == "unknown-name" and not (specs.complete and specs.mislaid.isdisjoint(named))


def check_for_lint(path: Path, settings: Settings, progress: Progress = _silent) -> Checked:
    """Like `check`, but a JSON list of tool definitions written elsewhere is taken too."""
    if path.suffix.lower() == ".json" and is_tool_list(root := read(path)):
        project, found = read_tool_list(root)
        found = apply_settings([*found, *lint(project, settings)], project, settings)
        return Checked(project, found, Specs())
    return check(path, settings, settings.output, progress)


@collector_paused()
def generate(project: Project, settings: Settings, progress: Progress = _silent) -> dict[str, str]:
    templates = _templates(settings)
    for index, host in enumerate(settings.hosts or ()):
        if host not in templates.hosts:
            message = f"Unknown host `{host}`.{did_you_mean(host, templates.hosts)}"
            raise Problem(
                "settings",
                message,
                settings.place("hosts", index),
                f"Hosts: {listed(templates.hosts)}.",
            )
    hosts = templates.hosts if settings.hosts is None else settings.hosts
    with Cache() as cache:
        return package_files(project, templates, hosts, cache, progress)


@collector_paused()
def generate_single_file(project: Project, settings: Settings, progress: Progress = _silent) -> str:
    files = generate(project, replace(settings, hosts=("faraday",)), progress)
    return single_file(project, files, _templates(settings))


def _templates(settings: Settings) -> Templates:
    if settings.templates and not settings.templates.is_dir():
        message = f"There is no folder `{settings.templates}`."
        raise Problem("settings", message, settings.place("templates"))
    return Templates(settings.templates, BEFORE_READING.get(lambda path: None))


def summarised(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """Fold each rule's findings on operations that were selected in bulk into one."""
    groups: dict[object, list[Diagnostic]] = {}
    for index, diagnostic in enumerate(diagnostics):
        # Whoever misses a tool needs its own reason, so skipped operations are folded by reason.
        reason = diagnostic.message.partition("skipped: ")[2][:30]
        key = (diagnostic.bulk.span, diagnostic.rule, reason) if diagnostic.bulk else index
        groups.setdefault(key, []).append(diagnostic)
    kept = []
    for group in groups.values():
        first = group[0]
        if len(group) <= _SHOWN_ONE_BY_ONE or first.bulk is None:
            kept += group
            continue
        tools = dict.fromkeys(diagnostic.tool or "" for diagnostic in group)
        message = (
            f"{counted(len(group), 'finding')} in {counted(len(tools), 'operation')}"
            f" ({listed(tools, 3)}). The first: {first.message}"
        )
        help = f"{first.help} `toolc lint --all` lists each one.".lstrip()
        kept.append(
            replace(first, message=message, help=help, place=first.bulk, tool=None, fix=None)
        )
    return kept


def in_order(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """Sort by place, saying only once what several tools found in a part that they share."""
    placed = [replace(diagnostic, place=diagnostic.place.span) for diagnostic in diagnostics]
    unique = {
        (d.place, d.rule, d.message, d.help, d.tool if d.bulk else None): d
        for d in reversed(placed)
    }
    ordered = reversed(unique.values())
    return sorted(ordered, key=lambda d: (d.place.span.file.as_posix(), d.place.span.start))
