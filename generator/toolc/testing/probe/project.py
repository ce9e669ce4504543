"""Probes a project's tools, starting from their own tests."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from toolc.diagnostics import Diagnostic, Progress
from toolc.ir import Tool
from toolc.loader import Node
from toolc.runtime.call import LOG
from toolc.testing.databases import is_sql_reply
from toolc.testing.probe.findings import finding, untaken_branches
from toolc.testing.probe.generator import NOW
from toolc.testing.probe.runner import GIVEN_KEYS, Bench, Run
from toolc.testing.probe.samples import Knowledge
from toolc.testing.probe.search import Explorer, Probed
from toolc.testing.runner import SpecTest, Verdict, find_tests


@dataclass(frozen=True)
class Report:
    verdicts: list[Verdict]
    tools: list[Probed]
    findings: list[Diagnostic]
    untaken: list[Diagnostic]
    branches: int
    # What a verdict on a probe names as its test.
    node: Node

    def as_verdicts(self) -> Iterator[Verdict]:
        for tool in (tool for tool in self.tools if not tool.is_skipped):
            found = [finding for finding in self.findings if finding.tool == tool.tool]
            yield Verdict(SpecTest(tool.tool, "probe", self.node), found, 0)


def probe(bench: Bench, tools: list[Tool], progress: Progress) -> Report:
    knowledge, runs, names = Knowledge(bench), [], {tool.name for tool in tools}
    for test in (test for test in find_tests(bench.checked) if test.tool in names):
        written = [reply.value for reply in test.node["replies"] if not is_sql_reply(reply)]
        runs.append(run := bench.run_written(test, Run(bench, written)))
        # A test that expects an expression to fail has made that failure known.
        if not (run.verdict.failures or run.failure):
            case = {key: test.node.value[key] for key in GIVEN_KEYS if key in test.node}
            moment = {} if case.keys() & {"today", "now"} else {"now": NOW}
            knowledge.learn(test.tool, case | moment | {"answers": run.answers}, run)
    seen: set[object] = {
        run.failure.site for run in runs if run.failure and not run.verdict.failures
    }
    probed, findings = [], []
    with _unlogged():
        for done, tool in enumerate(tools):
            progress("Probing", done, len(tools))
            with bench.sharing_store(tool):
                probed.append(found := Explorer(bench, knowledge, tool).explore())
                # A fault in a tool that others call is told once.
                for way, fault in found.faults.items():
                    if not seen & {way, fault.failure.site}:
                        seen.add(way)
                        findings.append(finding(bench, tool, fault))
    untaken, branches = untaken_branches(bench.sites, runs, names)
    return Report(
        [run.verdict for run in runs], probed, findings, untaken, branches, bench.node({})
    )


@contextmanager
def _unlogged() -> Iterator[None]:
    """Keep the tracebacks of calls that are meant to fail from the terminal."""
    level = LOG.level
    LOG.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        LOG.setLevel(level)
