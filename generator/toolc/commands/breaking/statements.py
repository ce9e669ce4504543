"""Compares two SQL statements, as a catalog words them."""

import re

from toolc.sql.tokens import tokenize, written_columns

# With these, another column can change which rows come back, or their order.
_DEPENDS_ON_COLUMNS = re.compile(r"\bdistinct\b|\b(order|group) by (.*, ?)?\d", re.IGNORECASE)


def only_adds_columns(old: str, new: str) -> bool:
    (was, old_rest), (now, new_rest) = _columns_and_rest(old), _columns_and_rest(new)
    return old_rest == new_rest and was < now and not _DEPENDS_ON_COLUMNS.search(old_rest)


def _columns_and_rest(statement: str) -> tuple[set[str], str]:
    # A catalog names no dialect. Text that this one misreads differs, and so counts as breaking.
    columns = written_columns(list(tokenize(statement, "sqlite")))
    if not columns:
        return set(), statement
    rest = statement[: columns[0][0].start] + statement[columns[-1][-1].end :]
    return {statement[column[0].start : column[-1].end] for column in columns}, rest
