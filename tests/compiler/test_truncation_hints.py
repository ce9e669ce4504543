"""A result that is cut says how to get the rest."""

import re

import pytest

from support import call

ROWS = [{"n": n, "note": "word " * 10} for n in range(60)]
LISTING = 'result: {each: response, line: "{item.n}: {item.note}"%s}'
ADVICE = (
    "[To see the rest, ask for fewer with `perPage` and go on with `page`,"
    " or narrow the call with `state`.]"
)


def spec(ending="", method="get", request=""):
    return f"""
    services: {{api: {{confirm: false}}}}
    tools:
      t:
        description: List them.
        max_chars: 600
        args: {{perPage: &o {{optional: true}}, page: *o, state: *o, sort_by: *o}}
        request:
          {{service: api, {method}: /x, query: {{q: "{{[perPage, page, state, sort_by]}}"}}, {request}}}
        {ending}
    """


@pytest.mark.parametrize("ending", ["", LISTING % ""])
def test_a_cut_names_the_tool_s_own_arguments(project, server, ending):
    package = project.build(spec(ending))
    server.script({"json": ROWS}, {"json": ROWS[:2]})
    *_, count, advice = (text := call(package, "t").text).split("\n")
    assert (advice, len(text) <= 600, "[truncated:" in text) == (ADVICE, True, False)
    assert "…" in count
    assert "To see the rest" not in call(package, "t").text


def test_pages_that_were_not_fetched_get_the_same_advice(project, server):
    server.script({"json": [1, 2]})
    package = project.build(spec(request="paginate: {by: page, param: p, max_items: 1}"))
    assert call(package, "t").text.endswith(f"were fetched.]\n{ADVICE}")


def test_a_write_is_never_told_to_go_again(project, server):
    server.script({"json": ROWS})
    assert "To see the rest" not in call(project.build(spec(method="post")), "t").text
    [error] = project.findings(spec(LISTING % ", continue: skip", "post"))
    assert "would write again" in error["message"]


@pytest.mark.parametrize("limit", ["", ", limit: 7"])
def test_following_a_list_s_own_word_shows_each_item_once(project, server, limit):
    package, seen, args = project.build(spec(LISTING % f", continue: skip{limit}")), [], {}
    server.script({"json": ROWS})
    while args is not None:
        text = call(package, "t", args).text
        seen += map(int, re.findall(r"(?m)^(\d+): (?:word ?){10}$", text))
        more = re.search(r"more \(call again with skip=(\d+)\)$", text)
        args = {"skip": int(more[1])} if more else None
    assert seen == list(range(60))
    assert "There are only 60" in call(package, "t", {"skip": 60}).text
