import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toolc.runtime.data.errors import ToolError
from toolc.runtime.data.patterns import match_finder, matcher


@pytest.mark.parametrize(
    ("pattern", "matches", "fails"),
    [
        (r"^[\w-.]+$", "a-b.c", "a b"),
        (r"^\d+$", "123", "١٢٣"),
        (r"^a$", "a", "a\n"),
        (r"^\<a\>$", "<a>", "a"),
        (r"^(?!x)\p{Lu}\P{L}$", "É1", "é1"),
        (r"^(?<a>.)\k<a>$", "aa", "ab"),
        (r"^[^]$", "\n", "ab"),
        (r"^[\S&&]{2}$", "a&", "a "),
        (r"^\uD83D\uDE00\u{1F600}$", "😀😀", "😀"),
        (r"^[\u0020-\uD7FF\uD800\uDC00-\uDBFF\uDFFF]+$", "a😀", "\t"),
        (r"^\p{Alnum}{,2}$", "a{,2}", "aa"),
        (r"\bcat\b", "écat", "concat"),
        (r"^(a+)+$", "aaa", "a" * 5000 + "b"),
    ],
)
def test_patterns_mean_what_they_do_in_javascript(pattern, matches, fails):
    assert matcher(pattern)(matches)
    assert not matcher(pattern)(fails)
    assert list(match_finder(pattern)(matches))
    assert not list(match_finder(pattern)(fails))


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        (r"^(\p{L}+[ -]?){1,255}$", "Hubert Wolfeschlegelsteinhausenbergerdorff Jr."),
        (r"^(?!b)(a+)+$", "a" * 5000 + "!"),
        (r"^(?=a)(a|aa)*$", "a" * 5000 + "!"),
        (r"(?<!b)\s*\s*\s*x", " " * 5000),
    ],
    ids=range(4),
)
def test_a_pattern_that_would_backtrack_for_ever_is_answered(pattern, text):
    steps = []
    assert not matcher(pattern)(text, steps.append)
    assert sum(steps) < 40 * len(text)


def test_a_long_text_passes_a_pattern_with_look_around():
    assert matcher(r"^(?!\s*$)[\s\S]{1,2000000}$")("ab " * 600_000)


@pytest.mark.parametrize(
    ("pattern", "text"),
    [(r"^(a*)(a*)(a*)(a*)\1\2\3\4b", "a" * 500), (r"(?:(?:){9999}){9999}(?=x)", "a")],
    ids=range(2),
)
@pytest.mark.slow
def test_a_text_that_takes_too_many_steps_is_refused(pattern, text):
    with pytest.raises(ToolError, match="too many steps"):
        matcher(pattern)(text)
    with pytest.raises(ToolError, match="too many steps"):
        list(match_finder(pattern)(text))


@pytest.mark.parametrize(
    ("pattern", "text", "found"),
    [
        (r"\d+", "a1 b22", [(1, 2, "1"), (4, 6, "22")]),
        (r"#(\d+)|x", "#12 x", [(0, 3, "12"), (4, 5, None)]),
        (r"a*", "ba", [(0, 0, ""), (1, 2, "a"), (2, 2, "")]),
        (r"<(.+?)>", "<a><b>", [(0, 3, "a"), (3, 6, "b")]),
        (r"(?i)\p{Greek}é", "-λÉ", [(1, 3, "λÉ")]),
    ],
)
def test_successive_matches_come_with_their_first_group(pattern, text, found):
    assert [match[:3] for match in match_finder(pattern)(text)] == found


@pytest.mark.parametrize(
    "pattern", ["(", ")", "*", "[", "a{2,1}", r"\1", "(?<=a+)", r"\p{No such}"]
)
def test_a_bad_pattern_is_refused_when_it_is_compiled(pattern):
    for compiled in (matcher, match_finder):
        with pytest.raises(ValueError):
            compiled(pattern)


COUNTS = st.sampled_from(["", "", "*", "+", "?", "*?", "+?", "{2}", "{1,2}", "{2,}"])
PATTERNS = st.recursive(
    st.builds("{}{}".format, st.sampled_from(["a", "b", ".", "[^a]"]), COUNTS)
    | st.sampled_from(["^", "$", r"\b", "(?<=a)", "(?<!b)"]),
    lambda inner: (
        st.builds(str.format, st.sampled_from(["{}{}", "(?:{}|{})", "(?={}){}", "(?!{}){}"]), inner, inner)
        | st.builds("(?:{}[ab]){}".format, inner, COUNTS)
    ),
    max_leaves=6,
)  # fmt: skip


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(PATTERNS, st.lists(st.text("ab ", max_size=8), min_size=4, max_size=4))
@pytest.mark.slow
def test_the_first_match_is_the_one_that_a_backtracking_engine_finds(pattern, texts):
    for text in texts:
        expected, found = re.search(pattern, text), next(match_finder(pattern)(text), None)
        assert (found and found[:2]) == (expected and expected.span())
        assert matcher(pattern)(text) == bool(expected)
