"""Finds the type that each placeholder must have, from what it is compared with or stored in."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from sqlglot import exp

from toolc.runtime.scalars import read_number, shorten
from toolc.runtime.sql.coercion import NUMERIC_TYPES, TIME_TYPES, sql_type
from toolc.runtime.sql.statements import SqlType
from toolc.sql.names import Assignment, Names, Remark, bounds
from toolc.sql.spans import function_name

_EQUALITIES = (exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.NullSafeNEQ, exp.Is, exp.Nullif)
_ORDERINGS = (exp.GT, exp.GTE, exp.LT, exp.LTE)
# These give the value of `this`.
_WRAPPERS = (
    exp.Paren,
    exp.Alias,
    exp.Collate,
    exp.Subquery,
    exp.Any,
    exp.All,
    exp.Nullif,
    exp.Window,
    exp.Filter,
    exp.AnyValue,
)
# These give one of their arguments.
_CHOICES = (exp.Coalesce, exp.Greatest, exp.Least, exp.Min, exp.Max)
_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.IntDiv, exp.Mod, exp.Neg)
_FUNCTION_TYPES = {
    "number": "count|sum|avg|length|abs|round|floor|ceil|boolean|year|month|day|rownumber",
    "text": "lower|upper|trim|concat(ws)?|substring(index)?|left|right|replace|pad|md5|sha2?|hex"
    "|groupconcat|json_unquote",
    "timestamp": "now|sysdate|currenttimestamp|currentdate|localtimestamp",
    "datetime": "utctimestamp|date|tsordstodate|timestamp",
}
# Words in sqlglot's names for MySQL's functions of times, and the ones that it does not know.
_TIME_WORDS = re.compile("date|time|day|week|month|year|hour|minute|second|quarter|^extract")
_TIME_FUNCTIONS = re.compile(
    "(add|sub)(date|time)|time(diff|stampadd|_format)?|to_seconds|weekday|yearweek|microsecond"
)


@dataclass
class Typing:
    # By where a placeholder's literal begins.
    types: dict[int, SqlType] = field(default_factory=dict)
    stored: set[int] = field(default_factory=set)
    # What MySQL would compare, where only the database knows a type.
    compares: list[tuple[SqlType, SqlType]] = field(default_factory=list)


@dataclass(frozen=True)
class _Operand:
    """One of the things that an expression may give."""

    node: exp.Expr
    type: SqlType = ""
    is_placeholder: bool = False
    is_column: bool = False


def find_types(
    tree: exp.Expr, assignments: Sequence[Assignment], names: Names, placeholders: Collection[int]
) -> Typing:
    finder = _Finder(names, placeholders)
    for assignment in assignments:
        finder.store(assignment)
    targets = {id(assignment.target) for assignment in assignments}
    for node in tree.walk():
        if id(node.args.get("this")) not in targets:
            for left, right in _compared(node):
                finder.compare(left, right, isinstance(node, (*_ORDERINGS, exp.Between)))
    for node in tree.walk():
        finder.pass_to(node)
    return finder.typing


def _compared(node: exp.Expr) -> Iterator[tuple[exp.Expr, exp.Expr]]:
    if isinstance(node, (*_EQUALITIES, *_ORDERINGS)):
        yield node.this, node.expression
    elif isinstance(node, exp.In):
        yield from (
            (node.this, item) for item in [*node.expressions, node.args.get("query")] if item
        )
    elif isinstance(node, exp.Between):
        yield from ((node.this, node.args[bound]) for bound in ("low", "high"))
    elif isinstance(node, exp.Case) and node.this:
        yield from ((node.this, branch.this) for branch in node.args["ifs"])
    elif function_name(node) == "field":
        yield from ((node.expressions[0], item) for item in node.expressions[1:])


def _is_shifted(node: exp.Expr) -> bool:
    """Whether it is the time in `this`, moved by an interval."""
    is_sum = isinstance(node, exp.Add | exp.Sub) and isinstance(node.expression, exp.Interval)
    return is_sum or isinstance(node, exp.DateAdd | exp.DateSub)


def _takes_times(node: exp.Expr) -> bool:
    name = function_name(node)
    if isinstance(node, exp.Anonymous):
        return _TIME_FUNCTIONS.fullmatch(name) is not None
    return _TIME_WORDS.search(name) is not None and not name.startswith("strto")


def _row(node: exp.Expr) -> list[exp.Expr]:
    while isinstance(node, exp.Paren | exp.Subquery | exp.Any | exp.All):
        node = node.this
    is_row = isinstance(node, exp.Tuple | exp.Select) or function_name(node) == "row"
    return node.expressions if is_row else [node]


class _Finder:
    def __init__(self, names: Names, placeholders: Collection[int]) -> None:
        self._names, self._placeholders = names, placeholders
        self._is_mysql = names.catalog.dialect == "mysql"
        self.typing = Typing()

    def store(self, assignment: Assignment) -> None:
        table, name = assignment.source.table, assignment.column
        column = self._names.catalog.column(table, name) if isinstance(name, str) else None
        bases = self._names.bases.get(id(assignment.target)) or table.bases
        type: SqlType = [(*base, name) for base in bases] if name != "" else ""
        if column and column.type:
            type = "" if column.kind == "list" else sql_type(column.type)
        self.typing.stored |= self._expect(self._operands(assignment.value), type)

    def compare(self, left: exp.Expr, right: exp.Expr, is_ordering: bool) -> None:
        if len(_row(left)) > 1:
            for pair in zip(_row(left), _row(right), strict=False):
                self.compare(*pair, is_ordering)
            return
        sides = self._operands(left), self._operands(right)
        for own, other in (sides, sides[::-1]):
            typed = sorted((o for o in (*other, *own) if o.type), key=lambda o: not o.is_column)
            # A number that is ordered against a part of some text, as in `right(code, 2) > :n`,
            # is meant as a number.
            if typed and (typed[0].is_column or not is_ordering or typed[0].type != "text"):
                self._expect(own, typed[0].type)
        if self._is_mysql and len(sides[0]) == len(sides[1]) == 1:
            self._check(sides[0][0], sides[1][0])

    def pass_to(self, node: exp.Expr) -> None:
        """Type the arguments of a function or an operator that no comparison has typed."""
        name = function_name(node)
        type: SqlType = ""
        operands = [operand for part in node.iter_expressions() for operand in self._operands(part)]
        types = [operand.type for operand in operands if operand.type]
        if isinstance(node, exp.DPipe | exp.Concat) and self._names.catalog.dialect == "sqlite":
            type = "text"
        elif isinstance(node, exp.Greatest | exp.Least):
            type = types[0] if types else ""
        elif not self._is_mysql:
            # The other databases' functions read an offset themselves.
            return
        elif isinstance(node, exp.Cast):
            type = "datetime" if self._type_of(node) in TIME_TYPES else ""
        elif name == "unix_timestamp" or (name.endswith("diff") and "timestamp" in types):
            type = "timestamp"
        elif _is_shifted(node) or _takes_times(node):
            type = "datetime"
        self._expect(operands, type)

    def _expect(self, operands: list[_Operand], type: SqlType) -> set[int]:
        starts = {o.node.meta["start"] for o in operands if o.is_placeholder and type}
        starts -= self.typing.types.keys()
        self.typing.types |= dict.fromkeys(starts, type)
        return starts

    def _check(self, left: _Operand, right: _Operand) -> None:
        """MySQL compares text with a number by casting it, so that `'7f3a' = 7` and `'VIP' = 0`."""
        if not (left.type and right.type and (left.is_column or right.is_column)):
            return
        # What a function makes of text may well be digits. If it is not, the server warns.
        if any(o.type == "text" and isinstance(o.node, exp.Func) for o in (left, right)):
            return
        if not (isinstance(left.type, str) and isinstance(right.type, str)):
            if left.type not in TIME_TYPES and right.type not in TIME_TYPES:
                self.typing.compares.append((left.type, right.type))
            return
        for text, number in ((left, right), (right, left)):
            if text.type == "text" and number.type in NUMERIC_TYPES:
                words = [self._written(operand.node) for operand in (text, number)]
                message = f"`{words[0]}` is text and `{words[1]}` is a number."
                help = (
                    "MySQL would cast the text, so that '7f3a' equals 7 and any word equals 0."
                    f" To compare them as text, write `concat({words[1]})`."
                )
                self._names.remarks.append(Remark("wrong-type", message, *bounds(text.node), help))

    def _written(self, node: exp.Expr) -> str:
        def named(part: exp.Expr) -> exp.Expr:
            return exp.Var(this=":value") if part.meta.get("start") in self._placeholders else part

        return shorten(node.transform(named).sql("mysql"), 40)

    def _operands(self, node: exp.Expr) -> list[_Operand]:
        inner: Sequence[exp.Expr | None] = self._names.origins(node)
        if isinstance(node, exp.Literal) and node.meta.get("start") in self._placeholders:
            return [_Operand(node, is_placeholder=True)]
        if isinstance(node, _WRAPPERS) or _is_shifted(node):
            inner = [node.this]
        elif isinstance(node, (*_CHOICES, exp.SetOperation)):
            inner = [node.this, node.args.get("expression"), *node.expressions]
        elif isinstance(node, exp.Select):
            inner = node.expressions[:1]
        elif isinstance(node, exp.If):
            inner = [node.args.get("true"), node.args.get("false")]
        elif isinstance(node, exp.Case):
            inner = [*node.args["ifs"], node.args.get("default")]
        if inner:
            return [operand for part in inner if part for operand in self._operands(part)]
        if isinstance(node, exp.Null):
            return []
        return [_Operand(node, self._type_of(node), is_column=isinstance(node, exp.Column))]

    def _type_of(self, node: exp.Expr) -> SqlType:
        if isinstance(node, exp.Column):
            column = self._names.found.get(id(node))
            if column and column.type:
                return "" if column.kind == "list" else sql_type(column.type)
            return [(*base, node.name) for base in self._names.bases.get(id(node), ())]
        if isinstance(node, exp.Literal):
            # Digits in quotes may be meant either way.
            return "number" if node.is_number else "text" if read_number(node.this) is None else ""
        if isinstance(node, exp.Cast):
            written = node.to.sql("mysql")
            return "number" if "SIGNED" in written else sql_type(written)
        if isinstance(node, exp.Boolean) or (isinstance(node, _ARITHMETIC) and self._is_mysql):
            return "number"
        if isinstance(node, exp.JSONExtractScalar) and self._is_mysql:
            return "text"
        name = function_name(node)
        return next((t for t, form in _FUNCTION_TYPES.items() if re.fullmatch(form, name)), "")
