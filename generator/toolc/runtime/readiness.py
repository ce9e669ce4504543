"""Check that an environment can run the tools: their secrets, settings, drivers and store."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from .call import CURRENT_CALL, Call
from .context import acting_as, context
from .errors import StoreError, ToolError
from .settings import read_setting
from .store.database import open_store
from .tool import Tool

_STORE_MESSAGE = "The store cannot be reached: check TOOLC_STORE, and see the log for the cause."


class MissingRequirement(NamedTuple):
    message: str
    # The tools that cannot run without it.
    tools: list[str]


async def missing_requirements(tools: Iterable[Tool]) -> list[MissingRequirement]:
    # Loading a tool's code is slow, so one tool stands for all that need the same things.
    alike: dict[str, list[Tool]] = {}
    for tool in tools:
        alike.setdefault(tool.requirements_key, []).append(tool)
    missing: dict[str, list[str]] = {}
    needing_store = []
    for group in alike.values():
        names = [tool.name for tool in group]
        for message in _problems(group[0]):
            missing.setdefault(message, []).extend(names)
        if _needs_store(group[0]):
            needing_store += names
    if needing_store:
        try:
            await open_store().transact(lambda connection: None, writes=False)
        except StoreError as error:
            is_general = "host's log" in str(error)
            missing[_STORE_MESSAGE if is_general else str(error)] = needing_store
    return [MissingRequirement(message, sorted(set(names))) for message, names in missing.items()]


def _needs_store(tool: Tool) -> bool:
    handler = tool.runnable.handler()
    has_budget = handler.limits or any(service.limits for service in handler.services)
    return bool(tool.confirm or tool.review_scopes or handler.memory or has_budget)


def _problems(tool: Tool) -> list[str]:
    call, problems = Call(), list[str]()

    def attempt(check: Callable[[], object]) -> None:
        try:
            check()
        except ToolError as error:
            problems.append(str(error))

    def load_setting(name: str) -> None:
        # With a stand-in, what depends on a missing setting is not reported a second time.
        call.settings[name] = "unset"
        call.settings[name] = read_setting(tool.runnable.package.settings[name])

    token = CURRENT_CALL.set(call)
    try:
        # The host supplies these with each call, so they cannot be missing yet.
        later = "supplied later"
        with context(**dict.fromkeys(tool.required_context, later)), acting_as(later):
            for name in tool.runnable.settings:
                attempt(partial(load_setting, name))
            for service in tool.runnable.handler().services:
                for check in service.readiness_checks():
                    attempt(check)
    finally:
        CURRENT_CALL.reset(token)
    return problems
