"""The CSV reader, alone and on a response."""

import csv
import io
from decimal import Decimal

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from support import call
from toolc.runtime.csv_reader import CsvError, CsvSettings, distinct_names, parse_csv

VISITS = [{"page": "home", "visits": 40}, {"page": "shop", "visits": 7}]
PEOPLE = [{"name": "Ada", "city": "Paris"}, {"name": "Bob", "city": "Rome"}]


def rows(text, **settings):
    return parse_csv(text, CsvSettings(**settings)).rows()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# Visits, by page\n# March\n\npage,visits\nhome,40\nshop,7\n", VISITS),
        ("# Visits, by page\npage,visits\nhome,40\n# more\nshop,7\n#end\n", VISITS),
        ("Visits\npage;visits\nhome;40\nshop;7", VISITS),
        ("Visits\rpage,visits\r,\rhome,40\r  \rshop,7\r", VISITS),
        ("Visits\npage,visits\nhome,40\nVisits\n\ufeffpage,visits\nshop,7\n", VISITS),
        ("People\nname,city\nAda,Paris\nBob,Rome\n", PEOPLE),
        ("People, by name\n\nname\tcity\nAda\tParis\nBob\tRome\n", PEOPLE),
        ("Visits, March\n\na,b,c\nx,1,2\n", [{"a": "x", "b": 1, "c": 2}]),
        ("", []),
        ("page,visits\n", []),
        ("k,Label,Label\nT,a,b\n", [{"k": "T", "Label": "a", "Label_2": "b"}]),
        (",value\n0,5\n", [{"column_1": 0, "value": 5}]),
        ('"a; b; c",n\n"d; e; f",3\n', [{"a; b; c": "d; e; f", "n": 3}]),
        ('n,"a; b; c"\n3,"d; e; f"\n', [{"n": 3, "a; b; c": "d; e; f"}]),
        ("id,tags\n1,a;b;c\n2,d;e;f\n", [{"id": 1, "tags": "a;b;c"}, {"id": 2, "tags": "d;e;f"}]),
        ("name;price, EUR\nA;1,5\n", [{"name": "A", "price, EUR": Decimal("1.5")}]),
        ("#,colour\n#1,#fff\n# 2,#000\n", [{"#": "#1", "colour": "#fff"}, {"#": "# 2", "colour": "#000"}]),
        ("note\nnote\na;b\nc\n", [{"note": "note"}, {"note": "a;b"}, {"note": "c"}]),
        ("id,a,b\n1,x,y\n2,,\n", [{"id": 1, "a": "x", "b": "y"}, {"id": 2, "a": None, "b": None}]),
        ("land,2030,2031\nx,1,2\n", [{"land": "x", "2030": 1, "2031": 2}]),
        ('a,b\n"x\r\n\r\ny",1\n', [{"a": "x\r\n\r\ny", "b": 1}]),
    ],
)  # fmt: skip
def test_no_row_or_column_is_lost(text, expected):
    assert rows(text) == expected


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["8000", "01067"], ["8000", "01067"]),
        (["1.234,50", "", "7"], [Decimal("1234.50"), None, 7]),
        (["n/a", "1.5"], ["n/a", "1.5"]),
        (["192.168.100.200"], ["192.168.100.200"]),
        (["+49301", "+49302"], ["+49301", "+49302"]),
    ],
)
def test_a_column_is_typed_as_a_whole(cells, values):
    text = "k;v\n" + "".join(f"x;{cell}\n" for cell in cells)
    assert [row["v"] for row in rows(text)] == values


def test_the_caller_chooses_the_class_of_text():
    class Cell(str):
        pass

    [row] = parse_csv("a,b,c\nx,1,\n", CsvSettings(), Cell).rows()
    assert [type(value) for value in row.values()] == [Cell, int, type(None)]


@pytest.mark.parametrize(
    ("text", "line", "first"),
    [
        ("a;b\nx;1.234\n", 2, {"a": "x", "b": 1234}),
        ('a,b\n1.5,"1,2"\n', 2, {"a": "1.5", "b": Decimal("1.2")}),
        ("a,b|c\nx,y|z\n", 1, {"a": "x", "b|c": "y|z"}),
        ("tags\na;b\nc;d\n", 1, {"a": "c", "b": "d"}),
        ("# name,city\nAda,Paris\nBob,Rome\n", 1, {"# name": "Ada", "city": "Paris"}),
        ("Visits, March\npage,visits\nhome,40\n", 1, VISITS[0]),
        ("Site,Acme\nMonth,May\n\npage,visits\nhome,40\n", 1, VISITS[0]),
        ("Site,7\nMonth,5\n\na,b,c\nx,y,z\n", 1, {"a": "x", "b": "y", "c": "z"}),
        ("size,10,20\nx,1,2\n", 1, {"size": "x", "10": 1, "20": 2}),
        ("a,b\nx,1,5\ny,2\n", 2, {"a": "x", "b": 1, "column_3": 5}),
        ("page,visits\nhome,40\nshop,7\n(2 rows)\n", 4, VISITS[0]),
    ],
)
def test_ambiguous_text_names_its_line_and_a_setting_that_settles_it(text, line, first):
    with pytest.raises(CsvError) as raised:
        rows(text)
    assert raised.value.line == line
    assert rows(text, **yaml.safe_load(raised.value.setting))[0] == first


@pytest.mark.parametrize("text", ["name\nAda\nSmith, John\nBob\n", "item,price\n,$\nlamp,5\n"])
def test_a_stray_comma_or_a_line_of_units_is_not_read_silently(text):
    with pytest.raises(CsvError, match="names the columns"):
        rows(text)


def test_a_numbered_name_never_takes_that_of_another_column():
    assert distinct_names(["a", "a", "a_2", "a"]) == ["a", "a_3", "a_2", "a_4"]


WORDS = st.text('ab ,;|\t"\n#é', max_size=6).map(lambda text: f"x{text}y")


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.tuples(WORDS, st.integers(-9999, 9999), WORDS), max_size=5),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["", "# Made today, at noon\n", "Report\n\n"]),
)
def test_what_is_written_is_read_back_or_refused(records, delimiter, quoting, title):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, quoting=quoting).writerows([("a", "n", "b"), *records])
    expected = [dict(zip("anb", record, strict=True)) for record in records]
    try:
        found = rows(title + out.getvalue())
    except CsvError as error:
        assert error.setting.startswith("delimiter")
        found = rows(title + out.getvalue(), delimiter=delimiter)
    assert found == expected


SPEC = """
services: {api: {}}
tools:
  guess: {description: Get it., request: {service: api, get: /}, result: "{response[0].kg}"}
  raw: {description: Get it., request: {service: api, get: /}}
  told:
    description: Get it.
    request: {service: api, get: /, reply: {decimal: ",", text_columns: [zip]}}
    result: "{json_text(response)}"
  picked: {description: Get it., request: {service: api, get: /, reply: {decimal: "."}}, fields: [kg]}
"""


def test_an_ambiguous_response_fails_until_the_spec_has_the_setting(project, server):
    package = project.build(SPEC)
    server.script({"text": "zip;kg\n8000;1.234", "content_type": "text/csv"})
    failed = call(package, "guess")
    assert failed.is_error
    assert "line 2" in failed.text and 'reply: {decimal: ","}' in failed.text
    assert call(package, "raw").text == "zip;kg\n8000;1.234"
    server.script({"text": "zip;kg\n8000;1.234", "content_type": "text/plain"})
    assert call(package, "told").text == '[{"zip":"8000","kg":1234}]'
    assert "1.234" in call(package, "picked").text


def test_an_error_status_is_told_whatever_its_body(project, server):
    server.script({"status": 500, "text": '"no', "content_type": "text/csv"})
    assert "HTTP 500" in call(project.build(SPEC), "told").text


def test_a_csv_setting_is_refused_beside_another_format(project):
    [error] = project.findings(SPEC.replace('{decimal: "."}', '{decimal: ".", format: json}'))
    assert "`decimal` is a setting for CSV" in error["message"]
