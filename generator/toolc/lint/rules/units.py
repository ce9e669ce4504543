"""Rules about quantities that have no unit."""

import re
from collections.abc import Iterator

from toolc.lint.english.text import name_words, singular, word_set
from toolc.lint.rule import Finding, rule
from toolc.lint.subject import Subject

_QUANTITIES = {
    **dict.fromkeys(("timeout", "duration", "delay", "ttl", "latency", "elapsed"), "seconds"),
    **dict.fromkeys(("distance", "radius", "altitude", "elevation"), "kilometres"),
    **dict.fromkeys(("price", "cost", "fee", "balance", "salary", "revenue"), "EUR"),
    "weight": "kilograms",
    "temperature": "degrees Celsius",
    "speed": "km/h",
}
_UNITS = word_set("""
    ns nanosecond microsecond ms msec milli millisecond s sec second min minute h hr hour day week
    month year mm cm m km millimeter millimetre centimeter centimetre meter metre kilometer
    kilometre mi mile ft feet foot inch yard px pixel point mg g gram kg kilo kilogram lb pound oz
    ounce ton tonne celsius fahrenheit kelvin degree c f mph kph kmh knot bps kbps mbps gbps rpm
    byte kb mb gb cent penny pence dollar euro yen rouble ruble rupee usd eur gbp jpy chf cad aud
    cny inr rub btc eth wei satoshi micro currency unit percent percentage ratio factor multiplier
    credit token frame character word
""")
# These share a name with a quantity but have no unit.
_UNITLESS = word_set("""
    sampling randomness random creativity creative model llm relative priority rank ranking score
    routing traffic load font order sort importance probability id playback speech edge
""")


@rule("unitless-argument", needs_english=True)
def unitless_argument(subject: Subject) -> Iterator[Finding]:
    """A number that measures time, distance, weight or money does not name its unit.

    Name the unit. If a model sends seconds where you expect milliseconds, the call is valid but
    wrong.

    ```yaml
    timeout: {type: integer, description: How long to wait.}   # reported
    timeout: {type: integer, description: "How long to wait, in seconds."}
    ```

    The unit can be in the argument's name, in its description, or in another argument such as
    `currency`.
    """
    for argument, schema, text in subject.arguments:
        if schema.get("type") not in ("integer", "number") or not text or "enum" in schema:
            continue
        unit = _unit_for(argument.name)
        if not unit or _names_unit(f"{argument.name} {text}"):
            continue
        if _UNITLESS.isdisjoint(name_words(f"{argument.name} {text}")) and not any(
            re.search(r"(?i)currency|unit|uom", other.name) for other in subject.tool.arguments
        ):
            message = f"`{argument.name}` does not say what unit it is in."
            yield Finding(message, f'Add the unit to its description: "in {unit}".', argument.place)


@rule("unitless-result", needs_english=True)
def unitless_result(subject: Subject) -> Iterator[Finding]:
    """The result gives a measured number with no unit.

    Write the unit beside the number, so that the model does not have to guess it.

    ```yaml
    result: "Shipping costs {price:.2f}"   # reported
    result: "Shipping costs {price:.2f} EUR"
    ```

    The rule checks a result that is a single formatted number. It also checks fields that are named
    for a quantity, such as a price, a weight or a duration.
    """
    tool = subject.tool
    for template in tool.result_templates:
        if _names_unit(re.sub(r":[^{}]*\}", "}", template)):
            continue
        for field in re.finditer(r"(?<!\{)\{([\w.]+)(:[^{}]*)?\}(?!\})", template):
            name = field[1].rpartition(".")[2]
            is_alone = field[0] == template.strip() and (field[2] or "").endswith("f")
            # A word or another field straight after the number may well be its unit.
            is_followed = re.match(r" ?[^\W\d]| ?\{", template[field.end() :])
            is_preceded = re.search(r"\} ?$", template[: field.start()])
            if (is_alone or _unit_for(name)) and not (is_followed or is_preceded):
                help = f"Write it beside the number: `{field[0]} {_unit_for(name) or 'EUR'}`."
                yield Finding(
                    f"The result gives `{field[1]}` with no unit.", help, tool.origin.result
                )


def _unit_for(name: str) -> str | None:
    words = name_words(name)
    return _QUANTITIES.get(words[-1]) if words else None


def _names_unit(text: str) -> bool:
    if re.search(r"[%$\u00b0\u00a2-\u00a5\u20a0-\u20bf]|\b[A-Z]{3}\b(?<!TTL)(?<!API)", text):
        return True
    words = name_words(re.sub(r"'s\b|(?<=\d)(?=[a-z])", " ", text))
    return any(word in _UNITS or singular(word) in _UNITS for word in words)
