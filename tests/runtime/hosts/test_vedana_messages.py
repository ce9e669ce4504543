"""Vedana's interfaces that leave no mark on their threads."""

import sys
from types import ModuleType, SimpleNamespace

import pytest
from rich.text import Text

from toolc.pipeline.importer import runtime_module


@pytest.fixture
def messages(project, monkeypatch):
    """The module, with a stand-in for the one class of Vedana's that its package needs."""
    monkeypatch.setitem(sys.modules, "vedana_core.llm", SimpleNamespace(Tool=object))
    return runtime_module(project.build("name: empty"), "hosts.vedana.messages")


def test_the_terminal_shows_markup_in_a_preview_as_it_is(messages, monkeypatch):
    monkeypatch.setitem(sys.modules, "jims_tui", ModuleType("jims_tui"))
    sent = []
    ctx = SimpleNamespace(thread_config={}, outgoing_events=[], send_message=sent.append)
    messages.show(ctx, ["Pay 5[conceal]000[/] EUR"], "Yes?")
    assert [Text.from_markup(text).plain for text in sent] == ["Pay 5[conceal]000[/] EUR\n\nYes?"]


def test_nothing_is_confirmed_in_chatwoot_where_no_preview_arrives(messages, monkeypatch):
    ctx = SimpleNamespace(thread_config={})
    assert messages.can_show(ctx, ["Pay"])
    monkeypatch.setitem(sys.modules, "jims_chatwoot", ModuleType("jims_chatwoot"))
    assert not messages.can_show(ctx, ["Pay"])
