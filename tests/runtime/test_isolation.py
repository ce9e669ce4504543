"""One bad call does not take the others down."""

import asyncio
import os
import sys
import threading

import pytest

from support import call


@pytest.mark.slow
def test_cancelled_calls_leave_no_dead_connections(project, monkeypatch):
    class Answers(asyncio.Protocol):
        def connection_made(self, transport):
            self.transport = transport

        def data_received(self, data):
            if b"/quick" in data:
                self.transport.write(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok")

    package = project.build("""
        services: {api: {timeout: 5}}
        tools:
          never: {description: Get it., request: {service: api, get: /never}}
          quick: {description: Get it., request: {service: api, get: /quick}}
    """)

    async def scene():
        # On the same loop, a cancellation meets every stage of connecting in turn.
        async with await asyncio.get_running_loop().create_server(Answers, "127.0.0.1") as server:
            monkeypatch.setenv(
                "API_BASE_URL", f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
            )
            for number in range(1500):
                task = asyncio.create_task(package.TOOLS["never"].call())
                for _ in range(1 + number % 12):
                    await asyncio.sleep(0)
                task.cancel()
                await asyncio.gather(task, return_exceptions=True)
            return (await package.TOOLS["quick"].call()).text

    assert asyncio.run(scene()) == "ok"


@pytest.mark.parametrize(
    ("reply", "result", "text"),
    [
        ({"text": f"<r>{'<e><id>1</id></e>' * 20_000}</r>", "content_type": "text/xml"}, "{len(response.r.e)}", "20000"),
        ({"json": [{"price": 1.5}] * 20_000}, "", "price"),
    ],
    ids=["XML", "JSON"],
)  # fmt: skip
def test_parsing_and_layout_are_done_off_the_event_loop(project, server, reply, result, text):
    result = result and f', result: "{result}"'
    package = project.build(f"""
        services: {{api: {{timeout: 60}}}}
        tools: {{t: {{description: Get it., request: {{service: api, get: /t}}{result}}}}}
    """)
    calls_on_loop = 0

    def count(frame, event, argument):
        nonlocal calls_on_loop
        calls_on_loop += event == "call" and "generated" in frame.f_code.co_filename

    server.script(reply)
    sys.setprofile(count)
    try:
        answer = call(package, "t").text
    finally:
        sys.setprofile(None)
    assert text in answer
    assert 0 < calls_on_loop < 2000


def test_slow_python_steps_leave_name_look_ups_their_threads(project, server, monkeypatch):
    monkeypatch.setenv("API_BASE_URL", server.url.replace("127.0.0.1", "localhost"))
    project.write(
        "specs/slow.py", "import threading\nGO = threading.Event()\ndef wait():\n    GO.wait(60)\n"
    )
    package = project.build("""
        services: {api: {timeout: 5}}
        tools:
          slow: {description: Get it., steps: [{python: "slow.py:wait"}], result: Done.}
          quick: {description: Get it., request: {service: api, get: /t}, result: Got it.}
    """)

    async def scene():
        count = min(32, os.cpu_count() + 4)
        slow = [asyncio.create_task(package.TOOLS["slow"].call()) for _ in range(count)]
        await asyncio.sleep(0)
        quick = await package.TOOLS["quick"].call()
        sys.modules[f"{package.__name__}.steps.slow"].GO.set()
        return {result.text for result in (quick, *await asyncio.gather(*slow))}

    assert asyncio.run(scene()) == {"Got it.", "Done."}


def test_a_hook_may_make_a_synchronous_call(project):
    package = project.build("""
        tools:
          outer: {description: Get it., result: outer}
          inner: {description: Get it., result: inner}
    """)
    heard = []
    package.on_call(
        lambda event: (
            event.tool_name == "outer" and heard.append(package.TOOLS["inner"].call_sync().text)
        )
    )
    thread = threading.Thread(target=package.TOOLS["outer"].call_sync, daemon=True)
    thread.start()
    thread.join(30)
    assert heard == ["inner"]
