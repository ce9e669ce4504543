import pytest

from toolc.lint import lint
from toolc.settings import Settings


def lines(text):
    return [line.strip().replace("\\n", "\n") for line in text.strip().splitlines()]


VERB_FIRST = lines("""
    List users.
    Lists the users of a team.
    Permanently delete a mailbox.
    <p>Creates a queue.</p>
    **Search** the catalogue.
    ## Cancel a booking
    🔍 Find recipes by ingredient.
    Bulk update contacts.
    Re-send the invitation.
    Unarchive projects.
    Geotag a photo.
    Lemmatizes words.
    Triangulate positions from three beacons.
    Book flights between two airports.
    Order a replacement card.
    Log in with a password.
    Call a phone number.
    Check stock is above the reorder level.
    Name and save a filter.
    Reply to a thread.
    Apply a coupon.
""")
NO_VERB_FIRST = lines("""
    List of users.
    This tool lists users.
    Use this tool to list users.
    A wrapper around the weather service.
    [Beta] List users.
    Order status for one customer.
    Orders in transit.
    Search results are ranked by date.
    Search engine for scientific papers.
    Access to the archive.
    Call this endpoint when a parcel is lost.
    Used to reset a password.
    Getting the balance.
    Monthly sales by region.
    Template for a new invoice.
    GET /users/{id}
    Requires the admin role.
    Do not call this twice.
    Only owners can delete a team.
""")
SAYS_WHEN = lines("""
    Use when the customer asks about a refund.
    Use this tool whenever a parcel is late.
    Use it if the address is incomplete.
    Best for short questions about prices.
    Useful when the order number is unknown.
    Handy for spotting duplicates.
    Call this after creating a draft.
    Always call this first.
    It should be called before any payment.
    Typically used to reconcile accounts.
    If the customer wants a receipt, use this tool.
    When the build fails, call this to see the log.
    Use this to understand why a payment failed.
    Use this instead of get_order for archived orders.
    Prefer this tool over a web search for company policies.
    **When to use:**\\n- The customer disputes a charge
    ## When to use\\n\\nThe customer disputes a charge.
    Use this tool when you need to:\\n- compare two plans
    Use cases:\\n- auditing refunds
    Use find_order when only the email is known.
    A good choice when speed matters more than detail.
    Use when the parcel has not arrived.
    Use this if you don't know the order number.
    Only use when the customer has agreed.
    Use this tool (not get_order) whenever the user asks about a parcel.
    Comes in handy after a failed checkout.
    \u2705 Late parcels \u274c Gift cards
""")
DOES_NOT_SAY_WHEN = lines("""
    Use when needed.
    Use this tool when appropriate.
    Use this tool to send the form.
    Do not use when the order is closed.
    Not suitable for large files.
    Never call this before noon.
    When the order is closed, an error is returned.
    To use this tool, provide an order number.
    If you call this twice, the first link expires.
    Use the cursor parameter when there are more pages.
    The `fields` parameter is useful for trimming the reply.
    Returns the best price for a route.
    For closed orders, use list_archive.
    Use list_archive when the user asks about last year.
    The token is used when signing requests.
    If the slot is full, it is overwritten.
    Sends a copy for the archive.
    It stays open for a week.
    If there are more lines, call this tool again.
    Do not call this tool to poll a parcel that is already on its way when it is late.
    The owner is asked before the search starts.
""")
SAYS_WHEN_NOT = lines("""
    Do not use for archived orders.
    Don't use this tool when the customer is a guest.
    Never call this on a closed account.
    It should not be used to export everything.
    Not suitable for large files.
    Not recommended for: bulk exports.
    Avoid using this for long documents.
    This endpoint cannot be used on the root folder.
    To cancel an order, use cancel_order.
    To delete a tag, call the <a>DeleteTag</a> operation.
    For several orders, use the [batch endpoint](https://example.com/batch).
    If you only need the total, use `get_total` instead.
    Use list_orders for several at once.
    Prefer search_orders when the number is unknown.
    Deprecated: use Orders V2.
    Deprecated in favour of the search endpoint.
    Consider using get_summary instead.
    It does not return the lines; use get_order_lines.
    When not to use:\\n- The customer is a guest
    ### When NOT to use\\n\\nThe customer is a guest.
    If the order has shipped, create a return instead.
    We recommend using the export endpoint.
    This tool is not for refunds.
    Not supported for gift cards.
    To look by name, use the "search" tool instead.
    For large files, the upload API should be used.
    If you know the number, get_order is faster.
    Read closed orders with `list_archive`.
    Note that to split an order, you should call splitOrder.
    To change one line, see [Update line](https://example.com/lines).
    Skip this if the address is already known.
    \u2705 Late parcels \u274c Gift cards
""")
DOES_NOT_SAY_WHEN_NOT = lines("""
    Do not include spaces in the number.
    Do not use the `force` parameter on shared orders.
    Do not use when not needed.
    Returns a link instead of the file.
    Use this instead of get_order for archived orders.
    Pass the slug instead of the id.
    To get the next page, use the `cursor` parameter.
    To see closed orders, use `state=closed` instead.
    Use list_orders first to find the number.
    To get the order ID, use list_orders.
    For more information, see [Orders](https://example.com/orders).
    To use this operation, you must have the admin role.
    The token cannot be used twice.
    Do not call this more than once a second.
    If it is closed when you call cancel_order, nothing happens.
    Use date_from to narrow the results.
    Use sortMode "newest" to see recent orders.
    If it is a gift, use search_people to find the recipient.
    It flags notes that are inappropriate for children.
    After creating it, call send_order to dispatch it.
    Totals are not rounded.
    Never call this for one order more than once a minute.
    It may be closed. If so, use get_archive for the lines.
    To name the buyer, use the GiftNote element.
""")
FREELY_SAYS_WHEN = lines("""
    Shoppers who wonder about a delivery need this.
    Lost the receipt? This is the tool.
    Applies to parcels with the wrong label.
    Run this ahead of a refund, so nothing is overpaid.
    Shoppers chasing a parcel are the audience.
""")
FREELY_SAYS_WHEN_NOT = lines("""
    Exchanges go through open_return.
    It knows nothing about gift cards.
    Out of scope: subscriptions.
    Wholesale orders aren't covered.
    Wholesale orders are unsupported.
    Gift cards have their own tool.
    A reseller needs onboard_partner.
    Gift cards have to be checked at the till.
""")


@pytest.mark.parametrize("text", VERB_FIRST + NO_VERB_FIRST)
def test_verb_first(findings, text):
    assert bool(findings("verb-first", find_order=text)) == (text in NO_VERB_FIRST)


@pytest.mark.parametrize("text", SAYS_WHEN + DOES_NOT_SAY_WHEN)
def test_when_to_use(findings, text):
    found = findings("when-to-use", find_order=f"Find an order.\n\n{text}")
    assert bool(found) == (text in DOES_NOT_SAY_WHEN)


@pytest.mark.parametrize("text", SAYS_WHEN_NOT + DOES_NOT_SAY_WHEN_NOT)
def test_when_not_to_use(findings, text):
    found = findings("when-not-to-use", find_order=f"Find an order.\n\n{text}")
    assert bool(found) == (text in DOES_NOT_SAY_WHEN_NOT)


@pytest.mark.parametrize(
    ("rule", "text", "other", "key"),
    [("when-to-use", text, "Not for hotels.", "avoid_when") for text in FREELY_SAYS_WHEN]
    + [
        ("when-not-to-use", text, "Best for late parcels.", "use_when")
        for text in FREELY_SAYS_WHEN_NOT
    ],
)
def test_free_wording_counts_only_beside_the_other_guidance(findings, rule, text, other, key):
    alone = f"Find an order. {text}"
    assert findings(rule, find_order=alone)
    assert not findings(rule, find_order=f"Find an order. {other} {text}")
    assert not findings(rule, find_order={"description": alone, key: "a parcel is late"})
    assert findings(rule, find_order=f"Find an order. {other} Totals are in euros.")


@pytest.mark.parametrize("rule", ["when-to-use", "when-not-to-use"])
def test_both_kinds_of_guidance_can_be_freely_worded(findings, rule):
    text = f"Find an order. {FREELY_SAYS_WHEN[0]} {FREELY_SAYS_WHEN_NOT[0]}"
    assert not findings(rule, find_order=text)
    two_hints = f"Find an order. {FREELY_SAYS_WHEN[-1]} {FREELY_SAYS_WHEN_NOT[-1]}"
    assert findings(rule, find_order=two_hints)


def test_a_purpose_in_the_first_sentence_is_not_guidance(findings):
    assert findings("when-to-use", find_order="Use this tool to check an order.")


@pytest.mark.parametrize(
    ("rule", "key"), [("when-to-use", "use_when"), ("when-not-to-use", "avoid_when")]
)
def test_guidance_keys_must_name_a_situation(findings, rule, key):
    for empty in ("needed", "not needed", "the user asks for it", "TODO", "n/a"):
        [found] = findings(rule, find_order={"description": "Find an order.", key: empty})
        assert f"`{key}` names no situation" in found.message
    for real in ("a parcel is late", "посылка опаздывает"):
        assert not findings(rule, find_order={"description": "Find an order.", key: real})


@pytest.mark.parametrize(
    ("use_when", "avoid_when", "reported"),
    [
        ("the user would like to fetch an order", "it is a quote", ["adds nothing"]),
        ("a parcel is late", "A parcel is late.", ["is the same as"]),
        ("they ask about a parcel", "they do not ask about a parcel", ["no case of its own"]),
        ("a parcel is late", "a different tool would be better", ["no case of its own"]),
        ("the parcel is late", "the parcels are late", ["is the same as"]),
        ("the shopper would like their order", "it is a quote", ["adds nothing"]),
        ("you think it is a good idea", "it is a quote", ["adds nothing"]),
        ("a parcel is late", "<describe the case>", ["no case of its own"]),
        ("the policy says so", "the policy says otherwise", ["no case of its own"]),
        ("they know the number", "they do not know the number", []),
        ("a parcel is late", "it is a quote; use find_order", ["back to this tool"]),
        ("the order has shipped", "the order has not shipped", []),
        ("they ask where an order is", "they want to cancel an order", []),
        ("an order is over", "they ask about somebody else", []),
        ("they want miles in feet", "they want feet in miles", []),
    ],
)
def test_circular_guidance(findings, use_when, avoid_when, reported):
    tool = {"description": "Find an order.", "use_when": use_when, "avoid_when": avoid_when}
    found = findings("circular-guidance", find_order=tool)
    assert len(found) == len(reported)
    assert all(words in one.message for words, one in zip(reported, found, strict=True))


def test_circular_guidance_in_prose(findings):
    assert findings("circular-guidance", find_order="Find an order. Useful for finding orders.")
    assert not findings("circular-guidance", find_order="Find an order. Useful for refunds.")
    mirrored = "Find an order. Use when the policy says so. Do not use when the policy does not."
    assert findings("circular-guidance", find_order=mirrored)


@pytest.mark.parametrize(
    "text",
    [
        "Найти заказ по номеру.",
        "Получить список issues из GitHub.",
        "注文を検索する",
        "Liefert die Bestellungen eines Kunden.",
        "Benutzer löschen",
        "Recherche une commande par son numéro.",
        "Devuelve el saldo de una cuenta.",
    ],
)
def test_another_language_gets_one_note(project, text):

    [found] = lint(project(find_order=text), Settings())
    assert (found.rule, found.severity) == ("not-english", "info")


@pytest.mark.parametrize(
    "text", ["Café menu for today.", "Translate “привет” to English.", "Verify an EIN.", "DNS zone"]
)
def test_english_with_a_foreign_word_is_english(findings, text):
    assert not findings("not-english", find_order=text)


def test_a_finding_points_at_the_word(findings):
    [found] = findings("verb-first", find_order="<p>Monthly sales.</p>")
    span = found.place.span
    assert span.text[span.start : span.end] == "Monthly"
