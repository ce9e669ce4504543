import pytest

from toolc.diagnostics import Diagnostic, Fix
from toolc.lint import apply_fixes, lint
from toolc.loader import read
from toolc.settings import Settings


@pytest.fixture
def file(tmp_path):
    return tmp_path / "spec.yaml"


@pytest.fixture
def fix(file, project_of):
    def run(data):
        file.write_bytes(data)
        count = apply_fixes(lint(project_of(read(file)), Settings()))
        return count, file.read_bytes()

    return run


def spec(entry):
    return f"# Orders\ntools:\n  get_order:  # ours\n    {entry}  # why\n".encode()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("description: Returns an order.", "description: Return an order."),
        ("description: Queries orders.", "description: Query orders."),
        ("description: Searches orders.", "description: Search orders."),
        ("description: Caches an order.", "description: Cache an order."),
        ("description: Creates or updates orders.", "description: Create or update orders."),
        ("description: Permanently deletes it.", "description: Permanently delete it."),
        ("description: This tool lists orders.", "description: List orders."),
        ("description: Transfers a sum to a friend.", "description: Transfer a sum to a friend."),
        ("description: It transfers between banks.", "description: Transfer between banks."),
        ("description: Lists open orders.", "description: List open orders."),
        ("description: Looks up a price.", "description: Look up a price."),
        ("description: Checks whether it is paid.", "description: Check whether it is paid."),
        ("description: 'Use this tool to list ''em.'", "description: 'List ''em.'"),
        ("description: Allows you to list orders.", "description: List orders."),
        ("description: A tool that quickly finds orders.", "description: Quickly find orders."),
        (
            "description: >\n      This tool\n      lists orders.",
            "description: >\n      List orders.",
        ),
        ("use_when: Use this when an order is late", "use_when: an order is late"),
        ('avoid_when: "Do not use if it is closed"', 'avoid_when: "it is closed"'),
    ],
)
def test_a_fix_changes_only_the_words(fix, before, after):
    assert fix(spec(before)) == (1, spec(after))


@pytest.mark.parametrize(
    "entry",
    [
        "description: Finds an order and returns its lines.",
        "description: Lists orders, prices and totals, then emails them.",
        "description: This tool is great.",
        "description: It returned an order.",
        'description: "Retur\\x6es an order."',
        "description: Lists, users and groups for a team.",
        "use_when: when true",
        "use_when: IF formulas are needed",
        "use_when: when and only when it is late",
    ],
)
def test_what_is_not_mechanical_is_left(fix, entry):
    assert fix(spec(entry)) == (0, spec(entry))


@pytest.mark.parametrize(
    "text",
    [
        "Transfers between the user's accounts in the last month.",
        "Refunds issued to a customer.",
        "Refunds and transfers for an account.",
        "Monthly transfers to savings.",
        "Transfers this month.",
        "Transfers the user made last week.",
        "Purchases a customer has returned.",
        "Lists the user owns.",
        "Updates the subscribers receive.",
        "Transfers out of an account.",
        "Returns policy for a country.",
        "Downloads count for a package.",
        "Transfers.",
        "This transfer moves money.",
        "IT updates feed.",
        "Request to delete an account.",
        "Helps you cancel an order.",
        "Allows users to edit a document.",
    ],
)
def test_a_fix_never_changes_what_a_description_means(fix, text):
    assert fix(spec(f"description: {text}")) == (0, spec(f"description: {text}"))


def test_a_text_that_is_also_sent_or_returned_is_left(fix):
    text = b"tools:\n  a:\n    description: &text Gets it.\n    result: *text\n"
    assert fix(text) == (0, text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_encoding_and_mixed_line_endings_survive(fix, encoding):
    text = (
        "# é 😀\r\ntools:\n  a:\r\n    description: Gets it.\r\n  b:\n    description: Sets it.\n"
    )
    fixed = text.replace("Gets", "Get").replace("Sets", "Set")
    assert fix(text.encode(encoding)) == (2, fixed.encode(encoding))


def test_a_shared_text_is_fixed_once(fix):
    text = b"tools:\n  a: &same {description: Gets it.}\n  b: *same\n"
    assert fix(text) == (1, text.replace(b"Gets", b"Get"))


def test_a_fix_that_breaks_the_yaml_is_dropped_alone(file):
    file.write_text("tools:\n  a: {description: one, use_when: two}\n")
    node = read(file)["tools"]["a"]
    fixes = [Fix(node["description"].span, "x: ["), Fix(node["use_when"].span, "three")]
    assert apply_fixes([Diagnostic("r", "", node, fix=fix) for fix in fixes]) == 1
    assert file.read_text() == "tools:\n  a: {description: one, use_when: three}\n"


def test_a_file_that_changed_meanwhile_is_left(file, project_of):
    file.write_bytes(spec("description: Returns an order."))
    found = lint(project_of(read(file)), Settings())
    file.write_text("tools: {}\n")
    assert apply_fixes(found) == 0
    assert file.read_text() == "tools: {}\n"
