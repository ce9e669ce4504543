import math
import random
from decimal import Decimal
from fractions import Fraction

import pytest
import yaml

from support import call

ARGS = {
    "n": {"type": "number", "default": 2.5},
    "count": {"type": "integer", "default": 3},
    "text": {"type": "string", "default": " Hello World "},
    "max": {"type": "integer", "default": 7},
    "from": {"type": "string", "default": "here"},
    "maybe": {"type": "integer", "optional": True},
    "colour": {"enum": ["red", "green"], "default": "red"},
    "lines": {
        "type": "array",
        "default": [{"sku": "a", "qty": 2}, {"sku": "b"}],
        "items": {
            "type": "object",
            "required": ["sku"],
            "properties": {"sku": {"type": "string"}, "qty": {"type": "integer", "default": 1}},
        },
    },
}
REPLY = {
    "items": [{"name": "b", "price": 2.50}, {"name": "a", "price": 10}, {"name": "c", "price": None}],
    "amount": "12.50", "class": "first", "_id": 9, "nothing": None, "map": {"x": 1, "y": 2}, "zero": 0,
    "prices": ["19.00", "on request", "9.90", "100"], "by_kg": {"0.5": "light", "1.0": "heavy"},
}  # fmt: skip
PRINTED = {
    "0.1 + 0.2": "0.3",
    "1 / 3": "0.3333333333333333333333333333",
    "1 / 8": "0.125",
    "10.03 / 12 * 6:.2f": "5.02",
    "[ceil(2 / 3 * 3), floor(100 / 3 * 3), 1 - 1 / 3 == 2 / 3]": "2, 100, true",
    "sorted(response.prices)": "9.90, 19.00, 100, on request",
    "response.prices[2] < response.prices[0] and response.amount == 12.5": "true",
    "response.by_kg[1] + response.by_kg[0.50]": "heavylight",
    "sum(line.qty > 1 for line in lines)": "1",
    "[context.sku for context in lines]": "a, b",
    "strip_tags('10<sup>6</sup> if a<b and c>d')": "10^6 if a<b and c>d",
    "1e21 * 10": "10000000000000000000000",
    "1 / 10000000": "0.0000001",
    "-7 // 2": "-4",
    "-7.5 // 2": "-4",
    "-7.5 % 2": "0.5",
    "round(2.5)": "3",
    "round(-2.5)": "-3",
    "round(1.005, 2)": "1.01",
    "round(1250, -2)": "1300",
    "-0.001:.2f": "0.00",
    "1234567.891:,.2f": "1,234,567.89",
    "0.125:.0%": "13%",
    "count:03d": "003",
    "colour:>5": "  red",
    "123456789012345678901234567890 * 1.5:.1f": "185185183518518518351851851835.0",
    "2 * (n + 1) - (count - 1)": "5.0",
    "1 < count <= 3": "true",
    "not (count > 1 and n > 3)": "true",
    "max(max, count)": "7",
    "text(max) + args['from']": "7here",
    "from": "here",
    "upper(trim(text))[:5]": "HELLO",
    "truncate(trim(text), 6)": "Hello…",
    "replace(lower(text), 'o', '0')": " hell0 w0rld ",
    "join(split('a,b', ','), '\n')": "a\nb",
    "starts_with(colour, 're') and ends_with(colour, 'd')": "true",
    "maybe": "n/a",
    "maybe or 5": "5",
    "default(response.zero, 5)": "0",
    "maybe == null": "true",
    "'x' if maybe is not None else 'y'": "y",
    "sum(line.qty for line in lines)": "3",
    "len(response.items)": "3",
    "response.items[-1].name": "c",
    "response.items[9].name": "n/a",
    "response.nothing.deeper": "n/a",
    "upper(response.nothing)": "n/a",
    "first([])": "n/a",
    """join([f'{k}={v * 1.5:.1f}' for k, v in entries(response.map)], '&')""": "x=1.5&y=3.0",
    """f'é {args["from"]} {{{count}}}\\t' + f"{response.class}" """: "é here {3}\tfirst",
    "url_decode('a%20b%2Fc')": "a b/c",
    "closest('gren', ['red', 'green'])": "green",
    "response.class": "first",
    "response['_id']": "9",
    "response.amount * 2": "25.00",
    "pluck(sorted(response.items, by='price', reverse=true), 'name')": "a, b, c",
    "min(response.items, by='price').name": "b",
    "last(sorted(i.name for i in response.items))": "c",
    "unique([1, 1.0, true, 'a', 'a'])": "1, true, a",
    "[e.key for e in entries(response.map) if e.value > 1]": "y",
    "{k: 1 for k in response.map}['x']": "1",
    "'x' in response.map and 'z' not in response.map": "true",
    "any(i.price == 10 for i in response.items) and all([])": "true",
    "len([1, 2] + [3])": "3",
    "add_days('2024-02-28', 2)": "2024-03-01",
    "days_between('2024-01-01', '2024-03-01T10:00:00Z')": "60",
    "weekday(date('04.03.2031', '%d.%m.%Y'))": "Tuesday",
    "format_date(86400, '%d/%m/%Y')": "02/01/1970",
    "strip_tags('<p>a &amp; <b>b</b></p>')": "a & b",
}
FAILS_WHEN_CALLED = {
    "response.nothing + 1": "`response.nothing` is missing, but a number is needed.",
    "response.nothing:.2f": "`response.nothing` is missing, but a number is needed.",
    "maybe < 3": "`maybe` is missing, but a number is needed.",
    "response.class * 1000000000": '`response.class` is "first", but a number is needed.',
    "1 / response.zero": "Cannot divide by `response.zero`, which is 0.",
    "sum(pluck(response.items, 'price'))": "is missing, but a number is needed.",
    "add_days(response.class, 1)": '`response.class` is "first", but a date (YYYY-MM-DD) is needed.',
    "response.class.name": 'Cannot read "name" from "first"',
    "response.amount + response.amount": "not clear whether to add or join",
    "text(response.nothing) + 'a'": "is missing, but text is needed.",
    "round(n, 999999999)": "Cannot round to 999999999 places.",
}
REFUSED = {
    "cuont + 1": ("cuont", "Did you mean `count`?"),
    "lines[0].skuu": ("skuu", "Did you mean `sku`?"),
    "1 + text": ("text", "is text, but a number is needed"),
    "text * 3": ("text", "is text, but a number is needed"),
    "count == 'three'": ("'three'", "is text, but a number is needed"),
    "colour == 'rde'": ("'rde'", "Did you mean `red`?"),
    "n ** 2": ("n ** 2", "not part of the expression language"),
    "text.lower()": ("lower", "no method calls"),
    "(lambda: 1)": ("lambda", "not part of the expression language"),
    "open('x')": ("open", "Unknown function"),
    "1 + round()": ("round()", "Wrong call of `round`"),
    "len(count)": ("count", "a list or text"),
    "sorted(lines, by='price')": ("'price'", "has no field `price`"),
    "_secret": ("_secret", "underscore"),
    "'é€' + tables.rates": ("rates", "no table `rates`"),
    "f'é {cuont}'": ("cuont", "Did you mean `count`?"),
    "'%s' % text": ("'%s' % text", "not part of the expression language"),
    "list(lines)": ("list", "Write a list in square brackets"),
    "n / 0": ("0", "divides by zero"),
    "text:.2f": ("text", "a number is needed"),
    "n:zz": ("zz", "not a format"),
}


def spec_of(expressions):
    request = {"service": "api", "get": "/"}
    tools = {
        f"t{number}": {
            "description": "Try it.",
            "args": ARGS,
            "request": request,
            "result": f"{{ {text}}}",
        }
        for number, text in enumerate(expressions)
    }
    return yaml.safe_dump({"services": {"api": {}}, "tools": tools}, allow_unicode=True, width=999)


def test_what_expressions_print(project, server):
    package = project.build(spec_of(PRINTED))
    server.script({"json": REPLY})
    assert {text: call(package, f"t{n}").text for n, text in enumerate(PRINTED)} == PRINTED


def test_a_failure_names_the_value(project, server):
    package = project.build(spec_of(FAILS_WHEN_CALLED))
    server.script({"json": REPLY})
    for number, message in enumerate(FAILS_WHEN_CALLED.values()):
        result = call(package, f"t{number}")
        assert result.is_error
        assert message in result.text


@pytest.mark.parametrize("expression", REFUSED)
def test_a_mistake_is_found_at_its_column(project, expression):
    marked, message = REFUSED[expression]
    spec = yaml.safe_dump(
        {"tools": {"t": {"description": "Try it.", "args": ARGS}}}, sort_keys=False
    )
    [error] = project.findings(f'{spec}    result: "x {{{expression}}}"\n')
    line = (project.folder / "specs/spec.yaml").read_text().splitlines()[error["line"] - 1]
    assert message in error["message"]
    assert line[error["column"] - 1 :].startswith(marked)


def test_no_reply_makes_an_expression_take_long(project, server):
    cubed = "len([1 for a in response.many for b in response.many for c in response.many])"
    package = project.build(
        spec_of([cubed, "response.huge + 1", "response.huge", "ceil(response.huge)"])
    )
    server.script({"text": f'{{"many": {list(range(5000))}, "huge": 1e999999999}}'})
    assert "too much data" in call(package, "t0").text
    assert "`response.huge` is 1E+999999999" in call(package, "t1").text
    assert call(package, "t2").text == "1e+999999999"
    assert call(package, "t3").is_error
    assert "under 400 digits" in call(package, "t1", '{"n": 1e999999999}').text


def half_up(value, places):
    scaled = math.floor(abs(value) * 10**places + Fraction(1, 2))
    return Fraction(scaled if value >= 0 else -scaled, 10**places)


def random_sum(rng, depth, n):
    """Return an expression and its exact value."""
    if not depth:
        text = str(Decimal(rng.randint(1, 99999)).scaleb(-rng.randint(0, 4)))
        return ("n", n) if rng.random() < 0.3 else (text, Fraction(text))
    (left, a), (right, b) = random_sum(rng, depth - 1, n), random_sum(rng, rng.randrange(depth), n)
    places = rng.randint(0, 4)
    choices = [
        (f"({left} + {right})", a + b),
        (f"({left} - {right})", a - b),
        (f"({left} * {right})", a * b),
        (f"-({left})", -a),
        (f"({left} / 8)", a / 8),
        (f"round({left}, {places})", half_up(a, places)),
        (f"(ceil({left}) - floor({right}))", Fraction(math.ceil(a) - math.floor(b))),
        (f"max({left}, abs({right}))", max(a, abs(b))),
    ]
    if b:
        choices += [
            (f"({left} / {right} * {right})", a),
            (f"round({left} / {right}, {places})", half_up(a / b, places)),
            (f"({left} // {right})", Fraction(a // b)),
            (f"({left} % {right})", a % b),
        ]
    return rng.choice(choices)


@pytest.mark.slow
def test_arithmetic_agrees_with_fractions(project):
    rng, n = random.Random(7), "-1234.5678901234567890123"
    sums = [random_sum(rng, 4, Fraction(n)) for _ in range(400)]
    tool = {"description": "Add up.", "args": {"n": {"type": "number"}}, "max_chars": 10**6}
    tool["result"] = " ".join(f"{{{text}}} {{{text}:.2f}}" for text, _ in sums)
    package = project.build(yaml.safe_dump({"tools": {"t": tool}}))
    printed = call(package, "t", f'{{"n": {n}}}').text.split()
    assert "e" not in "".join(printed).lower()
    assert list(map(Fraction, printed)) == [
        x for _, value in sums for x in (value, half_up(value, 2))
    ]


def test_a_jinja_placeholder_is_an_error_only_for_a_known_name(project):
    spec = "tools: {t: {description: Get it., args: {name: {type: string}}, result: '%s'}}"
    [error] = project.findings(spec % "Hi {{ name }}")
    assert error["help"].startswith("Write `{name}`.")
    assert not project.findings(spec % "query {{ viewer }} {{{name}}}")
