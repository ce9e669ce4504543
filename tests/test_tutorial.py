"""Follows the tutorial: saves its files, runs its commands, and compares what they print."""

import os
import re
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support import ROOT

BLOCKS = re.compile(r"(?:Save this as `([^`]+)`:\n\n)?```(\w+)\n(.*?)```", re.DOTALL)


def wait_for(port):
    for _ in range(600):
        with socket.socket() as probe:
            if not probe.connect_ex(("127.0.0.1", port)):
                return
        time.sleep(0.05)


def test_every_command_prints_what_the_page_says(project):
    if not (python := os.environ.get("TOOLC_FRAMEWORKS_PYTHON")):
        pytest.skip("TOOLC_FRAMEWORKS_PYTHON names no Python with the MCP SDK")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    path = os.pathsep.join([*(str(Path(p).parent) for p in (python, sys.executable)), os.defpath])
    env, draft = os.environ | {"PATH": path, "HOME": str(project.folder)}, ""
    page = (ROOT / "docs/tutorial.md").read_text("utf-8").replace("8765", str(port))
    for name, kind, text in BLOCKS.findall(page):
        assert bool(name) != (kind == "console")
        if name:
            project.write(name, text)
        for entry in [] if name else re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
            command, _, expected = entry.partition("\n")
            if command.endswith("&"):
                api = subprocess.Popen(f"exec {command[:-1]}", shell=True, env=env)
                project.callback(api.wait)
                project.callback(api.terminate)
                wait_for(port)
                continue
            said = subprocess.run(
                command.replace("3f2a", draft),
                shell=True,
                env=env,
                text=True,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            ).stdout
            pattern = re.escape(expected).replace(r"\.\.\.", ".*").replace("3f2a", r"(\w{4})")
            found = re.fullmatch(pattern, said)
            assert found, (command, said)
            draft = found[1] if found.groups() else draft
    assert Path("api.log").read_text().count("POST /loans") == 2
