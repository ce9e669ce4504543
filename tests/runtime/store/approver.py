"""Approves drafts and cancels some on the way: `python approver.py SEED FIRST JOURNAL`.

The journal says what a kill at any moment would have cut off.
"""

import asyncio
import importlib
import json
import logging
import os
import random
import sys
from pathlib import Path

sys.path.insert(0, os.getcwd())
drafts = importlib.import_module("generated").drafts
database = importlib.import_module("generated.runtime.store.database")
# So that a short outage outlasts a caller's patience.
database.PATIENCE_SECONDS = 0.5

seed, first, journal = sys.argv[1], int(sys.argv[2]), os.open(sys.argv[3], os.O_WRONLY | os.O_CREAT)
ended = set()


def note(event, id):
    os.write(journal, f"{event} {id}\n".encode())


def note_settled():
    unstored = " ".join(job.fact for job in database.open_store()._jobs.copy())
    for id in [id for id in ended if id not in unstored]:
        ended.remove(id)
        note("settled", id)


async def approve(id):
    chance = random.Random(f"{seed} {id}")
    note("begun", id)
    approval = asyncio.create_task(drafts.approve(id))
    if chance.random() < 0.3:
        await asyncio.wait([approval], timeout=chance.expovariate(30))
        for _ in range(chance.choice([1, 1, 5])):
            if approval.cancel():
                note("cancelled", id)
            await asyncio.sleep(0)
    await asyncio.wait([approval])
    if not approval.cancelled() and not approval.result().is_error:
        note("succeeded", id)
    ended.add(id)
    note_settled()


async def main():
    ids = iter(json.loads(Path("ids.json").read_text())[first:])

    async def work():
        for id in ids:
            await approve(id)

    await asyncio.gather(*(work() for _ in range(6)))


logging.disable()
asyncio.run(main())
