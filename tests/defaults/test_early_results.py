import pytest

from support import call

SPEC = """
services: {api: {confirm: false}}
tools:
  t:
    description: Handle it.
    steps:
      - {request: {service: api, get: /charge}, as: charge}
      - {if: "%s", result: Not refunded.}
      - request: {service: api, %s: /refunds}
    result: Refunded.
"""


@pytest.mark.parametrize(
    "condition",
    ["charge.status == 'disputed'", "charge.status in ['disputed']", "charge.status != 'paid'"],
)
def test_an_absent_field_does_not_lead_past_an_early_result_to_a_write(project, server, condition):
    package = project.build(SPEC % (condition, "post"))
    server.script({"json": {"state": "disputed"}})
    assert "`charge.status` is missing" in call(package, "t").text
    assert [seen.path for seen in server.seen] == ["/charge"]
    for status, text in (("disputed", "Not refunded."), ("paid", "Refunded.")):
        server.script({"json": {"status": status}})
        assert call(package, "t").text == text


@pytest.mark.parametrize(
    "condition, method",
    [
        ("charge.error", "post"),
        ("default(charge.error, '') == 'gone'", "post"),
        ("charge.error != null", "post"),
        ("charge.error == 'gone'", "get"),
    ],
)
def test_a_field_may_be_absent_if_that_is_provided_for_or_only_a_read_follows(
    project, server, condition, method
):
    server.script({"json": {"id": 1}})
    assert call(project.build(SPEC % (condition, method)), "t").text == "Refunded."
