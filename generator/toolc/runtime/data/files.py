"""The value that keeps its bytes, from step to step and on to the host."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class File:
    name: str
    content: bytes
    content_type: str = ""

    def __post_init__(self) -> None:
        if not isinstance(self.content, bytes):
            raise TypeError(f"A file's content is bytes, not {type(self.content).__name__}.")
        # Hosts and servers save a file under its name, so that can never be a path.
        visible = "".join(filter(str.isprintable, self.name))
        name = re.sub(r'[/\\:*?"<>|]', "_", visible)[-200:].strip(". ")
        object.__setattr__(self, "name", name or "file")

    def __repr__(self) -> str:
        # The bytes stay out of logs, and their hash tells files apart for `unique`.
        return f"<File {self.name!r}, {self.size:,} bytes, {hash(self):x}>"

    def __str__(self) -> str:
        return f"Binary data ({self.content_type or 'no type'}, {self.size:,} bytes)."

    @property
    def size(self) -> int:
        return len(self.content)

    def fields(self) -> dict[str, str | int]:
        """Return all of it that an expression or `Result.data` may hold."""
        return {"name": self.name, "content_type": self.content_type, "size": self.size}
