from decimal import Decimal

import pytest

from toolc.diagnostics import Problem
from toolc.loader import parse
from toolc.loader.csv_tables import read_csv

ROWS = [
    {"town": "Köln", "zip": "01067", "price": Decimal("1234.50"), "kg": 2},
    {"town": "Århus", "zip": "8000", "price": Decimal("0.55"), "kg": None},
]
CLEAN = "town,zip,price,kg\nKöln,01067,1234.50,2\nÅrhus,8000,0.55,\n"
GERMAN = "town;zip;price;kg\nKöln;01067;1.234,50;2\nÅrhus;8000;0,55;\n"


def read(tmp_path, data, settings=""):
    (tmp_path / "t.csv").write_bytes(data if isinstance(data, bytes) else data.encode())
    return read_csv(parse(tmp_path / "spec.yaml", f"{{csv: t.csv, {settings}}}"))


SAVED = {
    "clean": CLEAN,
    "decimal commas": GERMAN,
    "mark and CRLF": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "sep line": "sep=;\n" + GERMAN,
    "title and blank rows": "Prices, 2031;;;\n;;;\n" + GERMAN.replace("\nÅ", "\n\n;;;\nÅ"),
    "padding and an empty column": CLEAN.replace(",", " , ").replace("\n", ",\n"),
    "grouped": CLEAN.replace("1234.50", '"1,234.50"').replace("01067", '="01067"'),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, name):
    assert read(tmp_path, SAVED[name]) == ROWS


@pytest.mark.parametrize(
    ("data", "line", "setting", "value"),
    [
        ("a;b\nx;1.234\n", 2, 'decimal: ","', 1234),
        ("a,b\nx,Köln\n".encode("cp1252"), 2, "encoding: cp1252", "Köln"),
        ("город,b\nx,1\n".encode("utf-16-le"), 1, "encoding: utf-16-le", 1),
        ("a,b\nx,1\nTotal,1\n", 3, "footer_rows: 1", 1),
        ("a,b\nx,1.5\ny,n/a\n", 3, "text_columns: [b]", "1.5"),
        ("Made,today\na,b,c\nx,1,2\n", 1, "header_row: 2", 1),
    ],
)
def test_an_ambiguous_table_names_the_setting_that_settles_it(tmp_path, data, line, setting, value):
    with pytest.raises(Problem) as raised:
        read(tmp_path, data)
    assert raised.value.diagnostic.place.span.line == line
    assert setting in raised.value.diagnostic.help
    assert read(tmp_path, data, setting)[0]["b"] == value


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ("a,b\nx,1,5\n", "more cells than the header"),
        ('a,b\n"x,1\ny,2\n', "Invalid CSV"),
        ("a,b\n", "at least one row"),
        ("a,b\nx,1\nTotal,1\n", "a total"),
        ("x,1\ny,2\n", "no line of column names"),
        pytest.param(
            ",".join(f"c{n}x" for n in range(3000)) + "\na,b" * 3000, "5,000,000 cells", id="sparse"
        ),
    ],
)
def test_a_broken_table_is_refused(tmp_path, data, words):
    with pytest.raises(Problem, match=words):
        read(tmp_path, data)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("name", ["town", "город", "都市"])
def test_unicode_needs_no_setting(tmp_path, encoding, name):
    data = f"\ufeff{name},kg\r\nKöln,2\r\n".encode(encoding)
    assert read(tmp_path, data) == [{name: "Köln", "kg": 2}]


def test_true_and_false_are_booleans_unless_the_column_is_kept_as_text(tmp_path):
    rows = read(tmp_path, "a,b,c\nTRUE,true,x\nfalse,false,true\n,,y\n", "text_columns: [b]")
    assert [list(row.values()) for row in rows] == [
        [True, "true", "x"],
        [False, "false", "true"],
        [None, None, "y"],
    ]


def test_utf_16_that_was_cut_off_is_refused(tmp_path):
    with pytest.raises(Problem, match="not valid UTF-16"):
        read(tmp_path, "a,b\nx,1\n".encode("utf-16-le")[:-1])


def test_a_mark_overrules_the_setting(tmp_path):
    assert read(tmp_path, CLEAN.encode("utf-8-sig"), "encoding: cp1251") == ROWS


def test_no_code_page_is_assumed(project):
    project.write("specs/t.csv", "town,kg\nBrno,1\nPlzeň,2\n".encode("cp1250"))
    [error] = project.findings("tables: {t: t.csv}")
    assert (error["line"], "encoding: " in error["help"]) == (3, True)
    assert project.findings("tables: {t: {csv: t.csv, encoding: cp1250}}") == []
