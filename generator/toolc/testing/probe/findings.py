"""Turns what a probe found into diagnostics."""

from collections.abc import Iterable, Iterator
from typing import Any

from toolc.diagnostics import Diagnostic
from toolc.expressions.instrumentation import Site
from toolc.ir import Tool
from toolc.loader.yaml_writer import to_yaml
from toolc.runtime.scalars import dump_json, load_json, shorten
from toolc.testing.probe.mutations import Change, applied
from toolc.testing.probe.runner import Bench, Case, Run
from toolc.testing.probe.samples import words_of
from toolc.testing.probe.search import Fault
from toolc.testing.probe.shrinker import ABSENT, replaced, shrunk


def finding(bench: Bench, tool: Tool, fault: Fault) -> Diagnostic:
    failure, when = fault.failure, f" when {fault.change.words}" if fault.change else ""
    test, advice = _as_test(bench, fault)
    name = fault.change.words.replace("`", "") if fault.change else "found by a probe"
    # The round trip leaves only the plain types that YAML writes.
    written = to_yaml([{"name": name} | load_json(dump_json(test))])
    subject = "toolc itself fails" if failure.is_crash else "it fails"
    return Diagnostic(
        "probe-failed",
        f"{tool.name}: {subject}{when}. {failure.message}",
        tool.origin.name if failure.site is None else bench.sites[failure.site].span,
        f"This test fails until that is handled{advice}:\n{written.rstrip()}",
        tool=tool.name,
    )


def _as_test(bench: Bench, fault: Fault) -> tuple[dict[str, Any], str]:
    """What is missing mostly gets a default, and then the call needs its later replies too."""
    smallest = _smallest(bench, fault)
    changed = _chosen(smallest, True)
    failing = bench.try_case(fault.tool, changed)
    if not (fault.change and (fault.change.new is None or fault.change.new is ABSENT)):
        return failing.as_test(), ""
    working, count = bench.try_case(fault.tool, _chosen(smallest, False)), len(failing.asked)
    if not working.asked[count:] or working.asked[:count] != failing.asked:
        return failing.as_test(), ""
    replies = [
        changed["answers"][step][: turn + 1][-1] or unchanged
        for (step, turn), unchanged in zip(working.asked, working.replies, strict=True)
    ]
    test = {key: value for key, value in failing.as_test().items() if key != "replies"}
    approves = "approve" in working.as_test() and "approve" not in test
    spare = (
        "`approve` and " if approves else ""
    ) + f"the last {len(replies) - count} of its replies"
    test |= {"approve": True} if approves else {}
    return test | {"replies": replies}, f" (if the call is to end there, leave out {spare})"


def _smallest(bench: Bench, fault: Fault) -> Case:
    """Shrink a case, keeping what it needs to work without the change. So a fixed tool passes.

    The change itself stands in its place, for `_chosen`.
    """
    change = fault.change
    if change is None or change.is_long:
        case = applied(fault.case, change) if change else fault.case
    else:
        case = replaced(fault.case, change.path, change)

    def holds(smaller: Case) -> bool:
        if bench.try_case(fault.tool, _chosen(smaller, True)).failure != fault.failure:
            return False
        if change is None or change.is_long:
            return True
        before = bench.try_case(fault.tool, _chosen(smaller, False))
        return not before.failure and (before.stuck_at, before.result.is_error) == outcome

    unchanged = bench.try_case(fault.tool, fault.case)
    outcome = (unchanged.stuck_at, unchanged.result.is_error)
    likely = words_of(bench.sites[site].text for site in unchanged.reached)
    likely |= {"args", "answers", "json", "rows", *(change.path if change else ())}
    smallest: Case = shrunk(case, holds, likely)
    return smallest


def _chosen(data: Any, is_changed: bool) -> Any:
    """Put the new or the old value in place of the change that some data holds."""
    if isinstance(data, Change):
        return data.new if is_changed else data.old
    if isinstance(data, dict):
        items = ((key, _chosen(item, is_changed)) for key, item in data.items())
        return {key: item for key, item in items if item is not ABSENT}
    return [_chosen(item, is_changed) for item in data] if isinstance(data, list) else data


def untaken_branches(
    sites: list[Site], runs: Iterable[Run], tools: set[str]
) -> tuple[list[Diagnostic], int]:
    """Report the branches of these tools that no run took. Also returns how many there are."""
    taken = {pair for run in runs for pair in run.taken}
    notes, count = [], 0
    for number, site in enumerate(sites):
        section, owner = site.node.path[0], str(site.node.path[1:2] and site.node.path[1])
        if section != "tools" or owner not in tools:
            continue
        ways = dict(_ways(site))
        count += len(ways)
        is_reached = bool({(number, True), (number, False)} & taken)
        missed = [
            words
            for truth, words in ways.items()
            if not (is_reached if truth is None else (number, truth) in taken)
        ]
        notes += [
            Diagnostic(
                "untested-branch", f"{owner}: no test {words}.", site.span, "", "info", owner
            )
            for words in missed
        ]
    return notes, count


def _ways(site: Site) -> Iterator[tuple[bool | None, str]]:
    written = f"`{shorten(' '.join(site.text.split()), 60)}`"
    if site.is_condition:
        yield True, f"makes {written} true"
        yield False, f"makes {written} false"
    elif site.role == "text" and site.key == "errors":
        yield None, f"gets the error for `{site.node.path[-1]}`"
    elif site.role == "text" and site.key == "empty":
        yield None, "has an empty list here"
    elif site.role == "text" and site.node.path[-2:] == ("poll", "else"):
        yield None, "runs out of time here"
