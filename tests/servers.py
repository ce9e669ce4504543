"""Real Gitea, Meilisearch and Prometheus on loopback, with all their own outbound calls off.

Each function starts one in an empty folder, and gives an httpx client that is signed in to it.
"""

import os
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest

from support import ROOT

GITEA_USER = "ops"
GITEA_SETTINGS = """
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
DISABLE_WEBHOOKS = true
[repository]
DISABLE_MIGRATIONS = true
[api]
; Small pages, so that a few issues are enough to need several.
MAX_RESPONSE_ITEMS = 5
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[mirror]
ENABLED = false
[actions]
ENABLED = false
"""


def wait_until(is_ready, what):
    deadline = time.monotonic() + 120
    while not is_ready():
        assert time.monotonic() < deadline, f"Gave up waiting for {what}."
        time.sleep(0.2)


@contextmanager
def running_gitea(folder):
    """The client's `base_url` ends in `/api/v1/`, and its `token` is that of the user `ops`.

    `ops` has ordinary rights. `admin_token` is for creating other users.
    """
    program, port = _program("gitea"), free_port()
    settings = folder / "custom/conf/app.ini"
    settings.parent.mkdir(parents=True)
    settings.write_text(GITEA_SETTINGS.format(port=port))
    command = [program, "--work-path", folder, "--config", settings]

    def run(words):
        done = subprocess.run(
            [*command, *words.split()], **_place(program, folder), capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def create_user(name, options=""):
        run(
            f"admin user create --username {name} --email {name}@example.com"
            f" --random-password --must-change-password=false {options}"
        )
        return run(f"admin user generate-access-token -u {name} --scopes all --raw").split()[-1]

    run("migrate")
    admin_token, token = create_user("root", "--admin"), create_user(GITEA_USER)
    with _serving([*command, "web"], folder, f"{port}/api/v1", "version", token) as client:
        client.admin_token = admin_token
        yield client


@contextmanager
def running_meilisearch(folder):
    port, key = free_port(), "a-master-key-for-tests"
    command = [_program("meilisearch"), "--http-addr", f"127.0.0.1:{port}", "--master-key", key]
    command += ["--no-analytics", "--env", "production"]
    with _serving(command, folder, port, "health", key) as client:
        yield client


@contextmanager
def running_prometheus(folder, rules):
    """It scrapes nothing and notifies nobody. Its series and alerts come from the `rules`."""
    port = free_port()
    (folder / "rules.yml").write_text(rules)
    (folder / "prometheus.yml").write_text(
        "{global: {evaluation_interval: 1s}, rule_files: [rules.yml]}"
    )
    command = [_program("prometheus"), "--web.listen-address", f"127.0.0.1:{port}"]
    with _serving(command, folder, port, "-/ready") as client:
        yield client


def _program(name):
    path = Path(os.environ.get("TOOLC_TEST_SERVERS") or ROOT / ".envs/servers", "bin", name)
    if not path.is_file():
        pytest.skip(f"There is no {path}: run .ci/servers, or set TOOLC_TEST_SERVERS")
    return path.absolute()


def _place(program, folder):
    # Nothing of the developer's own, such as a proxy or git's settings, reaches a server.
    return {"cwd": folder, "env": {"HOME": str(folder), "PATH": f"{program.parent}:{os.defpath}"}}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def _serving(command, folder, address, probe, token=None):
    log, headers = folder / "server.log", {"Authorization": f"Bearer {token}"} if token else {}
    url = f"http://127.0.0.1:{address}"
    with (
        log.open("w") as output,
        httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False) as client,
        subprocess.Popen(
            command, **_place(command[0], folder), stdout=output, stderr=output
        ) as process,
    ):

        def answers():
            assert process.poll() is None, log.read_text()
            with suppress(httpx.TransportError):
                return client.get(probe).is_success

        try:
            wait_until(answers, command[0].name)
            client.token = token
            yield client
        finally:
            process.kill()
