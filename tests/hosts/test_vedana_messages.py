"""Vedana's interfaces that leave no mark on their threads."""

import sys
from types import ModuleType, SimpleNamespace

from rich.text import Text

from toolc.runtime.hosts.vedana.messages import can_show, show


def test_the_terminal_shows_markup_in_a_preview_as_it_is(monkeypatch):
    monkeypatch.setitem(sys.modules, "jims_tui", ModuleType("jims_tui"))
    sent = []
    ctx = SimpleNamespace(thread_config={}, outgoing_events=[], send_message=sent.append)
    show(ctx, ["Pay 5[conceal]000[/] EUR"], "Yes?")
    assert [Text.from_markup(text).plain for text in sent] == ["Pay 5[conceal]000[/] EUR\n\nYes?"]


def test_nothing_is_confirmed_in_chatwoot_where_no_preview_arrives(monkeypatch):
    ctx = SimpleNamespace(thread_config={})
    assert can_show(ctx, ["Pay"])
    monkeypatch.setitem(sys.modules, "jims_chatwoot", ModuleType("jims_chatwoot"))
    assert not can_show(ctx, ["Pay"])
