"""The families of functions, each run in a generated package."""

import asyncio
import base64
import math
import random
import statistics
import time
import zoneinfo
from decimal import Decimal

import pytest
import yaml

from support import call

REPLY = {
    "paris": "2031-03-04T15:30:00+01:00", "utc": "2031-03-04T15:00:00Z", "same": "2031-03-04T14:30:00.000Z",
    "stamp": "1700000000.25", "word": "soon", "nothing": None, "minus": -4, "zone": "Tokio", "price": "$1",
    "rows": [{"k": 1, "v": "a", "tags": ["x"]}, {"k": 1.0, "v": "b"}, {"v": "c", "tags": ["y", "z"]}],
}  # fmt: skip
ARGS = {
    "time": {"type": "string", "default": "2031-03-04T16:00:00+02:00"},
    "range": {"type": "integer", "default": 3},
    "log": {"type": "string", "default": "2031-03-04T14:00:00Z"},
    "find": {"type": "string", "default": "OPS-12, ops-7, OPS-345"},
}
BERLIN = "in_zone('2031-10-26T00:30:00Z', 'Europe/Berlin')"
TIMES = {
    "format_date(response.paris, '%d %H:%M')": "04 15:30",
    "format_date('2031-03-04', '%s %-d %e %:z')": "1930348800 4  4 +00:00",
    "[date('4.3.2031', '%-d.%-m.%Y'), date('2031-03-04', '%F'), date('4 Mar', '%d %b')]": "2031-03-04, 2031-03-04, 1900-03-04",
    "time('20310304 09:30:02,1234567+0100', format='%Y%m%d %T,%f%z')": "2031-03-04T09:30:02.123456+01:00",
    "time('20310304093002123456789', format='%Y%m%d%H%M%S%f')": "2031-03-04T09:30:02.123456Z",
    "format_date(86461, '%T')": "00:01:01",
    "format_date('2031-03-04', '%H:%M')": "00:00",
    "format_date('2031-03-04 at noon', '%d')": "04",
    "[response.paris < response.utc, response.paris == response.same, response.paris != response.same]": "true, true, false",
    "[time == log, time < response.utc, time <= log, time in [log], time in ['2031-03-04T14:00:00Z']]": "true, true, true, true, true",
    "'2031-03-04T14:00:00.000000001Z' > log and '2016-12-31T23:59:60Z' < '2017-01-01T00:00:00Z'": "true",
    "sorted([response.utc, response.paris, time])": "2031-03-04T16:00:00+02:00, 2031-03-04T15:30:00+01:00, 2031-03-04T15:00:00Z",
    "max(response.paris, response.utc)": "2031-03-04T15:00:00Z",
    "min(time, response.utc)": "2031-03-04T16:00:00+02:00",
    "len(unique([response.paris, response.same]))": "1",
    "time(time)": "2031-03-04T16:00:00+02:00",
    "time(time, zone='UTC')": "2031-03-04T14:00:00Z",
    "time(response.stamp)": "2023-11-14T22:13:20.25Z",
    "time('2031-03-04', zone='Asia/Kolkata')": "2031-03-04T00:00:00+05:30",
    "time('2031-03-30 02:30', zone='Europe/Berlin')": "2031-03-30T03:30:00+02:00",
    "time('Tue, 04 Mar 2031 09:00:00 GMT', format='%a, %d %b %Y %T GMT')": "2031-03-04T09:00:00Z",
    "time(20310304, format='%Y%m%d')": "2031-03-04T00:00:00Z",
    "in_zone('1800-01-01T00:00:00Z', 'Europe/Paris')": "1800-01-01T00:00:00Z",
    f"add_time({BERLIN}, hours=1)": "2031-10-26T02:30:00+01:00",
    f"add_time(add_time({BERLIN}, hours=1), minutes=1)": "2031-10-26T02:31:00+01:00",
    f"seconds_between({BERLIN}, add_time({BERLIN}, days=1))": "90000",
    "add_time(log, hours=1 / 3, seconds=-0.5)": "2031-03-04T14:19:59.5Z",
    "seconds_between(response.stamp, 1700000000)": "-0.25",
    "unix('1969-12-31T23:59:59.5Z')": "-1",
    f"format_time({BERLIN}, '%F %-H %Z %:z %s 100%%')": "2031-10-26 2 CEST +02:00 1950741000 100%",
}
NUMBERS = {
    "sqrt(2)": "1.4142135623730950488016887242",
    "[sqrt(0), sqrt(6.25), sqrt(1e40)]": "0, 2.5, 100000000000000000000",
    "[pow(2, 10), pow(2, -2), pow(8, 1 / 3), pow(0, 0), pow(-2, 3), pow(2 / 3, 2) * 9]": "1024, 0.25, 2, 1, -8, 4",
    "pow(2, 1300) % 1000": str(2**1300 % 1000),
    "pow(1 + 0.05 / 12, 360):.6f": "4.467744",
    "[log(1), log(8, 2), log(0.001, base=10), exp(0)]": "0, 3, -3, 1",
    "pi()": "3.1415926535897932384626433833",
    "[sin(0), cos(0), acos(1), atan2(0, 0), atan2(0, -1)]": "0, 1, 0, 0, 3.141592653589793",
    "[sin(radians(30)), tan(radians(45)), degrees(pi()), degrees(asin(1)), degrees(atan2(1e390, 1e390))]": "0.5, 1, 180, 90, 45",
    "sin(1e22)": "-0.852200849767189",
    "[mean([]), median([]), stdev([1]), mean([1, 1, 2]) * 3, median(['4', 1])]": "n/a, n/a, n/a, 4, 2.5",
}
LISTS = {
    "range(range)": "0, 1, 2",
    "len(range(5, 1))": "0",
    "[n * r.k for n, r in enumerate(response.rows[:2], 1)]": "1, 2.0",
    "[row[0] + 1 for row in zip([1, 2, 3], ['a', 'b'])]": "2, 3",
    "flatten(pluck(response.rows, 'tags'))": "x, y, z",
    "reversed(response.nothing)": "",
    "[g.key + join(pluck(g.value, 'v'), '') for g in entries(group_by(response.rows, 'k'))]": "1ab, nullc",
    "json_text(merge({'a': 1, 'b': 2}, response.nothing, {'b': null}))": '{"a":1,"b":null}',
    "json_text(without_nulls({'a': 0, 'b': response.nothing}))": '{"a":0}',
}
ENCODINGS = {
    "from_base64('w6\\nk')": "é",
    "base64(range)": "Mw==",
    "hmac_sha256('Jefe', 'what do ya want for nothing?')": "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843",
    "url_encode('é&~')": "%C3%A9%26~",
    "parse_json(json_text(response)).rows[1].k": "1.0",
    "uuid() != uuid() and now() == now()": "true",
    "html_text(response.nothing)": "n/a",
}
PATTERNS = {
    r"find(find, 'OPS-(\d{3})')": "345",
    r"find_all(find, r'(?i)\bops-\d+')": "OPS-12, ops-7, OPS-345",
    "[find(find, 'x'), find(response.nothing, 'x'), find('a', 'x*') == '']": "n/a, n/a, true",
    "[matches(find, '^OPS'), matches(find, '^ops'), matches(response.nothing, '')]": "true, false, false",
    r"replace_pattern(log, '(\d+)-(\d+)-(\d+).*', '$3.$2.$1 $$1 $4')": "04.03.2031 $1 $4",
    "replace_pattern('ab', '(a)', response.price)": "$1b",
    "replace_pattern('ab', 'x*', '-')": "-a-b-",
    "find(join(['a' for n in range(200)], ''), '(a+)+b')": "n/a",
}
PRINTED = PATTERNS | TIMES | NUMBERS | LISTS | ENCODINGS
FAILS_WHEN_CALLED = {
    "unix(response.word)": '`response.word` is "soon", but a time',
    "unix(response.nothing)": "`response.nothing` is missing, but a time",
    "format_date(response.utc + ' or so', '%H')": "but a time",
    "in_zone(log, response.zone)": 'no time zone "Tokio". Did you mean `Asia/Tokyo`?',
    "in_zone(log, '../' + response.zone)": "no time zone",
    "add_time(log, days=1e9)": "beyond the calendar",
    "time(response.word, format='%H')": "but a time (%H) is needed",
    "sqrt(response.minus)": "`response.minus` is -4, but a number that is not negative",
    "log(response.minus)": "but a number above 0",
    "log(2, base=1)": "other than 1",
    "pow(response.minus, 0.5)": "which is negative",
    "pow(9, 1e300)": "does not fit in 400 digits",
    "exp(-1000)": "does not fit in 400 digits",
    "asin(response.minus)": "from -1 to 1",
    "mean(pluck(response.rows, 'k'))": "is missing, but a number",
    "range(1e300)": "too much data",
    "range(1, 2, 0)": "step of 0",
    "group_by(response.rows, 'tags')": "is a list, but a number or text",
    "merge(response.rows)": "is a list, but an object",
    "from_base64(response.paris)": "but UTF-8 text in base64",
    "from_base64('/w==')": "but UTF-8 text in base64",
    "parse_json(response.word)": "but JSON is needed",
}
REFUSED = {
    "in_zone(log, 'Europe/Pariss')": ("'Europe", "Did you mean `Europe/Paris`?"),
    "time(log, zone='+02:00')": ("'+02", "no time zone"),
    "format_time(log, '%H:%Q')": ("'%H", "unknown part `%Q`"),
    "format_date(log, '%x')": ("'%x", "unknown part `%x`"),
    "date(log, '%c')": ("'%c", "unknown part `%c`"),
    "format_time(log, 'HH:mm')": ("'HH", "no `%` part"),
    "time(log, format='%H %H')": ("'%H", "only once"),
    "time(log, format='%H %Z')": ("'%H", "ambiguous"),
    "unix('2031-02-30T00:00:00Z')": ("'2031", "is no time"),
    "time('noon')": ("'noon", "is no time"),
    "add_time(log, weeks=1)": ("add_time", "Wrong call"),
    "add_time([log])": ("[log", "a time is needed"),
    "sqrt(log)": ("log", "a number is needed"),
    "mean([[1]])": ("[[1", "a list of numbers"),
    "[a for a, b, c in enumerate([1])]": ("a, b", "not part of"),
    "merge({'a': 1}, {'b': 2}).c": ("c", "no field `c`"),
    "find(log, '(a')": ("'(a", "left open"),
    "matches(log, find)": ("find", "must be written out"),
    r"find(log, '\\ba')": ("'", "Write r'...'"),
    r"replace_pattern(log, '(a)', '\\1')": ("'\\", "written `$1`"),
    "base64([1])": ("[1", "text or a file is needed"),
}


def spec_of(expressions, args=ARGS):
    tool = {"description": "Try it.", "args": args, "request": {"service": "api", "get": "/"}}
    tools = {f"t{n}": {**tool, "result": f"<{{ {text}}}>"} for n, text in enumerate(expressions)}
    return yaml.safe_dump({"services": {"api": {}}, "tools": tools}, allow_unicode=True, width=999)


def test_what_functions_give(project, server):
    package = project.build(spec_of(PRINTED))
    server.script({"json": REPLY})
    assert {text: call(package, f"t{n}").text[1:-1] for n, text in enumerate(PRINTED)} == PRINTED


def test_a_failure_names_its_cause(project, server):
    package = project.build(spec_of(FAILS_WHEN_CALLED))
    server.script({"json": REPLY})
    for number, message in enumerate(FAILS_WHEN_CALLED.values()):
        result = call(package, f"t{number}")
        assert result.is_error
        assert message in result.text


@pytest.mark.parametrize("expression", REFUSED)
def test_a_wrong_literal_is_one_error_at_its_column(project, expression):
    marked, message = REFUSED[expression]
    tool = {"description": "Try it.", "args": ARGS}
    spec = yaml.safe_dump({"tools": {"t": tool}}, sort_keys=False)
    [error] = project.findings(f'{spec}    result: "x {{{expression}}}"\n')
    line = (project.folder / "specs/spec.yaml").read_text().splitlines()[error["line"] - 1]
    assert message in error["message"]
    assert line[error["column"] - 1 :].startswith(marked)


def test_a_system_without_zones_is_told_what_to_install(project, server, monkeypatch):
    package = project.build(spec_of(["in_zone(log, 'Asia/Tokyo')", "in_zone(time, 'UTC')"]))
    monkeypatch.setattr(zoneinfo, "available_timezones", set)
    assert "pip install tzdata" in call(package, "t0").text
    assert call(package, "t1").text == "<2031-03-04T14:00:00Z>"


def test_numbers_agree_with_the_standard_library(project):
    references = {
        "sin(x)": lambda x, y: math.sin(x),
        "cos(x)": lambda x, y: math.cos(x),
        "tan(x)": lambda x, y: math.tan(x),
        "atan(x)": lambda x, y: math.atan(x),
        "asin(x / 51)": lambda x, y: math.asin(x / 51),
        "acos(x / 51)": lambda x, y: math.acos(x / 51),
        "atan2(x, y)": math.atan2,
        "exp(x)": lambda x, y: math.exp(x),
        "pow(abs(x), y)": lambda x, y: abs(x) ** y,
        "log(abs(x), abs(y))": lambda x, y: math.log(abs(x), abs(y)),
        "degrees(x)": lambda x, y: math.degrees(x),
        "stdev([x, y, 1 / 3])": lambda x, y: statistics.stdev([x, y, 1 / 3]),
    }
    args = {"x": {"type": "number"}, "y": {"type": "number"}}
    result = " ".join(f"{{{text}}}" for text in references)
    tool = {"description": "Try it.", "args": args, "result": result}
    package, rng = project.build(yaml.safe_dump({"tools": {"t": tool}})), random.Random(3)
    for _ in range(100):
        x, y = (Decimal(rng.randint(-50_000_000, 50_000_000)).scaleb(-6) for _ in "xy")
        printed = call(package, "t", {"x": x, "y": y}).text.split()
        expected = [reference(float(x), float(y)) for reference in references.values()]
        assert list(map(float, printed)) == pytest.approx(expected, rel=1e-9)


PAGES = {
    "<head><title>T</title><style>p{}</style></head><h2>A &amp; B</h2><p>One\n <b>two</b>, three<br>four": "## A & B\n\nOne two, three\nfour",
    "<ol start=3><li><p>a<ul><li>b<li>c</ul><li>d</ol>e": "3. a\n  - b\n  - c\n4. d\ne",
    "<table><tr><th>a<th>b<tr><td><td><p>2</p></table>": "a | b\n| 2",
    "<a href='/x'> go <i>on</i> </a>now <a href='#top'>up</a> <a href=/y></a><a href=/z>/z</a>": "[go on](/x) now up /z",
    "a<pre>if x:\n  y</pre><svg><svg></svg><text>no</text></svg><img alt=cat>": "a\n\nif x:\n  y\n\ncat",
    "<![if x]>1 < 2<![what]> <script>'<p>'</script>10<sup>6</sup> R&D": "1 < 2 10^6 R&D",
}


def test_a_page_becomes_readable_text(project, server):
    package = project.build(spec_of(["html_text(response.page)"]))
    for page, text in PAGES.items():
        server.script({"json": {"page": page}})
        assert call(package, "t0").text[1:-1] == text


def test_approval_sends_the_time_and_ids_of_the_preview(project, server, monkeypatch):
    request = {"service": "api", "post": "/", "json": {"at": "{now()}", "ids": "{ids}"}}
    steps = [{"let": {"ids": "[uuid() for n in range(2)]"}}, {"request": request}]
    tool = {
        "description": "Note it.",
        "steps": steps,
        "confirm": "{now()} {ids}",
        "result": "Noted.",
    }
    package = project.build(yaml.safe_dump({"services": {"api": {}}, "tools": {"t": tool}}))
    draft = call(package, "t")
    later = time.time() + 60
    monkeypatch.setattr(time, "time", lambda: later)
    assert not asyncio.run(package.drafts.approve(draft.draft_id)).is_error
    sent = server.seen[0].json
    assert len({sent["at"], *sent["ids"]}) == 3
    assert all(value in draft.preview for value in (sent["at"], *sent["ids"]))


def test_a_secret_is_neither_shown_nor_sent_on_by_way_of_base64(project, server, monkeypatch):
    monkeypatch.setenv("KEY", "hunter2hunter2")
    spec = yaml.safe_load(
        spec_of(["from_base64(response.file)[:8]", "base64(from_base64(response.file))"])
    )
    spec["services"]["api"] = {"auth": {"bearer": {"env": "KEY"}}}
    package = project.build(yaml.safe_dump(spec))
    server.script({"json": {"file": base64.b64encode(b"k=hunter2hunter2").decode()}})
    assert call(package, "t0").text == "<k=[secre>"
    assert "cannot be encoded" in call(package, "t1").text
