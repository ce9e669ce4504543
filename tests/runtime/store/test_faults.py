"""Thousands of drafts under random faults, each checked against what the server really got.

The seed fixes the replies, the cancellations and where the outages and kills fall. How they
interleave is up to the machine. TOOLC_TEST_SEED tries another.
"""

import asyncio
import json
import os
import random
import subprocess
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from stores import hang_up, holding

SEED = os.environ.get("TOOLC_TEST_SEED", "1")
DRAFTS = 1000
UNKNOWN = "outcome unknown"
SPEC = """
name: shop
services: {api: {}}
tools:
  order:
    description: Order it.
    args: {n: {type: integer}}
    limits: {per_day: 1000000}
    request: {service: api, post: "/orders/{n}"}
  drop:
    description: Drop it.
    args: {n: {type: integer}}
    request: {service: api, delete: "/orders/{n}"}
"""
# How the server treats a write: how often, and the status that an undisturbed draft must get.
BEHAVIOURS = {
    "accept": (50, "done"),
    "refuse": (10, "failed"),
    "501": (3, "failed"),
    "5xx": (8, UNKNOWN),
    "hang up": (4, UNKNOWN),
    "move": (10, "done"),
    "see other": (8, "done"),
    "sign in": (4, UNKNOWN),
}


class Shop:
    def __init__(self, chance):
        self.ways = chance.choices(
            [*BEHAVIOURS], [share for share, _ in BEHAVIOURS.values()], k=DRAFTS
        )
        self.arrived, self.acted, self.furthest = Counter(), Counter(), 0

    def answer(self, handler):
        _, place, n = handler.seen.path.split("/")
        n, method = int(n), handler.seen.method
        way, chance = self.ways[n], random.Random(f"{SEED} {n}")
        self.furthest = max(self.furthest, n)
        self.arrived[n] += place == "orders"
        time.sleep(chance.random() / 200)

        def redirect(status, to):
            return {"status": status, "headers": {"Location": f"/{to}/{n}"}}

        if place == "login":
            return {"text": "<form>", "content_type": "text/html"}
        if method == "GET":
            return {"json": {}}
        if way in ("refuse", "501"):
            return {"status": 501 if way == "501" else chance.choice([400, 404, 409, 422, 429])}
        if way == "sign in":
            return redirect(302, "login")
        if way == "move" and place == "orders":
            return redirect(chance.choice([301, 307, 308, *[302] * (method == "DELETE")]), "moved")
        self.acted[n] += way in ("accept", "move", "see other") or chance.random() < 0.5
        return {
            "5xx": {"status": chance.choice([500, 502, 503, 504, 524])},
            "hang up": None,
            "see other": redirect(303, "receipt"),
        }.get(way, {"json": {}})


@pytest.fixture
def outage(request, store):
    """Give a function that takes the store away for a moment. PostgreSQL also loses COMMITs."""
    if "://" not in store:

        def lock():
            with holding(store, "BEGIN EXCLUSIVE"):
                time.sleep(0.7)

        return lock
    relay, chance = request.getfixturevalue("relay"), random.Random(SEED)

    def meddle(link, data):
        if b"COMMIT\0" in data and b"UPDATE toolc_drafts" in link.last and chance.random() < 0.01:
            hang_up(link.client)
            time.sleep(chance.choice([0, 0.1, 0.3]))
            return chance.random() < 0.3
        return False

    def go_down():
        relay.meddle = meddle
        relay.go_down()
        time.sleep(0.05)
        relay.is_down = False

    return go_down


def start_approver(name, first):
    script = Path(__file__).with_name("approver.py")
    return subprocess.Popen([sys.executable, script, f"{SEED} {name}", str(first), f"{name}.log"])


def read_journal(name):
    events = defaultdict(set)
    for line in Path(f"{name}.log").read_text().splitlines():
        event, _, id = line.partition(" ")
        events[event].add(id)
    return events


def run_under_faults(shop, outage, chance):
    """Race two processes through the drafts, and kill one of them again and again."""
    faults = [(100 * n + chance.randrange(100), ("kill", "outage")[n % 2]) for n in range(1, 7)]
    steady, victim, killed = start_approver("steady", 0), start_approver(0, 0), 0
    try:
        for position, fault in faults:
            while shop.furthest < position and steady.poll() is None:
                time.sleep(0.005)
            if fault == "outage":
                outage()
                continue
            journal = Path(f"{killed}.log")
            while not (journal.exists() and "succeeded" in journal.read_text()):
                if victim.poll() is not None:
                    break
                time.sleep(0.005)
            victim.kill(), victim.wait()
            killed += 1
            # It begins ahead, so that it has drafts of its own by the time that it is ready.
            victim = start_approver(killed, min(shop.furthest + 100, DRAFTS - 1))
        assert (steady.wait(120), victim.wait(120)) == (0, 0)
    finally:
        steady.kill(), victim.kill()
    return [read_journal(n) for n in range(killed)], [read_journal(n) for n in ("steady", killed)]


@pytest.mark.slow
def test_every_status_is_true_under_random_faults(project, server, store, outage, monkeypatch):
    package, chance = project.build(SPEC), random.Random(SEED)
    shop = Shop(chance)
    server.script(shop.answer)

    async def make_drafts():
        tools = [package.TOOLS[chance.choice(["order", "drop"])] for _ in range(DRAFTS)]
        ids = []
        for first in range(0, DRAFTS, 20):
            calls = [tools[n].call({"n": n}) for n in range(first, first + 20)]
            ids += [result.draft_id for result in await asyncio.gather(*calls)]
        return ids

    ids = asyncio.run(make_drafts())
    project.write("ids.json", json.dumps(ids))
    killed, ended = run_under_faults(shop, outage, chance)
    monkeypatch.setenv("TOOLC_STORE", store)
    statuses = {draft.id: draft.status for draft in asyncio.run(package.drafts.history())}

    cut_off = {id for journal in killed for id in journal["begun"] - journal["settled"]}
    cancelled = {id for journal in killed + ended for id in journal["cancelled"]}
    successes = Counter(id for journal in killed + ended for id in journal["succeeded"])
    untrue = []
    for n, id in enumerate(ids):
        arrived, acted, way = shop.arrived[n], shop.acted[n], shop.ways[n]
        expected = BEHAVIOURS[way][1]
        is_true = {
            "pending": not arrived,
            "done": acted == 1 and expected == "done",
            # A redirect that was cancelled before it was followed has done nothing.
            "failed": arrived and not acted and (expected == "failed" or id in cancelled),
            UNKNOWN: id in cut_off or (arrived and (expected == UNKNOWN or id in cancelled)),
        }[statuses[id]]
        if not is_true or max(arrived, acted) > 1 or successes[id] > acted:
            untrue.append((n, way, statuses[id], arrived, acted, id in cancelled, id in cut_off))
    assert untrue == []
    assert {*statuses.values()} == {"pending", "done", "failed", UNKNOWN}
    assert cancelled and cut_off and successes.total() > DRAFTS / 5
