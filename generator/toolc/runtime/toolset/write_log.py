"""What a package's result caches need to know of its writes."""

from ..call.context import supplied_context
from ..call.world import world


class WriteLog:
    def __init__(self) -> None:
        # Part of each cached result's key, so that no result outlives a write.
        self.count = 0
        # When each user's open drafts expire. Another process may carry them out at any time.
        self._drafts: dict[str, dict[str, float]] = {}

    def wrote(self) -> None:
        self.count += 1

    def drafted(self, id: str, seconds: float) -> None:
        now = world().now()
        for user, drafts in list(self._drafts.items()):
            if max(drafts.values(), default=0) < now:
                self._drafts.pop(user, None)
        self.count += 1
        self._drafts.setdefault(str(supplied_context("user_id")), {})[id] = now + seconds

    def decided(self, id: str, owner: str | None) -> None:
        self._drafts.get(str(owner), {}).pop(id, None)

    def has_open_draft(self) -> bool:
        drafts = self._drafts.get(str(supplied_context("user_id")), {})
        return max(list(drafts.values()), default=0) > world().now()
