import threading

import pytest

from support import Server, call

HEAD = "services: {api: {confirm: false}}\ntools:\n  t:\n    description: Try it.\n"


def paged(paginate, request="get: /items"):
    return (
        HEAD
        + f"    request: {{service: api, {request}, paginate: {{{paginate}}}}}\n    result: '{{response}}'\n"
    )


def test_page_numbers_end_on_an_empty_page(project, server):
    server.script({"json": [1, 2]}, {"json": [3]}, {"json": []})
    assert call(project.build(paged("by: page, items: page, param: p")), "t").text == "1, 2, 3"
    assert [seen.target for seen in server.seen] == ["/items?p=1", "/items?p=2", "/items?p=3"]


def test_offsets_count_items_and_say_when_there_may_be_more(project, server):
    server.script({"json": [1, 2]})
    result = call(project.build(paged("by: offset, items: page, param: skip, max_pages: 2")), "t")
    assert [seen.target for seen in server.seen] == ["/items?skip=0", "/items?skip=2"]
    assert result.text == "1, 2, 1, 2\n[There may be more than the 4 that were fetched.]"


def test_a_cursor_passes_empty_pages_and_stops_if_a_page_repeats(project, server):
    server.script(
        {"json": {"r": [], "n": 0}}, {"json": {"r": [1], "n": "b"}}, {"json": {"r": [2], "n": "b"}}
    )
    assert (
        call(project.build(paged("items: page.r, next: page.n, param: after")), "t").text == "1, 2"
    )
    assert [seen.query for seen in server.seen] == [[], [("after", "0")], *[[("after", "b")]] * 2]


def test_a_failed_page_fails_the_call(project, server):
    server.script({"json": {"r": [1], "n": "b"}}, {"status": 500, "json": {}})
    assert call(project.build(paged("items: page.r, next: page.n, param: after")), "t").is_error


def test_a_graphql_cursor_goes_into_the_variables(project, server):
    server.script({"json": {"data": {"r": [1], "n": "b"}}}, {"json": {"data": {"r": [2]}}})
    spec = paged(
        "items: page.data.r, next: page.data.n, param: after", "graphql: 'query($after: ID) {r n}'"
    )
    assert call(project.build(spec), "t").text == "1, 2"
    assert server.seen[1].json["variables"] == {"after": "b"}


def test_link_headers_are_followed_only_within_the_origin(project, server):
    package = project.build(paged("items: page"))
    server.script(
        {"json": [1], "headers": {"Link": '</x>; rel="prev", </items?a=1,2>; rel="next"'}},
        {"json": [2]},
    )
    assert (call(package, "t").text, server.seen[1].target) == ("1, 2", "/items?a=1,2")
    with Server() as other:
        server.script({"json": [1], "headers": {"Link": f"<{other.url}/items>; rel=next"}})
        assert "another server" in call(package, "t").text
        assert other.seen == []


def test_a_request_for_each_item_is_bounded_and_keeps_its_order(project, server):
    together, running = threading.Barrier(2, timeout=5), []

    def reply(handler):
        running.append(1)
        together.wait()
        most = len(running)
        together.wait()
        running.pop()
        return {"json": {"path": handler.path, "most": most}}

    server.script(reply)
    package = project.build(
        HEAD
        + """    args: {ids: {type: array, items: {type: integer}}}
    steps:
      - {each: ids, request: {service: api, get: "/{item}"}, as: found, max_items: 4, concurrency: 2}
    result: "{pluck(found, 'path')} {max(pluck(found, 'most'))}"
"""
    )
    text = call(package, "t", {"ids": [5, 4, 3, 2, 1]}).text
    assert text == "/5, /4, /3, /2 2\n[Only the first 4 of 5 items were looked up.]"


def test_xml_keeps_inline_markup_and_takes_one_element_for_a_list(project, server):
    package = project.build(
        HEAD
        + "    request: {service: api, get: /}\n    result: {each: response.set.paper, line: '{item.id} {item.title} {item.title.lang} {item.n * 2}'}\n"
    )
    paper = '<paper id="1"><title lang="fr">H<sub>2</sub>O &amp; é</title><n>1.5</n></paper>'
    for count in (1, 2):
        document = (
            f'<?xml version="1.0" encoding="ISO-8859-1"?><set xmlns="urn:x">{paper * count}</set>'
        )
        server.script({"bytes": document.encode("latin-1"), "content_type": "text/xml"})
        assert call(package, "t").text.splitlines() == ["1 H<sub>2</sub>O & é fr 3.0"] * count
    server.script(
        {"text": '<!DOCTYPE s [<!ENTITY a "b">]><set>&a;</set>', "content_type": "text/xml"}
    )
    assert "entities" in call(package, "t").text


def test_a_csv_reply_is_rows(project, server):
    server.script({"text": "zip;mm\n01067;1.50\n", "content_type": "text/csv"})
    package = project.build(
        HEAD
        + "    request: {service: api, get: /}\n    result: {each: response, line: '{item.zip} {item.mm + 1}'}\n"
    )
    assert call(package, "t").text == "01067 2.50"


def test_a_list_is_cut_at_a_whole_line_and_says_so(project, server):
    package = project.build(
        HEAD
        + """    max_chars: 120
    args: {most: {type: integer}}
    request: {service: api, get: /}
    result: {header: "Top: {response[0]}", each: response, line: "- {item}", limit: most, footer: End., empty: Nothing.}
"""
    )
    server.script({"json": ["a", "b\n- forged", "c"]})
    assert call(package, "t", {"most": 2}).text == "Top: a\n- a\n- b - forged\n… and 1 more\nEnd."
    server.script({"json": ["x" * 20] * 50})
    assert call(package, "t", {"most": 50}).text.endswith(f"- {'x' * 20}\n… and 48 more\nEnd.")
    server.script({"json": []})
    assert call(package, "t", {"most": 2}).text == "Nothing."


def test_the_names_of_a_scope_win_inside_it(project, server):
    server.script({"status": 404, "json": {"why": "gone"}})
    package = project.build(
        HEAD
        + """    args: {status: {type: string}, context: {type: string}}
    request: {service: api, get: "/{status}?c={context}", errors: {4xx: "{status} {args.status} {response.why}"}}
"""
    )
    assert call(package, "t", {"status": "open", "context": "a b"}).text == "404 open gone"
    assert server.seen[0].target == "/open?c=a%20b"


STEP = """
import asyncio
from dataclasses import dataclass
from toolc import ToolError

@dataclass
class Half:
    value: float

async def halve(number):
    await asyncio.sleep(0)
    if number < 0:
        raise ToolError("Give a positive number.")
    if number == 0:
        raise SystemExit("password 1234")
    return Half(number / 2)
"""
USES_STEP = (
    HEAD
    + "    args: {n: {type: integer}}\n    steps:\n      - {python: 'code.py:%s', with: {%s: '{n}'}, as: half}\n    result: '{half.value + 0.1}'\n"
)


def test_a_python_step_speaks_only_through_its_own_error(project, caplog):
    project.write("specs/code.py", STEP)
    package = project.build(USES_STEP % ("halve", "number"))
    assert call(package, "t", {"n": 3}).text == "1.6"
    assert call(package, "t", {"n": -1}).text == "Give a positive number."
    assert call(package, "t", {"n": 0}).text == "t failed unexpectedly (SystemExit)."
    assert "password 1234" in caplog.text


@pytest.mark.parametrize(
    ("code", "function", "parameter", "words"),
    [
        (STEP, "halv", "number", "Did you mean `halve`?"),
        (STEP, "halve", "numbr", "Did you mean `number`?"),
        ("def f(a, b): ...", "f", "a", "needs `b`"),
        ("def f(:", "f", "a", "Invalid Python"),
        ("from . import other\ndef f(a): ...", "f", "a", "no file `other.py`"),
    ],
)
def test_a_python_step_is_checked_without_being_run(project, code, function, parameter, words):
    project.write("specs/code.py", f"open('ran', 'w')\n{code}")
    [error] = project.findings(USES_STEP % (function, parameter))
    assert words in error["message"]
    assert not (project.folder / "ran").exists()


def test_a_written_multipart_body_can_hold_a_file(project, server):
    package = project.build(
        HEAD
        + """    args: {name: {type: string}, data: {type: string}}
    request: {service: api, post: /, multipart: {note: hi, file: {content: "{from_data_url(data)}", filename: "{name}"}}}
"""
    )
    call(package, "t", {"name": 'a"\r\nb.png', "data": "data:image/png;base64,AAEC"})
    assert (
        b'name="file"; filename="a%22%0D%0Ab.png"\r\nContent-Type: image/png\r\n\r\n\x00\x01\x02\r\n'
        in server.seen[0].body
    )


def test_xml_numbers_are_numbers_and_a_list_of_one_is_a_list(project, server):
    server.script(
        {
            "text": "<r><n>3</n><m>0</m><IdList><Id>9999</Id></IdList></r>",
            "content_type": "text/xml",
        }
    )
    result = "{response.r.n + response.r.m} {response.r.m == 0} {len(response.r.IdList.Id)} {response.r.IdList.Id[:3]}"
    assert (
        call(
            project.build(
                HEAD + f"    request: {{service: api, get: /}}\n    result: '{result}'\n"
            ),
            "t",
        ).text
        == "3 true 1 9999"
    )


def test_a_query_written_in_the_path_is_kept(project, server):
    call(
        project.build(
            HEAD
            + "    args: {c: {type: string}}\n    request: {service: api, get: '/x?f=a&f=b&q=a%20{c}'}\n"
        ),
        "t",
        {"c": "%"},
    )
    assert server.seen[0].query == [("f", "a"), ("f", "b"), ("q", "a %")]


def test_a_flag_is_no_cursor_and_a_request_may_name_its_first_page(project, server):
    server.script({"json": {"r": [1], "more": True}})
    assert (
        "by: page"
        in call(project.build(paged("items: page.r, next: page.more, param: p")), "t").text
    )
    server.script({"json": []})
    call(project.build(paged("by: page, items: page, param: p", "get: /, query: {p: 3}")), "t")
    assert server.seen[0].query == [("p", "3")]


def test_a_python_step_that_raises_stop_iteration_ends(project):
    project.write("specs/code.py", "def f(a):\n    return next(iter([]))\n")
    assert call(project.build(USES_STEP % ("f", "a")), "t", {"n": 1}).is_error


@pytest.mark.parametrize("template", ["{join([1, default(n, null)], ' ')}", "id {text(n)}"])
def test_null_never_reaches_a_request_as_text(project, server, template):
    request = f'    request: {{service: api, get: /, query: {{q: "{template}"}}}}\n'
    result = call(
        project.build(HEAD + "    args: {n: {type: integer, optional: true}}\n" + request), "t"
    )
    assert ("is missing" in result.text, server.seen) == (True, [])
