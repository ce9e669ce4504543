"""Files in drafts, on the command line and in a spec's tests."""

import base64

import pytest

from support import call

PNG = b"\x89PNG\r\n\x1a\n\x00\xff-marker-of-the-bytes"
PICTURE = {"bytes": PNG, "content_type": "image/png"}
SPEC = """
context:
  upload: {type: file}
  scans: {type: array, items: {type: file}, optional: true}
services: {api: {}}
tools:
  attach:
    description: Attach it.
    confirm: "Attach {context.upload} and {context.scans}?"
    request: {service: api, post: /u, multipart: {a: "{context.upload}", b: "{context.scans}"}}
    result: [Attached., {file: "{context.upload}"}]
  copy:
    description: Copy it.
    confirm: "Copy {pic}, sent at {info.headers['x-at']}?"
    steps:
      - {request: {service: api, get: /a.png, meta: info}, as: pic, freeze: true}
      - request: {service: api, put: /b, file: "{pic}"}
    result: Copied.
  show:
    description: Show it.
    request: {service: api, get: /a}
    result: ["{response}", {file: "{response}"}]
"""


def stored(project):
    return b"".join(path.read_bytes() for path in project.folder.glob("store.db*"))


def test_an_attachment_is_stored_as_a_digest_and_supplied_again(project, server):
    package = project.build(SPEC)
    upload, approve = package.File("a.png", PNG), package.drafts.approve_sync
    with package.context(upload=upload, scans=[package.File("s.pdf", b"%PDF")]):
        first, second = call(package, "attach"), call(package, "attach")
    assert (
        first.preview
        == 'Attach a.png (image/png, 30 bytes) and "s.pdf (application/pdf, 4 bytes)"?'
    )
    assert b"marker" not in stored(project)
    assert base64.b64encode(PNG)[:20] not in stored(project)
    assert "needs the file s.pdf again, as context.scans" in approve(first.draft_id).text
    with package.context(upload=upload, scans=[package.File("s.pdf", b"%PDG")]):
        assert "no longer the file s.pdf" in approve(second.draft_id).text
    assert server.seen == []
    with package.context(upload=upload, scans=[package.File("s.pdf", b"%PDF")]):
        assert approve(second.draft_id).is_error
        assert approve(first.draft_id).files[0].content is PNG
    assert [PNG in seen.body for seen in server.seen] == [True]


def test_text_is_never_taken_for_a_path(project, server, monkeypatch):
    monkeypatch.setenv("TOOLC_CONTEXT_UPLOAD", str(project.write("a.png", PNG)))
    assert "context.upload that does not fit" in call(project.build(SPEC), "attach").text


def test_a_frozen_file_is_read_again_and_must_match(project, server):
    package = project.build(SPEC)
    server.script(PICTURE | {"headers": {"X-At": "noon"}})
    first, second = call(package, "copy"), call(package, "copy")
    assert first.preview == "Copy a.png (image/png, 30 bytes), sent at noon?"
    assert b"marker" not in stored(project)
    server.script(PICTURE | {"bytes": PNG[::-1]})
    assert "The file a.png has changed" in package.drafts.approve_sync(second.draft_id).text
    assert [seen.method for seen in server.seen] == ["GET"]
    server.script(PICTURE | {"headers": {"X-At": "night"}}, {"json": {}})
    assert package.drafts.approve_sync(first.draft_id).text == "Copied."
    assert server.seen[1].body == PNG


def test_saving_overwrites_nothing_and_stays_in_its_folder(project, server):
    project.write("specs/spec.yaml", SPEC)
    server.script(PICTURE | {"headers": {"Content-Disposition": 'inline; filename="../a.png"'}})
    assert "Not saved: a.png (image/png, 30 bytes)" in project.toolc("call", "show").stderr
    mine = project.write("out/a.png", "mine")
    (project.folder / "out/a-2.png").symlink_to(project.folder / "elsewhere")
    done = project.toolc("call", "show", "--save", "out")
    assert done.stderr == "Saved out/a-3.png, as a.png was taken.\n"
    assert (mine.read_text(), mine.with_name("a-3.png").read_bytes()) == ("mine", PNG)
    assert not (project.folder / "elsewhere").exists()


def test_the_command_line_supplies_files(project, server):
    package = project.build(SPEC)
    project.write("in/a.png", PNG)
    given = ["--file", "upload=in/a.png", *["--file", "scans=in/a.png"] * 2]
    assert "Did you mean `upload`" in project.toolc("call", "attach", "--file", "uplod=x").stderr
    assert "Cannot read x" in project.toolc("call", "attach", "--file", "upload=x").stderr
    project.toolc("call", "attach", *given)
    [draft] = package.drafts.pending_sync()
    assert project.toolc("drafts", "approve", draft.id, *given, "--save", "out").exit_code == 0
    assert (server.seen[0].body.count(PNG), (project.folder / "out/a.png").read_bytes()) == (3, PNG)


@pytest.mark.slow
@pytest.mark.parametrize("size", [1, 1000])
def test_a_recorded_file_is_played_back(project, server, size):
    spec = project.write("specs/spec.yaml", SPEC)
    project.write("a.png", PNG * size)
    named = {"Content-Disposition": 'inline; filename="b.png"'}
    server.script(PICTURE | {"bytes": PNG * size, "headers": named}, {"json": {}})
    project.toolc("call", "show", "--record")
    project.toolc("call", "attach", "--record", "--approve", "--file", "upload=a.png")
    done = project.toolc("test")
    assert (done.exit_code, "2 passed" in done.output) == (0, True), done.output
    assert ("base64" in spec.read_text(), "name: b.png" in spec.read_text()) == (size == 1, True)


TESTED = """
context: {upload: {type: file}}
services: {api: {}}
tools:
  convert:
    description: Convert it.
    confirm: false
    steps:
      - {request: {service: api, post: /c, multipart: {doc: "{context.upload}", to: png}}, as: pic}
      - request: {service: api, put: /p, file: "{pic}"}
    result: {file: "{pic}", name: out.png}
    tests:
      - context: {upload: {$file: in.txt, text: Hello}}
        replies: [{base64: AP8=, content_type: image/png}, {}]
        requests:
          - multipart: {to: png, doc: {name: in.txt, content_type: text/plain, text: Hello}}
          - file: {base64: AP8=}
        files: [{name: out.png, content_type: image/png, size: 2}]
"""


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("", "", "1 passed"),
        ("size: 2}", "size: 3}", "a file differs"),
        (
            "files: [{name: out.png, content_type: image/png, size: 2}]",
            "files: []",
            "a file differs",
        ),
        ("plain, text: Hello", "plain, text: Hullo", "multipart differs"),
        ("{to: png, doc", "{doc", "multipart differs"),
        ("{base64: AP8=}", "{base64: AP4=}", "file differs"),
        ("[{base64: AP8=", "[{base64: A*", "not valid base64"),
        ("in.txt, text", "in.txt, path", "has no `path`"),
    ],
)
def test_a_specs_test_gives_and_expects_files(project, old, new, words):
    project.write("specs/spec.yaml", TESTED.replace(old, new))
    done = project.toolc("test")
    assert (done.exit_code, words in done.output) == (int(bool(old)), True), done.output


GITEA = """
context: {upload: {type: file}, repo: {type: string}}
services:
  gitea:
    auth: {bearer: {env: GITEA_TOKEN}}
tools:
  attach:
    description: Attach the user's file to the first issue.
    request:
      service: gitea
      post: "/repos/{context.repo:path}/issues/1/assets"
      multipart: {attachment: "{context.upload}"}
  copy:
    description: Copy the first issue's attachments to the second.
    steps:
      - {request: {service: gitea, get: "/repos/{context.repo:path}/issues/1/assets"}, as: assets}
      - each: assets
        request: {service: gitea, get: {url: "{item.browser_download_url}"}, reply: {format: file}}
        as: found
        freeze: true
      - each: found
        # Gitea on SQLite fails uploads that overlap.
        concurrency: 1
        request:
          service: gitea
          post: "/repos/{context.repo:path}/issues/2/assets"
          multipart: {attachment: "{item}"}
    result: {each: found, file: "{item}"}
"""


@pytest.mark.slow
@pytest.mark.xdist_group("servers")
def test_attachments_in_a_real_gitea(project, gitea, gitea_repo):
    package, issues = project.build(GITEA), f"repos/{gitea_repo}/issues"
    for title in "ab":
        gitea.post(issues, json={"title": title}).raise_for_status()
    files = {"схема 1.png": PNG * 20_000, "rows.csv": b"\xef\xbb\xbfa;b\r\n\xe9"}
    with package.context(repo=gitea_repo):
        for name, content in files.items():
            with package.context(upload=package.File(name, content)):
                assert not package.drafts.approve_sync(call(package, "attach").draft_id).is_error
        result = package.drafts.approve_sync(call(package, "copy").draft_id)
    assert {file.name: file.content for file in result.files} == files
    copies = gitea.get(f"{issues}/2/assets").json()
    assert {c["name"]: gitea.get(c["browser_download_url"]).content for c in copies} == files
