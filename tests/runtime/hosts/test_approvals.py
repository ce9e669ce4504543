"""The approval inbox: its routes, and then real Chromium with Gitea as the OpenID server."""

import asyncio
import html
import importlib
import os
import re
import shutil
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import pytest
from starlette.applications import Starlette
from starlette.routing import Mount
from starlette.testclient import TestClient

from servers import free_port, wait_until
from stores import sql, status
from support import ROOT, call

SPEC = (ROOT / "examples/refunds/specs/refunds.yaml").read_text()
MARKUP = "<script>alert(1)</script> <b>bold</b>"


@pytest.fixture
def shop(project, server, monkeypatch):
    for name in ("BILLING_BASE_URL", "CHAT_BASE_URL"):
        monkeypatch.setenv(name, server.url)
    monkeypatch.setenv("BILLING_TOKEN", "tok-7c1e90d2b4")
    server.script({"json": {"item": "Lamp", "refundable": 500, "id": "R-1"}})
    return project.build(SPEC)


def in_review(shop, user="ana", reason="Broken."):
    with shop.context(user_id=user):
        id = call(shop, "refund_order", {"number": 7, "amount": 80, "reason": reason}).draft_id
        assert shop.drafts.approve_sync(id).in_review
    return id


def refunds(server):
    return [seen for seen in server.seen if seen.path == "/refunds"]


@pytest.fixture
def visitor(shop):
    inbox = importlib.import_module(f"{shop.__name__}.hosts.approvals")

    def identify(request):
        user = request.headers.get("x-user")
        return inbox.Person(user, ["finance"] if user.startswith("f") else []) if user else None

    app = Starlette(routes=[Mount("/inbox", inbox.create_app(identify=identify))])
    return lambda user: TestClient(app, "http://testserver/inbox", headers={"x-user": user})


def form_of(page):
    return dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', page.text))


def decide(client, id, action, **more):
    form = form_of(client.get(f"/drafts/{id}"))
    return client.post(f"/drafts/{id}", data=form | {"action": action, **more})


def test_a_reviewer_approves_and_nobody_else_can(shop, server, visitor):
    id = in_review(shop, reason=MARKUP)
    assert visitor("").get("/").status_code == 401
    assert "Nothing is waiting" in visitor("bo").get("/").text
    assert visitor("bo").get(f"/drafts/{id}").status_code == 404
    assert "You cannot do that" in decide(visitor("ana"), id, "approve").text

    fay = visitor("fay")
    assert f'href="/inbox/drafts/{id}"' in fay.get("/").text
    page = fay.get(f"/drafts/{id}?action=approve")
    assert html.escape(MARKUP) in page.text and "<script" not in page.text
    assert "frame-ancestors 'none'" in page.headers["content-security-policy"]
    assert refunds(server) == []
    assert "Approved by <bdi>fay" in decide(fay, id, "approve").text
    assert (status(shop, id), len(refunds(server))) == ("done", 1)


def test_a_form_from_elsewhere_does_nothing(shop, visitor):
    id, fay = in_review(shop), visitor("fay")
    form = form_of(fay.get(f"/drafts/{id}")) | {"action": "approve"}
    other = form_of(visitor("fred").get(f"/drafts/{id}"))["csrf"]
    for changes, headers in (
        ({"csrf": ""}, {}),
        ({"csrf": other}, {}),
        ({}, {"sec-fetch-site": "cross-site"}),
    ):
        assert fay.post(f"/drafts/{id}", data=form | changes, headers=headers).status_code == 403
    assert status(shop, id) == "in review"


def test_two_people_who_act_at_once_both_see_the_outcome(shop, server, visitor):
    id, people = in_review(shop), [visitor("fay"), visitor("fred")]
    forms = [form_of(client.get(f"/drafts/{id}")) for client in people]

    def act(client, form, action):
        client.post(f"/drafts/{id}", data=form | {"action": action, "reason": "No."})

    with ThreadPoolExecutor() as pool:
        list(pool.map(act, people, forms, ("approve", "reject")))
    outcome = status(shop, id)
    assert len(refunds(server)) == {"done": 1, "rejected": 0}[outcome]
    for client in people:
        assert f">{outcome.capitalize()}</span>" in client.get(f"/drafts/{id}").text
    late = people[1].post(f"/drafts/{id}", data=forms[1] | {"action": "approve"})
    assert status(shop, id) == outcome and f">{outcome.capitalize()}</span>" in late.text


def test_a_partly_done_draft_is_resumed(shop, server, visitor):
    id, fay, [ok] = in_review(shop), visitor("fay"), server.replies
    server.replies = [lambda it: {"status": 422} if it.path.endswith("receipt") else ok]
    assert "Partly done" in decide(fay, id, "approve").text
    server.replies = [ok]
    assert "Resumed by <bdi>fay" in decide(fay, id, "resume").text
    assert (status(shop, id), len(refunds(server))) == ("done", 1)


@pytest.mark.slow
def test_a_long_history_is_paged_and_searched(shop, visitor):
    id, fay = in_review(shop, reason="A needle."), visitor("fay")
    sql(
        os.environ["TOOLC_STORE"],
        """WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000)
        INSERT INTO toolc_drafts (id, project, tool, owner, status, content, outcome, created,
            expires, decided_by, review_scopes)
        SELECT printf('%06d', i), project, tool, owner, status, replace(content, 'needle', 'straw'),
            outcome, created + i / 1000.0, expires, decided_by, review_scopes FROM n, toolc_drafts""",
    )
    first = fay.get("/").text
    second = fay.get("/" + re.search(r'href="(\?before=[^"]*)"', first)[1]).text
    ids = [int(found) for found in re.findall(r"/drafts/(\d+)", first + second)]
    assert ids == list(range(100000, 99900, -1))
    assert re.findall(r"/drafts/([\w-]+)", fay.get("/history?q=NEEDLE+ana").text) == [id]


@contextmanager
def serving(*options, **variables):
    command = [sys.executable, "-m", "generated.hosts.approvals", *map(str, options)]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env=os.environ | variables
    ) as process:
        try:
            url = re.search(r"http://\S+", process.stderr.readline())[0]
            wait_until(lambda: httpx.get(httpx.URL(url).join("/readyz")).is_success, "the inbox")
            yield url
        finally:
            process.kill()


@pytest.mark.slow
def test_on_loopback_a_link_signs_in_and_beyond_it_an_issuer_is_needed(shop):
    id = in_review(shop)
    with serving("--port", 0) as url, httpx.Client(follow_redirects=True) as client:
        assert client.get(url[:-1]).status_code == 401
        assert id in client.get(url).text
    command = [sys.executable, "-m", "generated.hosts.approvals", "--host", "0.0.0.0"]
    assert "needs a sign-in" in subprocess.run(command, capture_output=True, text=True).stderr


@pytest.fixture
def page():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("There is no chromium on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser.new_page(viewport={"width": 360, "height": 740})
        browser.close()


CONTRAST = """() => {
  const light = colour => colour.match(/[\\d.]+/g).slice(0, 3).map(v => v / 255)
    .map(v => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4)
    .reduce((sum, v, at) => sum + v * [0.2126, 0.7152, 0.0722][at], 0.05);
  const behind = it => (c => c.endsWith(", 0)") ? behind(it.parentElement) : c)(
    getComputedStyle(it).backgroundColor);
  return Math.min(...[...document.body.querySelectorAll("*")].map(it => {
    const [a, b] = [light(getComputedStyle(it).color), light(behind(it))];
    return it.innerText ? Math.max(a / b, b / a) : 21;
  }));
}"""


@pytest.mark.slow
@pytest.mark.xdist_group("servers")
def test_a_manager_signs_in_on_a_phone_and_decides_by_keyboard(shop, server, gitea, request):
    first, second = in_review(shop, reason=MARKUP), in_review(shop, "bo")
    url, login, password = (
        f"http://127.0.0.1:{free_port()}",
        f"fay{uuid.uuid4().hex[:8]}",
        "a-Long-pass-1",
    )

    def post(path, **fields):
        as_admin = {"Authorization": f"Bearer {gitea.admin_token}"}
        return gitea.post(path, json=fields, headers=as_admin).raise_for_status().json()

    account = {"username": login, "email": f"{login}@example.com", "password": password}
    post("admin/users", **account, must_change_password=False)
    post(f"admin/users/{login}/orgs", username="finance")
    client = post(
        "user/applications/oauth2",
        name="Inbox",
        redirect_uris=[f"{url}/sign-in"],
        confidential_client=True,
    )
    with serving(
        *("--port", url.rpartition(":")[2], "--url", url, "--issuer", gitea.base_url.join("/")),
        *("--client-id", client["client_id"], "--scopes-claim", "groups"),
        *("--user-claim", "preferred_username"),
        TOOLC_APPROVALS_CLIENT_SECRET=client["client_secret"],
    ):
        page = request.getfixturevalue("page")
        page.goto(f"{url}/drafts/{first}")
        page.fill("#user_name", login)
        page.fill("#password", password)
        page.press("#password", "Enter")
        page.click("#authorize-app")
        page.wait_for_url(f"{url}/drafts/{first}")
        assert MARKUP in page.inner_text(".preview")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            assert page.evaluate(CONTRAST) >= 4.5
        for _ in range(10):
            if page.evaluate("document.activeElement.innerText") != "Approve":
                page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        page.wait_for_selector("text=Refunded 80.00 EUR")

        page.click("text=Waiting")
        page.click(".drafts a")
        page.click("summary")
        page.fill("#reason", "No receipt.")
        page.click("text=Reject this request")
        page.wait_for_selector(".badge >> text=Rejected")
    with ThreadPoolExecutor() as pool:
        # Playwright has an event loop running in this thread.
        drafts = pool.submit(asyncio.run, shop.drafts.history()).result()
    assert [(it.id, it.status, it.decided_by) for it in drafts] == [
        (first, "done", login),
        (second, "rejected", login),
    ]
    assert len(refunds(server)) == 1
