"""Compares two catalogs: what the model is shown, and what each tool may do."""

from collections.abc import Iterator
from dataclasses import replace

from toolc.breaking.catalogs import Catalog, Entry
from toolc.breaking.effects import effect_changes, shared_changes
from toolc.breaking.report import Change
from toolc.breaking.schemas import schema_changes
from toolc.runtime.scalars import dump_json


def compare(old: Catalog, new: Catalog) -> list[Change]:
    changes = []
    if old.name != new.name:
        message = "The project was renamed, which leaves its drafts and counted limits behind"
        changes.append(Change("breaking", "project-renamed", message, None, old.name, new.name))
    added = {name: entry for name, entry in new.tools.items() if name not in old.tools}
    for name in sorted(old.tools | new.tools):
        if name in added:
            found = [Change("compatible", "tool-added", f"is new, and {_effect(added[name])}")]
        elif name not in new.tools:
            found = [_removal(old.tools[name], added)]
        else:
            was, now = old.tools[name], new.tools[name]
            found = [
                *_effects(was, now),
                *_reach(was, now),
                *_scopes(was, now),
                *_context(old, new, name),
                *effect_changes(old, new, name),
                *_wording(was, now),
                *schema_changes(was.parameters, now.parameters, writes=bool(now.writes)),
            ]
        changes += [replace(change, tool=name) for change in found]
    return [*changes, *_claims(old, new), *shared_changes(old, new)]


def _effect(entry: Entry) -> str:
    if not entry.writes:
        return "only reads"
    return "writes once confirmed" if entry.confirm else "writes without confirmation"


def _removal(entry: Entry, added: dict[str, Entry]) -> Change:
    for name, other in added.items():
        if (other.description, other.parameters) == (entry.description, entry.parameters):
            return Change("breaking", "tool-removed", "seems to have been renamed", new=name)
    return Change("breaking", "tool-removed", "was removed")


def _effects(old: Entry, new: Entry) -> Iterator[Change]:
    was, now = (", ".join(entry.writes) or None for entry in (old, new))
    if new.writes and not old.writes:
        yield Change("breaking", "now-writes", f"only read, and now {_effect(new)}", new=now)
    elif old.writes and not new.writes:
        # `effect: read` on the same request looks just like this, and skips the confirmation.
        if old.confirm:
            message = "no longer counts as a write, so it runs without confirmation"
            yield Change("breaking", "confirmation-off", message, old=was)
        else:
            yield Change("compatible", "writes-less", "no longer writes", old=was)
    elif new.writes:
        if {*new.writes} - {*old.writes}:
            yield Change("breaking", "writes-more", "makes another kind of write", None, was, now)
        elif was != now:
            yield Change("compatible", "writes-less", "makes fewer kinds of write", None, was, now)
        if old.confirm and not new.confirm:
            yield Change("breaking", "confirmation-off", "now writes without confirmation")
        elif new.confirm and not old.confirm:
            yield Change("compatible", "confirmation-on", "now waits for confirmation")


def _reach(old: Entry, new: Entry) -> Iterator[Change]:
    was, now = (", ".join(entry.servers) or None for entry in (old, new))
    if {*new.servers} - {*old.servers}:
        yield Change("breaking", "server-changed", "calls another server", None, was, now)
    elif was != now:
        yield Change("compatible", "server-dropped", "calls fewer servers", None, was, now)
    if new.python and not old.python:
        yield Change("breaking", "python-added", "now runs a Python step")
    elif old.python and not new.python:
        yield Change("compatible", "python-dropped", "no longer runs a Python step")
    if old.overrides != new.overrides:
        message = "differs in which host's built-in tool it replaces"
        yield Change("breaking", "override-changed", message, None, old.overrides, new.overrides)


def _scopes(old: Entry, new: Entry) -> Iterator[Change]:
    if dropped := [scope for scope in old.scopes if scope not in new.scopes]:
        message = "is offered to users without this scope"
        yield Change("breaking", "scope-dropped", message, old=", ".join(dropped))
    if added := [scope for scope in new.scopes if scope not in old.scopes]:
        yield Change("breaking", "scope-required", "needs another scope", new=", ".join(added))


def _claims(old: Catalog, new: Catalog) -> Iterator[Change]:
    """A claim counts even if no tool reads it: tokens must have it, and it may own drafts."""
    for name in sorted(old.context | new.context):
        path = f"context.{name}"
        was, now = (catalog.context.get(name, {}).get("claim") for catalog in (old, new))
        if was and not now:
            message = "no longer has to come from the user's token"
            yield Change("breaking", "claim-dropped", message, path, was)
        elif was != now:
            message = "must now come from this claim of the user's token"
            yield Change("breaking", "claim-changed", message, path, was, now)


def _context(old: Catalog, new: Catalog, tool: str) -> Iterator[Change]:
    had, has = old.tools[tool].context, new.tools[tool].context
    for name in dict.fromkeys([*had, *has]):
        path, was, now = f"context.{name}", old.context.get(name, {}), new.context.get(name, {})
        if name not in has:
            message = "is no longer read, so what the tool does is no longer limited by it"
            yield Change("breaking", "context-dropped", message, path)
        elif "default" not in now and (name not in had or "default" in was):
            yield Change("breaking", "context-required", "must now be supplied by the host", path)
        elif name not in had:
            yield Change("compatible", "context-added", "is now read, and has a default", path)
        elif "default" in was and was["default"] != now["default"]:
            defaults = (dump_json(schema["default"]) for schema in (was, now))
            yield Change("breaking", "default-changed", "has another default", path, *defaults)
        if name in had and name in has:
            was, now = ({k: v for k, v in s.items() if k != "claim"} for s in (was, now))
            # The model is never shown how a context value is described.
            yield from (c for c in schema_changes(was, now, path) if c.level != "wording")


def _wording(old: Entry, new: Entry) -> Iterator[Change]:
    if old.description != new.description:
        message = "is described differently"
        yield Change(
            "wording", "description-changed", message, None, old.description, new.description
        )
    gone, fresh = (
        " | ".join(question for question in one.questions if question not in other.questions)
        for one, other in ((old, new), (new, old))
    )
    if gone or fresh:
        message = "has other example questions"
        yield Change("wording", "questions-changed", message, None, gone or None, fresh or None)
