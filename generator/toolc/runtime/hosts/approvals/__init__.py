"""The approval inbox: a web page on which people approve, reject and resume drafts."""

from .app import Inbox
from .command import run_command
from .sign_in import Person

__all__ = ["Inbox", "Person", "run_command"]
