"""Redaction hides a short secret, and leaves alone the data that only looks like a weak one."""

import random
import string

import pytest

from support import call

GET = "request: {service: api, get: /t}"


def test_a_short_key_leaks_in_no_form(build, server, monkeypatch):
    others = f"""
        sliced: {{description: Get it., {GET}, result: "{{response.key[:4]}}{{response.key[4:]}}"}}
        file: {{description: Get it., request: {{service: api, get: /t, reply: {{format: file}}}}}}
    """
    package, rng = build(GET, others, "auth: {bearer: {env: KEY}}"), random.Random(6)
    for _ in range(20):
        key = (
            "".join(rng.choices(string.ascii_letters, k=rng.randint(3, 5)))
            + f"{rng.randint(10, 99)}"
        )
        monkeypatch.setenv("KEY", key)
        server.script({"json": {"key": key, "link": f"/cb_{key}_1", key: 1}})
        for result in (call(package, name) for name in package.TOOLS):
            assert key not in result.text and not result.files


@pytest.mark.parametrize("login", ["Ab3dE6gH9jK2mN5pQ8:X", "k3y9z7q:", "0f9e8d7c:api_token"])
def test_a_key_that_is_the_users_name_is_redacted(build, server, monkeypatch, login):
    monkeypatch.setenv("LOGIN", login)
    server.script({"status": 401, "json": {"error": f"Bad {login.partition(':')[0]}, iPhone X"}})
    assert call(build(GET, service="auth: {basic: {env: LOGIN}}"), "t").text.endswith(
        "Bad [secret], iPhone X"
    )


@pytest.mark.parametrize("password", ["postgres", "orange", "1234", "X"])
def test_a_weak_password_is_redacted_only_where_it_is_meant(build, server, monkeypatch, password):
    monkeypatch.setenv("LOGIN", f"app:{password}")
    package = build(f'{GET}\ndata: "{{response}}"', service="auth: {basic: {env: LOGIN}}")
    data = {"item": f"A {password} lamp", f"{password}_version": 15, "skill": f"{password}QL"}
    server.script({"json": {**data, "password": password, "url": f"db://bob:{password}@host"}})
    redacted = {"password": "[secret]", "url": "db://bob:[secret]@host"}
    assert call(package, "t").data == data | redacted
