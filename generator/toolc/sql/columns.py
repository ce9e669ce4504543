"""Reads the columns and keys of one table, as `create table` and `alter table` give them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from toolc.sql.tables import Catalog, Column, Table, kind_of_type
from toolc.sql.tokens import Cursor, Token, outermost

_CONSTRAINTS = ("constraint", "primary", "unique", "foreign", "check")
_MYSQL_INDEXES = ("key", "index", "fulltext", "spatial")
_KEY_WORDS = (*_CONSTRAINTS, *_MYSQL_INDEXES, "using", "btree", "hash", "nulls", "not", "distinct")
_AFTER_TYPE = frozenset(
    "not null default primary unique references check constraint collate generated as comment"
    " auto_increment using first after".split()
)
# With one of these in its definition, a column is taken to hold a value.
_FILLING = frozenset("not primary default check generated as auto_increment".split())


@dataclass
class ColumnReader:
    catalog: Catalog
    # What the tokens are positions in.
    text: str = ""
    # Inside a block a statement may not run, so nothing is taken away there.
    only_adds: bool = False

    def spelt(self, token: Token) -> str:
        return self.catalog.spelt(token.name, token.kind != "word")

    def names(self, items: Sequence[Sequence[Token]]) -> list[str]:
        return [self.spelt(item[0]) for item in items]

    def is_constraint(self, cursor: Cursor) -> bool:
        word, after = cursor.peek(), cursor.peek(1)
        is_index = self.catalog.dialect == "mysql" and word in (*_MYSQL_INDEXES, "partition")
        is_other = (word, after) in (("exclude", "using"), ("exclude", "("), ("period", "for"))
        return word in _CONSTRAINTS or is_index or is_other

    def add(self, table: Table, cursor: Cursor) -> None:
        words = " ".join(token.key for token in cursor.rest)
        table.replaces_on_conflict |= "on conflict replace" in words and "not null on" not in words
        if self.is_constraint(cursor):
            keys = [token.key for _, token in outermost(cursor.rest)]
            if "check" in keys:
                self._fill(table, {self.catalog.key(self.spelt(token)) for token in cursor.rest})
            if "(" in keys and not {"check", "exclude", "fulltext", "spatial"} & {*keys}:
                name = ""
                while cursor.peek() != "(":
                    if (token := cursor.next()).key not in _KEY_WORDS:
                        name = self.spelt(token)
                self._index(table, keys, self.names(cursor.bracketed()), name)
        else:
            column = self._column(cursor)
            if self.catalog.dialect == "mysql" and cursor.seek("invisible"):
                # It can be named, but `*` leaves it out.
                table.is_open = True
                return
            if not self.catalog.column(table, column.name):
                table.columns.append(column)
            keys = [token.key for _, token in outermost(cursor.rest)]
            if "primary" in keys or "unique" in keys:
                self._index(table, keys, [column.name])

    def _fill(self, table: Table, keys: set[str]) -> None:
        table.columns = [
            replace(column, may_be_null=False) if self.catalog.key(column.name) in keys else column
            for column in table.columns
        ]

    def _index(self, table: Table, keys: Sequence[str], columns: list[str], name: str = "") -> None:
        if "unique" in keys:
            # With no name of its own it has the one that the database would give it.
            is_postgres = self.catalog.dialect == "postgresql"
            made_up = "_".join([table.name, *columns, "key"]) if is_postgres else columns[0]
            while not name and made_up in table.unique_keys:
                made_up += "_2"
            table.unique_keys[name or made_up] = columns
        if "primary" in keys:
            table.primary_key = columns
            self._fill(table, {*map(self.catalog.key, columns)})
        # Only MySQL makes an index for a foreign key.
        elif "foreign" not in keys or self.catalog.dialect == "mysql":
            table.indexes[f"({columns[0]})"] = columns[0]

    def _column(self, cursor: Cursor) -> Column:
        return self._typed(self.spelt(cursor.next()), cursor.rest)

    def _typed(self, name: str, tokens: Sequence[Token]) -> Column:
        words = {token.key for token in tokens}
        is_filled = words & _FILLING or any(w in self.catalog.types or "serial" in w for w in words)
        return Column(name, *self.kind(tokens), may_be_null=not is_filled)

    def kind(self, tokens: Sequence[Token]) -> tuple[str, str]:
        end = next((at for at, t in outermost(tokens) if t.key in _AFTER_TYPE), len(tokens))
        if not end:
            return "any", ""
        written = " ".join(self.text[tokens[0].start : tokens[end - 1].end].split())
        own = self.catalog.types.get(self.spelt(tokens[end - 1]))
        return own or kind_of_type(written, self.catalog.dialect), written

    def add_to(self, table: Table, cursor: Cursor) -> None:
        cursor.take("column")
        cursor.take("if not exists")
        for item in cursor.bracketed() or [cursor.rest]:
            self.add(table, Cursor(item))

    def change(self, table: Table, verb: str, cursor: Cursor) -> None:
        if not cursor.take("column") and self.is_constraint(cursor):
            if verb == "drop" and not self.only_adds:
                for token in cursor.rest[1:]:
                    table.unique_keys.pop(self.spelt(token), None)
            return
        cursor.take("if exists")
        if not (old := self.catalog.column(table, self.spelt(cursor.next()))):
            return
        if verb == "drop":
            self.exchange(table, old, None)
        elif verb == "change":
            self.exchange(table, old, self._column(cursor))
        elif verb == "modify":
            self.exchange(table, old, self._typed(old.name, cursor.rest))
        elif cursor.take("type", "set data type"):
            self.exchange(table, old, Column(old.name, *self.kind(cursor.rest), old.may_be_null))
        elif not self.only_adds and cursor.peek() in ("set", "add"):
            self.exchange(table, old, replace(old, may_be_null=False))
        elif not self.only_adds and cursor.take("drop not null"):
            self.exchange(table, old, replace(old, may_be_null=True))

    def exchange(self, table: Table, old: Column, new: Column | None) -> None:
        if self.only_adds:
            # It may be either now, so what is sure of it is its name alone.
            if new and new.name == old.name:
                table.columns = [Column(c.name) if c == old else c for c in table.columns]
            elif new and not self.catalog.column(table, new.name):
                table.columns.append(new)
            table.is_open = True
            return
        table.columns = [kept for c in table.columns if (kept := new if c is old else c)]
        name = new.name if new else old.name
        table.primary_key = [name if n == old.name else n for n in table.primary_key]
        for columns in table.unique_keys.values():
            columns[:] = [name if n == old.name else n for n in columns]
        table.indexes = {key: name if n == old.name else n for key, n in table.indexes.items()}
