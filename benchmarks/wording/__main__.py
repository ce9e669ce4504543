"""Asks a small real model to choose among twenty tools, under three wordings of them.

It needs llama.cpp's `llama-server`, and `pip install gguf huggingface_hub` beside toolc[eval].
Every reply is kept in the work folder, so a run that is stopped goes on where it was.
"""

import argparse
import hashlib
import json
import os
import random
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import httpx
from platformdirs import user_cache_path

from benchmarks.wording.figures import tables
from toolc.evaluation.isolation import built
from toolc.loader import read
from toolc.pipeline.build import check
from toolc.settings import Settings

HERE = Path(__file__).parent
ARMS = ("bare", "clean", "improved")
# `toolc improve` remembers replies by address, so the port stays the same from run to run.
PORT = 18917


@contextmanager
def served(program: str, work: Path, threads: int) -> Iterator[str]:
    model, url = work / "granite.gguf", f"http://127.0.0.1:{PORT}"
    if not model.exists():
        from benchmarks.wording.converting import convert

        convert(model)
    options = f"--host 127.0.0.1 --port {PORT} --jinja -np 1 -c 6144 -n 200 -t {threads}"
    with (work / "server.log").open("w") as log:
        command = [program, "-m", str(model), *options.split(), "--device", "none"]
        server = subprocess.Popen(command, stdout=log, stderr=log)
    try:
        while not is_ready(url):
            if server.poll() is not None:
                sys.exit(f"The server stopped. See {log.name}.")
            time.sleep(1)
        yield url
    finally:
        server.terminate()
        server.wait()


def is_ready(url: str) -> bool:
    with suppress(httpx.TransportError):
        return httpx.get(f"{url}/health").is_success
    return False


def improve(url: str, work: Path, only: list[str], target: Path) -> None:
    """Run `toolc improve` on the bare tools, in a folder that holds none of the questions."""
    folder = work / "improving"
    folder.mkdir(exist_ok=True)
    (folder / "pyproject.toml").touch()
    shutil.copy(HERE / "bare.yaml", folder / "shop.yaml")
    options = f"--model granite --base-url {url}/v1 -j 1 --timeout 1800 --rounds 1 --apply"
    command = [str(Path(sys.executable).with_name("toolc")), "improve", "shop.yaml"]
    command += [*options.split(), *(f"--only={name}" for name in only)]
    variables = os.environ | {"XDG_CACHE_HOME": str(work / "cache"), "OPENAI_API_KEY": ""}
    # If it fails, it has said why, and the other arms are still reported.
    if subprocess.run(command, cwd=folder, env=variables, stdout=sys.stderr).returncode == 0:
        shutil.copy(folder / "shop.yaml", target)


def definitions(spec: Path, work: Path) -> list[dict[str, Any]]:
    with built(check(spec, Settings(), work / "unused").project, Settings()) as package:
        return [tool.definition("openai-chat") for tool in package.TOOLS.values()]


def choice(url: str | None, work: Path, tools: list[Any], ask: str) -> tuple[str, int] | None:
    """Give the tool that the reply opens with, and the prompt's length in tokens.

    The reply is cut off after the tool's name, which halves the time.
    """
    chat = {"messages": [{"role": "user", "content": ask}], "tools": tools}
    file = work / "replies" / hashlib.sha256(json.dumps(chat).encode()).hexdigest()
    if not file.exists():
        if url is None:
            return None
        with httpx.Client(base_url=url, timeout=None) as client:
            prompt = client.post("/apply-template", json=chat).raise_for_status().json()["prompt"]
            request = {"prompt": prompt, "temperature": 0, "n_predict": 14, "stop": ['",']}
            reply = client.post("/completion", json=request).raise_for_status().json()
        file.with_suffix(".part").write_text(json.dumps(reply), "utf-8")
        file.with_suffix(".part").replace(file)
    reply = json.loads(file.read_bytes())
    called = re.search(r'\{\s*"name":\s*"([^"]*)', reply["content"])
    return called[1] if called else "none", reply["tokens_evaluated"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.wording", description=__doc__)
    parser.add_argument("--work", type=Path, default=user_cache_path("toolc") / "wording")
    parser.add_argument("--server", default="llama-server", help="the program")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--url", help="use a llama-server that is already running")
    parser.add_argument("--arms", nargs="+", choices=ARMS, default=ARMS)
    parser.add_argument("--only", nargs="+", default=[], help="the tools that improve may reword")
    parser.add_argument("--report", action="store_true", help="only report the replies so far")
    options = parser.parse_args()
    work = options.work.resolve()
    (work / "replies").mkdir(parents=True, exist_ok=True)
    expected = {q.text("ask"): q.text("tool") for q in read(HERE / "questions.yaml")["questions"]}
    # Shuffled, so that a run that is cut short is still a fair sample.
    asks = random.Random(0).sample(list(expected), len(expected))
    chosen: dict[str, dict[str, str]] = {}
    tokens: dict[str, int] = {}
    is_needed = not (options.url or options.report)
    server = (
        served(options.server, work, options.threads) if is_needed else nullcontext(options.url)
    )
    with server as url:
        for arm in options.arms:
            spec = HERE / f"{arm}.yaml"
            if arm == "improved":
                spec = work / f"{'-'.join([arm, *options.only])}.yaml"
            if url and not spec.exists():
                improve(url, work, options.only, spec)
            if not spec.exists():
                continue
            tools, lengths = definitions(spec, work), []
            for ask in asks:
                if found := choice(url, work, tools, ask):
                    chosen.setdefault(arm, {})[ask] = found[0]
                    lengths.append(found[1])
                    tokens[arm] = round(sum(lengths) / len(lengths))
                    print(f"{arm} {len(lengths)}/{len(asks)} {found[0]}: {ask}", file=sys.stderr)
    print("\n".join(tables(expected, chosen, tokens)))


if __name__ == "__main__":
    main()
