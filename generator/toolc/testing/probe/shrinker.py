"""Takes from a test's data whatever it can do without."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

Path = tuple[Any, ...]
# In place of a value, it removes the key.
ABSENT: Any = type("Absent", (), {})()
# In a path, it stands for each item of a list.
_EVERY = object()

_MOST_TRIALS = 600
# Of the data that all trials together go through, so that a huge reply gets fewer of them.
_MOST_CHARACTERS = 5_000_000


def replaced(data: Any, path: Path, value: Any) -> Any:
    """Copy only what lies along the path."""
    if not path:
        return value
    copy, key = data.copy(), path[0]
    if path[1:]:
        copy[key] = replaced(copy[key], path[1:], value)
    elif value is ABSENT:
        copy.pop(key)
    else:
        copy[key] = value
    return copy


def parts(data: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    yield path, data
    if isinstance(data, dict | list):
        for key, item in data.items() if isinstance(data, dict) else enumerate(data):
            yield from parts(item, (*path, key))


def shrunk(
    data: Any, holds: Callable[[Any], bool], likely: Collection[object] = (), alike: bool = False
) -> Any:
    """Remove keys and items while `holds` is true. `likely` are the keys that may well stay.

    With `alike`, a key goes from all the records of a list or from none.
    """
    shrinker = _Shrinker(data, holds, alike)
    keys = [*dict.fromkeys(k for _, part in parts(data) if isinstance(part, dict) for k in part)]
    # A key goes from all records at once, which takes one trial however long their list is.
    shrinker.drop([key for key in keys if key not in likely], _without_keys)
    for key in (key for key in keys if key in likely):
        shrinker.drop([key], _without_keys)
    shrinker.descend(())
    return shrinker.data


@dataclass
class _Shrinker:
    data: Any
    holds: Callable[[Any], bool]
    alike: bool
    tried: set[Path] = field(default_factory=set)
    trials: int = 0
    characters: int = 0

    @property
    def is_spent(self) -> bool:
        return self.trials >= _MOST_TRIALS or self.characters >= _MOST_CHARACTERS

    def drop(self, things: list[Any], without: Callable[[Any, set[Any]], Any]) -> None:
        """Drop them all, or else what can be dropped of each half, the later one first."""
        if not things or self.is_spent:
            return
        smaller = without(self.data, set(things))
        self.trials += 1
        self.characters += len(repr(smaller))
        if self.holds(smaller):
            self.data = smaller
        elif half := len(things) // 2:
            self.drop(things[half:], without)
            self.drop(things[:half], without)

    def descend(self, path: Path) -> None:
        def without(data: Any, keys: set[Any]) -> Any:
            if isinstance(whole := _at(data, path), dict):
                return _without_at(data, place, keys)
            return replaced(data, path, [v for k, v in enumerate(whole) if k not in keys])

        is_shared = self.alike and len(path) > 1 and isinstance(_at(self.data, path), dict)
        place = tuple(_EVERY if is_shared and isinstance(key, int) else key for key in path)
        fresh = [key for key in _keys(_at(self.data, path)) if (*place, key) not in self.tried]
        self.tried.update((*place, key) for key in fresh if is_shared)
        self.drop(fresh, without)
        for key in () if self.is_spent else _keys(_at(self.data, path)):
            self.descend((*path, key))


def _at(data: Any, path: Path) -> Any:
    for key in path:
        data = data[key]
    return data


def _keys(value: Any) -> list[Any]:
    if isinstance(value, list):
        return list(range(len(value)))
    return list(value) if isinstance(value, dict) else []


def _without_at(data: Any, place: Path, keys: set[Any]) -> Any:
    if not place:
        return {k: v for k, v in data.items() if k not in keys} if isinstance(data, dict) else data
    if place[0] is _EVERY and isinstance(data, list):
        return [_without_at(item, place[1:], keys) for item in data]
    if place[0] not in _keys(data):
        return data
    return replaced(data, place[:1], _without_at(data[place[0]], place[1:], keys))


def _without_keys(data: Any, keys: set[Any]) -> Any:
    if isinstance(data, dict):
        return {key: _without_keys(item, keys) for key, item in data.items() if key not in keys}
    return [_without_keys(item, keys) for item in data] if isinstance(data, list) else data
