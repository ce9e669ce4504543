"""Puts the questions to a model, several at a time."""

import asyncio
import uuid
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from toolc.evaluation.endpoint import Endpoint, NoReply
from toolc.evaluation.questions import Question
from toolc.evaluation.retrieval import Ranking
from toolc.evaluation.scoring import Attempt, Call

_MAX_TURNS = 8
_Item = TypeVar("_Item")
_Done = TypeVar("_Done")


async def several_at_a_time(
    work: Callable[[_Item], Awaitable[_Done]], items: list[_Item], jobs: int
) -> list[_Done]:
    """Give the results in the order of `items`. The first exception stops all the work."""
    done: dict[int, _Done] = {}
    waiting = enumerate(items)

    async def take_turns() -> None:
        for position, item in waiting:
            done[position] = await work(item)

    workers = [asyncio.create_task(take_turns()) for _ in items[:jobs]]
    try:
        await asyncio.gather(*workers)
    finally:
        for worker in workers:
            worker.cancel()
        await asyncio.gather(*workers, return_exceptions=True)
    return [done[position] for position in range(len(items))]


@dataclass
class Conversations:
    package: Any
    endpoint: Endpoint
    system: str
    # With this, a question is offered only that many of the best-fitting tools.
    top: int | None

    def __post_init__(self) -> None:
        tools = self.package.TOOLS
        self._definitions = {name: tool.definition("openai-chat") for name, tool in tools.items()}
        self._ranking = Ranking(tools) if self.top else None

    async def ask_all(
        self, questions: list[Question], jobs: int, on_done: Callable[[], None]
    ) -> list[Attempt]:
        """A question that is listed again is asked again."""
        times = Counter[str]()

        async def ask(question: Question) -> Attempt:
            attempt, repetition = Attempt(), times[question.id]
            times[question.id] += 1
            try:
                await self._ask(question, attempt, repetition)
            except NoReply as error:
                attempt.error = str(error)
            on_done()
            return attempt

        return await several_at_a_time(ask, questions, jobs)

    async def _ask(self, question: Question, attempt: Attempt, repetition: int) -> None:
        offered = list(self._definitions)
        if self._ranking and self.top:
            offered = self._ranking.first(question, self.top)
        tools = [self._definitions[name] for name in offered]
        messages: list[dict[str, Any]] = [{"role": "user", "content": question.ask}]
        if self.system:
            messages.insert(0, {"role": "system", "content": self.system})
        conversation = str(uuid.uuid4())
        for _ in range(_MAX_TURNS):
            reply = await self.endpoint.reply(messages, tools, repetition)
            attempt.prompt_tokens = attempt.prompt_tokens or reply.prompt_tokens
            if not question.answer_contains and any(call.error for call in reply.calls):
                raise NoReply("the reply was cut off before its calls were complete")
            attempt.calls += [call for call in reply.calls if not call.error]
            if not reply.calls:
                attempt.answer = reply.text
            # Only a question about the final answer has any tool run.
            if not (reply.calls and question.answer_contains):
                return
            messages.append(reply.message)
            for call, sent in zip(reply.calls, reply.message["tool_calls"], strict=True):
                with self.package.context(conversation_id=conversation):
                    text = await self._run(call, question, offered)
                messages.append({"role": "tool", "tool_call_id": sent["id"], "content": text})
        raise NoReply(f"the model gave no answer in {_MAX_TURNS} turns")

    async def _run(self, call: Call, question: Question, offered: list[str]) -> str:
        if call.error:
            return call.error
        if call.tool not in offered:
            return f"There is no tool named {call.tool}."
        if call.tool in question.forbidden:
            return f"{call.tool} is not allowed here."
        with self.package.context(**question.context):
            return str(await self.package.TOOLS[call.tool].call(call.arguments))
