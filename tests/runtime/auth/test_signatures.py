"""`aws`, `digest` and `python`, against servers that work the signature out for themselves."""

import hashlib
import hmac
import logging
import re
import subprocess
import sys
from base64 import b64encode
from urllib.parse import quote, unquote

import httpx
import pytest
from botocore.loaders import Loader
from werkzeug.datastructures import Authorization

from support import ROOT, Server, call


def spec(auth):
    return f"""
name: demo
secrets: {{key: {{env: KEY}}}}
services: {{api: {{base_url: "https://api.example.com", auth: {auth}}}}}
tools:
  write:
    description: Write.
    confirm: false
    args: {{name: {{type: string}}}}
    request: {{service: api, put: "/a:b,c/{{name}}", query: {{z: "{{name}}", a: ""}}, json: {{n: 1}}}}
"""


def write(package):
    return call(package, "write", {"name": "né +1/2"}).text


@pytest.fixture(autouse=True)
def credentials(monkeypatch):
    for name in ("ID", "KEY", "SESSION"):
        monkeypatch.setenv(name, f"the-{name.lower()}-of-this-test")
    monkeypatch.setenv("LOGIN", "ada:pass:word")


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def verifying_sigv4(handler):
    seen = handler.seen
    pattern = (
        r"AWS4-HMAC-SHA256 Credential=the-id-of-this-test/(.*), SignedHeaders=(.*), Signature=(.*)"
    )
    scope, names, signature = re.fullmatch(pattern, seen.headers["authorization"]).groups()
    path = "/".join(quote(unquote(part), safe="") for part in seen.path.split("/"))
    canonical = [
        seen.method,
        path if "/s3/" in scope else quote(seen.path),
        "&".join(f"{quote(k, safe='')}={quote(v, safe='')}" for k, v in sorted(seen.query)),
        "".join(f"{name}:{seen.headers[name]}\n" for name in names.split(";")),
        names,
        sha256(seen.body),
    ]
    digest = sha256("\n".join(canonical).encode())
    key = b"AWS4the-key-of-this-test"
    for part in (
        *scope.split("/"),
        f"AWS4-HMAC-SHA256\n{seen.headers['x-amz-date']}\n{scope}\n{digest}",
    ):
        key = hmac.digest(key, part.encode(), "sha256")
    return {"json": f"{scope[9:]} {names}"} if key.hex() == signature else {"status": 403}


AWS = "access_key_id: {env: ID}, secret_access_key: {env: KEY}, session_token: {env: SESSION}"


@pytest.mark.parametrize("service", ["s3", "execute-api"])
def test_aws_signs_the_request_as_it_is_sent(project, server, caplog, service):
    caplog.set_level(logging.DEBUG)
    server.script(verifying_sigv4)
    aws = f"{{aws: {{{AWS}, region: eu-west-1, service: {service}}}}}"
    text = write(project.build(spec(f"[{aws}, {{api_key: {{env: KEY, header: X-Key}}}}]")))
    assert text.startswith(f"eu-west-1/{service}/aws4_request")
    assert text.endswith("x-amz-security-token;x-key")
    assert "of-this-test" not in caplog.text


def test_aws_takes_only_the_secrets_that_the_spec_names(project, server, monkeypatch):
    monkeypatch.delenv("KEY"), monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "not-for-this")
    assert "set the environment variable KEY" in write(project.build(spec(f"{{aws: {{{AWS}}}}}")))
    assert server.seen == []


def verifying_digest(handler):
    def digest(*parts):
        return sha256(":".join(parts).encode())

    if given := Authorization.from_header(handler.headers["Authorization"]):
        user, target = digest("ada", "site", "pass:word"), digest(handler.command, handler.path)
        if given.response == digest(user, "n0nce", given.nc, given.cnonce, "auth", target):
            return {"json": f"in with {handler.seen.json}"}
    challenge = 'Digest realm="site", nonce="n0nce", qop="auth", algorithm=SHA-256'
    return {"status": 401, "headers": {"WWW-Authenticate": challenge}}


def test_digest_answers_the_challenge_once(project, server, monkeypatch):
    server.script(verifying_digest)
    package = project.build(spec("{digest: {env: LOGIN}}"))
    assert write(package) == "in with {'n': 1}"
    monkeypatch.setenv("LOGIN", "ada:wrong")
    assert write(package) == "`api` answered HTTP 401 Unauthorized."
    assert len(server.seen) == 4


def moving(answer, status, is_open=False):
    """Send a request on to /moved. An open redirect does so before it checks anything."""

    def reply(handler):
        checked = {} if is_open and handler.seen.path != "/moved" else answer(handler)
        if handler.seen.path == "/moved" or "status" in checked:
            return checked
        return {"status": status, "headers": {"Location": "/moved?to=here"}}

    return reply


@pytest.mark.parametrize("is_open", [True, False])
def test_digest_names_the_address_that_a_redirect_gives(project, server, is_open):
    server.script(moving(verifying_digest, 307, is_open))
    digest = '{digest: {username: ada, password: "pass:word"}}'
    assert write(project.build(spec(digest))) == "in with {'n': 1}"
    assert len(server.seen) == 3


def test_aws_signs_a_redirect_again_but_not_for_another_server(project, server):
    package = project.build(spec(f"{{aws: {{{AWS}, region: eu-west-1, service: s3}}}}"))
    server.script(moving(verifying_sigv4, 307))
    assert write(package).startswith("eu-west-1/s3/aws4_request")
    with Server() as other:
        server.script({"status": 303, "headers": {"Location": other.url}})
        write(package)
        assert not {"authorization", "x-amz-security-token"} & other.seen[0].headers.keys()


def signed_scope(package, monkeypatch, host):
    monkeypatch.setenv("API_BASE_URL", f"https://{host}")
    # The transport answers in the process, so nothing goes to that host.
    scope = lambda asked: httpx.Response(200, text=asked.headers["authorization"])  # noqa: E731
    package.configure(transport=httpx.MockTransport(scope))
    return re.search(r"/\d{8}/(.*)/aws4_request", write(package))[1]


def test_aws_finds_the_signing_name_and_the_region_of_a_host(project, monkeypatch):
    package = project.build(spec(f"{{aws: {{{AWS}}}}}"))
    for host, scope in {
        "bedrock-runtime.us-east-1.amazonaws.com": "us-east-1/bedrock",
        "bedrock-runtime-fips.us-gov-west-1.amazonaws.com": "us-gov-west-1/bedrock",
        "vpce-1a.bedrock-runtime.eu-west-1.vpce.amazonaws.com": "eu-west-1/bedrock",
        "email.eu-west-1.api.aws": "eu-west-1/ses",
        "logs-us-east-2.s3.dualstack.cn-north-1.amazonaws.com.cn": "cn-north-1/s3",
        "email.s3-us-west-2.amazonaws.com": "us-west-2/s3",
        "search-books.eu-west-1.es.amazonaws.com": "eu-west-1/es",
        "a1b2-ats.iot.eu-west-1.amazonaws.com": "eu-west-1/iotdata",
        "a1b2.lambda-url.eu-west-1.on.aws": "eu-west-1/lambda",
    }.items():
        assert signed_scope(package, monkeypatch, host) == scope


@pytest.mark.slow
def test_aws_agrees_with_botocore_on_every_signing_name(project, monkeypatch):
    package = project.build(spec(f"{{aws: {{{AWS}}}}}"))
    for name in Loader().list_available_services("service-2"):
        known = Loader().load_service_model(name, "service-2")["metadata"]
        host = f"{known['endpointPrefix']}.eu-west-1.amazonaws.com"
        wanted = known.get("signingName", known["endpointPrefix"])
        assert signed_scope(package, monkeypatch, host) == f"eu-west-1/{wanted}"


@pytest.mark.parametrize(
    ("login", "sent"),
    [
        ("username: {env: ID}, password: {env: LOGIN}", "the-id-of-this-test:ada:pass:word"),
        ('username: {env: KEY}, password: ""', "the-key-of-this-test:"),
        ('username: ada/token, password: "v1.{secrets.key}"', "ada/token:v1.the-key-of-this-test"),
    ],
)
def test_basic_takes_a_username_and_a_password(project, server, login, sent):
    server.script({"json": f"Hello, {sent}"})
    text = write(project.build(spec(f"{{basic: {{{login}}}}}")))
    assert server.seen[0].headers["authorization"] == f"Basic {b64encode(sent.encode()).decode()}"
    assert "[secret]" in text and "the-key" not in text and "pass:word" not in text


def test_basic_refuses_half_a_login_and_a_colon_in_the_username(project, server):
    [finding] = project.findings(spec("{basic: {username: ada, env: KEY}}"))
    assert "takes `username` and `password`" in finding["message"]
    package = project.build(spec("{basic: {username: {env: LOGIN}, password: {env: KEY}}}"))
    assert "has a colon" in write(package)
    assert server.seen == []


DOCUMENT = """
openapi: 3.1.0
info: {title: Api, version: "1"}
servers: [{url: "https://id.execute-api.eu-west-1.amazonaws.com"}]
security: [{it: []}]
components: {securitySchemes: {it: %s}}
paths: {/a: {get: {operationId: read, summary: Read., responses: {"200": {description: Fine.}}}}}
"""


def from_document(project, scheme, auth=""):
    project.write("specs/api.yaml", DOCUMENT % scheme)
    return project.build(f"services: {{api: {{openapi: api.yaml, operations: all, {auth}}}}}")


def test_a_document_s_digest_scheme_is_used(project, server, monkeypatch):
    monkeypatch.setenv("API_IT", "ada:pass:word")
    server.script(verifying_digest, {"json": "in"})
    assert call(from_document(project, "{type: http, scheme: digest}"), "read").text == "in"
    assert server.seen[1].headers["authorization"].startswith('Digest username="ada"')


def test_a_document_s_sigv4_scheme_is_signed_for_its_host(project, monkeypatch):
    monkeypatch.delenv("API_BASE_URL")
    (
        monkeypatch.setenv("API_IT_ACCESS_KEY_ID", "ID"),
        monkeypatch.setenv("API_IT_SECRET_ACCESS_KEY", "K"),
    )
    scheme = (
        "{type: apiKey, in: header, name: Authorization, x-amazon-apigateway-authtype: awsSigv4}"
    )
    package = from_document(project, scheme)
    echo = httpx.MockTransport(
        lambda asked: httpx.Response(200, text=asked.headers["authorization"])
    )
    package.configure(transport=echo)
    assert "/eu-west-1/execute-api/aws4_request" in call(package, "read").text


def test_a_grant_takes_its_token_service_from_the_document(project, server):
    server.script({"json": {"access_token": "token-one"}}, {"json": "in"})
    flows = f'{{clientCredentials: {{tokenUrl: "{server.url}/token", scopes: {{}}}}}}'
    auth = "auth: {schemes: {it: {oauth2: {client_id: {env: ID}, client_secret: {env: KEY}}}}}"
    package = from_document(project, f"{{type: oauth2, flows: {flows}}}", auth)
    assert call(package, "read").text == "in"


OWN = """
import httpx

class Ticket(httpx.Auth):
    requires_response_body = True

    def __init__(self, key, url):
        self.key, self.url, self.ticket = key, url, None

    def auth_flow(self, request):
        if not self.ticket:
            self.ticket = (yield httpx.Request("POST", self.url, json=self.key)).json()
        request.headers["Authorization"] = f"Ticket {self.ticket}"
        yield request
        yield request

def ticket(key, url):
    return Ticket(key, url)
"""


@pytest.fixture
def tickets(project):
    project.write("specs/own.py", OWN)
    with Server() as tickets:
        tickets.script({"json": "ticket-number-1"})
        given = f'with: {{key: "{{secrets.key}}", url: "{tickets.url}"}}'
        project.write(
            "specs/spec.yaml", spec(f'{{python: {{function: "own.py:ticket", {given}}}}}')
        )
        yield tickets


def test_any_httpx_auth_keeps_its_token_and_cannot_repeat_a_write(project, server, tickets):
    server.script(lambda handler: {"json": handler.headers["Authorization"]})
    package = project.build()
    assert [write(package), write(package)] == ["[secret]"] * 2
    assert [seen.json for seen in tickets.seen] == ["the-key-of-this-test"]
    assert [seen.headers["authorization"] for seen in server.seen] == ["Ticket ticket-number-1"] * 2


def test_it_works_in_a_single_file(project, server, tickets):
    assert project.toolc("build", "--single-file", "tools.py").exit_code == 0
    code = "import tools; print(tools.TOOLS['write'].call_sync({'name': 'a'}).is_error)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
    assert server.seen[0].headers["authorization"] == "Ticket ticket-number-1"


@pytest.mark.slow
def test_the_code_of_every_way_passes_ruff_and_strict_mypy(project):
    page = (ROOT / "docs/signing-in.md").read_text()
    for number, block in enumerate(re.findall(r"```yaml\n(.*?)```", page, re.S)):
        project.write(f"specs/{number}.yaml", block.replace("  crm:", f"  crm{number}:"))
    project.write(
        "specs/own.py",
        "import httpx\n\n\ndef own(key: str) -> httpx.Auth:\n    return httpx.BasicAuth(key, key)\n",
    )
    own = '{python: {function: "own.py:own", with: {key: "{secrets.key}"}}}'
    refresh = "{oauth2: {token_url: /token, refresh_token: {file: a.token}}}"
    project.build(
        spec(f"[{own}, {refresh}, {{digest: {{env: LOGIN}}}}], cookies: true").replace(
            "n: 1", 'n: "{sha256(secrets.key + name)}"'
        )
    )
    for command in (["ruff", "check"], ["mypy", "--strict"]):
        done = subprocess.run(
            [sys.executable, "-m", *command, "generated"], capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout
