"""What specs and their tests tell about the data that a tool receives."""

import operator
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

from toolc.expressions.instrumentation import RowFacts
from toolc.ir import Schema, Tool
from toolc.runtime.scalars import is_number
from toolc.testing.probe.runner import Bench, Case, Reply, Run
from toolc.testing.probe.shrinker import ABSENT, Path, parts

_LITERAL = r"""'[^'\\]*'|"[^"\\]*"|-?\d{1,18}(?:\.\d{1,18})?"""
_COMPARISON = re.compile(
    rf"\b(\w+(?:\.\w+){{0,9}})['\"\])]* *"
    rf"([=!<>]=|[<>]|(?<= )(?:not )?in) *(\[[^\[\]]*\]|{_LITERAL})"
)
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def deciding_values(expressions: str, path: Path, value: Any) -> Iterator[str | Decimal]:
    """Yield values for a field that would make a comparison of it come out the other way."""
    for field, sign, literals in _COMPARISON.findall(expressions):
        # What comes first is a variable, which may stand for any part of a reply.
        keys = tuple(field.split(".")[1:] or [field])
        is_meant = path[-len(keys) :] == keys
        for literal in re.findall(_LITERAL, literals)[:1] if is_meant else ():
            if literal[0] in "'\"":
                yield from ([literal[1:-1]] if isinstance(value, str) else [])
            elif is_number(value):
                holds, bound = _ORDERS.get(sign, operator.eq), Decimal(literal)
                near = (bound, bound + 1, bound - 1)
                yield next(n for n in near if holds(n, bound) != holds(value, bound))


_COLUMNS: dict[str, Schema] = {
    "integer": {"type": "integer"},
    "number": {"type": "integer"},
    "boolean": {"type": "boolean"},
    "time": {"type": "string", "format": "date-time"},
    "list": {"type": "array"},
    "json": {"type": "object"},
}


def row_schema(query: Any) -> Schema:
    properties = {name: _COLUMNS.get(kind, {}) for name, kind in query.columns.items()}
    return {"type": "object", "properties": properties, "required": list(query.columns)}


def rows_schema(query: Any, facts: RowFacts) -> Schema:
    """Say how many rows may come, and which of their columns may be null or zero."""
    columns: Schema = {name: {"type": "integer"} for name in facts.without_rows}
    columns |= {name: {"nullable": True} for name in facts.nullable}
    return {
        "type": "array",
        "minItems": facts.fewest,
        "maxItems": min(facts.most or query.max_rows, query.max_rows),
        "items": {"properties": columns, "required": [*columns]},
    }


def made_possible(reply: Reply, query: Any, facts: RowFacts) -> Reply:
    """Given a reply whose rows were changed, change what a database would change with them."""
    rows = reply["rows"]
    emptied = [n for n, empty in facts.without_rows.items() if rows and rows[0].get(n, 1) == empty]
    if columns := {facts.adds_up.get(name) for name in emptied}:
        empty = {
            name: value
            for name, value in facts.without_rows.items()
            if None in columns or facts.adds_up.get(name) in columns
        }
        reply = reply | {"rows": [{**rows[0], **empty}]}
    if "count" in reply and len(query.statements) == 1:
        reply = reply | {"count": len(rows)}
    return reply


_WORD = re.compile(r"\w+")
_QUOTED = re.compile(r"'([^']*)'|\"([^\"]*)\"")
_FIELD = re.compile(
    r"(?<=[\w\])])\.([^\W\d]\w*)|(?:(?<=[\w\])])\[|by=|pluck\([^()]*, *)['\"]([^'\"]+)"
)
_COMPUTED_KEY = re.compile(r"(?<![\w.])(?!tables\b)[\w.]+\[[^\W\d]")
# Fields that toolc itself makes, as of `meta` and `entries`.
_OWN_FIELDS = ("status", "headers", "count", "more", "key", "value")
_PROSE = ("tests", "description", "use_when", "avoid_when", "questions")


def words_of(texts: Iterable[str]) -> set[str]:
    """Return whatever in these expressions could name a field."""
    text = " ".join(texts)
    return {*_WORD.findall(text), *(single or double for single, double in _QUOTED.findall(text))}


def spec_texts(bench: Bench, tool: Tool) -> list[str]:
    """Return what a tool, the tools that it calls and their services are written with."""
    sections = bench.checked.specs.sections
    names = [tool.name, *(effect.target for effect in tool.effects if effect.kind == "call")]
    nodes = [sections["tools"].get(name) for name in names]
    nodes += [sections["services"][name] for name in tool.services if name in sections["services"]]
    written = [v.value for node in nodes if node for key, v in node.items() if key not in _PROSE]
    return [part for _, part in parts(written) if isinstance(part, str)]


def is_success(reply: Reply) -> bool:
    return 200 <= int(reply.get("status", 200)) < 300


def bodies(case: Case) -> Iterator[tuple[Path, Any]]:
    """Yield the data that comes from outside, each by its path in the case."""
    for step, replies in case.get("answers", {}).items():
        for turn, reply in enumerate(replies):
            for key in ("json", "rows") if is_success(reply) else ():
                if key in reply:
                    yield ("answers", step, turn, key), reply[key]
    for label, value in case.get("steps", {}).items():
        yield ("steps", label), value


def _place(path: Path) -> Path:
    """Name what all replies of a step, and all items of a list, have in common."""
    return (*path[:2], *(None if isinstance(key, int) else key for key in path[2:]))


@dataclass
class _Sample:
    record: dict[str, Any]
    case: Case
    # Those of the expressions that its test ran.
    words: set[str]


class Knowledge:
    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        self._samples: dict[Path, list[_Sample]] = defaultdict(list)
        self.cases: dict[str, list[Case]] = defaultdict(list)
        # A good reply for each step, and a text for each field, that some test has.
        self.replies: dict[int, Reply] = {}
        self.texts: dict[int, dict[str, str]] = defaultdict(dict)

    def learn(self, tool: str, case: Case, run: Run) -> None:
        self.cases[tool].append(case)
        words = words_of(self._bench.sites[site].text for site in run.reached)
        for step, replies in case["answers"].items():
            good = [reply for reply in [replies[-1], self.replies.get(step)] if reply]
            if good := [reply for reply in good if is_success(reply)]:
                self.replies[step] = max(good, key=lambda reply: len(repr(reply)))
        for root, body in bodies(case):
            for path, part in parts(body, root):
                if isinstance(part, dict):
                    self._samples[_place(path)].append(_Sample(part, case, words))
                elif isinstance(part, str) and root[0] == "answers":
                    self.texts[root[1]].setdefault(path[-1], part)

    def gap(self, path: Path, record: dict[str, Any], key: str, deciding: set[str]) -> list[Any]:
        """Return null or `ABSENT`, if some test shows a record like this one without the field.

        Tests leave out what a tool does not read. So a field's absence counts only where the tool
        looked for it, or beside a record that has it. A record that differs in a field which
        decides a condition, such as a status, is of another sort and shows nothing.
        """
        samples = self._samples.get(_place(path), [])
        having = {id(sample.case) for sample in samples if key in sample.record}
        for sample in samples:
            other, telling = sample.record, deciding - {key}
            if other.get(key) is not None or any(other.get(k) != record.get(k) for k in telling):
                continue
            if key in other or key in sample.words or id(sample.case) in having:
                return [None if key in other else ABSENT]
        return []

    def deciding_words(self, run: Run) -> set[str]:
        sites = [self._bench.sites[site] for site in run.reached]
        return words_of(s.text if s.is_condition else s.text.partition(" if ")[2] for s in sites)

    def behind(self, failed: int, run: Run) -> str:
        """Return an expression together with those that the names in it were bound to."""
        sites, text = self._bench.sites, self._bench.sites[failed].text
        for site in (sites[number] for number in sorted(run.reached, reverse=True)):
            name = site.node.path[-1] if site.key == "let" else "item" if site.key == "each" else ""
            text += f" {site.text}" if name in words_of([text]) else ""
        return text

    def reads_unknown(self, expression: str, cases: list[Any], tool: Tool, run: Run) -> bool:
        """Tell whether it reads a field that no schema and no test has shown."""
        known = self._written_fields | _keys([cases, tool.parameters])
        for site in (self._bench.sites[number] for number in run.reached):
            # The objects that this call has built.
            known |= {name.lower() for name in re.findall(r"['\"](\w+)['\"] *:", site.text)}
            known |= {str(key).lower() for key in site.node.path if "data" in site.node.path}
        names = [plain or quoted for plain, quoted in _FIELD.findall(expression)]
        return any(part.lower() not in known for name in names for part in name.split("."))

    @staticmethod
    def computes_key(expression: str) -> bool:
        return bool(_COMPUTED_KEY.search(expression))

    @cached_property
    def _written_fields(self) -> set[str]:
        checked = self._bench.checked
        names = [*_OWN_FIELDS, *checked.specs.sections["tables"], *checked.project.context]
        return {name.lower() for name in names} | _keys(dict(checked.project.tables))


def _keys(data: Any) -> set[str]:
    return {str(key).lower() for _, part in parts(data) if isinstance(part, dict) for key in part}
