"""Run as a program, this rewrites the rules page."""

from pathlib import Path

import pytest

from toolc.lint import RULES, explain, rules_page

PAGE = Path(__file__).parents[2] / "docs" / "rules.md"


def test_the_rules_page_is_fresh():
    assert PAGE.read_text("utf-8") == rules_page(), "Run `python tests/lint/test_pages.py`."


@pytest.mark.parametrize("name", RULES)
def test_every_rule_has_a_summary_and_an_explanation(name):
    title, summary, *rest = explain(name).split("\n\n")
    assert (title, summary) == (f"# {name}", RULES[name].summary)
    assert len(rest) >= 2


def test_an_unknown_rule_has_no_explanation():
    with pytest.raises(KeyError):
        explain("nope")


if __name__ == "__main__":
    PAGE.write_text(rules_page(), "utf-8", newline="\n")
