"""Every test that takes `store` runs on SQLite and on PostgreSQL."""

import os
import uuid
from contextlib import closing

import pytest

from stores import Relay


@pytest.fixture(params=["sqlite", "postgresql"])
def store(request, project, monkeypatch):
    if request.param == "sqlite":
        yield os.environ["TOOLC_STORE"]
        return
    url = os.environ.get("TOOLC_TEST_POSTGRES") or pytest.skip(
        "TOOLC_TEST_POSTGRES names no server"
    )
    import psycopg

    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(url, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        monkeypatch.setenv("TOOLC_STORE", f"{url.rpartition('/')[0]}/{name}")
        yield os.environ["TOOLC_STORE"]
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def relay(store, monkeypatch):
    with closing(Relay(store)) as running:
        monkeypatch.setenv("TOOLC_STORE", running.url)
        yield running
