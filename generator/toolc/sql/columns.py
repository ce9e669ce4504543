"""Read the columns, keys and types that DDL defines."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from toolc.sql.migrations import PLACEHOLDER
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
_SWAPPED_UUID = re.compile(r"uuid_to_bin \( uuid \( \) , (1|true) \)")


@dataclass
class ColumnReader:
    catalog: Catalog
    # What the tokens are positions in.
    text: str = ""
    # True inside a block of code, where a statement may or may not run.
    is_in_block: bool = False
    # Where an object with no schema in its name is made.
    schema: str = ""

    def spelt(self, token: Token) -> str:
        return self.catalog.spelt(token.name, token.kind != "word")

    def is_computed(self, token: Token) -> bool:
        """Tell whether a name is filled in later, as in `${prefix}users` or `'log_' || year`."""
        if token.kind != "word":
            return token.kind == "mark" or bool(re.search(rf"{PLACEHOLDER}|^.%[Is].$", token.text))
        return self.text.startswith(("{", "'", "%"), token.end)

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
            if "(" not in keys and "using" in keys:
                self._adopt_index(table, cursor)
            elif "(" in keys and not {"check", "exclude", "fulltext", "spatial"} & {*keys}:
                name = ""
                while cursor.peek() != "(":
                    if (token := cursor.next()).key not in _KEY_WORDS:
                        name = self.spelt(token)
                self._index(table, keys, self.names(cursor.bracketed()), name)
        elif self.is_computed(cursor.rest[0]):
            table.is_open = True
        else:
            column = self._column(cursor)
            if self.catalog.dialect == "mysql" and cursor.seek("invisible"):
                # It can be named, but `*` leaves it out.
                table.is_open = True
                return
            if not self.catalog.column(table, column.name):
                table.columns.append(column)
            rest = [token for _, token in outermost(cursor.rest)]
            keys = [token.key for token in rest]
            if "primary" in keys or "unique" in keys:
                names = [
                    self.spelt(name)
                    for word, name, kind in zip(rest, rest[1:], rest[2:], strict=False)
                    if word.key == "constraint" and kind.key in ("primary", "unique")
                ]
                self._index(table, keys, [column.name], *names[:1])

    def _adopt_index(self, table: Table, cursor: Cursor) -> None:
        """Read `constraint name primary key using index other`."""
        name = self.spelt(cursor.next()) if cursor.take("constraint") else ""
        kind = cursor.peek()
        cursor.seek("index")
        index = self.spelt(cursor.next())
        if columns := table.unique_keys.pop(index, None):
            table.indexes.pop(index, None)
            self._index(table, [kind], columns, name or index)

    def drop_key(self, table: Table, name: str) -> None:
        # PostgreSQL adds a number to a name that it makes up, if that name is taken.
        key = self.catalog.key
        if key(table.primary_key_name) in (key(name), re.sub(r"(?<=_pkey)\d+$", "", name)):
            table.primary_key, table.primary_key_name = [], ""
        if not self.is_in_block:
            table.unique_keys.pop(name, None)
            table.indexes.pop(name, None)

    def copy_keys(self, table: Table, model: Table) -> None:
        if model.primary_key:
            self._index(table, ["primary"], [*model.primary_key])
        for columns in model.unique_keys.values():
            self._index(table, ["unique"], [*columns])
        for column in model.indexes.values():
            self._index(table, [], [column])

    def rename_key(self, table: Table, old: str, new: str) -> None:
        if table.primary_key_name == old:
            table.primary_key_name = new
        if old in table.unique_keys:
            table.unique_keys[new] = table.unique_keys.pop(old)
        if old in table.indexes:
            table.indexes[new] = table.indexes.pop(old)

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
            table.primary_key_name = name or f"{table.name[:58]}_pkey"
            if self.catalog.dialect == "mysql":
                table.primary_key_name = "primary"
            self._fill(table, {*map(self.catalog.key, columns)})
        # Only MySQL makes an index for a foreign key.
        elif "foreign" not in keys or self.catalog.dialect == "mysql":
            table.indexes[f"({columns[0]})"] = columns[0]

    def _column(self, cursor: Cursor) -> Column:
        return self._typed(self.spelt(cursor.next()), cursor.rest)

    def _typed(self, name: str, tokens: Sequence[Token]) -> Column:
        words = {token.key for token in tokens}
        is_filled = words & _FILLING or any("serial" in word for word in words)
        is_swapped = _SWAPPED_UUID.search(" ".join(token.key for token in tokens)) is not None
        column = self.of_type(tokens)
        may_be_null = column.may_be_null and not is_filled
        return replace(column, name=name, may_be_null=may_be_null, is_swapped_uuid=is_swapped)

    def of_type(self, tokens: Sequence[Token]) -> Column:
        """Return a column, as yet with no name, of the type that these tokens begin with."""
        end = next((at for at, t in outermost(tokens) if t.key in _AFTER_TYPE), len(tokens))
        if not end:
            return Column("", may_be_null=True)
        written = " ".join(self.text[tokens[0].start : tokens[end - 1].end].split())
        kind, cursor = kind_of_type(written, self.catalog.dialect), Cursor(tokens[:end])
        values = None
        if cursor.take("enum"):
            values = [self._string(item[-1]) for item in cursor.bracketed()]
        elif kind != "list" and (own := self.catalog.types.get(self.type_name(cursor))):
            # A domain may forbid nulls.
            return replace(own, type=written, may_be_null=False)
        return Column("", kind, written, may_be_null=True, values=values)

    def _string(self, token: Token) -> str:
        text = token.text.lstrip("eE")
        if self.catalog.dialect != "mysql" and text == token.text:
            return token.name
        escapes = {"n": "\n", "t": "\t", "r": "\r"}
        forms = rf"\\(.)|{text[0]}({text[0]})"
        return re.sub(forms, lambda m: m[2] or escapes.get(m[1], m[1]), text[1:-1])

    def type_name(self, cursor: Cursor, is_new: bool = False) -> tuple[str, str]:
        *given, name = map(self.spelt, cursor.dotted())
        own = (given[-1] if given else self.schema or "public", name)
        if is_new or own in self.catalog.types:
            return own
        # The search path is not always known.
        namesakes = [known for known in self.catalog.types if known[1] == name]
        return namesakes[0] if len(namesakes) == 1 else own

    def create_type(self, cursor: Cursor) -> None:
        name = self.type_name(cursor, is_new=True)
        cursor.take("as")
        if not (self.is_in_block and name in self.catalog.types):
            self.catalog.types[name] = self.of_type(cursor.rest)

    def alter_type(self, cursor: Cursor) -> None:
        types, name = self.catalog.types, self.type_name(cursor)
        if name not in types:
            return
        values = types[name].values
        if cursor.take("rename to"):
            types[name[0], self.spelt(cursor.next())] = types.pop(name)
        elif cursor.take("set schema"):
            types[self.spelt(cursor.next()), name[1]] = types.pop(name)
        elif values is not None and cursor.take("rename value"):
            old, new = self._string(cursor.next()), self._string(cursor.rest[-1])
            values[:] = [new if value == old else value for value in values]
        elif values is not None and cursor.take("add value if not exists", "add value"):
            new, at = self._string(cursor.next()), len(values)
            if cursor.rest and (neighbour := self._string(cursor.rest[-1])) in values:
                at = values.index(neighbour) + (cursor.peek() == "after")
            if new not in values:
                values.insert(at, new)

    def drop_type(self, cursor: Cursor, cascades: bool) -> None:
        dropped = self.catalog.types.pop(self.type_name(cursor), None)
        if cascades and dropped and dropped.values:
            for table in self.catalog.tables:
                for column in [c for c in table.columns if c.values is dropped.values]:
                    self.exchange(table, column, None)

    def add_to(self, table: Table, cursor: Cursor) -> None:
        cursor.take("column")
        cursor.take("if not exists")
        for item in cursor.bracketed() or [cursor.rest]:
            self.add(table, Cursor(item))

    def change(self, table: Table, verb: str, cursor: Cursor) -> None:
        if not cursor.take("column") and self.is_constraint(cursor):
            if verb == "drop" and cursor.take("primary key"):
                self.drop_key(table, "primary")
            elif verb == "drop" and cursor.take("constraint", "index", "key"):
                cursor.take("if exists")
                self.drop_key(table, self.spelt(cursor.next()))
            return
        cursor.take("if exists")
        if not (old := self.catalog.column(table, self.spelt(cursor.next()))):
            return
        if verb == "drop":
            self.exchange(table, old, None)
        elif verb in ("change", "modify"):
            new = self._column(cursor) if verb == "change" else self._typed(old.name, cursor.rest)
            self.exchange(table, old, new)
            if keys := [t.key for _, t in outermost(cursor.rest) if t.key in ("primary", "unique")]:
                self._index(table, keys, [new.name])
        elif cursor.take("type", "set data type"):
            new = replace(self.of_type(cursor.rest), name=old.name, may_be_null=old.may_be_null)
            self.exchange(table, old, new)
        elif not self.is_in_block and cursor.peek() in ("set", "add"):
            self.exchange(table, old, replace(old, may_be_null=False))
        elif not self.is_in_block and cursor.take("drop not null"):
            self.exchange(table, old, replace(old, may_be_null=True))

    def exchange(self, table: Table, old: Column, new: Column | None) -> None:
        if self.is_in_block:
            # The statement may not run. So the old name is still let through, and of a column that
            # keeps its name, only that name is sure.
            table.is_open = True
            if new and new.name == old.name:
                new = Column(old.name)
            elif new and self.catalog.column(table, new.name):
                new = None
        table.columns = [kept for c in table.columns if (kept := new if c is old else c)]

        def followed(names: list[str]) -> list[str]:
            is_old = [self.catalog.key(name) == self.catalog.key(old.name) for name in names]
            if new:
                return [new.name if found else n for n, found in zip(names, is_old, strict=True)]
            # MySQL takes a dropped column out of a key. The others drop the whole key.
            if any(is_old) and (self.catalog.dialect != "mysql" or self.is_in_block):
                return []
            return [name for name, found in zip(names, is_old, strict=True) if not found]

        table.primary_key = followed(table.primary_key)
        table.unique_keys = {k: key for k, n in table.unique_keys.items() if (key := followed(n))}
        table.indexes = {k: key[0] for k, n in table.indexes.items() if (key := followed([n]))}
