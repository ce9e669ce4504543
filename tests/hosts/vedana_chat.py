"""Runs in Vedana's environment: the real app on SQLite, with its graph and data model faked.

Each line of standard input is `[user, [message, ...]]`. The messages are sent at once, and what
the assistant says is printed as one line of JSON.
"""

import asyncio
import json
import sys
import uuid

from first.hosts.vedana import TOOLS, with_tools
from jims_core.db import Base
from second.hosts.vedana import with_tools as with_more_tools
from vedana_core import app as factory
from vedana_core import rag_pipeline
from vedana_core.db import get_async_db_engine
from vedana_core.llm import LLM, Tool


class EmptyKnowledge:
    async def to_text_descr(self):
        return "Nothing."

    async def prompt_templates(self):
        return {}

    async def vector_indices(self):
        return []


def error_when_internals_have_moved():
    kept = LLM.generate_cypher_query_with_tools
    del LLM.generate_cypher_query_with_tools
    try:
        with_tools(rag_pipeline.RagPipeline)
    except RuntimeError as error:
        return str(error)
    finally:
        LLM.generate_cypher_query_with_tools = kept


async def main():
    facts = {
        "real": all(isinstance(tool, Tool) for tool in TOOLS),
        "moved": error_when_internals_have_moved(),
    }
    factory.app.close()
    app = (await factory.make_vedana_app()).jims_app
    app.pipeline = with_more_tools(with_tools(app.pipeline, exclude=["spare"]), search=1)
    app.pipeline.graph = app.pipeline.vts = app.pipeline.data_model = EmptyKnowledge()
    async with get_async_db_engine().begin() as connection:
        await connection.run_sync(Base.metadata.create_all)
    print(json.dumps(facts), flush=True)
    threads = {}
    for line in sys.stdin:
        user, messages = json.loads(line)
        if user not in threads:
            threads[user] = await app.new_thread(user, uuid.uuid4(), {"user_id": user})
        for message in messages:
            await threads[user].store_user_message(uuid.uuid4(), message)
        contexts = [await threads[user].make_context() for _ in messages]
        runs = await asyncio.gather(
            *(threads[user].run_pipeline_with_context(app.pipeline, ctx) for ctx in contexts)
        )
        said = [
            event.event_data["content"]
            for events in runs
            for event in events
            if event.event_type == "comm.assistant_message"
        ]
        print(json.dumps(said), flush=True)


asyncio.run(main())
