"""A credential that a server repeats is taken out where the reply comes in."""

import base64
import ssl

import pytest
import trustme

from support import Server, call

KEY = "sk-live-Ab3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iLxY"
SPEC = """
services: {api: {confirm: false, auth: {bearer: {env: API_KEY}}}}
tools:
  t:
    description: Get it.
    steps:
      - {request: {service: api, get: /t, meta: reply}, as: got}
      %s
    result: "%s"
"""


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("API_KEY", KEY)


def test_its_base64_form_is_redacted_too(project, server):
    server.script({"json": {"echo": f"got {base64.b64encode(KEY.encode()).decode()}"}})
    assert call(project.build(SPEC % ("", "{got.echo}")), "t").text == "got [secret]"


def test_no_expression_can_cut_or_change_it(project, server):
    reads = ["got.a.b[:30]", "upper(got.a.b)", "split(got.a.b, '-')[2]", "got.a.b[::-1]"]
    reads += ["truncate(reply.headers.echo, 30)", "got.a.b.id"]
    replies = [
        {"json": {"a": {"b": f"Bad-key-{KEY}"}}},
        {"json": {"a": {"b": f"Bad-key-{KEY.lower()}"}}},
        {"text": f"<a><b>Bad-key-{KEY}</b></a>", "content_type": "text/xml"},
    ]
    steps = "".join(
        f'- {{if: which == {n}, result: "{{{read}}}"}}\n      ' for n, read in enumerate(reads)
    )
    package = project.build(
        (SPEC % (steps, "")).replace("    steps:", "    args: {which: {type: integer}}\n    steps:")
    )
    for reply in replies:
        server.script(reply | {"headers": {"Echo": KEY}})
        for which in range(len(reads)):
            text = call(package, "t", {"which": which}).text.lower()
            assert text and not any(part in text for part in ("ab3de6", "6ed3ba")), (which, text)


def test_a_whole_value_is_sent_on_as_it_came(project, server):
    step = '- request: {service: api, post: "/{got.a}", query: {q: "{got.a}"}, json: {t: "<{got.a}>", all: "{got}"}}'
    package = project.build(SPEC % (step, "Sent."))
    server.script({"json": {"a": KEY}})
    assert call(package, "t").text == "Sent."
    sent = server.seen[1]
    assert (sent.path, sent.query) == (f"/{KEY}", [("q", KEY)])
    assert sent.json == {"t": f"<{KEY}>", "all": {"a": KEY}}


def test_the_blank_itself_is_never_written_back(project, server):
    step = "- request: {service: api, put: /t, json: {text: \"{replace(got.text, 'a', 'b')}\"}}"
    package = project.build(SPEC % (step, "Saved."))
    server.script({"json": {"text": f"a {KEY}"}})
    assert "would send [secret]" in call(package, "t").text
    assert len(server.seen) == 1


def test_only_the_service_is_shown_the_client_certificate(project, monkeypatch):
    authority, shown = trustme.CA(), []
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.configure_trust(tls)
    tls.verify_mode = ssl.CERT_OPTIONAL
    authority.cert_pem.write_to_path("ca.pem")
    authority.issue_cert("client").private_key_and_cert_chain_pem.write_to_path("client.pem")

    def noting(reply):
        return lambda handler: (shown.append(bool(handler.connection.getpeercert())), reply)[1]

    package = project.build(SPEC % ("", "Got it."))
    package.configure(ca_file="ca.pem", client_cert="client.pem")
    with Server(tls) as home, Server(tls) as other:
        monkeypatch.setenv("API_BASE_URL", home.url)
        home.script(noting({"status": 302, "headers": {"Location": other.url}}))
        other.script(noting({}))
        assert call(package, "t").text == "Got it."
    assert shown == [True, False]


def test_it_is_found_anywhere_in_a_long_text(project, server):
    package = project.build(SPEC % ("", "{len(split(got, '[secret]'))}"))
    server.script(
        {"text": "".join("x" * (99_950 + n) + KEY for n in range(9)), "content_type": "text/plain"}
    )
    assert call(package, "t").text == "10"


def test_a_redirect_does_not_take_it_elsewhere_in_a_path(project, server):
    with Server() as other:
        server.script({"status": 301, "headers": {"Location": f"{other.url}/bot{KEY}/me"}})
        assert call(project.build(SPEC % ("", "Got it.")), "t").is_error
        assert other.seen == []
