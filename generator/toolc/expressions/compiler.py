"""Checks an expression's syntax tree and turns it into Python."""

import ast
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from itertools import pairwise

from toolc.core.code import Code, Group, Text, call, list_of, literal
from toolc.core.diagnostics import Problem, did_you_mean, listed
from toolc.expressions.functions import FUNCTIONS
from toolc.expressions.operands import Operand, field_shape
from toolc.expressions.operators import ARITHMETIC, arithmetic, comparison
from toolc.expressions.parsing import Source
from toolc.expressions.scope import Binds, Scope, Value
from toolc.expressions.secrecy import open_inputs, secret_parts
from toolc.expressions.shapes import (
    ANY,
    BOOLEAN,
    TEXT,
    Shape,
    either,
    list_shape,
    record_shape,
    shape_of_value,
)
from toolc.runtime.data.exact import in_range, read_number

CONSTANTS = {"true": True, "false": False, "null": None}
_SPACE_NOUNS = {
    "args": "argument",
    "context": "context value",
    "tables": "table",
    "secrets": "secret",
}
_NOT_FUNCTIONS = {"contains": " Write `part in whole`."}
_OTHER_NAMES = {
    "str": "text",
    "int": "floor",
    "float": "number",
    "strip": "trim",
    "startswith": "starts_with",
    "endswith": "ends_with",
    "items": "entries",
    "get": "default",
    "avg": "mean",
    "average": "mean",
    "timestamp": "unix",
    "dumps": "json_text",
    "loads": "parse_json",
    "quote": "url_encode",
    "next": "first",
    "length": "len",
    "strftime": "format_time",
    "strptime": "time",
}


def compile_expression(source: Source, scope: Scope) -> Operand:
    name = source.text.strip()
    # An argument called `from` or `line-code` is no Python name, but alone it can mean only that.
    if name in scope.spaces["args"] and name not in scope.names and name not in CONSTANTS:
        size = len(source.text.encode()) + 1
        node = ast.Name(name, col_offset=1, end_col_offset=size)
        return Operand(scope.read("args", name), node, source)
    tree = source.parse()
    return _Compiler(source, scope, secret=[*secret_parts(tree, source, scope)]).operand(tree)


class _Compiler:
    def __init__(
        self, source: Source, scope: Scope, in_loop: bool = False, secret: Collection[ast.expr] = ()
    ) -> None:
        self._secret = secret
        self._in_loop = in_loop
        self._source = source
        self._scope = scope

    def operand(self, node: ast.expr) -> Operand:
        return Operand(self._value(node), node, self._source)

    def _value(self, node: ast.expr) -> Value:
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
                return self._field(node.value, self._source.string(key), key)
            case ast.Subscript():
                return self._index(self.operand(node.value), self.operand(node.slice))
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
                return _joined([comparison(a, op, b) for (a, b), op in pairs], Binds.AND)
            case ast.BoolOp():
                binds = Binds.AND if isinstance(node.op, ast.And) else Binds.OR
                return _joined([self._value(value) for value in node.values], binds)
            case ast.IfExp():
                yes, test, no = map(self._value, (node.body, node.test, node.orelse))
                test = self._scope.watched(test, self._source.part(node.test), "choice")
                code = (yes.at_least(Binds.OR), " if ", test.at_least(Binds.OR), " else ", no.code)
                return Value(code, either([yes.shape, no.shape]), Binds.CONDITIONAL)
            case ast.List() | ast.Tuple():
                items = [self._value(item) for item in node.elts]
                shape = list_shape(either(item.shape for item in items))
                return Value(list_of(item.code for item in items), shape)
            case ast.Dict():
                return self._dict(node)
            case ast.ListComp() | ast.GeneratorExp() | ast.DictComp():
                return self._comprehension(node)
            case ast.Call():
                return self._call(node)
        help = {
            ast.JoinedStr: "Use a template, or join texts with `+`.",
            ast.Set: "A name needs no braces here, and a list goes in square brackets.",
            ast.BinOp: "Call a function, as in `upper(name)` or `pow(x, 2)`.",
            ast.Lambda: "To sort or pick by a field, write `by='field'`.",
        }
        raise self._outside_subset(node, help.get(type(node), ""))

    def _concealed(self, node: ast.expr) -> Value:
        openly, inputs = _Compiler(self._source, self._scope, self._in_loop), list[Code]()
        value, name = openly._value(node), Text(self._source.written(node))
        for part in open_inputs(node, self._source, self._scope):
            # A loop's variable may have the name of something outside it.
            with suppress(Problem):
                inputs.append(openly._value(part).code)
        code = call("concealed", ("lambda: ", value.code), name, *dict.fromkeys(inputs))
        return Value(code, value.shape)

    def _outside_subset(self, node: ast.expr, help: str = "") -> Problem:
        message = f"`{self._source.written(node)}` is not part of the expression language."
        return self._source.problem(node, "not-allowed", message, help or "Use a `python` step.")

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
        if name in scope.names:
            return scope.read("", name)
        if name in scope.spaces["args"]:
            return scope.read("args", name)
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
        if name in scope.spaces:
            help = (
                f"Name one of its entries: {listed(f'{name}.{key}' for key in scope.spaces[name])}."
            )
        known += [
            f"{space}.{key}" for space in ("context", "tables") for key in scope.spaces[space]
        ]
        message = f"Unknown name `{name}`.{did_you_mean(name, known)}"
        raise self._source.problem(node, "unknown-name", message, help)

    def _refuse_underscore(self, name: str, node: ast.expr, help: str) -> None:
        if name.startswith("_"):
            message = f"`{name}` is not allowed: a name cannot begin with an underscore."
            raise self._source.problem(node, "not-allowed", message, help)

    def _attribute(self, node: ast.Attribute) -> Value:
        name = self._source.attribute(node)
        self._refuse_underscore(name, node, f'If it is a field of the data, write `["{name}"]`.')
        return self._field(node.value, name, node)

    def _field(self, owner_node: ast.expr, name: str, at: ast.expr) -> Value:
        if (
            isinstance(owner_node, ast.Name)
            and owner_node.id in self._scope.spaces.keys() - self._scope.names
        ):
            space = owner_node.id
            shadowed = space != "args" and space in self._scope.spaces["args"]
            if not shadowed or name in self._scope.spaces[space]:
                return self._entry(space, name, at)
        owner = self.operand(owner_node)
        try:
            shape = field_shape(owner.shape, name, owner.written)
        except ValueError as error:
            raise self._source.problem(at, "unknown-field", *error.args) from None
        return _step(owner.value, Text(name), shape)

    def _entry(self, space: str, name: str, at: ast.expr) -> Value:
        entries = self._scope.spaces[space]
        if space == "context" and name in self._scope.secrets:
            message = f"`context.{name}` is a secret, so only `auth` may read it."
            help = f"To send it in a request, declare `secrets: {{{name}: {{context: {name}}}}}`."
            raise self._source.problem(at, "not-allowed", message, help)
        if space == "secrets" and not self._scope.sends:
            message = f"`secrets.{name}` cannot be read here, where the secret could get out."
            help = "A secret may stand only in what a request or `auth` sends."
            raise self._source.problem(at, "not-allowed", message, help)
        if name not in entries:
            message = f"There is no {_SPACE_NOUNS[space]} `{name}`.{did_you_mean(name, entries)}"
            help = f"Declared under `{space}`: {listed(entries)}."
            raise self._source.problem(at, "unknown-name", message, help)
        return self._scope.read(space, name)

    def _index(self, owner: Operand, key: Operand) -> Value:
        shape = owner.shape
        if shape.kind in ("boolean", "integer", "number"):
            raise owner.mistake("a list or an object")
        if key.shape.kind in ("list", "record"):
            raise key.mistake("a number or text")
        if shape.kind in ("list", "text"):
            key.number()
            if isinstance(key.constant, int) and str(key.constant) in shape.fields:
                return _step(owner.value, key.code, shape.fields[str(key.constant)]().or_null())
            return _step(
                owner.value, key.code, (TEXT if shape.kind == "text" else shape.item).or_null()
            )
        found = either(get() for get in shape.fields.values()) if shape.closed else ANY
        covered = key.shape.surely("text") and {*(key.shape.values or [None])} <= {*shape.fields}
        return _step(owner.value, key.code, found if covered else found.or_null())

    def _slice(self, owner: Operand, bounds: ast.Slice) -> Value:
        if owner.shape.kind not in ("any", "list", "text"):
            raise owner.mistake("a list or text")
        ends = [
            self.operand(end).integer() if end else "None" for end in (bounds.lower, bounds.upper)
        ]
        step = [self.operand(bounds.step).integer()] if bounds.step else []
        shape = replace(owner.shape, values=None, fields={})
        return Value(call("sliced", owner.code, owner.name, *ends, *step), shape)

    def _dict(self, node: ast.Dict) -> Value:
        entries, fields = [], {}
        for key_node, value_node in zip(node.keys, node.values, strict=True):
            if key_node is None:
                raise self._outside_subset(node)
            key, value = self.operand(key_node), self._value(value_node)
            entries.append((key.text().code, ": ", value.code))
            fields[key.constant] = value.shape
        named = {key: shape for key, shape in fields.items() if isinstance(key, str)}
        shape = record_shape(named) if len(named) == len(fields) else Shape("record")
        return Value(Group("{", tuple(entries), "}"), shape)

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
                if inner._in_loop and items is source.value
                else items.code
            )
            scope, variables = inner._scope, []
            for name, shape in self._loop_names(loop, items.shape.item).items():
                scope = scope.binding(name, shape)
                variables.append(scope.variable(name))
            inner = _Compiler(self._source, scope, in_loop=True, secret=self._secret)
            clauses.append((f"for {', '.join(variables)} in ", code))
            clauses += [("if ", inner._value(test).at_least(Binds.OR)) for test in loop.ifs]
        if isinstance(node, ast.DictComp):
            entry = (inner.operand(node.key).text().code, ": ", inner._value(node.value).code)
            return Value(Group("{", (entry, *clauses), "}", separator=""), Shape("record"))
        item = inner._value(node.elt)
        code = Group(brackets[0], (item.code, *clauses), brackets[1], separator="")
        return Value(code, list_shape(item.shape))

    def _loop_names(self, loop: ast.comprehension, item: Shape) -> dict[str, Shape]:
        """Name a loop's item, or each position of a row that `zip` or `enumerate` made."""
        targets, shapes = [loop.target], [item]
        if isinstance(loop.target, ast.Tuple) and item.surely("list") and item.fields:
            targets, shapes = loop.target.elts, [get() for get in item.fields.values()]
        names = [self._source.written(target) for target in targets if isinstance(target, ast.Name)]
        if loop.is_async or not len(targets) == len(set(names)) == len(shapes):
            help = (
                "Loop with one name, or with one for each position of `zip` or `enumerate`."
                " `for entry in entries(record)` has `.key` and `.value`."
            )
            raise self._outside_subset(loop.target, help)
        for name, target in zip(names, targets, strict=True):
            self._refuse_underscore(name, target, "Give it a name.")
        return dict(zip(names, shapes, strict=True))

    def _call(self, node: ast.Call) -> Value:
        if isinstance(node.func, ast.Attribute):
            method = self._source.attribute(node.func)
            like = _OTHER_NAMES.get(method, method)
            help = f"Use the function `{FUNCTIONS[like].usage}`." if like in FUNCTIONS else ""
            message = f"`.{method}()` is not allowed: there are no method calls."
            raise self._source.problem(node.func, "not-allowed", message, help)
        name = self._source.written(node.func)
        if name not in FUNCTIONS:
            hint = _NOT_FUNCTIONS.get(name) or did_you_mean(_OTHER_NAMES.get(name, name), FUNCTIONS)
            help = f"The functions: {', '.join(sorted(FUNCTIONS))}."
            raise self._source.problem(
                node.func, "unknown-name", f"Unknown function `{name}`.{hint}", help
            )
        function = FUNCTIONS[name]
        args = [
            Operand(self._comprehension(arg, "()"), arg, self._source)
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
        return function.compile(*args, **keywords)


def _step(owner: Value, key: Code, shape: Shape) -> Value:
    """Read one key: plainly where it is sure to be there, and otherwise through `get`."""
    if owner.shape.surely("record") and not shape.nullable:
        return Value((owner.at_least(Binds.ATOM), "[", key, "]"), shape)
    chain = (*(owner.chain or (owner.code,)), key)
    return Value(call("get", *chain), shape.or_null(), chain=chain)


def _joined(values: list[Value], binds: Binds) -> Value:
    if len(values) == 1:
        return values[0]
    word = " or " if binds == Binds.OR else " and "
    code = [part for value in values for part in (word, value.at_least(binds + 1))]
    shape = either(value.shape for value in values)
    if binds == Binds.OR and shape.trusted:
        shape = replace(shape, nullable=values[-1].shape.nullable)
    return Value(tuple(code[1:]), shape, binds)
