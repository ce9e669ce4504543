"""Turns the model's choices into a table, with paired differences."""

import math
import random
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import combinations

_RESAMPLES = 10_000


def interval(groups: list[list[int]]) -> tuple[float, float]:
    """Give a 95% bootstrap interval for a mean.

    One tool's questions stand or fall together, so whole groups are drawn.
    """
    draw = random.Random(0)
    samples = (draw.choices(groups, k=len(groups)) for _ in range(_RESAMPLES))
    means = sorted(sum(map(sum, sample)) / sum(map(len, sample)) for sample in samples)
    return means[_RESAMPLES // 40], means[-_RESAMPLES // 40]


def sign_test(won: int, lost: int) -> float:
    """Give the two-sided p of McNemar's exact test, which takes questions to be independent."""
    tail = sum(math.comb(won + lost, count) for count in range(min(won, lost) + 1))
    return min(1.0, 2 * tail / (1 << won + lost))


def tables(
    expected: Mapping[str, str], chosen: Mapping[str, Mapping[str, str]], tokens: Mapping[str, int]
) -> Iterator[str]:
    """`chosen` has each arm's choice for the questions that it has answered so far."""
    right = {
        arm: {ask: tool == expected[ask] for ask, tool in choices.items()}
        for arm, choices in chosen.items()
    }
    yield "| Wording | Right choice | Where no tool is needed | Chosen most | Prompt tokens |"
    yield "|---|---|---|---|---|"
    for arm, marks in right.items():
        idle = [mark for ask, mark in marks.items() if expected[ask] == "none"]
        score = f"{sum(marks.values())} of {len(marks)} ({sum(marks.values()) / len(marks):.0%})"
        [(most, times)] = Counter(chosen[arm].values()).most_common(1)
        needless = f"{sum(idle)} of {len(idle)}"
        yield f"| {arm} | {score} | {needless} | `{most}`, {times} times | {tokens[arm]:,} |"
    yield "\n| Pair | Won | Lost | Points | 95% interval | p |\n|---|---|---|---|---|---|"
    for first, second in combinations(right, 2):
        groups: dict[str, list[int]] = {}
        for ask in sorted(right[first].keys() & right[second].keys()):
            groups.setdefault(expected[ask], []).append(right[second][ask] - right[first][ask])
        changes = [change for group in groups.values() for change in group]
        won, lost, (low, high) = changes.count(1), changes.count(-1), interval([*groups.values()])
        points = 100 * (won - lost) / len(changes)
        yield (
            f"| {second} against {first} | {won} | {lost} | {points:+.1f}"
            f" | {100 * low:+.1f} to {100 * high:+.1f} | {sign_test(won, lost):.2g} |"
        )
