import pytest

from toolc.runtime.search.keywords import SearchIndex

INDEX = SearchIndex(
    [
        ("track_parcel", "Track a shipment. Do NOT use when a refund is due. Or a voucher.", []),
        ("refund_order", "Refund an order.", ["Can I get my money back?"]),
        ("listCurrencies", "List what we accept. Don't use for vouchers. Includes coins.", []),
        ("pogoda", "Узнать погоду в городе.", []),
        ("tenki", "天気予報を調べる", []),
        ("mausam", "मौसम की जानकारी", []),
        ("menu", "Show the café's dishes.", []),
    ]
)


@pytest.mark.parametrize(
    ("question", "name"),
    [
        ("I am tracking my shipments", "track_parcel"),
        ("where are the parcels", "track_parcel"),
        ("money back", "refund_order"),
        ("refunded", "refund_order"),
        ("which currency", "listCurrencies"),
        ("a coin", "listCurrencies"),
        ("Какая ПОГОДА?", "pogoda"),
        ("с городами", "pogoda"),
        ("明日の天気は", "tenki"),
        ("आज मौसम", "mausam"),
        ("cafe", "menu"),
    ],
)
def test_a_question_finds_only_its_tool(question, name):
    assert INDEX.rank(question, 5) == [name]


@pytest.mark.parametrize("question", ["voucher", "", "what is the", "zebra"])
def test_exclusions_and_small_words_match_nothing(question):
    assert INDEX.rank(question, 5) == []


def test_best_first_and_ties_in_the_given_order():
    index = SearchIndex([("c", "red", []), ("b", "red", []), ("x", "red apple", [])])
    assert index.rank("red apple", 5) == ["x", "c", "b"]
    assert index.rank("red apple", 1) == ["x"]
    assert index.rank("red apple", 0) == []


def test_a_rare_word_outweighs_common_ones():
    common = [(name, "customer order", []) for name in "abcde"]
    index = SearchIndex([*common, ("x", "parcel voucher", [])])
    assert index.rank("customer order voucher", 1) == ["x"]


def test_nothing_to_search():
    assert SearchIndex([]).rank("red", 5) == []
    assert SearchIndex([("a", "", [])]).rank("red", 5) == []


def test_a_name_finds_its_tool_first():
    names = ["who_am_i", "get_user", "getUser", "get_user_name"]
    index = SearchIndex([(name, "Get the user. " * at, []) for at, name in enumerate(names)])
    for name in names:
        assert index.rank(name, 1) == [name]
    assert index.rank("Who am I?", 5) == ["who_am_i"]
    assert index.rank("who_am_i", 0) == []


def test_the_name_with_the_fewest_other_words_wins():
    index = SearchIndex(
        [
            ("issues_create_comment", "Create an issue comment, on any issue.", []),
            ("issues_create", "Create an issue. Anyone who has pull access may do so.", []),
            ("pulls_list", "List pull requests.", []),
        ]
    )
    assert index.rank("create issue", 1) == ["issues_create"]
