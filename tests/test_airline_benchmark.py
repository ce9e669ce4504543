"""The benchmark's figures need its public data. Its specs and seeded violations do not."""

from collections import Counter

import pytest
from click.testing import CliRunner

from support import ROOT
from toolc.cli import main

SPECS = str(ROOT / "benchmarks" / "airline" / "specs")
pytestmark = pytest.mark.slow


def test_the_specs_are_clean_and_pass_their_tests(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    linted = CliRunner().invoke(main, ["lint", SPECS])
    assert "no findings" in linted.output, linted.output
    tested = CliRunner().invoke(main, ["test", SPECS])
    assert "5 passed, 0 failed" in tested.output, tested.output


def test_each_seeded_violation_is_refused(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    from benchmarks.airline import desk, violations

    with desk.open_desk(rules=True) as ruled:
        counts = Counter(verdict for _, verdict in violations.verdicts(ruled))
    assert counts == {violations.REFUSED: 38, violations.COMPUTED: 2, violations.UNCHECKED: 2}
