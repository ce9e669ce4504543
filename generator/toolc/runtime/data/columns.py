"""Column names, for rows from SQL and from CSV."""

from collections.abc import Iterable


def distinct_names(names: Iterable[str]) -> list[str]:
    """Number the columns that share a name, so that none is lost: `id`, `id_2`."""
    names = list(names)
    taken = set(names)
    last_numbers: dict[str, int] = {}
    distinct = []
    for name in names:
        unique = name
        if name in last_numbers:
            while unique in taken:
                last_numbers[name] += 1
                unique = f"{name}_{last_numbers[name]}"
            taken.add(unique)
        else:
            last_numbers[name] = 1
        distinct.append(unique)
    return distinct
