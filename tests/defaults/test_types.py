"""Types come from a schema or a label."""

import json
import random

import pytest

from support import call

SCHEMA = """{type: object, required: [status, disputed, notes], properties: {
  status: {type: string}, disputed: {type: boolean}, owner: {type: string}, unread: {type: integer},
  notes: {type: array, items: {type: object, required: [kind], properties: {kind: {type: string}}}}}}"""
CHARGE = {"status": "paid", "disputed": False, "notes": [{"kind": "a"}]}
XML = {"content_type": "text/xml"}


def ruled(*steps, reply=""):
    read = f"{{request: {{service: api, get: /c, reply: {{{reply}}}}}, as: c}}"
    *before, rule = steps
    rest = "".join(f"{step}, " for step in before)
    return f"steps: [{read}, {rest}{{require: {json.dumps(rule)}, else: No.}}]\nresult: Passed."


def test_one_record_gives_one_answer_in_json_xml_and_csv(build, server):
    tests = ["r.ok", "r.stock", "r.ok == true", "r.ok != false", "r.stock == 0", "r.id in [7, 9]",
             "r.id == code", "r.id in [code]", "7 in [r.id]", "not r.stock", "r.stock > 1"]  # fmt: skip
    template = " ".join(f"{{'y' if {test} else 'n'}}" for test in tests)
    package = build(f"""
        args: {{code: {{type: string}}}}
        steps:
          - {{request: {{service: api, get: /c}}, as: got}}
          - let: {{r: "got[0] if len(text(got[0])) > 3 else got.r"}}
        result: "{template}"
    """)
    rng = random.Random(4)
    for _ in range(20):
        record = {
            "ok": rng.random() < 0.5,
            "stock": rng.choice([0, 1, 5]),
            "id": rng.choice([7, 8]),
        }
        cells = {key: json.dumps(value) for key, value in record.items()}
        replies = [
            {"json": {"r": record}},
            {"text": "<r>" + "".join(f"<{k}>{v}</{k}>" for k, v in cells.items()) + "</r>", **XML},
            {"text": "<r " + " ".join(f"{k}='{v}'" for k, v in cells.items()) + "/>", **XML},
            {
                "text": f"{','.join(cells)}\n{','.join(cells.values())}\n",
                "content_type": "text/csv",
            },
        ]
        answers = set()
        for reply in replies:
            server.script(reply)
            answers.add(call(package, "t", {"code": "7"}))
        assert len(answers) == 1, answers
        [answer] = answers
        assert not answer.is_error and answer.text[0] == "yn"[not record["ok"]]


@pytest.mark.parametrize(
    "steps",
    [
        ["c.status != 'disputed'"],
        ["c.status not in ['disputed', 'void']"],
        ["not (c.status == 'disputed')"],
        ["lower(c.status) != 'disputed'"],
        ["'fraud' not in c.flags"],
        ["c.card.brand != 'x'"],
        ["all(n.kind != 'fraud' for n in c.notes)"],
        ["not any(n.kind == 'fraud' for n in c.notes)"],
        ["{let: {s: c.status}}", "s != 'disputed'"],
        ["{if: 1 < 2, let: {s: c.status}}", "s != 'disputed'"],
        ["{let: {bad: \"[n for n in c.notes if n.kind == 'fraud']\"}}", "len(bad) == 0"],
        ["not [n for n in c.notes if n.kind == 'fraud']"],
        ["sum(1 for n in c.notes if n.kind == 'fraud') < 1"],
        ["'fraud' not in pluck(c.notes, 'kind')"],
        ["all(flag != 'fraud' for flag in c.flags)"],
        ["c.status == c['status']"],
        ["{let: {ok: \"c.status != 'disputed'\"}}", "{let: {fine: ok}}", "fine"],
    ],
)
def test_a_rule_does_not_pass_because_a_field_is_absent(build, server, steps):
    package = build(ruled(*steps))
    server.script({"json": {"notes": [{}]}})
    assert "is missing, so a rule that tests it cannot be checked" in call(package, "t").text
    server.script({"json": {**CHARGE, "flags": [], "card": None}})
    assert call(package, "t").text == "Passed."


@pytest.mark.parametrize(
    "rule", ["default(c.status, '') != 'x'", "not c.error", "c.error == null", "(c.status or '') != 'x'",
             "all(n.ok for n in default(c.notes, []))", "all(not n.error for n in [c])", "len([n for n in [c, {'a': 1}] if n.a == 1]) > 0"]
)  # fmt: skip
def test_a_spec_can_allow_for_absence(build, server, rule):
    server.script({"json": {}})
    assert call(build(ruled(rule)), "t").text == "Passed."


@pytest.mark.parametrize(
    ("rule", "change", "said"),
    [
        ("not c.disputed", {"disputed": ...}, "no `disputed`"),
        ("not c.disputed", {"disputed": None}, "`disputed` is null"),
        ("not c.disputed", {"disputed": "false"}, "Passed."),
        ("c.status != 'x'", {"status": 3}, "`status` is 3, where its schema says text"),
        ("len(c.notes) < 5", {"notes": "abc"}, "where its schema says a list"),
        ("'x' not in pluck(c.notes, 'kind')", {"notes": [{}]}, "no `kind`"),
        ("c.owner != 'bob'", {}, "Passed."),
        ("c.status != 'x'", {"disputed": ..., "unread": "many"}, "Passed."),
    ],
)
def test_a_field_that_is_read_is_held_to_its_schema(build, server, rule, change, said):
    server.script({"json": {k: v for k, v in (CHARGE | change).items() if v is not ...}})
    assert said in call(build(ruled(rule, reply=f"schema: {SCHEMA}")), "t").text


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ("", "may be text or a list of one"),
        ("lists: [role]", "No."),
        ("schema: {type: object, properties: {u: {type: object, properties: {role: {type: array}}}}}", "No."),
        ("schema: {type: object, properties: {u: {type: object, properties: {role: {type: string}}}}}", "Passed."),
    ],
)  # fmt: skip
def test_a_lone_xml_element_is_not_guessed_at(build, server, reply, said):
    server.script({"text": "<u><role>not-admin</role></u>", **XML})
    assert said in call(build(ruled("'admin' in c.u.role", reply=reply)), "t").text


@pytest.mark.parametrize(
    ("reply", "result", "said"),
    [
        ({"text": '[1, 2, {"a"'}, "{len(response)}", "not valid JSON"),
        ({"text": "<a><b>", **XML}, "{len(response)}", "not valid XML"),
        ({"text": '<f><t type="html">x</t></f>', "content_type": "application/atom+xml"}, "{response.f.t}", "x"),
        ({"text": '{"a":  1}', "content_type": "text/plain"}, "{response.a} {response}", '1 {"a":  1}'),
        ({"text": "[1, 2]", "content_type": "text/html"}, "{len(response)}", "reply.format"),
        ({"text": "[]", "content_type": "text/html"}, "{'some' if response else 'none'}", "none"),
        ({"text": "<a>FALSE</a>", **XML}, "{'yes' if lower(response.a) else 'no'}", "no"),
        ({"text": '{"a": 1}\n{"a": 2}\n', "content_type": "application/x-ndjson"}, "{len(response)} rows", "2 rows"),
        ({"text": '<?xml version="1.0"?><f><t type="html">x</t></f>', "content_type": "text/plain"}, "{response.f.t}", "x"),
        ({"text": "id,note\n#11,a\n#12,\n#13,c\n", "content_type": "text/csv"}, "{len(response)} rows", "3 rows"),
        ({"text": "name,phone\nAda,555 123 456\n", "content_type": "text/csv"}, "{response[0].phone}", "555 123 456"),
        ({"json": {"d": "20310304"}}, "{time(response.d)}", "2031-03-04T00:00:00Z"),
        ({"json": {"d": 20310304}}, "{date(response.d)}", "may be a date or Unix seconds"),
        ({"json": {"d": "203103040930"}}, "{time(response.d)}", "may be a date or Unix seconds"),
        ({"json": {"d": 2031030409}}, "{date(response.d)}", "2034-05-12"),
    ],
)  # fmt: skip
def test_a_label_decides(build, server, reply, result, said):
    server.script(reply)
    assert said in call(build(f'request: {{service: api, get: /c}}\nresult: "{result}"'), "t").text


def test_a_reply_that_nothing_reads_need_not_parse(build, server):
    server.script({"text": "OK"})
    assert call(build("request: {service: api, post: /c}\nresult: Saved."), "t").text == "Saved."


def test_the_default_error_text_keeps_the_status(build, server):
    service = 'success: response.ok, errors: {default: "Refused: {response.error}"}'
    package = build("request: {service: api, get: /c}", service=service)
    server.script({"status": 403, "json": {"error": "no"}}, {"status": 403, "json": {"message": "Blocked"}}, {"json": {"error": "no"}})  # fmt: skip
    assert [call(package, "t").text for _ in range(3)] == [
        "Refused: no (HTTP 403 Forbidden)",
        "`api` answered HTTP 403 Forbidden: Blocked",
        "Refused: no",
    ]


def test_a_schema_keeps_a_csv_column_a_string(build, server):
    schema = "{type: array, items: {type: object, properties: {version: {type: string}}}}"
    server.script({"text": "name,version\na,1.10\nb,2\n", "content_type": "text/csv"})
    tool = f"request: {{service: api, get: /c, reply: {{schema: {schema}}}}}\n"
    assert call(build(tool + 'data: "{response[1].version}"'), "t").data == "2"


@pytest.mark.parametrize(("data", "field"), [('{status: "{response.status}"}', "c.status")])
def test_a_field_that_a_called_tool_lacks_is_missing_too(build, server, data, field):
    others = f"read: {{hidden: true, request: {{service: api, get: /c}}, data: {data}}}"
    steps = (
        f"steps: [{{call: read, as: c}}, {{require: {field} != 'x', else: No.}}]\nresult: Passed."
    )
    server.script({"json": {"id": 1}})
    assert "is missing" in call(build(steps, others), "t").text
