"""Apply DDL to a catalog.

Tables are read from tokens, since only names and types matter here, and sqlglot gives up on a
whole `create table` or `alter table` for one option that it does not know. It does parse views.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise, takewhile

from toolc.diagnostics import Diagnostic, Span
from toolc.sql.analysis import check_statement
from toolc.sql.columns import ColumnReader
from toolc.sql.layouts import DUMP_HELP
from toolc.sql.migrations import split_statements, without_versions
from toolc.sql.tables import Catalog, Column, Table
from toolc.sql.tokens import Cursor, Dialect, Token, outermost, split_at_commas, tokenize

_OBJECTS = "table view index type domain function procedure trigger event sequence schema".split()
_OBJECTS += "database extension rule policy publication role user aggregate statistics".split()
# A temporary table hides its namesake until it is dropped, and no tool ever sees it.
_TEMPORARY = "pg_temp"
_INNER_DDL = re.compile(
    r"(?i)\b(?:alter\s+(?:table|type)|(?:create|drop)\s+(?:\w+\s+){0,3}?(?:table|view|type)"
    r"|create\s+unique\s+index)\b"
)
_CALL = re.compile(r"(?i)\b(?:call|perform|select)\s+(?:[^\s(]+\.)?([^\s(;']+)")
# An `alter table` that changes columns or the key, and whose table is put in at run time.
_BUILT_CHANGE = re.compile(
    r"""(?i)\balter\s+table\s+(?:if\s+exists\s+)?[`"]?(?:%[Is]|['"]\s*(?:\|\||,))[^;]*?"""
    r"\b(?:add|drop|rename|change)\s+(?!constraint|index|key|foreign|unique|not\b|default)(\w*)"
)


class _ComputedName(Exception):
    pass


class _BuiltChange(Exception):
    pass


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
        self._until_commit: list[Table] = []
        # The body of each function and procedure. It changes nothing until it is called.
        self._routines: dict[str, str] = {}
        # The tables that there were before the block that is being read.
        self._before_block: list[Table] = []

    def read(self, file: Span) -> None:
        dialect, self._columns.schema = self.catalog.dialect, ""
        self._columns.text = without_versions(file.text) if dialect == "mysql" else file.text
        for tokens in split_statements(self._columns.text, dialect):
            try:
                if tokens[-1].kind == "unclosed":
                    self._warn(file, tokens[-1], "This is never closed, so the rest goes unread.")
                else:
                    self._apply(Cursor(tokens))
            except IndexError:
                self._warn(file, tokens[0], "This statement of the schema cannot be read.")
            except _BuiltChange:
                message = "This builds an `alter table` as it runs, which toolc cannot follow."
                self._warn(file, tokens[0], message, DUMP_HELP)
            except _ComputedName as name:
                message = "A migration tool fills this in, so toolc cannot know what it names."
                self._warn(file, name.args[0], message, DUMP_HELP)
        self._forget(table for table in self.catalog.tables if table.schema == _TEMPORARY)

    def _forget(self, tables: Iterable[Table]) -> None:
        for table in tables:
            if table in self.catalog.namesakes(table.name):
                self.catalog.remove(table)

    def _warn(self, file: Span, token: Token, message: str, help: str = "") -> None:
        self.catalog.is_open = True
        help = help or "Until it is fixed, a table that the schema does not have is only a warning."
        place = file.within(token.start, token.end)
        self.warnings.append(Diagnostic("unchecked-sql", message, place, help, "warning"))

    def _apply(self, cursor: Cursor) -> None:
        tokens = cursor.rest
        if (verb := cursor.next().key) in ("$", "{"):
            raise _ComputedName(tokens[0])
        opening = set(takewhile(lambda word: word not in _OBJECTS, map(cursor.peek, range(4))))
        is_temporary = bool(opening & {"temp", "temporary"})
        if verb in ("commit", "end", "rollback"):
            self._forget(self._until_commit)
        what = (
            cursor.seek(*_OBJECTS, "tables")
            if verb in ("create", "alter", "drop", "rename")
            else ""
        )
        is_mysql = self.catalog.dialect == "mysql"
        if verb == "create" and what in ("function", "procedure"):
            cursor.take("if not exists")
            name = self._columns.spelt(cursor.dotted()[-1])
            self.catalog.functions.add(name)
            self._routines[name.lower()] = self._text(cursor.rest)
        elif verb in ("call", "do") or (is_mysql and verb in ("set", "prepare")):
            self._run(tokens)
        elif verb == "insert" and cursor.take("into sqlite_schema", "into sqlite_master"):
            # This is how SQLite's `.dump` writes a virtual table.
            self._run(tokens)
        elif verb in ("set", "reset"):
            cursor.take("local", "session")
            if cursor.take("search_path to", "search_path =", "search_path", "schema"):
                self._search(cursor.rest)
        elif verb == "select" and cursor.take("set_config (", "pg_catalog . set_config ("):
            if cursor.next().name == "search_path" and cursor.take(","):
                self._search(list(tokenize(cursor.next().name, "postgresql")))
        elif verb == "create" and what in ("table", "view"):
            self._create(cursor, what, _TEMPORARY if is_temporary else self._columns.schema)
        elif verb == "alter" and what in ("table", "view"):
            self._alter(cursor, what)
        elif verb == "create" and what == "index":
            self._create_index(cursor, "unique" in opening)
        elif verb == "create" and what in ("type", "domain"):
            self._columns.create_type(cursor)
        elif verb == "alter" and what in ("type", "domain"):
            self._columns.alter_type(cursor)
        elif verb == "alter" and what == "index":
            cursor.take("if exists")
            old = self._new(cursor).name
            for indexed in self.catalog.tables if cursor.take("rename to") else ():
                self._columns.rename_key(indexed, old, self._columns.spelt(cursor.rest[0]))
        elif verb == "create" and what == "sequence":
            cursor.take("if not exists")
            self.catalog.sequences.add(self._new(cursor).name)
        elif verb == "rename" and what in ("table", "tables"):
            for pair in map(Cursor, split_at_commas(cursor.rest)):
                if (table := self._find(pair)) and pair.take("to"):
                    self._rename(table, pair)
        elif verb == "drop":
            self._drop(cursor, what.removesuffix("s"), is_temporary)
        elif verb == "select" and cursor.seek("into") and self.catalog.dialect == "postgresql":
            is_temporary = cursor.take("temp", "temporary")
            cursor.take("unlogged")
            cursor.take("table")
            table = replace(self._new(cursor), is_open=True)
            table.schema = _TEMPORARY if is_temporary else table.schema
            self.catalog.add(table)
        elif verb == "select":
            self._run(tokens, is_code=False)

    def _text(self, tokens: Sequence[Token]) -> str:
        return self._columns.text[tokens[0].start : tokens[-1].end] if tokens else ""

    def _search(self, path: Sequence[Token]) -> None:
        """Take the first schema of a search path. `$user` seldom exists, and is then skipped."""
        firsts = [item[0] for item in split_at_commas(path) if item[0].name != "$user"]
        is_known = (
            firsts and firsts[0].key != "default" and not self._columns.is_computed(firsts[0])
        )
        self._columns.schema = self._columns.spelt(firsts[0]) if is_known else ""

    def _called(self, text: str) -> list[str]:
        """Return the body of each routine that some text calls, also through another."""
        bodies = [text]
        for caller in bodies:
            for name in _CALL.findall(caller):
                called = self._routines.get(name.strip('`"').lower())
                if called and called not in bodies:
                    bodies.append(called)
        return bodies[1:]

    def _run(self, tokens: Sequence[Token], is_code: bool = True) -> None:
        """Follow a block of code or some text that is run as SQL, and the routines it calls."""
        outer = self._columns.text
        text = self._text(tokens)
        bodies = [text, *self._called(text)] if is_code else self._called(text)
        self._before_block, self._columns.is_in_block = self.catalog.tables, True
        for body in bodies:
            self._columns.text = body
            self._apply_inner(body)
        self._columns.text, self._columns.is_in_block = outer, False
        if built := [found for body in bodies for found in _BUILT_CHANGE.findall(body)]:
            # Which tables it changes is not sure. Most likely they are those that it names.
            for table in (t for n in re.findall(r"\w+", text) for t in self.catalog.namesakes(n)):
                table.is_open = True
                if "primary" in map(str.lower, built):
                    table.primary_key = []
            raise _BuiltChange

    def _apply_inner(self, body: str) -> None:
        is_built = re.search(r"%[Is]|\|\||concat\(", body, re.IGNORECASE)
        for found in _INNER_DDL.finditer(body):
            inner: list[Token] = []
            for token in tokenize(body, self.catalog.dialect, found.start()):
                if token.key == ";" or token.kind == "unclosed":
                    break
                inner.append(token)
            makes_table = bool(re.fullmatch(r"(?is)create.*(table|view)", found[0]))
            self.catalog.is_open |= bool(is_built) and makes_table
            try:
                self._apply(Cursor(inner))
            except (IndexError, _ComputedName):
                self.catalog.is_open |= makes_table or any(t.key == "rename" for t in inner)
            if is_built and any(token.key in ("add", "rename") for token in inner):
                for table in self.catalog.tables:
                    table.is_open = True

    def _new(self, cursor: Cursor) -> Table:
        parts = cursor.dotted()
        if computed := next(filter(self._columns.is_computed, parts), None):
            raise _ComputedName(computed)
        *schema, name = map(self._columns.spelt, parts)
        is_temporary = self.catalog.dialect == "sqlite" and schema[-1:] == ["temp"]
        return Table(name, schema=_TEMPORARY if is_temporary else schema[-1] if schema else "")

    def _find(self, cursor: Cursor) -> Table | None:
        named = self._new(cursor)
        for table in () if named.schema else self.catalog.namesakes(named.name):
            if table.schema == _TEMPORARY:
                return table
        on_path = self.catalog.find(named.name, named.schema or self._columns.schema)
        return on_path or self.catalog.find(named.name, named.schema)

    def _create(self, cursor: Cursor, what: str, schema: str) -> None:
        may_exist = cursor.take("if not exists") or self._columns.is_in_block
        table = self._new(cursor)
        table.schema = table.schema or schema
        old = self.catalog.find(table.name, table.schema)
        is_there = old and not old.may_be_gone
        if (
            may_exist
            and old
            and is_there
            and (old.schema or "public") == (table.schema or "public")
        ):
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
        options = " ".join(token.key for token in cursor.rest)
        has_keys = self.catalog.dialect == "mysql" or re.search("including (all|indexes)", options)
        if model and has_keys and "excluding indexes" not in options:
            self._columns.copy_keys(table, model)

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
            if self._columns.is_in_block:
                # Only a table that the block itself has made is sure to be gone.
                if what in ("table", "view") and (table := self._find(item)):
                    table.may_be_gone |= not only_temporary
                    self._forget([table] if table not in self._before_block else [])
            elif what == "index":
                name = self._new(item).name
                owner = self._find(item) if item.take("on") else None
                for indexed in [owner] if owner else self.catalog.tables:
                    self._columns.drop_key(indexed, name)
            elif what in ("type", "domain"):
                self._columns.drop_type(item, cascades)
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
        # A key is dropped before its successor is added, in whichever order they are written.
        changes.sort(key=lambda change: not Cursor(change).take("drop primary", "drop constraint"))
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
        elif cursor.take("constraint", "index", "key"):
            old_name, new_name = map(self._columns.spelt, (cursor.rest[0], cursor.rest[-1]))
            self._columns.rename_key(table, old_name, new_name)
        elif cursor.take("to", "as") or not self._columns.is_constraint(cursor):
            self._rename(table, cursor)

    def _rename(self, table: Table, cursor: Cursor) -> None:
        named = self._new(cursor)
        if self._columns.is_in_block:
            table.may_be_gone = True
            table = replace(table, columns=[*table.columns], may_be_gone=False)
        else:
            self.catalog.remove(table)
        table.name, table.schema = named.name, named.schema or table.schema
        self.catalog.add(table)
