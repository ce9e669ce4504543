"""The benchmark itself needs a real model. Its data and its arithmetic do not."""

import re
import runpy

import pytest
import yaml
from click.testing import CliRunner

from support import ROOT
from toolc.cli import main

FOLDER = ROOT / "benchmarks" / "wording"
FIGURES = runpy.run_path(str(FOLDER / "figures.py"))


def loaded(name):
    return yaml.safe_load((FOLDER / f"{name}.yaml").read_bytes())


def phrases(text):
    words = re.findall(r"[a-z']+", text.lower())
    return {tuple(words[at : at + 4]) for at in range(len(words) - 3)}


@pytest.mark.parametrize("arm", ["bare", "clean"])
def test_no_wording_repeats_four_words_of_a_question(arm):
    questions = loaded("questions")["questions"]
    assert {question["tool"] for question in questions} == {*loaded(arm)["tools"], "none"}
    written = phrases((FOLDER / f"{arm}.yaml").read_text())
    assert [q["ask"] for q in questions if phrases(q["ask"]) & written] == []


def test_the_clean_wording_is_clean(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(main, ["lint", str(FOLDER / "clean.yaml")])
    assert result.exit_code == 0, result.output


def test_arms_are_compared_on_the_questions_that_both_answered():
    expected = {"a": "x", "b": "x", "c": "none", "d": "y"}
    chosen = {"old": dict.fromkeys("abcd", "y"), "new": {"a": "x", "b": "x", "c": "none"}}
    lines = list(FIGURES["tables"](expected, chosen, {"old": 10, "new": 2000}))
    assert lines[2:4] == [
        "| old | 1 of 4 (25%) | 0 of 1 | `y`, 4 times | 10 |",
        "| new | 3 of 3 (100%) | 1 of 1 | `x`, 2 times | 2,000 |",
    ]
    assert lines[-1] == "| new against old | 3 | 0 | +100.0 | +100.0 to +100.0 | 0.25 |"
    assert FIGURES["sign_test"](8, 2) == pytest.approx(0.109375)
    assert FIGURES["interval"]([[1] * 5, [-1] * 5]) == (-1, 1)
