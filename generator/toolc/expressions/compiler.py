"""Checks an expression's syntax tree and turns it into Python."""

import ast
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import Decimal
from itertools import pairwise

from toolc.diagnostics import Problem, did_you_mean, listed
from toolc.expressions.dataflow import Evaluation, Reference
from toolc.expressions.functions import FUNCTIONS
from toolc.expressions.hints import OTHER_FORMS, OTHER_NAMES, OTHER_VALUES, construct_hint
from toolc.expressions.omission import as_entry, as_item, none_if_missing, with_conditions
from toolc.expressions.operands import Operand, field_shape, read_field
from toolc.expressions.operators import (
    ARITHMETIC,
    arithmetic,
    braced,
    comparison,
    concatenated,
    formatted,
)
from toolc.expressions.parser import MAX_EXPRESSION_CHARS, Source
from toolc.expressions.scope import Binds, Scope, Value
from toolc.expressions.secrets import open_inputs, secret_parts
from toolc.expressions.shapes import (
    ANY,
    BOOLEAN,
    COMPOSED,
    TEXT,
    Shape,
    either,
    list_shape,
    record_shape,
    shape_of_value,
)
from toolc.expressions.usage import VALUE, Usage, field_path, is_null, usages
from toolc.printer import Code, Group, Text, call, flat, list_of, literal, symbols
from toolc.runtime.scalars import in_range, read_number

_LAST_RESORT = "docs/expressions.md lists the functions. For anything else, use a `python` step."
CONSTANTS = {"true": True, "false": False, "null": None}
_SPACE_NOUNS = {
    "args": "argument",
    "context": "context value",
    "tables": "table",
    "secrets": "secret",
    "settings": "setting",
    "memory": "memory value",
}


# A text with one of these may be a piece of markup, JSON, CSV or a URL.
_STRUCTURE = re.compile(r'[<&=?/,;"\n]|^(true|false|null|-?[\d.]+)$')


def compile_expression(source: Source, scope: Scope, usage: Usage = VALUE) -> Operand:
    """Compile an expression, and record in `scope.flow` what it reads."""
    name = source.text.strip()
    # An argument called `from` or `line-code` is no Python name, but alone it can mean only that.
    if name in scope.spaces["args"] and name not in scope.names and name not in CONSTANTS:
        size = len(source.text.encode()) + 1
        tree: ast.expr = ast.Name(name, col_offset=1, end_col_offset=size)
        notes = _Notes({tree: usage}, {tree: scope.read("args", name)}, [tree])
    else:
        tree = source.parse()
        notes = _Notes(usages(tree, usage))
        _Compiler(source, scope, notes, secret=[*secret_parts(tree, source, scope)]).operand(tree)
    (scope.part or scope.flow.text).evaluations.append(_evaluation(tree, source, notes))
    return Operand(notes.values[tree], tree, source)


@dataclass
class _Notes:
    """What is known of each node of one expression."""

    usages: dict[ast.expr, Usage]
    values: dict[ast.expr, Value] = field(default_factory=dict)
    # The nodes that name an argument, or something that is bound outside the expression.
    names: list[ast.expr] = field(default_factory=list)


def _evaluation(tree: ast.expr, source: Source, notes: _Notes) -> Evaluation:
    references, code = [], notes.values[tree].code
    is_repeatable = {"concealed", "random_uuid"}.isdisjoint(symbols(code))
    for node in dict.fromkeys(notes.names):
        if (origin := notes.values[node].source) is None:
            is_repeatable = False
            continue
        path, usage = field_path(node, tree), notes.usages[node]
        written = " ".join(source.written(path).split())
        references.append(
            Reference(origin, written, notes.values[path].code, usage.items, usage.is_printed)
        )
    return Evaluation(" ".join(source.text.split()), code if is_repeatable else None, references)


class _Compiler:
    def __init__(
        self,
        source: Source,
        scope: Scope,
        notes: _Notes,
        loop_names: Collection[str] = (),
        secret: Collection[ast.expr] = (),
    ) -> None:
        self._secret = secret
        self._loop_names = loop_names
        self._notes = notes
        self._source = source
        self._scope = scope

    def operand(self, node: ast.expr) -> Operand:
        return Operand(self._value(node), node, self._source)

    def _value(self, node: ast.expr) -> Value:
        return self._noted(node, self._compiled(node))

    def _noted(self, node: ast.expr, value: Value) -> Value:
        if not (isinstance(node, ast.Name) or node in self._notes.names):
            bare = replace(
                value, source=None, for_usage=None, omitted=None, null=None, sent_as=None
            )
            value = with_conditions(node, bare, self._notes.values)
        self._notes.values[node] = value
        return value

    def _choice(self, node: ast.expr) -> Value:
        """Compile one of several alternatives. If it is written out, it is the author's text."""
        value = self._value(node)
        if isinstance(value.code, Text) and self._source.in_template:
            return as_literal(value)
        return value

    def _compiled(self, node: ast.expr) -> Value:
        match node:
            case _ if node in self._secret:
                return self._concealed(node)
            case ast.Constant(value=str() | int() | float() | None):
                return self._constant(node)
            case ast.Name():
                return self._name(node)
            case ast.Attribute():
                return self._attribute(node)
            case ast.Subscript(slice=ast.Slice() as bounds):
                return self._slice(self.operand(node.value), bounds)
            case ast.Subscript(slice=ast.Constant(value=str()) as key):
                return self._field(node, self._source.string(key), key)
            case ast.Subscript():
                return self._index(node, self.operand(node.value), self.operand(node.slice))
            case ast.BinOp(ast.Constant(str()), ast.Mod()):
                pass
            case ast.BinOp() if isinstance(node.op, ARITHMETIC):
                return arithmetic(self.operand(node.left), node.op, self.operand(node.right))
            case ast.UnaryOp(op=ast.Not()):
                return Value(self._value(node.operand).negated(), BOOLEAN, Binds.NOT)
            case ast.UnaryOp(op=ast.USub()):
                number = self.operand(node.operand).number()
                return Value(("-", number.at_least(Binds.ATOM)), number.shape, Binds.SIGN)
            case ast.UnaryOp(op=ast.UAdd()):
                return self.operand(node.operand).number()
            case ast.Compare():
                pairs = zip(
                    pairwise(map(self.operand, (node.left, *node.comparators))),
                    node.ops,
                    strict=True,
                )
                return _joined([self._compared(node, a, op, b) for (a, b), op in pairs], Binds.AND)
            case ast.BoolOp():
                binds = Binds.AND if isinstance(node.op, ast.And) else Binds.OR
                return _joined([self._choice(value) for value in node.values], binds)
            case ast.IfExp():
                yes, test = self._choice(node.body), self._value(node.test)
                no = self._choice(node.orelse)
                test = self._scope.watched(test, self._source.part(node.test), "choice")
                code = (yes.at_least(Binds.OR), " if ", test.at_least(Binds.OR), " else ", no.code)
                return Value(code, either([yes.shape, no.shape]), Binds.CONDITIONAL)
            case ast.List() | ast.Tuple():
                items = [as_item(self._value(item)) for item in node.elts]
                shape = list_shape(either(item.shape for item in items))
                return Value(list_of(item.code for item in items), shape)
            case ast.Dict():
                return self._dict(node)
            case ast.ListComp() | ast.GeneratorExp() | ast.DictComp():
                return self._comprehension(node)
            case ast.Call():
                return self._call(node)
            case ast.JoinedStr():
                return concatenated([self.operand(part) for part in node.values])
            case ast.FormattedValue(value, _, ast.Constant(str(spec))):
                return formatted(self.operand(value), spec)
        raise self._outside_subset(node, construct_hint(node))

    def _compared(self, node: ast.expr, left: Operand, sign: ast.cmpop, right: Operand) -> Value:
        """In a rule, two values that are both missing must not count as equal."""
        passes_if = self._notes.usages[node].passes_if
        passes_if_equal = isinstance(sign, ast.Eq if passes_if else ast.NotEq)
        may_be_missing = all(
            side.shape.nullable and isinstance(side.node, ast.Attribute | ast.Subscript | ast.Name)
            for side in (left, right)
        )
        is_null_test = is_null(left.node) or is_null(right.node)
        if passes_if is not None and passes_if_equal and may_be_missing and not is_null_test:
            code = call("tested_against", left.code, right.code, left.name)
            left = replace(left, value=Value(code, left.shape))
        return comparison(left, sign, right)

    def _concealed(self, node: ast.expr) -> Value:
        openly = _Compiler(self._source, self._scope, self._notes, self._loop_names)
        inputs = list[Code]()
        value, name = openly._value(node), Text(self._source.written(node))
        for part in open_inputs(node, self._source, self._scope):
            # A loop's variable may have the name of something outside it.
            with suppress(Problem):
                inputs.append(openly._value(part).code)
        code = call("concealed", ("lambda: ", value.code), name, *dict.fromkeys(inputs))
        return Value(code, value.shape)

    def _outside_subset(self, node: ast.expr, help: str = "") -> Problem:
        message = f"`{self._source.written(node)}` is not part of the expression language."
        return self._source.problem(node, "not-allowed", message, help or _LAST_RESORT)

    def _constant(self, node: ast.Constant) -> Value:
        value: object = node.value
        if isinstance(value, str):
            value = self._source.string(node)
        elif isinstance(value, float):
            value = read_number(self._source.written(node).replace("_", "")) or Decimal(0)
        if isinstance(value, int | Decimal) and not (in_range(value) and (value or not node.value)):
            raise self._source.problem(node, "too-large", "This number has too many digits.")
        return Value(literal(value), shape_of_value(value))

    def _name(self, node: ast.Name) -> Value:
        name, scope = self._source.written(node), self._scope
        if name in CONSTANTS:
            return Value(literal(CONSTANTS[name]), shape_of_value(CONSTANTS[name]))
        self._refuse_underscore(name, node, f'Write `args["{name}"]` for such an argument.')
        if name in scope.names or name in scope.spaces["args"]:
            if name not in self._loop_names:
                self._notes.names.append(node)
            return self._checked(scope.read("" if name in scope.names else "args", name), node)
        known = [*scope.names, *scope.spaces["args"]]
        help = f"In scope here: {listed(known, 20)}."
        if owner := next((n for n in ("item", "page") if n in scope.names), None):
            if re.search(rf"\b{re.escape(name)}[.\[]", self._source.text):
                called = "Each entry is" if owner == "item" else "The reply is"
                help += f" {called} called `{owner}` here."
            else:
                help += f" A field is read as `{owner}.{name}`."
        elif name == "secrets":
            help = "Declare each at the top of a spec: `secrets: {password: {env: MY_PASSWORD}}`."
        elif name == "response":
            help += " Under `steps`, a reply is named with `as: response`."
        elif re.search(rf"[=!]= *{re.escape(name)}\b", self._source.text):
            help += f" Text goes in quotes: '{name}'."
        help = OTHER_VALUES.get(name, help)
        if name in scope.spaces:
            help = (
                f"Name one of its entries: {listed(f'{name}.{key}' for key in scope.spaces[name])}."
            )
        known += [
            f"{space}.{key}" for space in ("context", "tables") for key in scope.spaces[space]
        ]
        message = f"Unknown name `{name}`.{did_you_mean(name, known)}"
        raise self._source.problem(node, "unknown-name", message, help)

    def _checked(self, value: Value, node: ast.expr) -> Value:
        """A rule checks the fields behind a name under `let` as it would if it read them itself."""
        usage = self._notes.usages[node]
        if value.for_usage is None or not usage.in_rule:
            return value
        checked = value.for_usage(replace(usage, items=None, is_printed=False))
        if len(flat(checked.code)) > MAX_EXPRESSION_CHARS * 20:
            message = "This rule depends on too many names that depend on one another."
            raise self._source.problem(node, "too-large", message, "Write it as several rules.")
        return replace(value, code=checked.code, binds=checked.binds)

    def _refuse_underscore(self, name: str, node: ast.expr, help: str) -> None:
        if name.startswith("_"):
            message = f"`{name}` is not allowed: a name cannot begin with an underscore."
            raise self._source.problem(node, "not-allowed", message, help)

    def _attribute(self, node: ast.Attribute) -> Value:
        name = self._source.attribute(node)
        self._refuse_underscore(name, node, f'If it is a field of the data, write `["{name}"]`.')
        return self._field(node, name, node)

    def _read(self, node: ast.expr, owner: Operand, key: Code, shape: Shape) -> Value:
        written = Operand(owner.value, node, self._source).written
        return read_field(owner, key, shape, self._notes.usages[node], written)

    def _field(self, node: ast.Attribute | ast.Subscript, name: str, at: ast.expr) -> Value:
        owner_node = node.value
        if (
            isinstance(owner_node, ast.Name)
            and owner_node.id in self._scope.spaces.keys() - self._scope.names
        ):
            space = owner_node.id
            shadowed = space != "args" and space in self._scope.spaces["args"]
            if not shadowed or name in self._scope.spaces[space]:
                if space == "args":
                    self._notes.names.append(node)
                return self._entry(space, name, at)
        owner = self.operand(owner_node)
        try:
            shape = field_shape(owner.shape, name, owner.written)
        except ValueError as error:
            raise self._source.problem(at, "unknown-field", *error.args) from None
        return self._read(node, owner, Text(name), shape)

    def _entry(self, space: str, name: str, at: ast.expr) -> Value:
        entries = self._scope.spaces[space]
        if space == "context" and name in self._scope.secrets:
            message = f"`context.{name}` is a secret, so only `auth` may read it."
            help = f"To send it in a request, declare `secrets: {{{name}: {{context: {name}}}}}`."
            raise self._source.problem(at, "not-allowed", message, help)
        if space == "secrets" and not self._scope.sends:
            message = f"`secrets.{name}` cannot be read here, where the secret could get out."
            help = (
                "A secret may stand only in what a request or `auth` sends, or a Python step takes."
            )
            raise self._source.problem(at, "not-allowed", message, help)
        if name not in entries:
            message = f"There is no {_SPACE_NOUNS[space]} `{name}`.{did_you_mean(name, entries)}"
            help = f"Declared under `{space}`: {listed(entries)}."
            raise self._source.problem(at, "unknown-name", message, help)
        return self._scope.read(space, name)

    def _index(self, node: ast.expr, owner: Operand, key: Operand) -> Value:
        shape = owner.shape
        if shape.kind in ("boolean", "integer", "number"):
            raise owner.mistake("a list or an object")
        if key.shape.kind in ("list", "record"):
            raise key.mistake("a number or text")
        if shape.kind in ("list", "text"):
            key.number()
            if isinstance(key.constant, int) and str(key.constant) in shape.fields:
                found = shape.fields[str(key.constant)]()
            else:
                found = TEXT if shape.kind == "text" else shape.item
            return self._read(node, owner, key.code, found.or_null())
        found = either(get() for get in shape.fields.values()) if shape.closed else ANY
        covered = key.shape.surely("text") and {*(key.shape.values or [None])} <= {*shape.fields}
        return self._read(node, owner, key.code, found if covered else found.or_null())

    def _slice(self, owner: Operand, bounds: ast.Slice) -> Value:
        if owner.shape.kind not in ("any", "list", "text"):
            raise owner.mistake("a list or text")
        ends = [
            self.operand(end).integer() if end else "None" for end in (bounds.lower, bounds.upper)
        ]
        step = [self.operand(bounds.step).integer()] if bounds.step else []
        shape = replace(owner.shape, values=None, fields={})
        return Value(call("sliced", owner.text_or_list(), owner.name, *ends, *step), shape)

    def _dict(self, node: ast.Dict) -> Value:
        entries, fields = [], {}
        for key_node, value_node in zip(node.keys, node.values, strict=True):
            if key_node is None:
                raise self._outside_subset(node, "Combine objects with `merge(a, {'key': 1})`.")
            key, value = self.operand(key_node), as_entry(self._value(value_node))
            entries.append((key.text().code, value))
            fields[key.constant] = value.shape
        named = {key: shape for key, shape in fields.items() if isinstance(key, str)}
        shape = record_shape(named) if len(named) == len(fields) else Shape("record")
        code = object_code([(key, value.code) for key, value in entries])
        may_omit = any(value.omitted for _, value in entries)
        return Value(call("without_omitted", code) if may_omit else code, shape)

    def _comprehension(
        self, node: ast.ListComp | ast.GeneratorExp | ast.DictComp, brackets: str = "[]"
    ) -> Value:
        inner, clauses = self, list[Code]()
        for loop in node.generators:
            source = inner.operand(loop.iter)
            items = source.items()
            # A list that is written out is short, but inside another loop it multiplies the work.
            code = (
                call("as_list", items.code, source.name)
                if inner._loop_names and items is source.value
                else items.code
            )
            scope, variables = inner._scope, []
            entry = items.shape.item
            if isinstance(loop.target, ast.Tuple) and list(entry.fields) == ["key", "value"]:
                code, entry = call("entry_pairs", code), pair_shape(entry)
            targets = self._targets(loop, entry)
            for name, shape in targets.items():
                scope = scope.binding_item(name, shape, source.value)
                variables.append(scope.variable(name))
            names = [*inner._loop_names, *targets]
            inner = _Compiler(self._source, scope, self._notes, names, self._secret)
            clauses.append((f"for {', '.join(variables)} in ", code))
            clauses += [("if ", inner._value(test).at_least(Binds.OR)) for test in loop.ifs]
        if isinstance(node, ast.DictComp):
            key, value = inner.operand(node.key), as_entry(inner._value(node.value))
            code = Group("{", ((key.text().code, ": ", value.code), *clauses), "}", separator="")
            return Value(call("without_omitted", code) if value.omitted else code, Shape("record"))
        item = as_item(inner._value(node.elt))
        code = Group(brackets[0], (item.code, *clauses), brackets[1], separator="")
        return Value(code, list_shape(item.shape))

    def _targets(self, loop: ast.comprehension, item: Shape) -> dict[str, Shape]:
        """Name a loop's item, or each position of a row that `zip` or `enumerate` made."""
        targets, shapes = [loop.target], [item]
        if isinstance(loop.target, ast.Tuple) and item.surely("list") and item.fields:
            targets, shapes = loop.target.elts, [get() for get in item.fields.values()]
        names = [self._source.written(target) for target in targets if isinstance(target, ast.Name)]
        if loop.is_async or not len(targets) == len(set(names)) == len(shapes):
            help = (
                "Loop with one name, or unpack `zip`, `enumerate` or `entries`,"
                " as in `for key, value in entries(record)`."
            )
            raise self._outside_subset(loop.target, help)
        for name, target in zip(names, targets, strict=True):
            self._refuse_underscore(name, target, "Give it a name.")
        return dict(zip(names, shapes, strict=True))

    def _call(self, node: ast.Call) -> Value:
        if isinstance(node.func, ast.Attribute):
            method = self._source.attribute(node.func)
            like = OTHER_NAMES.get(method, method)
            help = OTHER_FORMS.get(method, _LAST_RESORT)
            if like in FUNCTIONS:
                help = f"Use the function `{FUNCTIONS[like].usage}`."
            message = f"`.{method}()` is not allowed: there are no method calls."
            raise self._source.problem(node.func, "not-allowed", message, help)
        name = self._source.written(node.func)
        if name not in FUNCTIONS:
            hint = did_you_mean(OTHER_NAMES.get(name, name), FUNCTIONS)
            hint = f" {OTHER_FORMS[name]}" if name in OTHER_FORMS else hint
            help = f"The functions: {', '.join(sorted(FUNCTIONS))}."
            raise self._source.problem(
                node.func, "unknown-name", f"Unknown function `{name}`.{hint}", help
            )
        function = FUNCTIONS[name]
        args = [
            Operand(self._noted(arg, self._comprehension(arg, "()")), arg, self._source)
            if isinstance(arg, ast.GeneratorExp)
            and function.takes_generator
            and arg is node.args[0]
            else self.operand(arg)
            for arg in node.args
        ]
        keywords = {str(keyword.arg): self.operand(keyword.value) for keyword in node.keywords}
        try:
            function.signature.bind(*args, **keywords)
        except TypeError as error:
            message, help = f"Wrong call of `{name}`: {error}.", f"Write `{function.usage}`."
            raise self._source.problem(node, "wrong-call", message, help) from None
        if name == "default" and len(args) == 2:
            # What is computed from an omitted argument gives way to the fallback too.
            first = self._notes.values[args[0].node] = none_if_missing(args[0].value)
            args = [
                replace(args[0], value=first),
                replace(args[1], value=self._choice(args[1].node)),
            ]
        value = function.compile(*args, **keywords)
        if name == "now" and self._notes.usages[node].in_rule:
            return replace(value, code=call("time_of_check"))
        if name == "pluck" and self._notes.usages[node].is_tested and _is_unchecked(args[0]):
            code = call("tested_items", args[0].items().code, args[1].code)
            return function.compile(replace(args[0], value=Value(code, args[0].shape)), args[1])
        return value


def _is_unchecked(items: Operand) -> bool:
    """Tell whether a list comes from a reply, with no schema to say which fields its items have."""
    return not (items.shape.item.trusted or items.value.from_arguments) and (
        items.shape.item.required is None
    )


def pair_shape(entry: Shape) -> Shape:
    return Shape("list", fields={"0": entry.fields["key"], "1": entry.fields["value"]})


def as_literal(text: Value) -> Value:
    """Mark a text that is written out as the author's own, which is never escaped."""
    if not (isinstance(text.code, Text) and _STRUCTURE.search(text.code.value)):
        return text
    return Value(call("compose", Text(braced(text.code.value))), COMPOSED)


def object_code(entries: list[tuple[Code, Code]]) -> Code:
    if len(entries) == 1 or all(isinstance(key, Text) for key, _ in entries):
        return Group("{", tuple((key, ": ", value) for key, value in entries), "}")
    return call("object_of", *(Group("(", entry, ")") for entry in entries))


def _joined(values: list[Value], binds: Binds) -> Value:
    if len(values) == 1:
        return values[0]
    word = " or " if binds == Binds.OR else " and "
    code = [part for value in values for part in (word, value.at_least(binds + 1))]
    shape = either(value.shape for value in values)
    if binds == Binds.OR and shape.trusted:
        shape = replace(shape, nullable=values[-1].shape.nullable)
    return Value(tuple(code[1:]), shape, binds)
