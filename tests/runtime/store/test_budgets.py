"""What counts against a budget."""

import asyncio

import pytest

from stores import (
    SPEC,
    sql,
    start,
)
from support import call
from toolc.pipeline.importer import runtime_module


@pytest.mark.slow
def test_four_processes_against_a_budget_of_100_make_100_calls(project, server, store):
    project.build(SPEC)
    clock = "import time; real = time.time; noon = 43200 - real() % 86400; time.time = lambda: real() + noon\n"
    children = start(
        clock + "print(sum(not TOOLS['ping'].call_sync().is_error for _ in range(40)))", 4
    )
    assert sum(int(child.communicate()[0]) for child in children) == len(server.seen) == 100


def test_a_refusal_by_one_budget_spends_no_other(project, server, store):
    package = project.build(
        """
        name: a
        services: {api: {limits: {per_day: 3}}}
        tools:
          rare: {description: Do it., limits: {per_day: 1}, steps: [{request: {service: api, get: /}}, {request: {service: api, get: /}}]}
          usual: {description: Do it., request: {service: api, get: /}}
        """
    )
    failed = [call(package, name).is_error for name in ("rare", "rare", "usual", "usual", "usual")]
    assert failed == [False, True, False, False, True]


def test_a_writing_tool_that_ends_early_is_counted(project):
    package = project.build(
        """
        services: {api: {limits: {per_day: 1}}}
        tools:
          t: {description: Do it., steps: [{if: true, result: Not needed.}, {request: {service: api, post: /}}]}
        """
    )
    assert [call(package, "t").is_error for _ in range(2)] == [False, True]


class Clock:
    """Puts a package at a chosen time, where sleeping takes none."""

    def __init__(self, package, now):
        module = runtime_module(package, "environment")
        self.now, environment = now, module.Environment()
        environment.now, environment.sleep = lambda: self.now, self.sleep
        self.running = module.using_environment(environment)

    async def sleep(self, seconds):
        self.now += seconds


MIDNIGHT = 20_000 * 86400


@pytest.mark.parametrize(
    ("unit", "seconds", "when"),
    [
        ("second", 1, "in 1 second, at 00:00:01"),
        ("minute", 60, "in 30 seconds, at 00:01:00"),
        ("hour", 3600, "in 30 minutes, at 01:00:00"),
        ("day", 86400, "in 12 hours, at 00:00:00"),
    ],
)
def test_a_window_is_a_utc_calendar_unit(project, store, unit, seconds, when):
    spec = SPEC.replace("per_day: 100", f"per_{unit}: 1").replace("api: {", "api: {timeout: 0.4, ")
    package = project.build(spec)
    clock = Clock(package, MIDNIGHT + seconds / 2)
    with clock.running:
        call(package, "ping")
        assert call(package, "ping").text.endswith(f"is reached. Try again {when} UTC.")
        clock.now = MIDNIGHT + seconds
        assert "limit" not in call(package, "ping").text


def test_a_wait_that_fits_the_timeout_is_waited(project, server, store):
    package = project.build(SPEC.replace("per_day: 100", "per_minute: 1"))
    clock = Clock(package, MIDNIGHT + 55)
    with clock.running:
        assert [call(package, "ping").is_error for _ in range(3)] == [False, False, True]
    assert (clock.now, len(server.seen)) == (MIDNIGHT + 60, 2)


def test_each_user_has_their_own_budget(project, store):
    package, refused = (
        project.build(SPEC.replace("per_day: 100", "per_day: 1, per: context.user_id")),
        [],
    )
    for user in ("ann", "o'b%s?\\\0", "ann", "o'b%s?\\\0"):
        with package.context(user_id=user):
            refused.append("for this user_id is reached" in call(package, "ping").text)
    assert refused == [False, False, True, True]


def test_drafts_retries_and_invalid_calls_do_not_count(project, server, store):
    package = project.build(SPEC.replace("retry: {attempts: 1}", "limits: {per_day: 1}"))
    server.script({"status": 503}, {"json": 1})
    assert call(package, "order", {"n": 1}).draft_id
    assert call(package, "free", {"unknown": 1}).is_error
    assert not call(package, "free").is_error
    assert (len(server.seen), sql(store, "SELECT used FROM toolc_counters")) == (2, [(1,)])


def test_callers_that_race_for_two_budgets_spend_both_or_neither(project, server, store):
    spec = SPEC.replace("per_day: 100", "per_day: 7")
    package = project.build(spec.replace("api: {", "api: {limits: {per_day: 50}, "))

    async def race():
        return await asyncio.gather(*(package.TOOLS["ping"].call({}) for _ in range(40)))

    assert sum("limit of 7" in result.text for result in asyncio.run(race())) == 33
    assert (len(server.seen), sql(store, "SELECT used FROM toolc_counters")) == (7, [(7,), (7,)])


def test_ended_windows_are_pruned(project, store):
    package = project.build(SPEC)
    clock = Clock(package, MIDNIGHT)
    with clock.running:
        call(package, "ping")
        clock.now += 2 * 86400
        call(package, "ping")
    assert sql(store, "SELECT ends FROM toolc_counters") == [(MIDNIGHT + 3 * 86400,)]
