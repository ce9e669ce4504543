import pytest

from support import call

SPEC = """
services: {api: {}}
tools:
  fetch: {hidden: true, args: {path: {type: string}}, request: {service: api, get: {url: "{path}"}}}
  relay: {hidden: true, args: {to: {type: string}}, steps: [{call: fetch, with: {path: "{to}"}}]}
  rename:
    hidden: true
    args: {to: {type: string, optional: true}}
    steps: [{let: {path: "default(to, '/')"}}, {request: {service: api, get: {url: "{path}"}}}]
  alias:
    hidden: true
    args: {to: {type: string}}
    steps: [{let: {path: to}}, {request: {service: api, get: {url: "{path}"}}}]
  search:
    hidden: true
    args: {filter: {type: string}, jar: {type: string}}
    request: {service: api, get: /rows, query: {q: "{filter}"}, headers: {Cookie: "{jar}"}}
  upload:
    hidden: true
    args: {rows: {type: string}}
    request: {service: api, post: /rows, text: "{rows}", headers: {Content-Type: text/csv}}
  direct: &tool
    description: Get it.
    args: {name: {type: string}}
    steps: [{call: fetch, with: {path: "/users/{name}/docs"}}]
  relayed: {<<: *tool, steps: [{call: relay, with: {to: "/users/{name}/docs"}}]}
  renamed: {<<: *tool, steps: [{call: rename, with: {to: "/users/{name}/docs"}}]}
  aliased: {<<: *tool, steps: [{call: alias, with: {to: "/users/{name}/docs"}}]}
  filtered: {<<: *tool, steps: [{call: search, with: {filter: "name eq '{name}'", jar: a=1}}]}
  cookie: {<<: *tool, steps: [{call: search, with: {filter: all, jar: "user={name}"}}]}
  export: {<<: *tool, confirm: false, steps: [{call: upload, with: {rows: "name,n\\n{name},1"}}]}
"""


@pytest.fixture
def package(project, server):
    return project.build(SPEC)


@pytest.mark.parametrize("tool", ["direct", "relayed", "renamed", "aliased"])
def test_a_value_stays_in_its_segment_of_a_url(package, server, tool):
    call(package, tool, {"name": "a/../../admin?x="})
    assert server.seen[-1].path == "/users/a%2F..%2F..%2Fadmin%3Fx%3D/docs"


@pytest.mark.parametrize("tool, name", [("filtered", "a' or 'b"), ("cookie", "a; admin=1")])
def test_a_value_cannot_extend_a_filter_or_add_a_cookie(package, server, tool, name):
    assert not call(package, tool, {"name": "ana"}).is_error
    call(package, tool, {"name": name})
    assert [name in f"{seen.query} {seen.headers}" for seen in server.seen[1:]] in ([], [False])


def test_a_value_stays_in_its_csv_cell(package, server):
    call(package, "export", {"name": "a,9\nb"})
    assert server.seen[-1].body == b'name,n\n"a,9\nb",1'
