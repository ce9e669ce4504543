"""A service that is a database."""

import functools
import importlib.util
import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar
from urllib.parse import unquote

from ..call import DEFAULT_TIMEOUT, current_call
from ..environment import world
from ..errors import ToolError
from ..secrets import Secret
from ..store.budgets import Limits
from .pool import SqlConnection

_PASSWORD = re.compile(r"://[^:/@]*:(.+)@|\bpassword *= *'?([^ &']+)")
_INSTALLED: set[str] = set()


@functools.lru_cache(maxsize=64)
def _secrets_in(address: str) -> list[str]:
    password = _PASSWORD.search(address)
    return [address, unquote(password[1] or password[2])] if password else []


@dataclass(frozen=True)
class SqlDatabase(ABC):
    name: str
    # The environment variable that holds its address, or overrides a path from the spec.
    variable: str
    address: Secret | Path
    timeout: float = DEFAULT_TIMEOUT
    max_bytes: int = 10_000_000
    connections: int = 10
    limits: Limits | None = None

    # The module to import, and what to install for it.
    driver: ClassVar[tuple[str, str]]
    # How the dialect says `in ()` and `not in ()`.
    in_nothing: ClassVar[tuple[str, str]]

    @abstractmethod
    def connect(self, address: str, timeout: float) -> SqlConnection:
        """Open a connection, in a thread. Raises `ConnectionError` with words for the model."""

    def located(self) -> str:
        if isinstance(self.address, Path):
            return world().variable(self.variable) or str(self.address)
        address, secrets = self.address.find(), current_call().secrets
        if not address:
            raise ToolError(f"The database `{self.name}` has no address: set {self.address}.")
        for secret in _secrets_in(address):
            secrets.hide(secret)
        return address

    def target(self) -> str:
        return self.located()

    def identity(self) -> list[str]:
        return [self.located()]

    def check_ready(self) -> None:
        self.located()
        module, requirement = self.driver
        if module not in _INSTALLED and world().database is None:
            if importlib.util.find_spec(module) is None:
                raise ToolError(f"`{self.name}` needs a driver: pip install '{requirement}'.")
            _INSTALLED.add(module)
