"""Deliver a message whole and unformatted, through whichever interface a thread uses."""

import importlib
import sys
from typing import Any

from ..common import for_markdown, for_telegram

# Telegram starts to refuse a bot's messages when many come at once.
_MOST_TELEGRAM_MESSAGES = 8


def can_show(ctx: Any, previews: list[str]) -> bool:
    # jims-chatwoot delivers no plain message, and leaves no mark on its threads.
    if "jims_chatwoot" in sys.modules and not ctx.thread_config:
        return False
    if not _is_telegram(ctx):
        return True
    return len(for_telegram("\n\n".join(previews))) <= _MOST_TELEGRAM_MESSAGES


def say(ctx: Any, text: str) -> None:
    for message in for_telegram(text) if _is_telegram(ctx) else [_for_terminal(text)]:
        ctx.send_message(message)


def show(ctx: Any, previews: list[str], question: str) -> None:
    earlier = _messages(ctx)
    if _is_telegram(ctx) or _is_terminal():
        say(ctx, "\n\n".join([*previews, question]))
    else:
        ctx.send_message("\n\n".join([*map(for_markdown, previews), question]))
    for event in earlier:
        if _could_hide_what_follows(ctx, event.event_data["content"]):
            ctx.outgoing_events.remove(event)
            ctx.outgoing_events.append(event)


def gather_for_backoffice(ctx: Any) -> None:
    """The backoffice chat shows only the last message of a turn, so that one holds them all."""
    if (ctx.thread_config or {}).get("interface") == "reflex" and len(said := _messages(ctx)) > 1:
        for event in said:
            ctx.outgoing_events.remove(event)
        ctx.send_message("\n\n".join(event.event_data["content"] for event in said))


def _could_hide_what_follows(ctx: Any, text: str) -> bool:
    if _is_telegram(ctx):
        # jims-telegram gives up at the first message that Telegram refuses.
        return for_telegram(text) != [text] or not text.strip()
    # The widget renders a turn's messages as one text, in which a block may have been left open.
    return any(opening in text for opening in ("```", "~~~", "<"))


def _is_terminal() -> bool:
    return "jims_tui" in sys.modules


def _for_terminal(text: str) -> str:
    """jims-tui reads a message as Rich's markup, in which a value could hide what follows it."""
    return importlib.import_module("rich.markup").escape(text) if _is_terminal() else text


def _is_telegram(ctx: Any) -> bool:
    config = ctx.thread_config or {}
    return config.get("interface") == "telegram" or "telegram_user_id" in config


def _messages(ctx: Any) -> list[Any]:
    return [event for event in ctx.outgoing_events if event.event_type == "comm.assistant_message"]
