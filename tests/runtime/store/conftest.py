"""Every test that takes `store` runs on SQLite and on PostgreSQL."""

import os
from contextlib import closing

import pytest

from stores import Relay, scratch_database


@pytest.fixture(params=["sqlite", "postgresql"])
def store(request, project, monkeypatch):
    if request.param == "sqlite":
        yield os.environ["TOOLC_STORE"]
        return
    url = os.environ.get("TOOLC_TEST_POSTGRES") or pytest.skip(
        "TOOLC_TEST_POSTGRES names no server"
    )
    with scratch_database(url) as own:
        monkeypatch.setenv("TOOLC_STORE", own)
        yield own


@pytest.fixture
def relay(store, monkeypatch):
    with closing(Relay(store)) as running:
        monkeypatch.setenv("TOOLC_STORE", running.url)
        yield running
