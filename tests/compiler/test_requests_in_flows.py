"""What a request may do beyond one plain reply."""

import asyncio
import socket

import pytest

from support import Server, call


def tool(steps, result, service="", more=""):
    return f"""
        name: flows
        services: {{api: {{{service}}}}}
        tools:
          t:
            description: Do it.
            args: {{a: {{default: null}}, limit: {{type: integer, maximum: 9, default: 3}}}}
            steps: [{steps}]
            result: "{result}"
            {more}
    """


def test_an_allowed_status_is_null_and_meta_tells_which(project, server):
    steps = "{request: {service: api, get: /t, allow: [404, 5XX], meta: m}, as: got}"
    package = project.build(tool(steps, "{got} {m.status} {m.headers['X-N']} {'x-N' in m.headers}"))
    server.script(
        {"status": 404, "json": "gone", "headers": {"x-n": "7"}}, {"status": 500}, {"status": 403}
    )
    assert call(package, "t").text == "n/a 404 7 true"
    assert call(package, "t").text == "n/a 500 n/a false"
    assert call(package, "t").is_error


def test_an_allowed_5xx_leaves_a_write_in_doubt(project, server):
    package = project.build(tool("{request: {service: api, post: /t, allow: [5xx]}}", "Tried."))
    server.script({"status": 500})
    id = call(package, "t").draft_id
    assert package.drafts.approve_sync(id).text.startswith("Outcome unknown")
    assert asyncio.run(package.drafts.get(id)).status == "outcome unknown"


@pytest.mark.parametrize(
    ("reply", "status", "text"),
    [
        ({"json": {"ok": True}}, "done", "Sent."),
        ({"status": 204}, "done", "Sent."),
        ({"status": 202}, "done", "Sent."),
        ({"json": {"ok": False, "why": "no room"}}, "failed", "Refused: no room"),
        ({"text": "Hello", "content_type": "text/plain"}, "outcome unknown", "Outcome unknown"),
    ],
)
def test_success_decides_a_write(project, server, reply, status, text):
    service = 'success: response.ok, errors: {default: "Refused: {response.why}"}'
    package = project.build(tool("{request: {service: api, post: /t}}", "Sent.", service))
    server.script(reply)
    id = call(package, "t").draft_id
    assert package.drafts.approve_sync(id).text.startswith(text)
    assert asyncio.run(package.drafts.get(id)).status == status


def test_a_path_keeps_its_slashes_and_cannot_climb(project, server):
    package = project.build(tool('{request: {service: api, get: "/files/{a:path}/raw"}}', "Got."))
    assert call(package, "t", {"a": "ops/50% full?.md"}).text == "Got."
    for bad in ("a/../b", "/a", "a//b", "a/", ".", "a\\..\\b", "", None, ["a"]):
        assert call(package, "t", {"a": bad}).is_error, bad
    assert [seen.target for seen in server.seen] == ["/files/ops/50%25%20full%3F.md/raw"]


def test_a_reply_is_read_in_the_charset_that_the_spec_names(project, server):
    package = project.build(
        tool("{request: {service: api, get: /t, reply: {charset: utf-8}}, as: got}", "{got}")
    )
    server.script({"bytes": "café".encode(), "content_type": "text/plain; charset=iso-8859-1"})
    assert call(package, "t").text == "café"


def test_pages_for_each_item_follow_a_header_up_to_an_argument(project, server):
    steps = """{each: a, as: got, request: {service: api, get: "/{item}", meta: m,
        paginate: {items: page, param: c, next: "m.headers['x-next']", max_items: "{limit}"}}}"""
    package = project.build(tool(steps, "{len(got[0])} {len(got[1])}"))
    server.script(
        lambda h: {"json": [1, 2], "headers": {"X-Next": h.path} if "x" in h.path else {}}
    )
    assert call(package, "t", {"a": ["x", "y"]}).text.startswith("3 2\n[There are more than the 3")


def test_what_is_lost_is_said(project, server):
    steps = "{request: {service: api, get: /t, allow: [500], paginate: {by: page, param: p, items: page}}, as: got}"
    package = project.build(tool(steps, "{got}"))
    server.script({"bytes": '["Müller"]'.encode("cp1252")}, {"status": 500})
    _, cut, garbled = call(package, "t").text.split("\n")
    assert "`reply.charset`" in garbled and "may be more: the next page gave HTTP 500" in cut


POLL = """{request: {service: api, post: /jobs}, as: job},
    {request: {service: api, get: "/jobs/{job.id}", poll: {until: response.done, every: 10, timeout: 25}}}"""


def test_a_poll_that_runs_out_after_a_write_says_both(project):
    tests = """tests:
              - approve: true
                replies: [{json: {id: 7}}, {json: {}}, {json: {}}, {json: {}}, {json: {}}]
                error: The write was done and must not be repeated
                contains: still running after 25 s. Ask `api` for its state at /jobs/7
              - approve: true
                replies: [{json: {id: 7}}, {json: {}, headers: {Retry-After: 20}}, {json: {}, headers: {Retry-After: 20}}]
                error: after 20 s. Ask `api` for its state at /jobs/7 in 20 s"""
    project.write("specs/spec.yaml", tool(POLL, "Done.", more=tests))
    assert project.toolc("test").output == "2 passed, 0 failed\n"


def test_a_cancellation_stops_a_poll(project, server):
    package = project.build(tool(POLL, "Done.", "confirm: false"))
    server.script({"json": {"id": 7}})

    async def scene():
        task = asyncio.create_task(package.TOOLS["t"].call())
        while len(server.seen) < 2:
            await asyncio.sleep(0.01)
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
        return task.cancelled(), asyncio.all_tasks() - {asyncio.current_task()}

    cancelled, left = asyncio.run(scene())
    assert cancelled and not [task for task in left if "aclose" not in repr(task)]


class TestUrlsFromReplies:
    SERVICE = "auth: {bearer: {env: KEY}}, headers: {X-Team: ops, X-Day: '{today()}'}, hosts: [%s]"

    @pytest.fixture
    def other(self, monkeypatch):
        monkeypatch.setenv("KEY", "a-long-token")
        with Server() as running:
            yield running

    def built(self, project, hosts):
        return project.build(
            tool('{request: {service: api, get: {url: "{a}"}}}', "Got.", self.SERVICE % hosts)
        )

    def test_only_the_service_gets_its_credentials_and_headers(
        self, project, server, other, monkeypatch
    ):
        monkeypatch.setenv("API_BASE_URL", f"{server.url}/v1")
        package = self.built(project, '"127.0.0.1:*"')
        for url in ("jobs/1?sig=a%2Fb#x", f"{server.url}/x", f"{other.url}/y"):
            assert call(package, "t", {"a": url}).text == "Got."
        ours = {"authorization", "x-team", "x-day"}
        sent = [(seen.target, ours & seen.headers.keys()) for seen in (*server.seen, *other.seen)]
        assert sent == [("/v1/jobs/1?sig=a%2Fb", ours), ("/x", ours), ("/y", set())]

    def test_a_key_that_a_link_repeats_stays_at_home(self, project, server, other):
        steps = '{request: {service: api, get: /t}, as: link}, {request: {service: api, get: {url: "{link}"}}}'
        package = project.build(tool(steps, "Got.", self.SERVICE % '"127.0.0.1:*"'))
        for end, is_error in (("x?key=a-long-token&n=1", False), ("a-long-token", True)):
            server.script({"json": f"{other.url}/{end}"})
            assert call(package, "t").is_error == is_error
        assert [seen.target for seen in other.seen] == ["/x?n=1"]

    def test_no_other_host_is_reached_even_by_a_redirect(self, project, server, other):
        package = self.built(project, "127.0.0.1")
        server.script({"status": 302, "headers": {"Location": other.url}})
        logged_in = server.url.replace("//", "//me@")
        for url in (other.url, other.url[5:], "/moved", logged_in, "file:///x", " ", None, 5):
            assert call(package, "t", {"a": url}).is_error, url
        assert (len(server.seen), other.seen) == (1, [])

    @pytest.mark.parametrize(
        "first_answer", ["127.0.0.1", None], ids=["private", "changes its answer"]
    )
    def test_a_wildcard_never_reaches_a_private_address(
        self, project, other, monkeypatch, first_answer
    ):
        package, real, asked = self.built(project, '"*.cdn.test:*"'), socket.getaddrinfo, []

        def look_up(host, *args, **options):
            asked.append(host)
            if len(asked) == 1 and first_answer is None:
                return []
            return real("127.0.0.1", *args, **options)

        monkeypatch.setattr(socket, "getaddrinfo", look_up)
        result = call(package, "t", {"a": f"http://a.cdn.test:{other.server_port}/"})
        assert "private address" in result.text and other.seen == []
