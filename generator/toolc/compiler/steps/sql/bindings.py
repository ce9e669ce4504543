"""What each placeholder of a step stands for."""

from toolc.compiler.steps.reader import StepReader
from toolc.compiler.steps.sql.statements import SqlText
from toolc.diagnostics import Problem, did_you_mean, listed
from toolc.expressions import Value
from toolc.expressions.compiler import compile_expression
from toolc.expressions.parser import Source
from toolc.loader import Node
from toolc.printer import Code, FString, Text, call
from toolc.sql.placeholders import Placeholder, quoted_placeholders, quoted_templates
from toolc.sql.tokens import Dialect

_PLAIN_KINDS = ("boolean", "integer", "number", "text")


def is_omittable(value: Value) -> bool:
    """Tell whether a placeholder's None may mean that an argument was left out.

    A null from an earlier step's data is a value, and is stored.
    """
    return value.shape.nullable and value.omitted is not None


class Bindings:
    def __init__(self, step: Node, reader: StepReader, dialect: Dialect) -> None:
        self._step, self._reader, self._dialect = step, reader, dialect
        self._values: dict[str, Value] = {}
        self.omittable: set[str] = set()
        # The placeholders that read context values or memory, and nothing else.
        self.of_context: set[str] = set()
        # The context values that each placeholder depends on.
        self.context: dict[str, set[str]] = {}
        self.fragments = {
            name: {key: SqlText.read(text, dialect, False) for key, text in choices.items()}
            for name, choices in step["fragments"].items()
        }

    def read(self, written: SqlText, in_fragment: bool = False) -> None:
        """Look up and check each placeholder of a text."""
        for placeholder in written.placeholders:
            with self._reader.workspace.reporting():
                if placeholder.name not in self.fragments:
                    self._check_list(written, placeholder)
                elif in_fragment:
                    message = "A fragment cannot hold another."
                    raise Problem("invalid-spec", message, written.at(placeholder))
                else:
                    self._check_choices(written, placeholder)

    def value(self, name: str) -> Value:
        # One that is missing has been reported.
        return self._values.get(name, Value("None"))

    def is_list(self, placeholder: Placeholder) -> bool:
        """Whether it is bound as a list. `in (:name)` also suits a single value."""
        shape = self.value(placeholder.name).shape
        return bool(placeholder.operator) and not (shape.trusted and shape.kind in _PLAIN_KINDS)

    def escaped(self, name: str, escape: str, is_joined: bool) -> Code | None:
        """Return the code of a placeholder in a `like`, or None if its value is the pattern."""
        code = self.value(name).code
        if isinstance(code, FString):
            parts = [
                p if isinstance(p, Text) else call("like_text", p, Text(escape)) for p in code.parts
            ]
            return FString(tuple(parts))
        is_written = isinstance(code, Text)
        if not is_written and (is_joined or name in self.of_context):
            return call("like_text", code, Text(escape))
        return None

    def check_all_are_used(self, statements: list[SqlText]) -> None:
        texts = [*statements, *(t for choices in self.fragments.values() for t in choices.values())]
        used = {placeholder.name for text in texts for placeholder in text.placeholders}
        for text in texts:
            self._check_quoted_names(text, used)
        for key in ("with", "fragments"):
            for name, node in self._step[key].items():
                if name not in used:
                    message = f"The statement has no `:{name}`.{did_you_mean(name, used)}"
                    help = "A colon inside quotes or a comment is only text."
                    self._reader.workspace.error("unknown-name", message, node.key, help)

    def _check_quoted_names(self, written: SqlText, used: set[str]) -> None:
        scope, error = self._reader.scope, self._reader.workspace.error
        given = self._step["with"].value or ()
        known = {*scope.names, *scope.spaces["args"], *given}
        known |= scope.spaces.keys() & {"context", "memory", "settings"}
        for name, start, end in quoted_templates(written.text, self._dialect):
            if name.partition(".")[0] in known:
                message = f"SQL is no template, so `{{{name}}}` would be sent as these characters."
                help = f"Write `:{name}` outside the quotes, or build the text under `with`."
                if self._dialect == "postgresql":
                    help += f' An array or a JSON path with this word is `{{"{name}"}}`.'
                error("wrong-type", message, written.place.within(start, end), help)
        for name, start, end in quoted_placeholders(written.text, self._dialect):
            # A key of `with` that is not used is reported as such.
            if name.partition(".")[0] in known and (name in used or name not in given):
                message = f"In quotes, `:{name}` would be sent as these characters."
                help = "Write it outside the quotes, or build the text under `with`."
                error("wrong-type", message, written.place.within(start, end), help)

    def _check_list(self, written: SqlText, placeholder: Placeholder) -> None:
        shape = self._value(written, placeholder).shape
        if self.is_list(placeholder):
            is_wrong = shape.kind in ("record", "file")
        else:
            is_wrong = bool(placeholder.operator) and not placeholder.is_bracketed
        if is_wrong:
            message = f"After `in` comes a list, but `{placeholder.name}` is {shape.words}."
            raise Problem("wrong-type", message, written.at(placeholder), "Compare it with `=`.")

    def _check_choices(self, written: SqlText, placeholder: Placeholder) -> None:
        name, node = placeholder.name, self._step["fragments"][placeholder.name]
        value, fragments = self._value(written, placeholder), self.fragments[name]
        options = (True, False) if value.shape.kind == "boolean" else value.shape.values
        if not (options and value.shape.trusted):
            message = f"To choose a fragment, `{name}` must be an argument with an `enum`."
            raise Problem(
                "wrong-type", message, node.key, f"Give it `enum: [{', '.join(fragments)}]`."
            )
        if value.shape.nullable:
            message = f"`{name}` may be left out, and then no fragment would be chosen."
            raise Problem("wrong-type", message, node.key, "Give the argument a `default`.")
        keys = [str(v).lower() if isinstance(v, bool) else str(v) for v in options]
        for key in (key for key in fragments if key not in keys):
            message = f"`{name}` is never `{key}`.{did_you_mean(key, keys)}"
            raise Problem("unknown-name", message, node[key].key, f"Its values: {listed(keys)}.")
        if missing := [key for key in keys if key not in fragments]:
            raise Problem("missing-key", f"There is no fragment for {listed(missing)}.", node.key)
        for text in fragments.values():
            self.read(text, in_fragment=True)

    def _value(self, written: SqlText, placeholder: Placeholder) -> Value:
        name = placeholder.name
        if name not in self._values:
            with self._reader.reading() as reads:
                self._values[name] = self._look_up(written, placeholder)
            remembered = {f"memory.{key}" for space, key in reads if space == "memory"}
            self.context[name] = self._reader.context_of(reads) | remembered
            if is_omittable(self._values[name]):
                self.omittable.add(name)
            if reads and all(space in ("context", "memory") for space, _ in reads):
                self.of_context.add(name)
        return self._values[name]

    def _look_up(self, written: SqlText, placeholder: Placeholder) -> Value:
        name, scope, given = placeholder.name, self._reader.scope, self._step["with"]
        if name in given:
            if (text := given.text(name)) in scope.names or text in scope.spaces["args"]:
                message = f"Without braces, `:{name}` is the very text `{text}`."
                help = f'Write "{{{text}}}". For the text itself, write "{{\'{text}\'}}".'
                self._reader.workspace.error("yaml-slip", message, given[name], help)
            return self._reader.templates.data(given[name], scope)
        if "." in name:
            source = Source(name, written.place, placeholder.start + 1)
            return compile_expression(source, scope).value
        if name in scope.names or name in scope.spaces["args"]:
            return scope.read_whole("" if name in scope.names else "args", name)
        known = [*given.value] if given.value else []
        known += [*scope.names, *scope.spaces["args"]]
        known += [f"context.{key}" for key in scope.spaces["context"]]
        message = f"Nothing gives a value for `:{name}`.{did_you_mean(name, known)}"
        help = f"Add it under `with` or `args`. In scope here: {listed(known, 20)}."
        raise Problem("unknown-name", message, written.at(placeholder), help)
