import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toolc.runtime.validation.patterns import SlowPattern, backtracker, matcher, needs_regex


def match_finder(pattern):
    return backtracker(pattern).matches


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
        (r"^(a)?b\1$", "b", "ab"),
        (r"(?<=^a+)b", "aab", "cab"),
        (r"^a*+a$", "aa", "b"),
        (r"(?m)^b$", "a\nb\nc", "ab"),
        (r"^(?i:a)b(?s:.).$", "Ab\nc", "Ab\n\n"),
        (r"(?:(?i:x)|^)\P{Lu}", "λ", "Λ"),
        (r"(?:\P{Lu}+|(?i:i+?)\w{2})+$", "x", "X"),
        (r"(?:[^A-Z]+|(?i:i+?)\w{2})+$", "x", "X"),
        (r"^x|\B.", "a\ua7ce\ua7cea", "a"),
        (r"(?i)^\W$", "-", "k"),
        (r"(?i)^[a-z]$", "I", "İ"),
        (r"^[^\p{C}]{1,256}$", "hi", "hi\U000e0041"),
    ],
)
def test_patterns_mean_what_they_do_in_javascript(pattern, matches, fails):
    assert matcher(pattern)(matches)
    assert not matcher(pattern)(fails)
    assert list(match_finder(pattern)(matches))
    assert not list(match_finder(pattern)(fails))


def test_an_ordinary_pattern_never_backtracks():
    assert not needs_regex("^(a|aa)+$")
    assert not matcher("^(a|aa)+$")("a" * 5000 + "!")


def test_a_long_text_passes_a_pattern_with_look_around():
    assert matcher(r"^(?!\s*$)[\s\S]{1,2000000}$")("ab " * 600_000)


def test_a_text_that_takes_too_long_is_refused():
    with pytest.raises(SlowPattern, match="takes too long on a text of 101 characters"):
        matcher("^(?=a)(a|aa)*$")("a" * 100 + "!")


@pytest.mark.parametrize(
    ("pattern", "text", "found"),
    [
        (r"\d+", "a1 b22", [(1, 2, "1"), (4, 6, "22")]),
        (r"#(\d+)|x", "#12 x", [(0, 3, "12"), (4, 5, None)]),
        (r"a*", "ba", [(0, 0, ""), (1, 2, "a"), (2, 2, "")]),
        (r"^a|(?<=a)b", "aba", [(0, 1, "a"), (1, 2, "b")]),
        (r"|a", "a", [(0, 0, ""), (1, 1, "")]),
        (r"<(.+?)>", "<a><b>", [(0, 3, "a"), (3, 6, "b")]),
        (r"(?i)\p{Greek}é", "-λÉ", [(1, 3, "λÉ")]),
    ],
)
def test_successive_matches_come_with_their_first_group(pattern, text, found):
    assert [match[:3] for match in match_finder(pattern)(text)] == found


@pytest.mark.parametrize(
    "pattern", ["(", ")", "*", "[", "a{2,1}", r"\1", "(a{9999}){9999}", "(?x)a", r"\p{No such}"]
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


CLASSES = r"a i k é . \d \w \W \s \S [^a] [a-z] [^\W_] \p{L} \P{Lu} \p{Ll} [^\p{C}] [\p{N}\p{Greek}] [] [^]"
ORDINARY = st.recursive(
    st.builds("{}{}".format, st.sampled_from(CLASSES.split()), COUNTS)
    | st.sampled_from(["^", "$", r"\b", r"\B"]),
    lambda inner: (
        st.builds(str.format, st.sampled_from(["{}{}", "({}|{})", "(?i:{}){}", "(?ms:{}){}"]), inner, inner)
        | st.builds("(?:{}){}".format, inner, COUNTS)
    ),
    max_leaves=5,
)  # fmt: skip
# With letters that fold oddly, and some that only the newest Unicode has.
ODD = "aAiIkK1_ \n\réÉİıſKλʕ٣\u2028\u088f\ua7ce\U000323b0\U000e0041😀"


@pytest.mark.slow
@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(ORDINARY, st.lists(st.text(ODD, max_size=4), min_size=8, max_size=8))
def test_a_pattern_means_the_same_on_both_engines(pattern, texts):
    for form in (pattern, f"^(?:{pattern})$"):
        for text in texts:
            assert matcher(form)(text) == backtracker(form).test(text), (form, text)


WITHOUT_REGEX = """
import sys
sys.modules["regex"] = None
from generated import TOOLS
print(TOOLS["t"].call_sync({"x": "a"}))
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pattern", "result", "needed"),
    [
        ("^a+$", "{matches(x, 'a')}", False),
        ("^(?!b)", "{x}", True),
        ("^a+$", "{matches(x, '(?!b)a')}", True),
        ("^a+$", "{find(x, 'a')}", True),
    ],
)
def test_only_a_package_that_needs_regex_asks_for_it(project, pattern, result, needed):
    args = f"{{x: {{type: string, pattern: '{pattern}'}}}}"
    spec = f'tools: {{t: {{description: Try it., args: {args}, result: "{result}"}}}}'
    project.write("specs/spec.yaml", spec)
    for options in ([], ["--single-file", "one.py"]):
        assert ("pip install regex" in project.toolc("build", *options).output) == needed
    said = subprocess.check_output([sys.executable, "-c", WITHOUT_REGEX], text=True)
    assert said.endswith("needs a module: pip install regex.\n" if needed else "true\n")
    assert not project.build().TOOLS["t"].call_sync({"x": "a"}).is_error
