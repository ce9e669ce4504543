"""Apply DDL to a catalog.

Tables are read from tokens, since only names and types matter here, and sqlglot gives up on a
whole `create table` or `alter table` for one option that it does not know. It does parse views.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile

from toolc.diagnostics import Diagnostic, Span
from toolc.sql.analysis import check_statement
from toolc.sql.migrations import split_statements, without_versions
from toolc.sql.tables import Catalog, Column, Table, kind_of_type
from toolc.sql.tokens import Cursor, Dialect, Token, outermost, split_at_commas, tokenize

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


_OBJECTS = "table view index type domain function procedure trigger event sequence schema".split()
_OBJECTS += "database extension rule policy publication role user aggregate statistics".split()
# A temporary table hides its namesake until it is dropped, and no tool ever sees it.
_TEMPORARY = "pg_temp"
_INNER_DDL = re.compile(
    r"\b(?:alter\s+table|create\s+(?:\w+\s+){0,3}?(?:table|view))\b", re.IGNORECASE
)


def read_schema(files: Sequence[Span], dialect: Dialect) -> tuple[Catalog, list[Diagnostic]]:
    reader = _Reader(Catalog(dialect))
    for file in files:
        reader.read(file)
    if dialect == "sqlite":
        # It looks a view's `*` up each time, and so sees columns that were added later.
        for table in reader.catalog.tables:
            if table.query and "*" in table.query and table not in reader.named_views:
                reader.derive(table, table.query, [])
    return reader.catalog, reader.warnings


def _key_column(item: Sequence[Token]) -> Token:
    """Return the column in a part of an index, such as `email`, `email(20)` or `lower(email)`."""
    for token, following in pairwise(item):
        if token.kind != "mark" and following.key != "(":
            return item[0] if token.text.isdigit() else token
    return item[0]


class _Reader:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.warnings: list[Diagnostic] = []
        self.named_views: list[Table] = []
        self._columns = ColumnReader(catalog)
        # Where a table with no schema in its name is made.
        self._schema = ""
        self._until_commit: list[Table] = []

    def read(self, file: Span) -> None:
        dialect, self._schema = self.catalog.dialect, ""
        self._columns.text = without_versions(file.text) if dialect == "mysql" else file.text
        for tokens in split_statements(self._columns.text, dialect):
            try:
                if tokens[-1].kind == "unclosed":
                    self._warn(file, tokens[-1], "This is never closed, so the rest goes unread.")
                else:
                    self._apply(Cursor(tokens))
            except IndexError:
                self._warn(file, tokens[0], "This statement of the schema cannot be read.")
        self._forget(table for table in self.catalog.tables if table.schema == _TEMPORARY)

    def _forget(self, tables: Iterable[Table]) -> None:
        for table in tables:
            if table in self.catalog.namesakes(table.name):
                self.catalog.remove(table)

    def _warn(self, file: Span, token: Token, message: str) -> None:
        self.catalog.is_open = True
        help = "Until it is fixed, a table that the schema does not have is only a warning."
        place = file.within(token.start, token.end)
        self.warnings.append(Diagnostic("unchecked-sql", message, place, help, "warning"))

    def _apply(self, cursor: Cursor) -> None:
        verb = cursor.next().key
        opening = set(takewhile(lambda word: word not in _OBJECTS, map(cursor.peek, range(4))))
        is_temporary = bool(opening & {"temp", "temporary"}) and not self._columns.only_adds
        if verb in ("commit", "end", "rollback"):
            self._forget(self._until_commit)
        what = (
            cursor.seek(*_OBJECTS, "tables")
            if verb in ("create", "alter", "drop", "rename")
            else ""
        )
        may_hold_ddl = what == "procedure" or verb in ("set", "prepare")
        if (verb, what) == ("create", "function"):
            self.catalog.functions.add(self._new(Cursor(cursor.rest)).name)
        if verb == "do" or (self.catalog.dialect == "mysql" and may_hold_ddl):
            self._apply_inner(cursor.rest)
        elif verb == "insert" and cursor.take("into sqlite_schema", "into sqlite_master"):
            # This is how SQLite's `.dump` writes a virtual table.
            self._apply_inner(cursor.rest)
        elif verb == "set" and cursor.take("search_path to", "search_path ="):
            self._schema = self._columns.spelt(cursor.next())
        elif verb == "create" and what in ("table", "view"):
            self._create(cursor, what, _TEMPORARY if is_temporary else self._schema)
        elif verb == "alter" and what in ("table", "view"):
            self._alter(cursor, what)
        elif verb == "create" and what == "index":
            self._create_index(cursor, "unique" in opening)
        elif verb == "create" and what in ("type", "domain"):
            name = self._columns.spelt(cursor.dotted()[-1])
            cursor.take("as")
            self.catalog.types[name] = self._columns.kind(cursor.rest)[0]
        elif verb == "create" and what == "sequence":
            cursor.take("if not exists")
            self.catalog.sequences.add(self._new(cursor).name)
        elif verb == "rename" and what in ("table", "tables"):
            for pair in map(Cursor, split_at_commas(cursor.rest)):
                if (table := self._find(pair)) and pair.take("to"):
                    self._rename(table, pair)
        elif verb == "drop" and not self._columns.only_adds:
            self._drop(cursor, what.removesuffix("s"), is_temporary)
        elif verb == "select" and cursor.seek("into") and self.catalog.dialect == "postgresql":
            cursor.take("table")
            self.catalog.add(replace(self._new(cursor), is_open=True))

    def _apply_inner(self, tokens: Sequence[Token]) -> None:
        """Take what a block of code, or text that is run as SQL, may add."""
        outer, dialect = self._columns.text, self.catalog.dialect
        body = outer[tokens[0].start : tokens[-1].end] if tokens else ""
        self._columns.text, self._columns.only_adds = body, True
        for found in _INNER_DDL.finditer(body):
            inner: list[Token] = []
            for token in tokenize(body, dialect, found.start()):
                if token.key == ";" or token.kind == "unclosed":
                    break
                inner.append(token)
            is_built = re.search(r"%[Is]|\|\||concat\(", body, re.IGNORECASE)
            self.catalog.is_open |= bool(is_built) and inner[0].key == "create"
            try:
                self._apply(Cursor(inner))
            except IndexError:
                self.catalog.is_open = True
            if is_built and any(token.key in ("add", "rename") for token in inner):
                for table in self.catalog.tables:
                    table.is_open = True
        self._columns.text, self._columns.only_adds = outer, False

    def _new(self, cursor: Cursor) -> Table:
        *schema, name = map(self._columns.spelt, cursor.dotted())
        is_temporary = self.catalog.dialect == "sqlite" and schema[-1:] == ["temp"]
        return Table(name, schema=_TEMPORARY if is_temporary else schema[-1] if schema else "")

    def _find(self, cursor: Cursor) -> Table | None:
        named = self._new(cursor)
        for table in () if named.schema else self.catalog.namesakes(named.name):
            if table.schema == _TEMPORARY:
                return table
        on_path = self.catalog.find(named.name, named.schema or self._schema)
        return on_path or self.catalog.find(named.name, named.schema)

    def _create(self, cursor: Cursor, what: str, schema: str) -> None:
        may_exist = cursor.take("if not exists") or self._columns.only_adds
        table = self._new(cursor)
        table.schema = table.schema or schema
        old = self.catalog.find(table.name, table.schema)
        if may_exist and old and (old.schema or "public") == (table.schema or "public"):
            return
        if [token.key for token in cursor.rest[-3:]] == ["on", "commit", "drop"]:
            self._until_commit.append(table)
        if cursor.take("partition of"):
            self._inherit(table, self._find(cursor))
        elif cursor.take("like"):
            self._copy(table, cursor)
        elif cursor.take("using", "of"):
            table.is_open = True
        else:
            self._define(table, cursor, what)
        self.catalog.add(table)

    def _define(self, table: Table, cursor: Cursor, what: str) -> None:
        items = cursor.bracketed() if cursor.peek(1) not in ("select", "with") else []
        rest = cursor.rest
        opening = next((t for _, t in outermost(rest) if t.key in ("as", "select")), None)
        if opening and (what == "view" or not items or self.catalog.dialect == "postgresql"):
            query = self._columns.text[
                opening.end if opening.key == "as" else opening.start : rest[-1].end
            ]
            query = re.sub(r"(?i)\swith\s+((no\s+)?data|(\w+\s+)?check\s+option)\s*$", "", query)
            self.derive(table, query, self._columns.names(items))
            table.query = query if what == "view" else None
            if items:
                self.named_views.append(table)
            return
        table.is_open = bool(opening) or (not items and self.catalog.dialect != "postgresql")
        for item in map(Cursor, items):
            if item.take("like"):
                self._copy(table, item)
            else:
                self._columns.add(table, item)
        if cursor.take("inherits"):
            for parent in cursor.bracketed():
                self._inherit(table, self._find(Cursor(parent)))

    def derive(self, table: Table, query: str, names: list[str]) -> None:
        result = check_statement(query, self.catalog).result or Table("", is_open=True)
        given = [] if names and result.is_open else result.columns
        renamed = [replace(column, name=name) for column, name in zip(given, names, strict=False)]
        table.columns = [*renamed, *map(Column, names[len(renamed) :]), *given[len(renamed) :]]
        table.is_open = result.is_open

    def _inherit(self, table: Table, parent: Table | None) -> None:
        table.parents += [parent] if parent else []
        table.is_open |= parent is None or parent.is_open

    def _copy(self, table: Table, cursor: Cursor) -> None:
        model = self._find(cursor)
        table.columns += model.all_columns if model else []
        table.is_open |= model is None or model.is_open

    def _create_index(self, cursor: Cursor, is_unique: bool) -> None:
        cursor.take("concurrently")
        cursor.take("if not exists")
        name = "" if cursor.peek() == "on" else self._new(cursor).name
        cursor.seek("on")
        cursor.take("only")
        table = self._find(cursor)
        method = cursor.next().key if cursor.take("using") else "btree"
        items = cursor.bracketed()
        first = items[0]
        if table and is_unique:
            columns = [self._columns.spelt(_key_column(item)) for item in items]
            table.unique_keys[name or ", ".join(columns)] = columns
        is_plain = [token.key for token in first[1:2]] != ["("] or self.catalog.dialect == "mysql"
        if table and is_plain and method in ("btree", "hash"):
            table.indexes[name or f"({first[0].name})"] = self._columns.spelt(first[0])

    def _drop(self, cursor: Cursor, what: str, only_temporary: bool) -> None:
        cascades = cursor.rest[-1].key == "cascade" and self.catalog.dialect == "postgresql"
        cursor.take("concurrently")
        cursor.take("if exists")
        for item in map(Cursor, split_at_commas(cursor.rest)):
            if what == "index":
                name = self._new(item).name
                for indexed in self.catalog.tables:
                    indexed.indexes.pop(name, None)
                    indexed.unique_keys.pop(name, None)
            elif what == "schema" and cascades:
                name = self._columns.spelt(item.next())
                self._forget(t for t in self.catalog.tables if (t.schema or "public") == name)
            elif what in ("table", "view") and (table := self._find(item)):
                if table.schema == _TEMPORARY or not only_temporary:
                    self._forget([table])
                # What depends on it goes too, but which views do is not known for sure.
                for other in self.catalog.tables if cascades else ():
                    other.is_open |= table in other.parents or table.name in (other.query or "")

    def _alter(self, cursor: Cursor, what: str) -> None:
        cursor.take("if exists")
        cursor.take("only")
        if not (table := self._find(cursor)):
            return
        cursor.take("*")
        if what == "view" and cursor.peek() in ("as", "("):
            self._define(table, cursor, what)
            return
        changes = split_at_commas(cursor.rest)
        if sum(change[0].key in ("rename", "change") for change in changes) > 1:
            # MySQL renames all at once, so that two columns can swap their names.
            written = {self.catalog.key(t.name) for change in changes for t in change}
            table.columns = [
                Column(c.name) if self.catalog.key(c.name) in written else c for c in table.columns
            ]
        for change in map(Cursor, changes):
            if change.take("attach partition") and (child := self._find(change)):
                self._inherit(child, table)
            elif change.take("inherit"):
                self._inherit(table, self._find(change))
            elif change.take("add"):
                self._columns.add_to(table, change)
            elif change.take("set schema"):
                table.schema = self._columns.spelt(change.next())
            elif change.take("rename"):
                self._rename_in(table, change)
            elif change.peek() in ("drop", "alter", "modify", "change"):
                self._columns.change(table, change.next().key, change)

    def _rename_in(self, table: Table, cursor: Cursor) -> None:
        if cursor.take("column") or cursor.peek(1) == "to":
            old = self.catalog.column(table, self._columns.spelt(cursor.next()))
            if old and cursor.take("to"):
                # SQLite renames it in the views too.
                for view in self.catalog.tables if self.catalog.dialect == "sqlite" else ():
                    view.is_open |= old.name.lower() in (view.query or "").lower()
                self._columns.exchange(
                    table, old, replace(old, name=self._columns.spelt(cursor.next()))
                )
        elif cursor.take("to", "as") or not self._columns.is_constraint(cursor):
            self._rename(table, cursor)

    def _rename(self, table: Table, cursor: Cursor) -> None:
        named = self._new(cursor)
        if self._columns.only_adds:
            table = replace(table, columns=[*table.columns])
        else:
            self.catalog.remove(table)
        table.name, table.schema = named.name, named.schema or table.schema
        self.catalog.add(table)
