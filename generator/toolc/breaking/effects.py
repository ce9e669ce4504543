"""Compare what tools do: their steps, scopes, credentials, limits and data."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import takewhile
from typing import Any

from toolc.breaking.catalogs import Catalog, EffectEntry, Entry
from toolc.breaking.report import Change, Level
from toolc.runtime.scalars import dump_json
from toolc.runtime.schemas import schema_types
from toolc.sql.tokens import tokenize, written_columns

_PLACEHOLDER = re.compile(r"\{[^{}]*\}")
# With these, another column can change which rows come back, or their order.
_DEPENDS_ON_COLUMNS = re.compile(r"\bdistinct\b|\b(order|group) by (.*, ?)?\d", re.IGNORECASE)


def only_adds_columns(old: str, new: str) -> bool:
    (was, old_rest), (now, new_rest) = _columns_and_rest(old), _columns_and_rest(new)
    return old_rest == new_rest and was < now and not _DEPENDS_ON_COLUMNS.search(old_rest)


def _columns_and_rest(statement: str) -> tuple[set[str], str]:
    # A catalog names no dialect. Text that this one misreads differs, and so counts as breaking.
    columns = written_columns(list(tokenize(statement, "sqlite")))
    if not columns:
        return set(), statement
    rest = statement[: columns[0][0].start] + statement[columns[-1][-1].end :]
    return {statement[column[0].start : column[-1].end] for column in columns}, rest


# By service and by what is done. A step that occurs twice has the context that both uses have.
_Steps = dict[tuple[str | None, str], EffectEntry]


def effect_changes(old: Catalog, new: Catalog, tool: str) -> Iterator[Change]:
    if old.services is None or new.services is None:
        return
    was, now = old.tools[tool], new.tools[tool]
    before, after = _steps(was.effects), _steps(now.effects)
    for key in [key for key in before if key not in after]:
        if wider := _with_more_columns(key, before, after):
            does = before[key].does, after[wider].does
            yield Change("compatible", "step-changed", "reads more columns", None, *does)
            after = {key if other == wider else other: step for other, step in after.items()}
    for key, step in before.items():
        if key not in after:
            is_rule = step.does.startswith("require ")
            rule, what = (
                ("rule-dropped", "checks this") if is_rule else ("step-dropped", "does this")
            )
            yield Change("breaking", rule, f"no longer {what}", old=step.does)
            continue
        for name in step.context:
            # One that the tool no longer reads at all is reported as that.
            if name not in after[key].context and name in now.context:
                message = "no longer limits this step"
                yield Change("breaking", "scope-lost", message, f"context.{name}", step.does)
        if step.writes and not after[key].writes and now.writes:
            message = "no longer counts this step as a write"
            yield Change("breaking", "confirmation-off", message, old=step.does)
        if step.terms != after[key].terms:
            is_guard = step.writes or step.does.startswith("require ")
            terms = ("; ".join([s.does, *s.terms]) for s in (step, after[key]))
            level: Level = "breaking" if is_guard else "compatible"
            yield Change(level, "step-changed", "does this on other terms", None, *terms)
        late = _rules_before(key, before) - _rules_before(key, after) if step.writes else set()
        for check in [after[other] for other in after if other in late]:
            yield Change("breaking", "rule-moved", "checks this only after a write", old=check.does)
        if step.credentials != after[key].credentials:
            credentials = (s.credentials or "its service's" for s in (step, after[key]))
            yield Change(
                "breaking", "credentials-changed", "signs in differently", None, *credentials
            )
        if step.secrets != after[key].secrets:
            secrets = (", ".join(s.secrets) or "none" for s in (step, after[key]))
            message = f"sends other secrets with {step.does}"
            yield Change("breaking", "credentials-changed", message, None, *secrets)
    for step in [step for key, step in after.items() if key not in before]:
        if step.writes and was.writes:
            yield Change("breaking", "write-added", "makes another write", new=step.does)
        elif not step.writes:
            yield Change("compatible", "step-added", "takes another step", new=step.does)
    if min(old.version, new.version) >= 2:
        yield from _value_changes(old, new, tool)
    yield from _approval_changes(was, now)
    yield from _queryable_changes(was.queryable, now.queryable)
    yield from _limit_changes(was.limits, now.limits, None)
    if was.output is not None:
        yield from _data_changes(was.output, now.output, "data")


def _value_changes(old: Catalog, new: Catalog, tool: str) -> Iterator[Change]:
    """Compare the values that steps send, and the tables and names that they are made of."""
    was, now = old.tools[tool], new.tools[tool]
    has_rules = any(effect.does.startswith("require ") for effect in now.effects)
    # In a tool that writes or has rules, a read's values may decide either.
    level: Level = "breaking" if now.writes or has_rules else "compatible"
    before, after = _sent_values(was), _sent_values(now)
    if was.parameters["properties"].keys() - now.parameters["properties"].keys():
        # That is reported as breaking already, and is most likely why the values differ.
        after = before
    for key in [key for key in before if before[key] != after.get(key, before[key])]:
        sent = (
            " and ".join(filter(None, texts)) or "nothing" for texts in (before[key], after[key])
        )
        yield Change(level, "values-changed", f"sends other values with {key}", None, *sent)
    for name in [name for name in was.let if was.let[name] != now.let.get(name, was.let[name])]:
        message = "is computed differently"
        yield Change(level, "values-changed", message, name, was.let[name], now.let[name])
    for name in sorted(was.logic.keys() | now.logic.keys()):
        if (texts := (was.logic.get(name), now.logic.get(name)))[0] != texts[1]:
            own: Level = "wording" if name == "preview" else level
            yield Change(own, "logic-changed", f"differs in its {name}", None, *texts)
    for name in [name for name in was.tables if name in now.tables]:
        if old.tables[name] != new.tables[name]:
            contents = old.tables[name], new.tables[name]
            yield Change(level, "table-changed", "has other content", f"tables.{name}", *contents)
    for name in now.settings:
        path, declared = f"settings.{name}", new.settings[name]
        if name not in was.settings and "default" not in declared["schema"]:
            yield Change("breaking", "setting-added", f"needs {declared['env']} to be set", path)
        elif name in was.settings and _setting(old.settings[name]) != _setting(declared):
            forms = _setting(old.settings[name]), _setting(declared)
            yield Change("breaking", "setting-changed", "is declared differently", path, *forms)


def _setting(declared: Mapping[str, Any]) -> str:
    schema = {key: value for key, value in declared["schema"].items() if key != "description"}
    return f"{declared['env']} {dump_json(schema)}"


def _sent_values(tool: Entry) -> dict[str, list[str]]:
    sent: dict[str, list[str]] = {}
    values = {name.rpartition(".")[2]: text for name, text in tool.let.items()}
    for effect in tool.effects:
        in_path = "" if effect.does.startswith("require ") else effect.does
        text = " ".join([*_PLACEHOLDER.findall(in_path), effect.sends]).strip()
        # A value's name is no part of what is sent.
        text = re.sub(r"\{(\w+)\}", lambda it: f"{{{values.get(it[1], it[1])}}}", text)
        sent.setdefault(_PLACEHOLDER.sub("{}", effect.does), []).append(text)
    return sent


def _approval_changes(was: Entry, now: Entry) -> Iterator[Change]:
    if was.confirm and now.confirm and was.confirm_when != now.confirm_when:
        level: Level = "breaking" if now.confirm_when else "compatible"
        conditions = (entry.confirm_when or "always" for entry in (was, now))
        yield Change(level, "confirmation-changed", "asks on another condition", None, *conditions)
    if was.review != now.review:
        reviews = (
            "; ".join(f"by {it['by']} when {it['when'] or 'true'}" for it in entry.review) or "none"
            for entry in (was, now)
        )
        # A review that is added needs a reviewer, and one that is dropped gives up a guard.
        yield Change("breaking", "review-changed", "has other reviews", None, *reviews)


def _queryable_changes(old: list[str] | bool, new: list[str] | bool) -> Iterator[Change]:
    if old and new and old != new and (old is True or new is True or set(old) != set(new)):
        shown = ("every field" if it is True else ", ".join(it or ()) for it in (old, new))
        yield Change(
            "breaking", "queryable-changed", "lets the model reach other fields", None, *shown
        )
    elif new and not old:
        fields = "every field" if new is True else ", ".join(new)
        yield Change("breaking", "queryable-changed", "lets the model reach more", new=fields)


def shared_changes(old: Catalog, new: Catalog) -> Iterator[Change]:
    """Compare what several tools may have in common: services and hidden tools."""
    before, after = old.services or {}, new.services or {}
    for name in sorted(before.keys() & after.keys()):
        was, now, path = before[name], after[name], f"services.{name}"
        if was.credentials != now.credentials:
            message = "signs in differently"
            yield Change(
                "breaking", "credentials-changed", message, path, was.credentials, now.credentials
            )
        if added := [host for host in now.hosts if host not in was.hosts]:
            yield Change(
                "breaking", "hosts-added", "reaches more hosts", path, new=", ".join(added)
            )
        yield from _limit_changes(was.limits, now.limits, path)
    for name in sorted(old.hidden.keys() & new.hidden.keys()):
        changes = _limit_changes(old.hidden[name].limits, new.hidden[name].limits, None)
        yield from (replace(change, tool=name) for change in changes)


def _steps(effects: list[EffectEntry]) -> _Steps:
    steps = _Steps()
    for effect in effects:
        # Which tool holds a step, and what its placeholders are called, changes nothing.
        if not effect.does.startswith("call "):
            key = (effect.service, _PLACEHOLDER.sub("{}", effect.does))
            shared = [name for name in effect.context if name in steps.get(key, effect).context]
            secrets = sorted({*effect.secrets, *steps.get(key, effect).secrets})
            terms = (
                [*steps[key].terms, "and again", *effect.terms] if key in steps else effect.terms
            )
            merged = {"context": shared, "secrets": secrets, "terms": terms}
            steps[key] = effect.model_copy(update=merged)
    return steps


def _with_more_columns(
    old: tuple[str | None, str], before: _Steps, after: _Steps
) -> tuple[str | None, str] | None:
    if not old[1].startswith(("SELECT ", "WITH ", "INSERT ", "UPDATE ", "DELETE ")):
        return None
    added = (key for key in after if key not in before and key[0] == old[0])
    # What an `insert` selects is written, and not returned.
    is_result = not before[old].writes or " returning " in old[1].lower()
    return next((key for key in added if is_result and only_adds_columns(old[1], key[1])), None)


def _rules_before(step: tuple[str | None, str], steps: _Steps) -> set[tuple[str | None, str]]:
    earlier = takewhile(lambda key: key != step, steps)
    return {key for key in earlier if key[1].startswith("require ")}


def _limit_changes(
    old: Mapping[str, Any], new: Mapping[str, Any], path: str | None
) -> Iterator[Change]:
    if old != new:
        # A looser limit gives up a guard, and a tighter one refuses calls that worked.
        shown = (", ".join(f"{k}: {v}" for k, v in part.items()) or "none" for part in (old, new))
        yield Change("breaking", "limits-changed", "has other limits", path, *shown)


def _data_changes(
    old: Mapping[str, Any], new: Mapping[str, Any] | None, path: str
) -> Iterator[Change]:
    if new is None:
        yield Change("breaking", "data-removed", "is no longer returned", path)
        return
    was, now = (schema_types(dict(schema)) for schema in (old, new))
    if was and not (now and {*now} <= {*was}):
        shown = (" or ".join(types) or "anything" for types in (was, now))
        yield Change("breaking", "data-changed", "may have another type", path, *shown)
        return
    for name, field in old.get("properties", {}).items():
        yield from _data_changes(field, new.get("properties", {}).get(name), f"{path}.{name}")
    if "items" in old:
        yield from _data_changes(old["items"], new.get("items", {}), f"{path}[]")
