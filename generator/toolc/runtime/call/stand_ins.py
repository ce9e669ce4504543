"""Values that a spec's test gives in place of steps. Only packages built for tests hold this."""

from typing import Any

from ..data.arguments import plain
from .computing import action
from .gate import Intent
from .state import current_call
from .world import world


def has_stand_in(step: str) -> bool:
    return step in world().stand_ins


@action
async def stand_in(step: str, writes: bool = False) -> Any:
    if writes:
        gate = current_call().gate
        await gate.admit(lambda: Intent(step, {}))
        gate.begin().fate = "done"
    world().watch("stand-in", step)
    return plain(world().stand_ins[step])
