from toolc.evaluation.improve.scoring import compare, losers
from toolc.evaluation.questions import Question
from toolc.evaluation.scoring import Attempt, Call, Verdict


def run(*choices):
    """Each is the expected tool and the chosen one, with `!` for a request that failed."""
    return [
        Verdict(
            Question("?", None, expected),
            Attempt(error="late") if chosen == "!" else Attempt([Call(chosen)]),
            [] if chosen == expected else ["wrong"],
        )
        for expected, chosen in choices
    ]


def test_an_outage_never_counts_for_a_draft():
    assert "no better" in losers(compare(run("a!", "aa"), run("aa", "aa")), "a", "")["a"]
    assert "worse" in losers(compare(run("aa"), run("a!")), "a", "a")["a"]


def test_a_loss_elsewhere_takes_first_the_drafts_that_gained_nothing():
    before, after = run("ax", "bb", "xx", "yy"), run("aa", "bb", "xy", "yx")
    assert [*losers(compare(before, after), "ab", "ab")] == ["b"]
    assert [*losers(compare(before, after), "a", "a")] == ["a"]
    assert losers(compare(before[:3], after[:3]), "ab", "ab") == {}


def test_a_tie_is_won_only_where_most_questions_pass():
    for choices in (["ax", "ax"], ["aa", "ax"]):
        assert "too few" in losers(compare(run(*choices), run(*choices)), "a", "a")["a"]
    assert losers(compare(run("aa"), run("aa")), "a", "a") == {}
