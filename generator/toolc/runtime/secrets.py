"""Secrets, read from a variable, a file or the host's context."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .call import current_call
from .context import supplied_context
from .environment import environment
from .errors import ToolError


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
