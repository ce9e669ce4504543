import pytest

TOOL = "tools:\n  greet:\n    description: Greet a person.\n"
API = "services:\n  api: {base_url: 'https://api.example.com'}\n"
NAME = "    args:\n      name: {type: string, description: Who.}\n"

# The spec, the text that the error points at, and part of what it says.
MISTAKES = {
    "unquoted placeholder": (TOOL + NAME + "    result: {name}\n", "name}", "as a mapping"),
    "text that starts with a placeholder": (TOOL + NAME + "    result: {name} is here\n", "is here", "double quotes"),
    "text cut at a hash": (TOOL + NAME + "    result: ticket #{name}\n", "#{", "cut off"),
    "comma in a flow mapping": (TOOL + "    args:\n      a: {type: string, description: One, two}\n    result: '{a}'\n", "two}", "comma"),
    "colon in text": (TOOL + "    result: Total: 5\n", ": 5", "colon and a space"),
    "tab": ("tools:\n\tgreet: {}\n", "\t", "never tabs"),
    "unclosed quote": (TOOL + '    result: "Hello\n', '"Hello', "never closed"),
    "backslash": (TOOL + '    result: "a\\d"\n', "\\d", "single quotes"),
    "confirm no": (API + TOOL + "    confirm: no\n    request: {service: api, post: /x}\n", "no", "confirm: false"),
    "confirm no on a service": ("services:\n  api: {confirm: no}\n", "no}", "YAML 1.2"),
    "leading zero": ("tables:\n  zips: {berlin: 01067}\n", "01067", "leading zero"),
    "leading zero in a text default": (TOOL + "    args:\n      a: {type: string, default: 007}\n    result: '{a}'\n", "007", "leading zero"),
    "required true": (TOOL + "    args:\n      a: {type: string, required: true}\n    result: '{a}'\n", "true", "unless it has"),
    "python type": (TOOL + "    args:\n      a: {type: str}\n    result: '{a}'\n", "str}", "`string`"),
    "unknown schema key": (TOOL + "    args:\n      a: {type: integer, min: 1}\n    result: '{a}'\n", "min", "`minimum`"),
    "bad default": (TOOL + "    args:\n      a: {enum: [x], default: y}\n    result: '{a}'\n", "y}", 'must be "x"'),
    "bad pattern": (TOOL + "    args:\n      a: {type: string, pattern: '(a'}\n    result: '{a}'\n", "'(a'", "does not compile"),
    "type is itself": ("types:\n  A: {type: A}\n", "A}", "defined as itself"),
    "bad tool name": ("tools:\n  my tool: {description: Do., result: x}\n", "my tool", "cannot be a name"),
    "unknown service": (API + TOOL + "    request: {service: apo, get: /x}\n", "apo", "`api`"),
    "two methods": (API + TOOL + "    request: {service: api, get: /x, post: /x}\n", "get", "both"),
    "whole URL": (API + TOOL + "    request: {service: api, get: 'https://a/x'}\n", "'https", "begin with `/`"),
    "no result": (TOOL, "greet", "needs a `result`"),
    "unknown step": (TOOL + "    steps:\n      - lett: {a: 1}\n    result: x\n", "lett", "`let`"),
    "missing else": (TOOL + "    steps:\n      - require: 1\n    result: x\n", "require", "needs `else`"),
    "bound twice": (TOOL + NAME + "    steps:\n      - let: {name: 1}\n    result: x\n", "name: 1", "already an argument"),
    "used before bound": (TOOL + "    steps:\n      - let: {a: b, b: 1}\n    result: x\n", "b, b", "Unknown name"),
    "undeclared context": (TOOL + "    result: '{context.user_id}'\n", "user_id", "no context value"),
    "secret in a template": (
        "context: {token: {type: string}}\nservices:\n  api: {auth: {bearer: {context: token}}}\n" + TOOL + "    result: '{context.token}'\n",
        "token}'", "is a secret",
    ),
    "literal secret": ("services:\n  api: {auth: {bearer: sk-123}}\n", "sk-123", "Never the secret"),
    "confirm on a read": (API + TOOL + "    confirm: Sure?\n    request: {service: api, get: /x}\n", "confirm", "nothing here writes"),
    "block scalar": (TOOL + NAME + "    result: |\n      Hello\n      dear {nmae}\n", "nmae", "`name`"),
    "graphql variable": (API + TOOL + "    request: {service: api, graphql: 'query($id: ID) {a}', variables: {ide: 1}}\n", "ide", "`id`"),
    "written reply schema": (
        API + TOOL + "    request: {service: api, get: /x, reply: {schema: {properties: {total: {type: number}}}}}\n    result: '{response.totl}'\n",
        "totl", "`total`",
    ),
    "override arguments": (
        "tools:\n  name_to_smiles:\n    overrides: faraday\n    args: {query: {type: integer}}\n    result: x\n", "query", "as `string`",
    ),
    "code fence": ("```yaml\ntools: {}\n```\n", "```", "Markdown"),
    "typographic minus": (TOOL + "    result: '{2 – 1}'\n", "–", "plain `-`"),
    "forgotten braces": ("context: {user_id: {type: string}}\n" + API + TOOL + "    request: {service: api, get: /, query: {u: context.user_id}}\n", "context.user_id", "Without braces"),
    "graphql without data": (API + TOOL + "    request: {service: api, graphql: '{a}'}\n    result: '{response.gene}'\n", "gene", "`data`"),
    "a list": ("- a\n", "- a", "must be a mapping"),
    "second document": ("tools: {}\n---\ntools: {}\n", "tools", "second YAML document"),
    "newer format": ("version: 2\n", "2", "must be `1`"),
}  # fmt: skip


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_gets_one_error_at_its_place(project, name):
    spec, marked, words = MISTAKES[name]
    [error] = project.findings(spec)
    assert words in f"{error['message']} {error['help']}"
    assert spec.split("\n")[error["line"] - 1][error["column"] - 1 :].startswith(marked)


def test_all_problems_come_in_one_run(project):
    project.write(
        "specs/a.yaml",
        "tools:\n  a: {description: Do., reslt: x}\n  b: {description: Do., result: '{x} {y}'}\n",
    )
    project.write("specs/b.yaml", "tools:\n  b: {description: Do., result: x}\ntable: {}\n")
    found = [(error["file"], error["rule"]) for error in project.findings()]
    assert found == [
        ("specs/a.yaml", "unknown-key"),
        ("specs/a.yaml", "unknown-name"),
        ("specs/a.yaml", "unknown-name"),
        ("specs/b.yaml", "repeated-name"),
        ("specs/b.yaml", "unknown-key"),
    ]


def test_a_diagnostic_shows_its_line_and_how_to_mend_it(project):
    project.write(
        "specs/spec.yaml",
        TOOL
        + NAME
        + '    result: "Hello {nmae}"\n    lint: {ignore: [when-to-use, when-not-to-use]}\n',
    )
    assert project.toolc("build").stderr.startswith(
        "specs/spec.yaml:6:21: error[unknown-name] Unknown name `nmae`. Did you mean `name`?\n"
        ' 6 |     result: "Hello {nmae}"\n'
        "   |                     ^^^^\n"
        "   = help: In scope here: `name`.\n"
    )


def test_a_schema_makes_a_leading_zero_a_number(project):
    package = project.build(
        TOOL
        + "    args:\n      a: {type: integer, default: 010, maximum: 020}\n    result: '{a}'\n"
    )
    assert package.TOOLS["greet"].call_sync().text == "10"


def test_text_from_a_spec_cannot_drive_the_terminal(project):
    project.write("specs/spec.yaml", '"\\e[2J\\u202e": 1\n')
    output = project.toolc("build", color=True).stderr
    assert "\x1b[2J" not in output
    assert "\\x1b[2J\\u202e" in output


def test_warnings_stop_only_a_strict_build(project):
    project.write(
        "specs/spec.yaml",
        "tools:\n  cypher: {description: Run a query on it., args: {q: {type: string}}, result: x}\n",
    )
    assert project.toolc("build", "--strict").exit_code == 1
    assert not (project.folder / "generated").exists()
    assert {"builtin-name", "unused-argument", "when-to-use"} <= {
        w["rule"] for w in project.findings(severity="warning")
    }
    assert (project.folder / "generated").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a: " + "[" * 50_000, "128 levels"),
        (
            "a: &a0 [1, 1, 1, 1, 1, 1, 1, 1, 1]\n"
            + "".join(f"b{n}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12)),
            "Aliases expand",
        ),
        (f"a: &a {'x' * 100_000}\nb: [{'*a,' * 400}]", "32,000,000 characters"),
        (
            f"a: &a [{'x' * 100_000}]\nb: &b [{'*a,' * 20}]\nc: [{'*b,' * 20}]",
            "32,000,000 characters",
        ),
        ("a: &a [*a]", "no anchor"),
        (TOOL + "    result: '{" + "1+" * 1500 + "1}'", "2,000 characters"),
        (TOOL + "    result: '{" + "-" * 500 + "1}'", "40 levels"),
        (
            "types:\n  T0: {type: string}\n"
            + "".join(
                f"  T{n + 1}: {{properties: {{a: {{type: T{n}}}, b: {{type: T{n}}}}}}}\n"
                for n in range(15)
            ),
            "too large",
        ),
        (
            f"types:\n  T0: {{type: string, description: {'x' * 100_000}}}\n"
            + "".join(
                f"  T{n + 1}: {{properties: {{a: {{type: T{n}}}, b: {{type: T{n}}}}}}}\n"
                for n in range(9)
            ),
            "too large",
        ),
        ("description: caf\xe9".encode("latin-1"), "not valid UTF-8"),
    ],
    ids=[
        "nesting",
        "aliases",
        "aliased text",
        "aliased text in a list",
        "cycle",
        "long expression",
        "deep expression",
        "types",
        "text in types",
        "encoding",
    ],
)
def test_input_past_a_limit_is_refused(project, text, words):
    assert words in project.findings(text)[0]["message"]


def test_a_preview_that_hides_an_argument_gets_a_note(project):
    args = "    args: {order: {type: integer}, amount: {type: number}}\n"
    request = "    request: {service: api, post: '/{order}', json: {amount: '{amount}'}}\n"
    for preview, omitted in (("Refund {order}", ["amount"]), ("Refund {amount} for {order}", [])):
        notes = project.findings(f"{API}{TOOL}{args}{request}    confirm: {preview}\n", "info")
        assert [
            n["message"].split("`")[1] for n in notes if n["rule"] == "incomplete-preview"
        ] == omitted


def test_only_values_count_towards_their_limit(project, monkeypatch):
    monkeypatch.setattr("toolc.loader.yaml_reader.MAX_VALUES", 100)
    assert project.findings(f"tables: {{t: [{'1,' * 95}]}}" + "\n" * 200) == []
    assert (
        "more than 100 keys"
        in project.findings(f"tables: {{t: [{'1,' * 96}]}}" + "\n" * 200)[0]["message"]
    )


@pytest.mark.parametrize(
    ("tool", "messages"),
    [
        ("use_wen: x, args: {n: {type: number}}, result: '{m}'", ["use_wen", "Unknown name `m`"]),
        ("args: {n: {minimum: low}}, result: '{n * 2} {1 +}'", ["must be a number", "Cannot read"]),
        ("parameters: {n: {type: number}}, result: '{n}'", ["parameters"]),
        ("steps: [{request: {service: api, get: /a}, sa: got}], result: '{got} {gott}'", ["`sa`", "Unknown name `gott`"]),
        ("steps: [{requets: {}, as: got}, {let: {a: 1}}], result: '{got.id} {a.b}'", ["does not say", "no field `b`"]),
        ("steps: [{eahc: '[1]', request: {service: api, get: '/{item}'}}]", ["eahc"]),
        ("args: {n: {type: number}}, request: {service: apo, get: '/{n}'}", ["Unknown service"]),
    ],
)  # fmt: skip
def test_an_error_neither_hides_others_nor_brings_false_ones(project, tool, messages):
    spec = f"""
        services: {{api: {{}}}}
        tools:
          get_first: {{description: Get it., {tool}}}
          get_other: {{description: Get that., avoid_when: "it is first; use get_first", result: x}}
    """
    errors = [finding["message"] for finding in project.findings(spec)]
    assert len(errors) == len(messages) and all(map(str.__contains__, errors, messages)), errors
    rules = {finding["rule"] for finding in project.findings(spec, "warning")}
    assert not rules & {"unknown-tool-mention", "unused-argument"}


@pytest.mark.parametrize(
    ("head", "rule"),
    [
        ("types: {Money: {enum: EUR}}", "invalid-spec"),
        ("type: {Money: {enum: [EUR]}}", "unknown-key"),
    ],
)
def test_a_fault_in_a_type_brings_none_in_the_tools_that_use_it(project, head, rule):
    found = project.findings(f"""
        {head}
        tools:
          price: {{hidden: true, args: {{currency: {{type: Money}}}}, result: "{{currency}}"}}
          offer: {{description: Get it., steps: [{{call: price, with: {{currency: EUR}}}}]}}
    """)
    assert [finding["rule"] for finding in found] == [rule]


def test_a_wrong_call_shows_beside_an_error_of_form(project):
    found = project.findings("""
        tools:
          price: {hidden: true, args: {n: {type: integer}}, result: "{n}"}
          t: {description: Get it., cache: soon, steps: [{call: price, wit: {n: 1}}], result: "{round()}"}
    """)
    assert sorted(finding["rule"] for finding in found) == [
        "invalid-spec",
        "unknown-key",
        "wrong-call",
    ]
