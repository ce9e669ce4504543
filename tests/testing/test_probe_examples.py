"""The probe finds faults that are seeded in copies of the examples, and none in the examples."""

import re
import shutil

import pytest

from support import ROOT
from test_docs import SPECS, write_schemas

EXAMPLES = {"shop": ROOT / "specs", "ops": ROOT / "examples/ops/specs"}
# Each is a tool, a text of its spec, what replaces that, and the expression that then can fail.
# Every one leaves the written tests passing. The faults of one round are in different tools.
ROUNDS = [
    ("shop", [
        ("search_articles", "truncate(item.excerpt, 200)", "item.excerpt + ''", "item.excerpt"),
        ("list_my_tickets", "({item.status})", "({item.status:<4})", "item.status"),
        ("create_ticket", "len(open_tickets) < 5", "len([t for t in open_tickets if t.details + '' != 'spam']) < 5", "t.details"),
        ("fx_convert", "      errors: {default", "      allow: [404]\n      errors: {default", "response.result"),
        ("price_with_vat", ", GB: 0.20}", "}", "tables.vat"),
        ("check_bulb_fits", "[globe, candle, flood]", "[globe, candle, flood, spot]", "bulb.watts"),
        ("find_in_stock", "    result:\n      each: products", "      - let: {least: 'products[0].price * 1'}\n    result:\n      each: products", "products[0]"),
        ("order_status", "if: response.tracking", "if: mean(pluck(response.lines, 'quantity')) > 9", "mean("),
        ("pubmed_search", "        - if: item.Article.Abstract\n          line: \"  {truncate(join(item.Article.Abstract.AbstractText, ' '), 600)}\"", "        - \"  {item.Article.Abstract.AbstractText + ''}\"", "AbstractText"),
    ]),
    ("shop", [
        ("list_my_tickets", "({item.status})", "({ {'open': 'op'}[item.status or 'open'] + 'en'})", "item.status"),
        ("fx_convert", "{response.result:.2f}", "{response.result / (amount - 0.01) * (amount - 0.01):.2f}", "amount - 0.01"),
        ("price_with_vat", "    result:\n      - \"Net", "          share: vat / net\n    result:\n      - \"Net", "vat / net"),
        ("shipping_price", "require: rate\n", "require: kg <= 20 or country != 'NO'\n", "rate.base_eur"),
        ("gene_diseases", "each: response.data.target.associatedDiseases.rows", "each: response.data.target.associatedDiseases.rows\n      limit: ceil(response.data.target.associatedDiseases.rows[0].score * 5)", "rows[0]"),
        ("general_web_search", "each: response.web.results", "each: response.web.results\n      limit: 8 // len(response.web.results)", "8 //"),
    ]),
    ("ops", [
        ("get_incident", '{if: incident.body, line: "{truncate(incident.body, 2000)}"}', "\"{incident.body + ''}\"", "incident.body"),
        ("list_alerts", "    result:\n      each: sorted(alerts", "      - let: {oldest: \"time(alerts[0].since)\"}\n    result:\n      each: sorted(alerts", "alerts[0]"),
        ("search_incidents", "errors: {404: Nothing has been indexed yet. Use index_incidents first.}\n    result:\n", "allow: [404]\n    result:\n      limit: default(response.limit, 10) if response.hits else response.limit * 1\n", "response.limit"),
        ("summarize_metric", "    result:\n      each: series", "          per_minute: 60 / (minutes - 1)\n    result:\n      each: series", "minutes - 1"),
        ("list_incidents", "{item.title} ({item.state}, since", "{item.title + ''} ({item.state}, since", "item.title"),
    ]),
]  # fmt: skip
# A field of XML, and a null that no schema and no test has shown.
MISSED = {"pubmed_search", "list_incidents"}


def findings(output):
    return re.findall(r"error\[probe-failed\] (\w+): .*\n.*?\| (.*)", output)


@pytest.mark.parametrize(("example", "faults"), ROUNDS)
@pytest.mark.slow
def test_seeded_faults_are_found_at_their_expressions(project, example, faults):
    shutil.copytree(EXAMPLES[example], project.folder / "specs")
    for _, text, faulty, _ in faults:
        [path] = [p for p in project.folder.glob("specs/*.yaml") if text in p.read_text("utf-8")]
        path.write_text(path.read_text("utf-8").replace(text, faulty, 1), "utf-8")
    done = project.toolc("test", "--probe")
    assert (done.exit_code, done.stdout.endswith(" passed, 0 failed\n")) == (1, True), done.output
    found = findings(done.stdout)
    expected = {tool: part for tool, _, _, part in faults if tool not in MISSED}
    assert {tool for tool, _ in found} == expected.keys(), done.output
    assert all(expected[tool] in line for tool, line in found), done.output


def test_twenty_faults_are_seeded():
    assert (sum(len(faults) for _, faults in ROUNDS), len(MISSED)) == (20, 2)


@pytest.mark.slow
@pytest.mark.parametrize("example", EXAMPLES)
def test_the_examples_have_no_finding(project, example):
    done = project.toolc("test", EXAMPLES[example], "--probe")
    assert (done.exit_code, findings(done.stdout)) == (0, []), done.output


@pytest.mark.parametrize("spec", [spec for spec in SPECS if "tools:" in spec.values[0]])
def test_a_spec_in_the_docs_has_no_finding(project, spec):
    write_schemas(project)
    project.write("specs/spec.yaml", spec)
    done = project.toolc("test", "--probe")
    assert (done.exit_code, findings(done.stdout)) == (0, []), done.output
