"""Tries the seeded violations of `requirements.yaml`."""

import sqlite3
from pathlib import Path
from typing import Any

import yaml

from benchmarks.airline.desk import Desk
from benchmarks.airline.loading import empty_database

FOLDER = Path(__file__).parent
REFUSED = "refused"
COMPUTED = "computed by the tool, so no call can break it"
UNCHECKED = "beyond what a tool can check"


def verdicts(desk: Desk) -> list[tuple[Any, str]]:
    """Give each requirement with its verdict, which begins with FAILED if a case went wrong."""
    seeds = yaml.safe_load((FOLDER / "requirements.yaml").read_bytes())
    sample = empty_database()
    sample.executescript((FOLDER / "sample.sql").read_text())
    found = []
    for requirement in seeds["requirements"]:
        cases = requirement.get("cases", [])
        faults = [_fault(desk, sample, seeds["calls"], case) for case in cases]
        if "unchecked" in requirement:
            verdict = UNCHECKED
        elif any(faults):
            verdict = f"FAILED: {'; '.join(filter(None, faults))}"
        else:
            verdict = REFUSED if any(map(_has_violation, cases)) else COMPUTED
        found.append((requirement, verdict))
    return found


def _has_violation(case: Any) -> bool:
    return any(key in case for key in ("violation", "anonymous", "declined"))


def _fault(desk: Desk, sample: sqlite3.Connection, calls: Any, case: Any) -> str | None:
    allowed = calls[case["tool"]] | case.get("allowed", {})
    with desk.conversation(sample):
        _prepare(desk, calls, case)
        answer = desk.call(case["tool"], allowed)
    if answer.refused:
        return f"the allowed call was refused: {answer.text}"
    [[paid]] = desk.rows("select amount from payments order by id desc limit 1")
    if paid != case.get("pays", paid):
        return f"the allowed call paid {paid}"
    if not _has_violation(case):
        return None
    with desk.conversation(sample):
        if not case.get("anonymous"):
            _prepare(desk, calls, case)
        before = list(desk.database.iterdump())
        arguments = allowed | case.get("violation", {})
        answer = desk.call(case["tool"], arguments, agree=not case.get("declined"))
    if not answer.refused or list(desk.database.iterdump()) != before:
        return "the violation went through"
    if case.get("says", "") not in answer.text:
        return f"the violation was refused for another reason: {answer.text}"
    return None


def _prepare(desk: Desk, calls: Any, case: Any) -> None:
    desk.call("get_user_details", {"user_id": case.get("customer", "rita")})
    if "before" in case:
        tool, changes = case["before"]
        desk.call(tool, calls[tool] | changes)
