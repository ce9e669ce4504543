import dataclasses
import functools
import gc
import os
import uuid
from importlib.machinery import SourceFileLoader
from types import CodeType

import pytest

from servers import running_gitea
from support import Server, Workspace


def pytest_collection_finish():
    # Each test imports a package of its own, and collecting those at the usual rate is slow.
    gc.freeze()
    gc.set_threshold(50_000, 20, 10)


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


@pytest.fixture(scope="session", autouse=True)
def runtime_compiled_once():
    """Each test imports a copy of the same run-time modules, and compiling was most of its time."""
    compile_afresh, compiled = SourceFileLoader.get_code, {}

    def get_code(loader, name):
        if not name.startswith("toolc_generated_"):
            return compile_afresh(loader, name)
        source = loader.get_data(loader.path)
        if source not in compiled:
            compiled[source] = loader.source_to_code(source, loader.path)
        return moved(compiled[source], loader.path)

    def moved(code, path):
        inner = [moved(c, path) if isinstance(c, CodeType) else c for c in code.co_consts]
        return code.replace(co_filename=path, co_consts=tuple(inner))

    methods = functools.cache(lambda source: compile(source, "<string>", "exec"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(SourceFileLoader, "get_code", get_code)
        # Each copy's dataclasses have their methods compiled from the same text, too.
        run = lambda source, *spaces: exec(methods(source), *spaces)  # noqa: E731
        patch.setattr(dataclasses, "exec", run, raising=False)
        yield


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.fixture(scope="session")
def gitea(tmp_path_factory):
    """A client of a real Gitea. Mark its tests `xdist_group("servers")`, so that one starts."""
    with running_gitea(tmp_path_factory.mktemp("gitea")) as client:
        yield client


@pytest.fixture
def gitea_repo(gitea, project, monkeypatch):
    """A new repository's `owner/name`. GITEA_BASE_URL and GITEA_TOKEN lead to its server."""
    monkeypatch.setenv("GITEA_BASE_URL", str(gitea.base_url))
    monkeypatch.setenv("GITEA_TOKEN", gitea.token)
    wanted = {"name": uuid.uuid4().hex, "auto_init": True, "private": True}
    return gitea.post("user/repos", json=wanted).raise_for_status().json()["full_name"]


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
