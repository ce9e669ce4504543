"""Where a tool's values go.

This decides which lists have to be whole, which values an approval covers, and which arguments
its preview must show.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from toolc.loader import Node
from toolc.printer import Code, Symbol, call
from toolc.runtime.truncation import ALL, SHOWN, Need

# A `value` is worked out from others, a `read` comes from outside, and `input` is what is given
# to a file or to another tool.
Role = Literal["value", "read", "write", "rule", "preview", "input", "text"]
_NEEDS: dict[Role, Need] = {
    "write": Need(required=ALL),
    "rule": Need(required=ALL),
    "preview": Need(required=ALL),
    "input": Need(required=ALL),
    "text": SHOWN,
}


class Reference(NamedTuple):
    """A name in an expression, with the fields that follow it."""

    # The part that gives its value, or the name of an argument.
    source: "Part | str"
    written: str
    code: Code
    # As in `Usage`.
    items: float | None
    is_printed: bool


class Evaluation(NamedTuple):
    written: str
    # None if it reads a loop's variable, a reply, a secret or a random value.
    code: Code | None
    references: list[Reference]


@dataclass(eq=False)
class Part:
    """A part of a tool that evaluates expressions: a step, a condition or a text."""

    role: Role
    position: int
    evaluations: list[Evaluation] = field(default_factory=list)
    # The conditions under which it runs.
    guards: tuple["Part", ...] = ()
    # True for a step that hands values to code whose use of them is not known here.
    is_opaque: bool = False
    # True for a step under `each`, whose first evaluation is then its list.
    is_loop: bool = False
    # True for a step that runs once for each item, itself or in a tool that it calls.
    checks_items: bool = False
    # What the rest of the tool reads of its value.
    need: Need = field(default_factory=Need)
    feeds_write: bool = False

    def references(self) -> Iterator[Reference]:
        for evaluation in self.evaluations:
            yield from (found for found in evaluation.references if found.source is not self)

    def sources(self, with_guards: bool = False) -> set["Part | str"]:
        """Return all that its value depends on, however indirectly."""
        found: set[Part | str] = set()
        waiting = [self]
        for part in waiting:
            new = {reference.source for reference in part.references()}
            new = new.union(part.guards if with_guards else ()) - found
            found |= new
            waiting += [source for source in new if isinstance(source, Part)]
        return found


class Flow:
    def __init__(self) -> None:
        self.parts: list[Part] = []
        # All that is only displayed.
        self.text = Part("text", -1)
        # Texts without braces that are the name of an argument, with their places.
        self.bare_names: dict[str, Node] = {}
        # For each argument that is a whole URL, parameter or document: which of those it is.
        self.sent_whole: dict[str, set[str]] = {}

    def add(self, role: Role, guards: tuple[Part, ...] = ()) -> Part:
        self.parts.append(Part(role, len(self.parts), guards=guards))
        return self.parts[-1]

    def add_fact(self, step: Part) -> Part:
        """Add a part for a fact about a step, which needs none of that step's list."""
        fact = self.add("value")
        fact.evaluations.append(Evaluation("", None, [Reference(step, "", "None", 0, False)]))
        return fact

    def solve(self) -> None:
        """Work out each part's `need` and `feeds_write`, once the whole tool has been read."""
        precedes_write = False
        for part in (self.text, *reversed(self.parts)):
            # Any item may end the call, so a write that follows relies on every one of them.
            is_check = precedes_write or (part.is_loop and not any(part.need))
            if part.checks_items and part.role != "write" and is_check:
                part.need = Need(required=ALL)
            precedes_write |= part.role == "write"
            part.feeds_write |= part.role == "write"
            for guard in part.guards:
                guard.feeds_write |= part.feeds_write
            self._pass_on(part)

    def _pass_on(self, part: Part) -> None:
        need = Need(required=ALL) if part.is_opaque else _NEEDS.get(part.role, part.need)
        # It runs even if nothing reads its value.
        need = need if any(need) else SHOWN
        for number, evaluation in enumerate(part.evaluations):
            # A list that is sent to a service is used whole, however little of the reply is read.
            is_sent = part.role == "read" and not (part.is_loop and number == 0)
            for reference in evaluation.references:
                if isinstance(source := reference.source, Part) and source is not part:
                    items = ALL if is_sent and reference.items is None else reference.items
                    source.feeds_write |= part.feeds_write
                    source.need = Need(*map(max, source.need, _passed(need, items)))

    @property
    def writes(self) -> list[Part]:
        return [part for part in self.parts if part.role == "write"]

    def is_read(self, part: Part) -> bool:
        """Tell whether an expression reads a part's value."""
        readers = (self.text, *self.parts[part.position + 1 :])
        return any(found.source is part for reader in readers for found in reader.references())

    def note_sent_whole(self, evaluations: list[Evaluation], sink: str) -> None:
        """Record the arguments behind a value that is sent unescaped. A caller escapes those."""
        for source in (found.source for it in evaluations for found in it.references):
            for name in source.sources() if isinstance(source, Part) else [source]:
                if isinstance(name, str):
                    self.sent_whole.setdefault(name, set()).add(sink)

    def is_checked(self, part: Part) -> bool:
        """Tell whether a rule depends on a part's value."""
        later = self.parts[part.position + 1 :]
        return any(rule.role == "rule" and part in rule.sources() for rule in later)

    def writes_before(self, part: Part) -> list[Part]:
        return [write for write in self.writes if write.position < part.position]

    def sent_arguments(self) -> set[str]:
        """Return the arguments that decide what is written."""
        references = (found for p in self.parts if p.feeds_write for found in p.references())
        return {found.source for found in references if isinstance(found.source, str)}

    def known_before(self, write: Part, repeats: bool) -> dict[str, Code]:
        """Return what is known before a write of the values that decide the later ones.

        With `repeats`, that step itself writes more than once.
        """
        last, known = self.writes[-1].position, dict[str, Code]()

        def is_known(reference: Reference) -> bool:
            source = reference.source
            return isinstance(source, str) or source.position < write.position

        for part in self.parts[write.position + (0 if repeats else 1) : last + 1]:
            # The first write's own list is compared when that write reaches the gate.
            evaluations = part.evaluations[1:] if part is write else part.evaluations
            for evaluation in evaluations if part.feeds_write or part.role == "rule" else ():
                # Arguments are stored with the draft, so they cannot change.
                steps = [it for it in evaluation.references if isinstance(it.source, Part)]
                if steps and evaluation.code and all(map(is_known, steps)):
                    is_rule = part.role == "rule"
                    code = call(("bool",), evaluation.code) if is_rule else evaluation.code
                    known.setdefault(evaluation.written, code)
                else:
                    known |= {it.written: it.code for it in steps if it.written and is_known(it)}
        return known

    def late_reads(self, write: Part) -> list[Part]:
        """Return the reads that come after a write, and whose values decide a later one."""
        sent = set[Part | str]().union(*(part.sources(with_guards=True) for part in self.writes))
        return [p for p in self.parts[write.position + 1 :] if p.role == "read" and p in sent]


def _passed(need: Need, items: float | None) -> Need:
    """Return what a part with this need asks of a list of which it reads `items`."""
    if items is None:
        return need
    if need.required:
        return Need(required=items)
    return Need(computed=items) if any(need) else Need()


def need_code(need: Need) -> Code | None:
    if need == SHOWN:
        return None
    counts = {k: Symbol("ALL") if n == ALL else str(n) for k, n in need._asdict().items() if n}
    if need.required == ALL:
        counts = {"required": Symbol("ALL")}
    return call("Need", **counts)
