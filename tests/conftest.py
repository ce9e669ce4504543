import os

import pytest

from support import Server, Workspace


def pytest_sessionfinish(session):
    # CI has everything installed, so a skip there means that something went untested.
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CI") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.fixture
def project(tmp_path, monkeypatch, server):
    """An empty project, whose service `api` is the test's own server."""
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("API_BASE_URL", server.url)
    monkeypatch.setenv("TOOLC_STORE", str(tmp_path / "store.db"))
    monkeypatch.setenv("TOOLC_DEBUG", "1")
    with Workspace(tmp_path) as workspace:
        yield workspace
