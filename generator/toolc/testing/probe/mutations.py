"""The ways in which a call that works could have been a little different."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from toolc.expressions.instrumentation import Replies, Site
from toolc.ir import Schema
from toolc.runtime.scalars import brief
from toolc.runtime.validation.arguments import check_value
from toolc.runtime.validation.constraints import in_words, json_type
from toolc.testing.probe.generator import Guess, Maker, kind_of, number_near
from toolc.testing.probe.runner import Case
from toolc.testing.probe.samples import Knowledge, bodies, deciding_values
from toolc.testing.probe.shrinker import ABSENT, Path, replaced

_LONG_LIST, _LONG_CHARACTERS = 200, 30_000
_SUBJECTS = {"args": "the argument `{}`", "context": "`context.{}`", "steps": "`{}`"}
_LARGE = 1000
_ITEMS_CHANGED, _MOST_CHOICES = 2, 30


@dataclass(frozen=True, eq=False)
class Change:
    path: Path
    old: Any
    new: Any
    # As in "`price` is null".
    words: str

    @property
    def is_long(self) -> bool:
        are_lists = isinstance(self.old, list) and isinstance(self.new, list)
        return are_lists and len(self.new) > len(self.old) and self.new[:1] == self.old[:1]


def _change(path: Path, old: Any, new: Any, state: str = "") -> Change:
    inside = path[4:] if path[0] == "answers" else path[1:]
    name = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in inside).lstrip(".")
    state = state or ("is left out" if new is ABSENT else f"is {brief(new)}")
    if path[0] != "answers":
        subject = _SUBJECTS[path[0]].format(name)
    else:
        subject = f"`{name}` in a reply" if name else "a reply"
    return Change(path, old, new, f"{subject} {state}")


@dataclass
class Varier:
    """Goes through one value beside its schema. A schema of None is one that nobody wrote."""

    maker: Maker
    knowledge: Knowledge
    # The tool's spec as one text, and the words of the conditions that this call met.
    spec: str
    deciding: set[str]
    # The expressions that this call worked out.
    reached: str

    def changes(self, path: Path, value: Any, schema: Any) -> Iterator[Change]:
        forms = self.maker.forms(schema) if schema else []
        form = max(forms, key=lambda form: _fit(value, form), default={})
        for other in (other for other in forms if other is not form):
            made = self.maker.make(other, str(path[-1]))
            yield _change(path, value, made, "" if made is None else "takes another of its forms")
        if isinstance(value, dict):
            yield from self._of_record(path, value, form)
        elif isinstance(value, list):
            yield from self._of_list(path, value, form)
        else:
            others = dict.fromkeys(self._others(path, value, form))
            yield from (_change(path, value, other) for other in others if other != value)

    def _others(self, path: Path, value: Any, form: Schema) -> list[Any]:
        if "enum" in form or "const" in form:
            return [
                v for v in form.get("enum", ())[:_MOST_CHOICES] if not isinstance(v, dict | list)
            ]
        if isinstance(value, bool):
            return [not value]
        deciding: list[Any] = [*deciding_values(self.reached, path, value)]
        if form.get("type") not in ("integer", "number"):
            deciding = [other for other in deciding if _is_allowed(other, form)]
            # With no schema, a record with another status may have other fields as well.
            return deciding if form.get("type") == "string" or isinstance(value, Guess) else []
        ends = [number_near(_LARGE, form), *(form[k] for k in ("minimum", "maximum") if k in form)]
        near = [number_near(wish, form) for wish in (0, *deciding) if not isinstance(wish, str)]
        return [*near, *(ends if self.maker.is_for_arguments else ())]

    def _of_record(self, path: Path, record: dict[str, Any], form: Schema) -> Iterator[Change]:
        described, tied = form.get("properties", {}), form.get("dependentRequired", {})
        required = {*form.get("required", ()), *(k for key in record for k in tied.get(key, ()))}
        named = [key for key in described | record if key in self.maker.words]
        optional = [k for k in named if k in described and k in record and k not in required]
        for key in named:
            at = (*path, key)
            if key not in record:
                yield from self._given(at, described[key])
                continue
            if key in optional:
                yield _change(at, record[key], ABSENT)
            elif key not in described and record[key] is not None:
                for gap in self.knowledge.gap(path, record, key, self.deciding):
                    yield _change(at, record[key], gap)
            yield from self.changes(at, record[key], described.get(key))
        # In a mapping, the keys are data, and so no spec names them.
        if isinstance(others := form.get("additionalProperties"), dict):
            for key in [key for key in record if key not in described and key not in named][:1]:
                yield from self.changes((*path, key), record[key], others)
        if optional[1:]:
            bare = {key: item for key, item in record.items() if key not in optional}
            state = "has nothing that is optional"
            change = _change(path, record, bare, state)
            yield (
                change if path[1:] else Change(path, record, bare, "no optional argument is given")
            )

    def _given(self, path: Path, schema: Any) -> Iterator[Change]:
        made = self.maker.make(schema, path[-1])
        yield _change(path, ABSENT, made, "is given" if isinstance(made, dict | list) else "")
        for change in self.changes(path, made, schema):
            if change.path == path and not change.is_long:
                yield replace(change, old=ABSENT)

    def _of_list(self, path: Path, items: list[Any], form: Schema) -> Iterator[Change]:
        fixed = form.get("prefixItems", [])
        if items and not fixed and (form or not self._is_tuple(path, items)):
            least = form.get("minItems", 0)
            for count in (count for count in (0, 1) if least <= count < len(items)):
                yield _change(path, items, items[:count], "has one item" if count else "is empty")
            most = min(form.get("maxItems", _LONG_LIST), _LONG_LIST)
            if (count := min(most, _LONG_CHARACTERS // len(repr(items[0])))) > len(items):
                yield _change(path, items, (items * count)[:count], f"has {count} items")
        for at, item in enumerate(items[: max(_ITEMS_CHANGED, len(fixed))]):
            schema = fixed[at] if at < len(fixed) else form.get("items")
            yield from self.changes((*path, at), item, schema)

    def _is_tuple(self, path: Path, items: list[Any]) -> bool:
        """A list with no schema may be a row, such as a time and a value, or two coordinates."""
        if any(isinstance(item, dict | list) for item in items):
            return False
        is_indexed = re.search(rf"\b{re.escape(str(path[-1]))}\[[1-9]", self.spec)
        is_mixed = len({json_type(item) for item in items}) > 1
        return isinstance(path[-1], int) or is_mixed or bool(is_indexed)


def _is_allowed(value: Any, form: Schema) -> bool:
    """Judge by the bounds, the pattern and the format alone."""
    keywords = [key for key in form.keys() - {"enum", "const"} if in_words(key, form[key])]
    rules = {key: form[key] for key in (*keywords, "format") if key in form}
    try:
        return not check_value(value, rules, coerce=False)[1]
    except ValueError:
        return False


def _fit(value: Any, form: Schema) -> tuple[bool, int]:
    kind = "number" if kind_of(form) == "integer" else kind_of(form)
    fields = form.get("properties", {}) if isinstance(value, dict) else {}
    tags = [
        value.get(key) in child.get("enum", [child.get("const")])
        for key, child in fields.items()
        if isinstance(child, dict) and child.keys() & {"enum", "const"}
    ]
    shared = sum(key in value for key in fields)
    return kind == json_type(value).replace("integer", "number"), shared + 100 * all(tags)


def body_changes(
    case: Case, varier_for: Callable[[Path], tuple[Varier, Schema | None]]
) -> Iterator[Change]:
    """`varier_for` gives the varier and the schema for a body's path."""
    for path, body in bodies(case):
        # Of many pages, the first and the last are enough.
        if path[0] == "steps" or path[2] in (0, len(case["answers"][path[1]]) - 1):
            varier, schema = varier_for(path)
            yield from varier.changes(path, body, schema)


def status_changes(case: Case, sites: list[Site]) -> Iterator[Change]:
    """Answer each request with each status that its document or its spec speaks of."""
    for step, replies in case["answers"].items():
        request = sites[step].node["request"]
        documented = (sites[step].replies() or Replies((), dict)).statuses
        written = [*request.get("allow", ()), *request.get("errors", ()), *documented]
        codes = [
            str(code).lower().replace("default", "500").replace("xx", "00") for code in written
        ]
        for code in dict.fromkeys(codes):
            if re.fullmatch(r"204|[45]\d\d", code):
                words = f"a reply has the status {code}"
                yield Change(("answers", step), replies, [{"status": int(code)}], words)


def applied(case: Case, change: Change) -> Case:
    changed: Case = replaced(case, change.path, change.new)
    return changed
