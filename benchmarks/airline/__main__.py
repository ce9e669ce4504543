"""Measures the specs on tau-bench's airline: `python -m benchmarks.airline FOLDER`."""

import argparse
import sqlite3
from collections import Counter
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from benchmarks.airline import facts, violations
from benchmarks.airline.desk import Desk, open_desk
from benchmarks.airline.loading import load, read_json, read_lines
from benchmarks.airline.replay import Replay, replay, was_accepted

# The tags as `requirements.json` spells them.
ENFORCEABLE = ("enforcable", "enforceable_and_implemented")


def report_gold(ruled: Desk, start: sqlite3.Connection, tasks: list[Any]) -> None:
    refusals = {task["task"]: replay(ruled, start, task["actions"]).refusals for task in tasks}
    refused = {task: texts for task, texts in refusals.items() if texts}
    print(f"Gold tasks with no action refused: {len(tasks) - len(refused)} of {len(tasks)}")
    for task, texts in refused.items():
        print(f"  task {task}: {texts}")


def report_requirements(ruled: Desk, labelled: list[Any]) -> None:
    found = {seeded["line"]: (seeded, verdict) for seeded, verdict in violations.verdicts(ruled)}
    lines = [row["line_number"] for row in labelled if row["tag"] in ENFORCEABLE]
    print(f"\nEnforceable requirements: {len(lines)}")
    for line in lines:
        seeded, verdict = found[line]
        print(f"  line {line:3}  {seeded['label']:46} {verdict}")
        if "unchecked" in seeded:
            print(f"            {seeded['unchecked']}")
    for verdict, count in Counter(found[line][1] for line in lines).items():
        print(f"{count:3} {verdict}")


def compare_calls(bare: Desk, replayed: Replay) -> Counter[str]:
    counts = Counter[str]()
    for call, answer in replayed.calls:
        if not bare.package.TOOLS[call["name"]].writes:
            counts[f"reads give {facts.verdict(call, answer)}"] += 1
        elif answer.refused != was_accepted(call):
            counts["writes are accepted or refused as they were"] += 1
        else:
            counts["writes end otherwise"] += 1
    return counts


def report_runs(bare: Desk, ruled: Desk, start: sqlite3.Connection, runs: list[Any]) -> None:
    calls, outcomes = Counter[str](), []
    print("\nTasks whose older gold the rules refuse:")
    by_task = groupby(sorted(runs, key=itemgetter("task")), key=itemgetter("task", "gold"))
    for (task, gold), tries in by_task:
        right = replay(bare, start, gold).state
        breaches = replay(ruled, start, gold).refusals
        if breaches:
            print(f"  task {task}: {breaches}")
        for run in tries:
            without, with_rules = (replay(desk, start, run["calls"]) for desk in (bare, ruled))
            calls += compare_calls(bare, without)
            outcomes.append((bool(breaches), without.state == right, with_rules.state == right))
    print("\nRecorded calls, replayed without the rules:")
    for what, count in sorted(calls.items()):
        print(f"  {count:3} {what}")
    print("\nRuns that end in the right state:")
    _print_outcomes("all runs", outcomes)
    _print_outcomes("the rules allow the gold", [row for row in outcomes if not row[0]])
    _print_outcomes("the rules refuse the gold", [row for row in outcomes if row[0]])


def _print_outcomes(title: str, outcomes: list[tuple[bool, bool, bool]]) -> None:
    counts = Counter((without, with_rules) for _, without, with_rules in outcomes)
    both, gained, lost = counts[True, True], counts[False, True], counts[True, False]
    print(
        f"  {title}: of {len(outcomes)}, {both + lost} without the rules"
        f" and {both + gained} with them ({gained} gained, {lost} lost)"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the data, as README.md lists it")
    folder = parser.parse_args().folder
    start = load(folder)
    with open_desk(rules=False) as bare, open_desk(rules=True) as ruled:
        report_gold(ruled, start, read_lines(folder / "gold.jsonl"))
        report_requirements(ruled, read_json(folder / "requirements.json"))
        report_runs(bare, ruled, start, read_lines(folder / "runs.jsonl"))


if __name__ == "__main__":
    main()
