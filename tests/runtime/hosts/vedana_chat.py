"""Runs in Vedana's environment: the real app on SQLite, with its graph and data model faked.

Each line of standard input is `[user, [message, ...], thread_config]`. The messages are sent at
once, and what the user would see is printed as one line of JSON. A user who is a number writes
through the real jims-telegram. `my_app` is the guide's recipe.
"""

import asyncio
import copy
import itertools
import json
import os
import sys
import uuid
from contextlib import suppress

import my_app
from aiogram import Bot
from aiogram.client.session.aiohttp import AiohttpSession
from aiogram.client.telegram import TelegramAPIServer
from aiogram.exceptions import TelegramBadRequest
from aiogram.types import Message
from jims_core.db import Base
from jims_core.util import load_jims_app, uuid7
from jims_telegram import TelegramController
from mail.hosts.vedana import with_tools as with_mail_tools
from second.hosts.vedana import with_tools as with_more_tools
from talks.hosts.vedana import with_tools as with_talks
from vedana_core import app as factory
from vedana_core import rag_pipeline
from vedana_core.db import get_async_db_engine
from vedana_core.llm import LLM, Tool

from generated import context, drafts
from generated.hosts.vedana import TOOLS, Wording, with_tools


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


def errors_at_start():
    def error(wrap=with_tools, **options):
        try:
            wrap(rag_pipeline.RagPipeline, **options)
        except ValueError as error:
            return str(error)
        return None

    errors = {
        "default": error(),
        "another key": error(trusted_keys=["account"]),
        "secret": error(with_mail_tools, only=["inbox"]),
        "telegram": error(only=["whoami"], trusted_keys=["telegram_user_id"]),
        "optional secret": error(with_mail_tools, only=["news"]),
    }
    os.environ["TOOLC_CONTEXT_USER_ID"] = "robot"
    errors["variable"] = error(only=["whoami"])
    del os.environ["TOOLC_CONTEXT_USER_ID"]
    os.environ["TOOLC_EXCLUDE"] = "inbox"
    errors["excluded"] = error(with_mail_tools, scopes=lambda ctx: [])
    del os.environ["TOOLC_EXCLUDE"]
    return errors


async def outside_a_pipeline():
    tools = {tool.name: tool for tool in TOOLS}
    with context(user_id="lee"):
        who = await tools["whoami"].fn(tools["whoami"].args_cls(n=2))
        await tools["create_ticket"].call('{"subject": "Lamp"}')
    return [who, *(draft.preview for draft in await drafts.pending("lee"))]


async def pipelines_by_interface():
    backoffice = await my_app.vedana_app()
    plain = (await factory.make_vedana_app.__wrapped__()).pipeline
    for pipeline in (plain, backoffice.pipeline):
        pipeline.graph = pipeline.vts = pipeline.data_model = EmptyKnowledge()

    def switching(ctx):
        said = {message["content"] for message in ctx.history}
        return {"user_id": "fixed", "account": "B" if "ja!" in said and "Ja" not in said else "A"}

    async def publish(ctx, file):
        return f"/{ctx.thread_config['interface']}/{file.content.decode()}"

    async def embed(texts):
        return [[1, 0] if "ticket" in text or "kaputt" in text else [0, 1] for text in texts]

    other_model = copy.copy(plain)
    other_model.model = "openai/claude-behind-a-gateway"
    trusting = {"trusted_keys": ["user_id"]}
    wording = Wording(question="Ja?", cancelled="Gut.", yes=["ja"], no=["nein"])
    return {
        None: with_more_tools(with_tools(plain, exclude=["spare"], **trusting), search=1),
        "claude": with_tools(other_model, **trusting),
        "default": with_mail_tools(with_tools(plain, only=["order"]), only=["account"]),
        "meaning": with_tools(plain, search=1, embed=embed, **trusting),
        "api": (await my_app.app()).pipeline,
        "reflex": (await my_app.vedana_app()).pipeline,
        "files": with_more_tools(plain, on_file=publish),
        "scopes": with_talks(
            plain,
            context=lambda ctx: {"user_id": "one for all threads"},
            scopes=lambda ctx: ctx.thread_config["roles"],
        ),
        "own": with_tools(plain, only=["create_*"], context=switching, wording=wording),
    }


async def main():
    facts = {
        "real": all(isinstance(tool, Tool) for tool in TOOLS),
        "moved": error_when_internals_have_moved(),
        "at start": errors_at_start(),
        "own loop": await outside_a_pipeline(),
    }
    factory.app.close()
    pipelines = await pipelines_by_interface()
    telegram = await TelegramController.create(load_jims_app("my_app:app"))
    session = AiohttpSession(api=TelegramAPIServer.from_base(os.environ["TELEGRAM_URL"]))
    telegram.bot = Bot("1:none", session)
    async with get_async_db_engine().begin() as connection:
        await connection.run_sync(Base.metadata.create_all)
    print(json.dumps(facts), flush=True)
    threads, numbers = {}, itertools.count(1)
    for line in sys.stdin:
        user, messages, config = json.loads(line)
        if isinstance(user, int):
            sender = {"id": user, "is_bot": False, "first_name": "T"}
            chat = {"id": user, "type": "private"}
            fields = {"message_id": next(numbers), "date": 0, "chat": chat, "from": sender}
            with suppress(TelegramBadRequest):
                await telegram.handle_message(Message(text=messages[0], **fields))
            print("[]", flush=True)
            continue
        if user not in threads:
            threads[user] = await telegram.app.new_thread(user, uuid.uuid4(), config)
        for message in messages:
            # SQLite's clock ticks once a second, and Vedana then orders messages by their ids.
            await threads[user].store_user_message(uuid7(), message)
        contexts = [await threads[user].make_context() for _ in messages]
        pipeline = pipelines[config.get("interface")]
        runs = await asyncio.gather(
            *(threads[user].run_pipeline_with_context(pipeline, ctx) for ctx in contexts)
        )
        print(json.dumps([[e.event_type, e.event_data] for run in runs for e in run]), flush=True)
    await session.close()


asyncio.run(main())
