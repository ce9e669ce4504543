"""Telegram's Bot API on loopback: it reads MarkdownV2 by its published rules, and keeps the text."""

import re
from urllib.parse import parse_qsl

_TOKEN = re.compile(r"\\([\x01-\x7e])|`((?:\\.|[^`\\])+)`|([][_*()~`>#+=|{}.!\\-])|(.)", re.DOTALL)


def displayed(markdown):
    """Return what a reader sees. Any markup but inline code is refused, as it changes the text."""
    text = ""
    for escaped, code, reserved, plain in _TOKEN.findall(markdown):
        if reserved:
            raise ValueError(f"{reserved} is reserved and must be escaped")
        text += escaped or plain or re.sub(r"\\(.)", r"\1", code)
    if not 0 < len(text.strip().encode("utf-16-le")) <= 2 * 4096:
        raise ValueError("the message is empty or too long")
    return text.replace("\u200b", "")


class Telegram:
    """A reply function for `Server`."""

    def __init__(self):
        self.arrived = []

    def __call__(self, handler):
        if not handler.path.endswith("/sendMessage"):
            return {"json": {"ok": True, "result": True}}
        try:
            self.arrived.append(displayed(dict(parse_qsl(handler.seen.body.decode()))["text"]))
        except ValueError as error:
            refusal = {"ok": False, "error_code": 400, "description": f"Bad Request: {error}"}
            return {"status": 400, "json": refusal}
        sent = {"message_id": 1, "date": 0, "chat": {"id": 1, "type": "private"}}
        return {"json": {"ok": True, "result": sent}}
