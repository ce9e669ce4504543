"""HTML as text: what a browser shows apart stays apart, and what it shows whole stays whole."""

import pytest

from support import call

SPEC = """
services: {api: {}}
tools:
  line: {description: Read it., args: {page: {type: string}}, result: "{strip_tags(page)}"}
  outline: {description: Read it., args: {page: {type: string}}, result: "{html_text(page)}"}
  reply: {description: Get it., request: {service: api, get: /}}
"""
APART = "div p li dd dt td th tr h3 legend fieldset center button option textarea summary rt q sub sup del ins s"
WHOLE = "a b i em strong span font mark code u label abbr my-element"


@pytest.fixture
def texts(project, server):
    package = project.build(SPEC)

    def read(page):
        server.script({"text": page, "content_type": "text/html"})
        by_functions = [call(package, tool, {"page": page}).text for tool in ("line", "outline")]
        return [*by_functions, call(package, "reply").text]

    return read


def test_numbers_that_are_shown_apart_are_never_joined(texts):
    pages = [f"12<{tag} class=x>34</{tag}>56" for tag in APART.split()]
    pages += [f"12<{tag}>34<{tag.upper()} >56" for tag in ("br", "hr", "img", "input", "li", "td")]
    pages += [
        "12<td nowrap>34<details open>56",
        "12<select><option>7</select>34<svg/>56",
        '12<span style="color: red; display: block">34</span>56',
        "<table><tr><td>12<ul><li>34</ul>56</table>",
    ]
    for page in pages:
        for text in texts(page):
            assert "23" not in text and "45" not in text, page
            assert all(number in text for number in ("12", "34", "56")), page


def test_words_that_are_shown_whole_are_never_split(texts):
    pages = [f"a1<{tag} title='x>y'>2b</{tag}>c" for tag in WHOLE.split()]
    pages += [
        "a1<wbr>2<!-- <p> -->b<script>if (x<y) z()</script>c",
        'a1<div style="display:inline">2b</div>c',
        "a<sub>12</sub>b<ins>c</ins>",
        "a1<span data-x>2b</span><sup></sup>c",
    ]
    for page in pages:
        assert texts(page) == ["a12bc"] * 3, page


def test_marks_and_plain_text_read_the_same_everywhere(texts):
    for page, text in {
        "10<sup>6</sup>7 on the 1<sup>st</sup>": "10^6 7 on the 1st",
        "101<sub>2</sub> H<sub>2</sub>O": "101_2 H2O",
        "<del>cat</del><ins>dog</ins>": "cat dog",
        "Ada <ada@example.com>, a<b and c>d, R&D": "Ada <ada@example.com>, a<b and c>d, R&D",
        "<b>if</b> x<y and n=1": "if x<y and n=1",
    }.items():
        assert texts(page) == [text] * 3
