"""A file keeps its bytes through every step, and is never sent as text."""

import base64
import hashlib
import random
import tracemalloc
from email.parser import BytesParser
from email.policy import HTTP

import pytest

from support import call
from toolc.pipeline.importer import imported

PNG = b"\x89PNG\r\n\x1a\n\x00\xff\xfe\x00"
PICTURE = {"bytes": PNG, "content_type": "image/png"}
OK = {"json": {}}
HEAD = "services: {api: {}}\ntools:\n"


def tool(*steps, result="Done.", more=""):
    lines = "".join(f"\n      - {step}" for step in steps)
    return f"{HEAD}  go:\n    description: Do it.\n    {more}\n    steps:{lines}\n    result: {result}\n"


def get(reply="{}"):
    return f"{{request: {{service: api, get: /a.png, reply: {reply}}}, as: pic}}"


def post(body):
    return f"request: {{service: api, effect: read, {body}}}"


def parts_of(seen):
    head = f"Content-Type: {seen.headers['content-type']}\r\n\r\n".encode()
    parts = BytesParser(policy=HTTP).parsebytes(head + seen.body).iter_parts()
    return [(p.get_filename(), p.get_content_type(), p.get_payload(decode=True)) for p in parts]


def files_of(result):
    assert not result.is_error, result.text
    return [(file.name, file.content_type, file.content) for file in result.files]


def test_a_download_reaches_parts_a_body_and_encodings(project, server):
    parts = 'a: "{pic}", b: {content: "{pic}", filename: b.bin, content_type: x/y}, c: ["{pic}", "{pic}"]'
    package = project.build(
        tool(
            get(),
            post(f"post: /u, multipart: {{{parts}}}"),
            post('put: /u, file: "{pic}"'),
            post('post: /u, json: ["{base64(pic)}", "{sha256(pic)}", "{pic.name}", "{pic.size}"]'),
            result='"{pic} {truncate(pic, 7)}"',
        )
    )
    server.script(PICTURE, OK)
    result = call(package, "go")
    assert (result.text, result.files) == ("Binary data (image/png, 12 bytes). Binary…", ())
    _, form, whole, encoded = server.seen
    own = ("a.png", "image/png", PNG)
    assert parts_of(form) == [own, ("b.bin", "x/y", PNG), own, own]
    assert (whole.body, whole.headers["content-type"]) == (PNG, "image/png")
    digest = hashlib.sha256(PNG).hexdigest()
    assert encoded.json == [base64.b64encode(PNG).decode(), digest, "a.png", 12]


def test_an_operation_takes_a_file_under_its_own_name(project, server):
    project.write(
        "api.yaml",
        """
        openapi: 3.0.3
        info: {title: T, version: "1"}
        paths:
          /part:
            post:
              operationId: part
              requestBody: {content: {multipart/form-data: {schema: {properties: {doc: {type: string, format: binary}}}}}}
          /whole:
            put:
              operationId: whole
              requestBody: {content: {application/octet-stream: {schema: {type: string, format: binary}}}}
        """,
    )
    steps = [
        post('operation: part, with: {doc: "{pic}"}'),
        post('operation: whole, with: {body: "{pic}"}'),
    ]
    spec = tool(get("{format: file}"), *steps).replace("api: {}", "api: {openapi: ../api.yaml}")
    server.script(PICTURE, OK)
    assert call(project.build(spec), "go").text == "Done."
    assert (parts_of(server.seen[1]), server.seen[2].body) == ([("a.png", "image/png", PNG)], PNG)
    server.script({"text": "data:application/pdf,%25PDF", "content_type": "text/plain"}, OK)
    call(project.build(spec.replace("{format: file}", "{}")), "go")
    assert parts_of(server.seen[1]) == [("doc.pdf", "application/pdf", b"%PDF")]


AS_TEXT = [
    'get: "/{pic}"',
    'get: "/{pic:path}"',
    'get: "/?q={pic}"',
    'get: {url: "{pic}"}',
    'get: /, query: {q: "{[pic]}"}',
    'get: /, query: {q: "{upper(pic)}"}',
    'get: /, headers: {X-A: "{pic}"}',
    'post: /, json: {a: [{b: "{pic}"}]}',
    'post: /, json: {a: "See {pic}"}',
    'post: /, form: {a: "{pic}"}',
    'post: /, text: "{pic}"',
    'post: /, multipart: {a: {b: "{pic}"}}',
    'post: /, multipart: {a: {content: x, filename: "{pic}"}}',
    'graphql: "query($a: String) { a(a: $a) }", variables: {a: "{pic}"}',
]
DISGUISED = [
    'get: "/{said}"',
    'get: {url: "/{said}"}',
    'post: /, json: {a: "{said}"}',
    'post: /, json: {a: "{base64(said)}"}',
    'post: /, json: {a: "{json_text(pic)}"}',
    'post: /, json: {a: "{join([pic])}"}',
    'post: /, file: "{said}"',
    'post: /, multipart: {a: {content: "{said}", filename: a.png}}',
]


def many(requests, reply):
    specs = [tool(get(reply), 'let: {said: "text(pic)"}', post(each)) for each in requests]
    return HEAD + "".join(
        s.removeprefix(HEAD).replace("go:", f"go{n}:") for n, s in enumerate(specs)
    )


def test_a_file_is_never_sent_as_text(project, server):
    package = project.build(many(requests := AS_TEXT + DISGUISED, "{}"))
    for number, request in enumerate(requests):
        server.script(PICTURE, OK)
        result = call(package, f"go{number}")
        assert (result.is_error, "file" in result.text, len(server.seen)) == (True, True, 1), (
            request
        )


def test_a_known_file_in_text_is_a_build_error(project):
    found = project.findings(many(AS_TEXT, "{format: file}"))
    assert [finding["rule"] for finding in found] == ["wrong-type"] * len(AS_TEXT)


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        (tool(get("{format: file}"), result='"{pic.nam}"'), "Did you mean `name`"),
        (tool(get("{format: file, charset: utf-8}")), "`charset` has no effect"),
        (tool(get(), result="{file: pic}"), "Without braces"),
        (tool(get(), result='{file: "{[pic]}"}'), "is a list, but a file or text"),
        (tool(get(), result='{each: "[pic]", line: [{file: "{item}"}]}'), "have no text"),
        (tool(get(), more="args: {a: {type: file}}"), "Only a `context` value"),
    ],
)
def test_mistakes_are_named(project, spec, words):
    [found] = project.findings(spec)
    assert words in found["message"]


def test_what_is_taken_for_a_file_and_what_it_is_called(project, server):
    package = project.build(tool(get(), result='{file: "{pic}"}'))
    for content in (b"\xff\xd8\xff\xe0JFIF", b"%PDF-1.4 plain", b"a" * 9000 + b"\xe9"):
        server.script({"bytes": content, "content_type": "application/octet-stream"})
        assert files_of(call(package, "go")) == [("a.png", "application/octet-stream", content)]
    for written, name in {
        'filename="../../etc/passwd"': "passwd",
        "filename*=UTF-8''..%5C%D1%84%0A%E2%80%AE.png": "ф.png",
        'filename=".."': "file",
        "filename*=nonsense''%ff": "ÿ",
    }.items():
        server.script(PICTURE | {"headers": {"Content-Disposition": f"attachment; {written}"}})
        assert files_of(call(package, "go"))[0][0] == name
    server.script({"json": {"a": 1}})
    assert "needs `reply: {format: file}`" in call(package, "go").text


def test_a_reply_that_is_asked_for_as_a_file_is_not_read(project, server):
    package = project.build(
        HEAD
        + "  go: {description: Do it., request: {service: api, get: /r.csv, allow: [404], reply: {format: file}}}"
    )
    server.script({"bytes": b"\xef\xbb\xbfa\r\n\xe9", "content_type": "text/csv"})
    assert files_of(call(package, "go")) == [("r.csv", "text/csv", b"\xef\xbb\xbfa\r\n\xe9")]
    server.script({"status": 404})
    assert files_of(call(package, "go")) == []
    server.script({"status": 400, "json": {"error": "No such report"}})
    assert call(package, "go").text.endswith("400 Bad Request: No such report")


def test_a_results_files(project, server):
    result = """
      - {file: "{pic}", name: "{title}.png"}
      - Made.
      - {file: "a,b\\n{title}\\n", name: rows.csv}
      - {file: "data:image/gif;base64,R0lG", if: title != 'x'}
      - {file: never, if: title == 'x'}
      - {each: "[1, 2]", as: n, file: "{n}", name: "n{n}", content_type: text/x-n}
      - {each: "[3]", line: ["- {item}", {file: "{pic}", name: "{item}.png"}]}
    """
    package = project.build(tool(get(), result=result, more="args: {title: {type: string}}"))
    server.script(PICTURE)
    result = call(package, "go", {"title": "../t"})
    assert result.text == "Made.\n- 3"
    assert files_of(result) == [
        ("_t.png", "image/png", PNG),
        ("rows.csv", "text/csv", b"a,b\n../t\n"),
        ("file", "image/gif", b"GIF"),
        ("n1", "text/x-n", b"1"),
        ("n2", "text/x-n", b"2"),
        ("3.png", "image/png", PNG),
    ]
    assert "PNG" not in repr(result)


def test_a_credential_does_not_leave_in_a_file(project, server, monkeypatch):
    monkeypatch.setenv("KEY", "a-long-key-4711")
    spec = tool(get(), result='{file: "{pic}"}').replace(
        "api: {}", "api: {auth: {bearer: {env: KEY}}}"
    )
    package = project.build(spec)
    server.script({"bytes": bytes(262_140) + b"a-long-key-4711", "content_type": "image/png"})
    result = call(package, "go")
    assert (result.files, "a.png holds a credential" in result.text) == ((), True)
    server.script({"text": "It is a-long-key-4711", "content_type": "text/plain"})
    assert call(package, "go").files[0].content == b"It is [secret]"


FLOW = """
services: {api: {}}
tools:
  fetch:
    description: Fetch it.
    cache: 60
    args: {n: {type: integer}}
    request: {service: api, get: "/{n}.png"}
    data: {picture: "{response}"}
    result: [Fetched., {file: "{response}"}]
  described: {hidden: true, cache: 60, request: {service: api, get: /d.png}}
  flip:
    hidden: true
    cache: 60
    args: {pictures: {type: array, items: {type: file}}}
    steps: [{python: "steps.py:flip", each: pictures, with: {file: "{item}"}, as: flipped}]
    data: "{pluck(flipped, 'file')}"
  quiet: {description: Keep quiet., steps: [{call: fetch, with: {n: 1}}], result: Quiet.}
  wrong:
    description: Send the text.
    steps: [{call: described, as: text}, {request: {service: api, put: /u, file: "{text}"}}]
  go:
    description: Do it.
    steps:
      - parallel:
          - {call: fetch, with: {n: 1}, as: one}
          - {call: fetch, each: "[2, 3]", with: {n: "{item}"}, files: others}
      - {call: flip, with: {pictures: "{[one.picture] + others}"}, as: flipped}
    result: {each: flipped, file: "{item}"}
"""
STEPS = """
from dataclasses import dataclass

from toolc import File, ToolError as Refusal

@dataclass
class Flipped:
    file: File

def flip(file):
    if not isinstance(file, File):
        raise Refusal("No file.")
    return Flipped(File(f"flipped-{file.name}", file.content[::-1]))
"""


@pytest.mark.parametrize("is_single", [False, True])
def test_files_pass_through_calls_lists_branches_and_python(project, server, is_single):
    project.write("specs/steps.py", STEPS)
    package = project.build(FLOW)
    if is_single:
        project.toolc("build", "--single-file", "tools.py")
        package = project.enter_context(imported(project.folder / "tools.py"))
    server.script(lambda asked: PICTURE | {"bytes": asked.path.encode()})
    for _ in range(2):
        result = call(package, "go")
        assert files_of(result) == [
            (f"flipped-{n}.png", "image/png", b"gnp.%d/" % n) for n in (1, 2, 3)
        ]
    assert result.text.startswith("File: flipped-1.png (image/png, 6 bytes)\n")
    assert (len(server.seen), call(package, "quiet").files) == (3, ())
    fetched = call(package, "fetch", {"n": 1})
    assert fetched.data == {"picture": {"name": "1.png", "content_type": "image/png", "size": 6}}
    for _ in range(2):
        assert "description would be sent" in call(package, "wrong").text


def test_the_cache_shares_a_files_bytes_and_counts_them(project, server):
    project.write("specs/steps.py", STEPS)
    package = project.build(FLOW)
    server.script(PICTURE | {"bytes": bytes(4_000_000)})
    first, again = (call(package, "fetch", {"n": 1}).files[0] for _ in range(2))
    assert first.content is again.content
    for n in (2, 1, 3, 1, 2):
        call(package, "fetch", {"n": n})
    assert [seen.path for seen in server.seen] == ["/1.png", "/2.png", "/3.png", "/2.png"]


def test_a_large_upload_is_sent_again_after_a_redirect(project, server):
    package = project.build(tool(get(), post('post: /u, multipart: {a: "{pic}"}')))
    content = random.Random(1).randbytes(700_000)
    moved = {"status": 307, "headers": {"Location": "/v"}}
    server.script(PICTURE | {"bytes": content}, moved, {"status": 503}, OK)
    assert call(package, "go").text == "Done."
    assert [parts_of(seen) for seen in server.seen[1:]] == [[("a.png", "image/png", content)]] * 3


def test_a_file_is_held_once(project, server, monkeypatch):
    upload = post('post: /u, multipart: {a: "{pic}", b: x}')
    package = project.build(tool(get(), upload, result='{file: "{pic}"}'))
    content = random.Random(1).randbytes(9_000_000)

    def discard(handler):
        for left in range(int(handler.headers["Content-Length"]), 0, -65536):
            handler.rfile.read(min(left, 65536))
        handler.wfile.write(b"HTTP/1.1 204 No Content\r\n\r\n")

    monkeypatch.setattr(server.RequestHandlerClass, "do_POST", discard, raising=False)
    server.script({"bytes": content, "content_type": "application/octet-stream"})
    call(package, "go")
    tracemalloc.start()
    try:
        result = call(package, "go")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert result.files[0].content == content
    assert peak < 1.4 * len(content)


def test_parsed_rows_are_not_uploaded_as_a_file(project, server):
    upload = post('post: /u, multipart: {a: {content: "{pic}", filename: a.csv}}')
    server.script({"text": "a,b\n1,2\n", "content_type": "text/csv"})
    assert "is rows, not a file" in call(project.build(tool(get(), upload)), "go").text


def test_files_differ_by_their_bytes(project, server):
    step = '{each: "[1, 2, 3]", concurrency: 1, request: {service: api, get: /a, reply: {format: file}}, as: all}'
    spec = tool(step, result='{each: "unique(all)", file: "{item}"}')
    package = project.build(f"{spec}  plain: {{description: Get them., steps: [{step}]}}")
    for name, contents in {"go": [b"a", b"b"], "plain": [b"a", b"b", b"a"]}.items():
        server.script(*(PICTURE | {"bytes": content} for content in (b"a", b"b", b"a")))
        assert [file.content for file in call(package, name).files] == contents
