"""toolc beside the floor, FastMCP and openapi-python-client, in one run on Linux.

    python -m benchmarks.peers api.github.com.json --peers path/to/python

That Python needs httpx, fastmcp and openapi-python-client. Times are CPU time, and the least
of several rounds, since whatever else the machine does can only add to them.
"""

import argparse
import asyncio
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

BUILD_ROUNDS = 4
# toolc starts only a little later than the floor, so noise hides the gap in a few rounds.
CLIENT_ROUNDS = 20
REPLY = b'HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: 10\r\n\r\n{"pong":1}'
FIVE = "[issues/get, issues/create, issues/update, issues/list-for-repo, issues/create-comment]"


async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    while line := await reader.readline():
        if line == b"\r\n":
            writer.write(REPLY)
    writer.close()


def start_server() -> str:
    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(asyncio.start_server(answer, "127.0.0.1", 0))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"


def cpu_seconds(*command: str) -> float:
    before = os.times()
    subprocess.run(command, check=True, capture_output=True)
    after = os.times()
    return (
        after.children_user + after.children_system - before.children_user - before.children_system
    )


def build(document: Path, operations: str, timeout: int, output: str) -> float:
    service = (
        f"{{openapi: {json.dumps(str(document))}, operations: {operations}, timeout: {timeout}}}"
    )
    Path("spec.yaml").write_text(f"services: {{api: {service}}}")
    toolc = str(Path(sys.executable).with_name("toolc"))
    return cpu_seconds(toolc, "build", "spec.yaml", "-o", output)


def compare_builds(document: Path, peers: str) -> None:
    Path("peer.yaml").write_text("post_hooks: []")
    peer = (
        "-m",
        "openapi_python_client",
        "generate",
        "--path",
        str(document),
        "--config",
        "peer.yaml",
    )
    rounds = []
    for _ in range(BUILD_ROUNDS):
        for folder in filter(Path.is_dir, Path().iterdir()):
            shutil.rmtree(folder)
        rounds.append(
            {
                "cold build, all operations": build(document, "all", 10, "generated"),
                "rebuild after an edit, all operations": build(document, "all", 11, "generated"),
                "rebuild with nothing changed": build(document, "all", 11, "generated"),
                "five operations": build(document, FIVE, 10, "five"),
                "openapi-python-client": cpu_seconds(peers, *peer),
            }
        )
    for name in rounds[0]:
        print(f"{name:40}{min(times[name] for times in rounds):8.2f} s")


def compare_clients(document: Path, peers: str) -> None:
    client = Path(__file__).with_name("client.py")
    runs: dict[str, list[dict[str, float]]] = {"floor": [], "toolc": [], "fastmcp": []}
    # The first round only fills the bytecode caches.
    for _ in range(CLIENT_ROUNDS + 1):
        for name, figures in runs.items():
            figures.append(json.loads(subprocess.check_output([peers, client, name, document])))
    print(f"\n{'':24}" + "".join(f"{name:>10}" for name in runs))
    for figure in runs["toolc"][0]:
        least = [min(run[figure] for run in each[1:]) for each in runs.values()]
        print(f"{figure:24}" + "".join(f"{value:10.2f}" for value in least))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("document", type=lambda text: Path(text).resolve())
    parser.add_argument("--peers", required=True, type=os.path.abspath)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.update(API_BASE_URL=start_server(), XDG_CACHE_HOME=folder, no_proxy="*")
        os.environ.update(FASTMCP_CHECK_FOR_UPDATES="off", FASTMCP_TELEMETRY_MODE="off")
        compare_builds(options.document, options.peers)
        compare_clients(options.document, options.peers)


if __name__ == "__main__":
    main()
