"""Secrets, read from a variable, a file or the host's context."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from .call import DEFAULT_TIMEOUT, current_call
from .context import supplied_context
from .environment import environment
from .errors import ToolError
from .models import plain
from .scalars import dump_json, scalar_text

_T = TypeVar("_T")
_MASKING = ContextVar("toolc_masking", default=False)


@dataclass(frozen=True)
class Secret:
    """Where a secret is kept. It is read afresh for each call."""

    env: str | None = None
    file: str | Path | None = None
    context: str | None = None

    def __str__(self) -> str:
        if self.env:
            return f"the environment variable {self.env}"
        return f"the file {Path(self.file).name}" if self.file else f"context.{self.context}"

    def find(self) -> str:
        """Return the secret, or nothing if it is not set."""
        return environment().secret(self._look_up)

    def _look_up(self) -> str:
        value = ""
        if self.env:
            value = environment().variable(self.env) or ""
        elif self.context:
            value = str(supplied_context(self.context) or "")
        elif self.file:
            with suppress(OSError, ValueError):
                value = Path(self.file).expanduser().read_text("utf-8-sig")
        return value.strip()

    def read(self) -> str:
        if value := self.find():
            current_call().secrets.add(value)
            return value
        raise ToolError(f"A credential is missing: set {self}.").logged_as(f"{self} is not set")


@dataclass(frozen=True)
class StepSecrets:
    """The secrets that a Python step is given. A call checks them as it does a service's."""

    secrets: Sequence[Secret]
    name: str = "a Python step"
    timeout: float = DEFAULT_TIMEOUT
    limits: None = None

    def readiness_checks(self) -> list[Callable[[], object]]:
        return [secret.read for secret in self.secrets]

    def target(self) -> str:
        return ""

    def identity(self) -> list[str]:
        return [secret.find() for secret in self.secrets]


def concealed(compute: Callable[[], Any], name: str, *inputs: Any) -> Any:
    """Compute a value from secrets. `inputs` are what else it is made of."""
    try:
        value = compute()
    except Exception:
        if not environment().signs_in:
            # A test's dummy secret need not have the form that the real one has.
            return Secret().read()
        # Nothing would recognise a part of the secret in the error.
        message = f"`{name}` cannot be worked out. The reason may quote a secret, and is not given."
        raise ToolError(message) from None
    if _MASKING.get():
        mask = hashlib.sha256(dump_json(plain(inputs)).encode(errors="replace")).hexdigest()
        return {mask: mask} if isinstance(value, dict) else mask
    waiting = [value]
    for part in waiting:
        if isinstance(part, dict | list):
            waiting += part.values() if isinstance(part, dict) else part
        elif part is not None and not isinstance(part, bool):
            current_call().secrets.add(scalar_text(part))
    return value


def masked(make: Callable[[], _T]) -> _T:
    """Make a value for a draft to compare, which is the same whatever the secrets are."""
    token = _MASKING.set(True)
    try:
        return make()
    finally:
        _MASKING.reset(token)
