"""A service that is a database."""

import functools
import importlib.util
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar
from urllib.parse import unquote

from ..call import DEFAULT_TIMEOUT, current_call
from ..environment import environment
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


def refused_option(name: str, address: str, form: str) -> ConnectionError:
    """Name an option that toolc does not take, unless it may be a part of the password."""
    if re.fullmatch(r"[\w.-]{1,40}", name) and re.search(rf"[?&]{re.escape(name)}=[^@]*$", address):
        return ConnectionError(f"its address has the option `{name}`, which is not supported")
    return ConnectionError(f"its address must be {form}")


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

    @abstractmethod
    def target_of(self, address: str) -> str:
        """Raises `ConnectionError` for an address that cannot be read."""

    def target(self) -> str:
        """Say which database this is, in a form that is the same for all of its logins."""
        if environment().database:
            # A test stands in for the database, and may have neither an address nor a driver.
            return self.name
        self._check_driver()
        try:
            return self.target_of(self.located())
        except ConnectionError as error:
            raise ToolError(f"The connection to `{self.name}` failed: {error}.") from None

    def located(self) -> str:
        if isinstance(self.address, Path):
            return environment().variable(self.variable) or str(self.address)
        address, secrets = self.address.find(), current_call().secrets
        if not address:
            error = ToolError(f"The database `{self.name}` has no address: set {self.address}.")
            raise error.logged_as(f"{self.address} is not set", self.name)
        for secret in _secrets_in(address):
            secrets.add(secret)
        return address

    def identity(self) -> list[str]:
        return [self.located()]

    def readiness_checks(self) -> list[Callable[[], object]]:
        return [self.located, self._check_driver]

    def _check_driver(self) -> None:
        module, requirement = self.driver
        if module not in _INSTALLED and environment().database is None:
            if importlib.util.find_spec(module) is None:
                error = ToolError(f"`{self.name}` needs a driver: pip install '{requirement}'.")
                raise error.logged_as(f"{module} is not installed", self.name)
            _INSTALLED.add(module)
