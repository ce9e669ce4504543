"""One measured process: start, list every definition, make a call, and then make many.

python client.py floor|toolc|fastmcp DOCUMENT
"""

import asyncio
import json
import os
import re
import sys
import time
from collections.abc import Awaitable, Callable
from importlib import import_module
from pathlib import Path
from typing import Any

CALLS = 1000
Contender = tuple[Callable[[], Awaitable[Any]], list[Any]]


async def floor() -> Contender:
    """The least that any tool needs: pydantic, one model, and a shared httpx client."""
    import httpx
    import pydantic

    model, client = pydantic.create_model("Args", page=(int, 1)), httpx.AsyncClient()
    url = f"{os.environ['API_BASE_URL']}/meta"

    async def call() -> Any:
        model.model_validate({})
        return (await client.get(url)).json()

    return call, []


async def toolc() -> Contender:
    sys.path.insert(0, os.getcwd())
    tools = import_module("generated").TOOLS
    return tools["meta_get"].call, [(t.name, t.description, t.parameters) for t in tools.values()]


async def fastmcp() -> Contender:
    client = import_module("httpx2").AsyncClient(base_url=os.environ["API_BASE_URL"])
    document = json.loads(Path(sys.argv[2]).read_bytes())
    server = import_module("fastmcp").FastMCP.from_openapi(document, client=client)
    tools = await server.list_tools()
    [name] = [tool.name for tool in tools if re.fullmatch(r"meta[\W_]?get", tool.name)]
    return lambda: server.call_tool(name, {}), [
        (t.name, t.description, t.parameters) for t in tools
    ]


async def main() -> None:
    call, definitions = await {"floor": floor, "toolc": toolc, "fastmcp": fastmcp}[sys.argv[1]]()
    if "pong" not in str(await call()):
        raise SystemExit("The call did not reach the server.")
    # `getrusage` would include the peak of the parent process.
    peak = re.findall(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())
    figures = {"start (s)": time.process_time(), "memory (MB)": int(peak[0]) / 1024}
    figures["definitions (kB)"] = len(json.dumps(definitions, separators=(",", ":"))) / 1000

    async def repeat(count: int) -> None:
        for _ in range(count):
            await call()

    for width in (1, 50):
        before = time.process_time()
        await asyncio.gather(*(repeat(CALLS // width) for _ in range(width)))
        figures[f"call, {width} at once (ms)"] = (time.process_time() - before) / CALLS * 1000
    print(json.dumps(figures))


asyncio.run(main())
