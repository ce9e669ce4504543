"""The one record in which every difference is reported."""

from dataclasses import dataclass
from typing import Literal

Level = Literal["breaking", "compatible", "wording"]


@dataclass(frozen=True)
class Change:
    """`message` holds only our own words, so each format knows which text it has to quote."""

    level: Level
    rule: str
    message: str
    # An argument or a part of one, such as `lines[].sku`.
    path: str | None = None
    old: str | None = None
    new: str | None = None
    tool: str | None = None


def count_breaking(changes: list[Change]) -> int:
    return sum(change.level == "breaking" for change in changes)
