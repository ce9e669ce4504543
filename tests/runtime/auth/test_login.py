"""`login` and `cookies`."""

import asyncio
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import jwt
import pytest

from support import ROOT, Server, call
from toolc.pipeline.importer import runtime_module

LOGIN = 'post: /session, json: {password: "{secrets.password}"}'


def spec(login=f"{LOGIN}, token: response.token", service=""):
    return f"""
name: demo
secrets: {{password: {{context: password}}}}
services: {{api: {{base_url: "https://api.example.com", {service} auth: {{login: {{{login}}}}}}}}}
tools:
  read: {{description: Read., request: {{service: api, get: /me}}}}
  write: {{description: Write., confirm: false, request: {{service: api, post: /notes}}}}
"""


def recipe(word):
    blocks = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/signing-in.md").read_text(), re.S)
    [block] = [block for block in blocks if word in block]
    return block


def paths(server):
    return [seen.path for seen in server.seen]


def token(number, **more):
    return {"json": {"token": f"token-number-{number}", **more}}


@pytest.fixture(autouse=True)
def password(monkeypatch):
    monkeypatch.setenv("TOOLC_CONTEXT_PASSWORD", "open sesame")


@pytest.fixture
def django(project, django_url, monkeypatch):
    monkeypatch.setenv("WIKI_BASE_URL", django_url)
    httpx.get(f"{django_url}/end/")
    text = recipe("csrftoken").replace("{env: WIKI_PASSWORD}", "{context: password}")
    package = project.build(
        text.replace("username: robot", 'username: "{context.name}"')
        + """context: {name: {type: string}}
tools:
  read: {description: Read., request: {service: wiki, get: /me/}}
  write: {description: Write., confirm: false, request: {service: wiki, post: /me/}}
"""
    )

    async def ask(tool, name, password=None):
        with package.context(name=name, password=password or f"{name}'s password"):
            return (await package.TOOLS[tool].call()).text

    return ask


@pytest.mark.slow
def test_django_s_form_gives_each_user_one_session(django, django_url):
    async def everyone():
        return await asyncio.gather(
            *(django(tool, name) for name in ("ada", "bob") for tool in ("read", "write") * 3)
        )

    texts = asyncio.run(everyone())
    assert texts == [texts[0]] * 6 + [texts[0].replace("ada", "bob")] * 6
    assert "ada" in texts[0] and "[secret]" in texts[0]
    assert httpx.get(f"{django_url}/end/").json() == {"ended": 2}


def test_a_session_that_django_has_ended_is_renewed(django, django_url):
    first = asyncio.run(django("read", "ada"))
    httpx.get(f"{django_url}/end/")
    assert asyncio.run(django("read", "ada")) == first
    httpx.get(f"{django_url}/end/")
    # A redirect does not say whether the write was made, so only the next call signs in.
    assert asyncio.run(django("write", "ada")).startswith("Outcome unknown")
    assert asyncio.run(django("write", "ada")) == first


def test_django_s_refusal_names_the_service_and_the_secret(django):
    assert asyncio.run(django("read", "ada", "a wrong password")) == (
        "`wiki` refused the sign-in (HTTP 200 OK). Check context.password."
    )


def test_a_form_is_never_given_as_the_answer(project, server):
    def answer(handler):
        if handler.path == "/me":
            return {"status": 302, "headers": {"Location": "/session"}}
        return {"text": "<form>", "content_type": "text/html", "headers": {"Set-Cookie": "a=b"}}

    server.script(answer)
    assert "answered with its form" in call(project.build(spec(LOGIN)), "read").text


def test_callers_on_several_loops_share_one_login(project, server):
    everyone = threading.Barrier(4)
    server.script(lambda handler: token(1) if handler.path == "/session" else {"json": "in"})
    package = project.build(spec())
    assert package.TOOLS["read"].args_model

    def ask(_):
        everyone.wait()
        return call(package, "read").text

    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(ask, range(4))) == {"in"}
    assert paths(server).count("/session") == 1


def test_a_cancelled_caller_does_not_take_the_login_with_it(project, server):
    arrived, released = threading.Event(), threading.Event()
    server.script(lambda _: arrived.set() or (released.wait(5) and token(1)), {"json": "in"})
    tool = project.build(spec()).TOOLS["read"]

    async def two():
        first, second = (asyncio.create_task(tool.call()) for _ in range(2))
        await asyncio.to_thread(arrived.wait, 5)
        first.cancel(), released.set()
        return (await second).text

    assert asyncio.run(two()) == "in"
    assert paths(server) == ["/session", "/me"]


def test_it_is_made_again_when_it_expires(project, server):
    server.script(token(1, ttl=0), {}, token(2, ttl="600"), {}, {})
    package = project.build(spec(f"{LOGIN}, token: response.token, expires_in: response.ttl"))
    for _ in range(3):
        call(package, "read")
    assert paths(server) == ["/session", "/me", "/session", "/me", "/me"]


def test_a_write_goes_again_only_if_it_was_refused(project, server):
    package = project.build(spec())
    server.script(token(1), {"status": 401}, token(2), {"status": 401})
    assert "401" in call(package, "write").text
    assert paths(server) == ["/session", "/notes"] * 2
    server.script({"status": 303, "headers": {"Location": "/notes/1"}}, {"status": 401})
    assert call(package, "write").text.startswith("Outcome unknown")
    assert paths(server) == ["/notes", "/notes/1"]


def test_a_failed_login_leaves_a_draft_pending(project, server):
    package = project.build(spec().replace("confirm: false, ", ""))
    server.script({"status": 403, "json": {"error": "No user has open sesame"}})
    text = package.drafts.approve_sync(call(package, "write").draft_id).text
    assert text == (
        "`api` refused the sign-in (HTTP 403 Forbidden): No user has [secret]. Check"
        " context.password. Nothing was sent, so the draft is still pending."
    )


def test_a_login_s_own_ids_do_not_upset_a_draft(project, server):
    login = spec('post: /session, json: {id: "{uuid()}"}, token: response.token')
    steps = '[{request: {service: api, get: /me}}, {request: {service: api, post: /a, json: "{uuid()}"}}]'
    package = project.build(f"{login}  both: {{description: Do., steps: {steps}}}")
    server.script(token(1), {"json": "in"})
    assert package.drafts.approve_sync(call(package, "both").draft_id).text == "in"


@pytest.mark.parametrize(
    "place, sent",
    [
        ("header: X-Token", "'x-token': 'token-number-1'"),
        ("prefix: 'Token '", "'authorization': 'Token token-number-1'"),
        ("query: key", "/me?key=token-number-1"),
        ("cookie: sid", "'cookie': 'sid=token-number-1'"),
    ],
)
def test_the_token_goes_where_the_spec_says(project, server, place, sent):
    server.script({"headers": {"X-Token": "token-number-1", "Set-Cookie": "unasked=1"}}, {})
    login = f"""{LOGIN}, meta: it, token: "it.headers['x-token']", {place}"""
    call(project.build(spec(login)), "read")
    assert sent in repr(server.seen[1]) and "unasked" not in repr(server.seen[1])


def test_it_may_be_on_a_server_that_the_spec_names(project, server):
    with Server() as other:
        other.script(token(1))
        login = LOGIN.replace("/session", f'{{url: "{other.url}/in?v=2"}}')
        call(project.build(spec(f"{login}, token: response.token", "headers: {X-A: b},")), "read")
    assert other.seen[0].target == "/in?v=2" and "x-a" not in other.seen[0].headers
    assert server.seen[0].headers["authorization"] == "Bearer token-number-1"


def test_sessions_are_bounded(project, server, monkeypatch):
    server.script(token(1))
    package = project.build(spec())
    monkeypatch.setattr(runtime_module(package, "http.auth.sessions"), "MAX_SESSIONS", 2)
    for user in "abacab":
        with package.context(password=user):
            call(package, "read")
    assert [seen.json["password"] for seen in server.seen if seen.body] == [*"abcb"]


def test_cookies_last_one_call_and_stay_with_their_service(project, server):
    steps = "[{request: {service: api, get: /a}}, {request: {service: api, get: /b}}]"
    text = spec(LOGIN, "cookies: true,") + f"  both: {{description: Do., steps: {steps}}}"
    package = project.build(text)
    with Server() as other:
        server.script(
            {"headers": {"Set-Cookie": "sid=1"}},
            {"headers": {"Set-Cookie": "cart=7"}},
            {"status": 302, "headers": {"Location": other.url, "Set-Cookie": "sid=2"}},
            {},
        )
        call(package, "both"), call(package, "read")
    cookies = [seen.headers.get("cookie") for seen in (*server.seen, *other.seen)]
    assert cookies == [None, "sid=1", "cart=7; sid=1", "sid=2", None]


def test_a_spec_s_test_makes_no_login(project):
    test = "tests: [{replies: [{json: in}], result: in}], request: {service: api, get"
    project.write("specs/spec.yaml", spec(LOGIN).replace("request: {service: api, get", test))
    assert project.toolc("test").output == "1 passed, 0 failed\n"


def test_a_github_app_trades_its_jwt_for_an_installation_s_token(
    project, server, keys, monkeypatch
):
    monkeypatch.setenv("GITHUB_BASE_URL", server.url), monkeypatch.setenv("GITHUB_APP_KEY", keys[0])
    server.script({"status": 201, **token(1, expires_at="2999-01-01T00:00:00Z")}, {"json": "in"})
    tool = "tools: {read: {description: Read., request: {service: github, get: /meta}}}"
    package = project.build(recipe("installations") + tool)
    assert [call(package, "read").text for _ in range(2)] == ["in", "in"]
    claims = jwt.decode(server.seen[0].headers["authorization"][7:], keys[1], ["RS256"])
    assert claims["iss"] == "Iv1.0123456789abcdef" and claims["exp"] - claims["iat"] <= 600
    assert server.seen[2].headers["authorization"] == "Bearer token-number-1"


@pytest.mark.parametrize(
    "login, words",
    [
        ("json: {}", "does not say what to call"),
        ("post: /a, header: X-Token", "`header` goes with `token`"),
        ('post: /a, json: "{id}"', "Unknown name `id`"),
        ('post: /a, json: "{context.password}"', "is a secret"),
    ],
)
def test_a_mistake_is_one_error(project, login, words):
    [finding] = project.findings(spec(login))
    assert words in finding["message"]


def test_what_a_login_computed_is_blanked_in_later_calls_too(project, server):
    server.script(token(1), {"json": "in"}, {"json": "EMASES NEPO"})
    login = LOGIN.replace("secrets.password", "upper(secrets.password[::-1])")
    package = project.build(spec(f"{login}, token: response.token"))
    assert [call(package, "read").text for _ in range(2)] == ["in", "[secret]"]


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_a_loop_that_is_closed_under_a_login_holds_nobody_up(project, server):
    arrived, released = threading.Event(), threading.Event()
    server.script(lambda _: arrived.set() or released.wait(5) or None, token(1), {"json": "in"})
    package, loop = project.build(spec()), asyncio.new_event_loop()

    async def give_up():
        task = asyncio.create_task(package.TOOLS["read"].call())
        await asyncio.to_thread(arrived.wait, 5)
        task.cancel()
        await asyncio.wait([task])

    loop.run_until_complete(give_up())
    loop.close()
    assert call(package, "read").text == "in"
    released.set()


def test_a_token_may_come_from_the_form_s_page(project, server):
    page = {"text": '<input name="csrf" value="abc123">', "content_type": "text/html"}
    server.script(page, {"headers": {"Set-Cookie": "sid=1"}}, {"json": "in"})
    [found] = re.findall(r'`("\{find.*)`', (ROOT / "docs/signing-in.md").read_text())
    login = f"[{{get: /form}}, {{post: /session, form: {{csrf: {found}}}}}]"
    assert call(project.build(spec("X").replace("{X}", login)), "read").text == "in"
    assert server.seen[1].form == [("csrf", "abc123")]


def test_a_draft_does_not_outlive_a_login_with_another_secret(project, server):
    text = spec().replace("confirm: false, ", "")
    draft = call(project.build(text), "write").draft_id
    project.close()
    package = project.build(text.replace("{context: password}", "{env: ADMIN}"))
    assert "has changed" in package.drafts.approve_sync(draft).text


def test_a_write_that_is_led_to_the_form_is_not_done(project, server):
    session = {"headers": {"Set-Cookie": "id=a-long-session"}}
    server.script(session, {"status": 303, "headers": {"Location": "/session"}}, {"json": {}})
    assert call(project.build(spec(LOGIN)), "write").text.startswith("Outcome unknown")
    assert paths(server).count("/notes") == 1


def test_a_refused_login_does_not_show_its_token(project, server):
    server.script(token(1, ok=False))
    login = f"{LOGIN}, token: response.token, success: response.ok"
    result = call(project.build(spec(login)), "read")
    assert "refused the sign-in" in result.text and "token-number" not in result.text
