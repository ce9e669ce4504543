"""End-to-end cases: a spec or a document, calls, and what must reach the wire and the model.

`cases/*/NAME.expect.json` goes with `NAME.yaml`, or else with the document `NAME.openapi.yaml`.
"""

import asyncio
import email.policy
import json
from pathlib import Path

import pytest

from toolc.pipeline.importer import imported
from toolc.runtime.validation.constraints import comparable

CASES = sorted(Path(__file__).parent.glob("cases/*/*.expect.json"))


def name_of(case):
    return case.name.removesuffix(".expect.json")


def spec_of(case, project):
    spec = case.with_name(f"{name_of(case)}.yaml")
    if spec.exists():
        return spec
    document = json.dumps(str(case.with_name(f"{name_of(case)}.openapi.yaml")))
    return project.write(
        "spec.yaml", f"services: {{api: {{openapi: {document}, operations: all, confirm: false}}}}"
    )


def by_key(pairs):
    return sorted(map(tuple, pairs), key=lambda pair: pair[0])


def check_request(seen, want):
    assert (seen.method, seen.path) == (want["method"], "/base" + want["path"])
    assert by_key(seen.query) == by_key(want.get("query", []))
    assert want.get("headers", {}).items() <= seen.headers.items()
    if "json" in want:
        assert comparable(seen.json) == comparable(want["json"])
    elif "form" in want:
        assert by_key(seen.form) == by_key(want["form"])
    elif "multipart" in want:
        head = f"Content-Type: {seen.headers['content-type']}\r\n\r\n".encode()
        message = email.message_from_bytes(head + seen.body, policy=email.policy.HTTP)
        parts = {
            p.get_param("name", header="content-disposition"): p.get_payload(decode=True).decode()
            for p in message.iter_parts()
        }
        assert parts == want["multipart"]
    else:
        assert seen.body.decode() == want.get("body", "")


async def run_calls(package, calls, server):
    draft = None
    for step in calls:
        replies = step.get("replies") or [step[key] for key in ("reply",) if key in step]
        server.script(*replies)
        if step.get("reject"):
            assert not (await package.drafts.reject(draft)).is_error
            continue
        if step.get("approve"):
            result = await package.drafts.approve(draft)
        else:
            with package.context(**step.get("context", {})):
                result = await package.TOOLS[step["tool"]].call(step["args"])
            assert bool(result.draft_id) == step.get("draft", False)
            draft = result.draft_id or draft
        wanted = step.get("requests") or ([step["request"]] if step.get("request") else [])
        assert len(server.seen) == len(wanted), result.text
        for seen, want in zip(server.seen, wanted, strict=True):
            check_request(seen, want)
        fails = step.get("request", True) is None or (
            bool(replies) and replies[-1].get("status", 200) >= 400
        )
        assert result.is_error == step.get("error", fails), result.text
        assert result.text == step.get("text", result.text)
        assert [text for text in step.get("text_has", []) if text not in result.text] == []
        assert [text for text in step.get("text_lacks", []) if text in result.text] == []


@pytest.mark.parametrize("form", ["package", pytest.param("single-file", marks=pytest.mark.slow)])
@pytest.mark.parametrize("case", CASES, ids=name_of)
def test_case(case, form, project, server, monkeypatch):
    expect = json.loads(case.read_text())
    output = project.folder / ("generated" if form == "package" else "tools.py")
    option = "-o" if form == "package" else "--single-file"
    built = project.toolc("build", spec_of(case, project), option, output, "--format", "json")
    if want := expect.get("build_error"):
        errors = [found for found in json.loads(built.stdout) if found["severity"] == "error"]
        assert (built.exit_code, output.exists()) == (1, False)
        assert any(
            e["line"] == want["line"] and all(t in e["message"] for t in want["has"])
            for e in errors
        ), errors
        return
    assert built.exit_code == 0, built.output
    for name, value in {**expect.get("env", {}), "API_BASE_URL": f"{server.url}/base"}.items():
        monkeypatch.setenv(name, value)
    with imported(output) as package:
        for name, want in expect.get("tools", {}).items():
            tool = package.TOOLS[name]
            assert sorted(tool.parameters["properties"]) == sorted(want["arguments"])
            assert all(text in tool.description for text in want.get("description_has", []))
        asyncio.run(run_calls(package, expect.get("calls", []), server))
