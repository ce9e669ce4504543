"""What a server says of its own address, its encoding and its files' names."""

import ssl

import pytest
import trustme

from support import Server, call


def reading(request="", result="{response}"):
    return f"""
    services: {{api: {{}}}}
    tools:
      t: {{description: Read it., request: {{service: api, get: /x, {request}}}, result: "{result}"}}
    """


@pytest.mark.parametrize(
    ("declared", "written"),
    [("Shift_JIS", "shift_jis"), ("euc-jp", "euc_jp"), ("UTF-16", "utf-16"), ("gbk", "gbk")],
)
def test_xml_is_read_in_the_encoding_that_it_declares(project, server, declared, written):
    document = f"<?xml version='1.0' encoding='{declared}'?><r><n>東京</n></r>"
    server.script({"bytes": document.encode(written), "content_type": "text/xml"})
    assert call(project.build(reading(result="{response.r.n}")), "t").text == "東京"


@pytest.mark.parametrize(
    "names",
    ["filename=a.pdf; filename*=UTF-8''%C3%A9.pdf", "FILENAME*=iso-8859-1'fr'%E9.pdf; filename=a"],
)
def test_the_encoded_file_name_is_the_real_one(project, server, names):
    server.script({"headers": {"Content-Disposition": f"attachment; {names}"}, "text": "a"})
    package = project.build(reading("reply: {format: file}", "{response.name}"))
    assert call(package, "t").text == "é.pdf"


def test_a_plain_link_to_a_secure_service_is_followed_securely(project, monkeypatch):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path("ca.pem")
    package = project.build(reading("paginate: {by: link}", "{sum(response)}"))
    package.configure(ca_file="ca.pem")
    with Server(tls) as secure:
        monkeypatch.setenv("API_BASE_URL", secure.url)
        plain = secure.url.replace("https", "http")
        secure.script(
            {"json": [1], "headers": {"Link": f'<{plain}/x?page=2>; rel="next"'}},
            {"status": 301, "headers": {"Location": f"{plain}/x/?page=2"}},
            {"json": [2]},
        )
        assert call(package, "t").text == "3"
