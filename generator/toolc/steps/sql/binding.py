"""What each placeholder of a step stands for."""

from toolc.core.code import Code, Text, call, dict_of, list_of
from toolc.core.diagnostics import Problem, did_you_mean, listed
from toolc.core.sources import Node
from toolc.expressions import Value
from toolc.expressions.compiler import compile_expression
from toolc.expressions.parsing import Source
from toolc.sql.placeholders import Placeholder, quoted_templates
from toolc.sql.tokens import Dialect
from toolc.steps.reader import StepReader
from toolc.steps.sql.texts import SqlText

_PLAIN_KINDS = ("boolean", "integer", "number", "text")


class Bindings:
    def __init__(self, step: Node, reader: StepReader, dialect: Dialect) -> None:
        self._step, self._reader, self._dialect = step, reader, dialect
        self._values: dict[str, Value] = {}
        # The context values that each placeholder depends on.
        self.context: dict[str, set[str]] = {}
        self.fragments = {
            name: {key: SqlText.read(text, dialect, False) for key, text in choices.items()}
            for name, choices in step["fragments"].items()
        }

    def parts(self, written: SqlText, in_fragment: bool = False) -> Code:
        self._check_quoted_names(written)
        parts: list[Code] = []
        for _, piece in written.pieces():
            if isinstance(piece, str):
                parts += [Text(piece)] if piece else []
                continue
            if written.text[piece.start - 1 : piece.start].isalnum() and not piece.operator:
                # In `limit:most` only the colon keeps the two apart.
                parts.append(Text(" "))
            with self._reader.workspace.reporting():
                if piece.name not in self.fragments:
                    parts += self._bound(written, piece)
                elif in_fragment:
                    message = "A fragment cannot hold another."
                    raise Problem("invalid-spec", message, written.at(piece))
                else:
                    parts += _after_operator(piece, self._chosen(written, piece))
        return list_of(parts)

    def check_all_are_used(self, statements: list[SqlText]) -> None:
        texts = [*statements, *(t for choices in self.fragments.values() for t in choices.values())]
        used = {placeholder.name for text in texts for placeholder in text.placeholders}
        for key in ("with", "fragments"):
            for name, node in self._step[key].items():
                if name not in used:
                    message = f"The statement has no `:{name}`.{did_you_mean(name, used)}"
                    help = "A colon inside quotes or a comment is only text."
                    self._reader.workspace.error("unknown-name", message, node.key, help)

    def _check_quoted_names(self, written: SqlText) -> None:
        scope = self._reader.scope
        known = {*scope.names, *scope.spaces["args"], *(self._step["with"].value or ()), "context"}
        for name, start, end in quoted_templates(written.text, self._dialect):
            if name.partition(".")[0] in known:
                message = f"SQL is no template, so `{{{name}}}` is sent as these very characters."
                help = f"Write `:{name}` outside the quotes, or build the text under `with`."
                place = written.place.within(start, end)
                self._reader.workspace.warn("wrong-type", message, place, help)

    def _bound(self, written: SqlText, placeholder: Placeholder) -> list[Code]:
        value, name = self._value(written, placeholder), Text(placeholder.name)
        is_plain = value.shape.trusted and value.shape.kind in _PLAIN_KINDS
        if not placeholder.operator or (is_plain and placeholder.is_bracketed):
            return _after_operator(placeholder, call("Bound", name, value.code))
        if is_plain or value.shape.kind in ("record", "file"):
            message = f"After `in` comes a list, but `{placeholder.name}` is {value.shape.words}."
            raise Problem("wrong-type", message, written.at(placeholder), "Compare it with `=`.")
        return [call("BoundList", Text(placeholder.operator), name, value.code)]

    def _chosen(self, written: SqlText, placeholder: Placeholder) -> Code:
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
        # A fragment that ends in a comment must not take the rest of its line with it.
        codes = [(key, self.parts(_closed(text), True)) for key, text in fragments.items()]
        return call("Chosen", Text(name), value.code, dict_of(codes))

    def _value(self, written: SqlText, placeholder: Placeholder) -> Value:
        name = placeholder.name
        if name not in self._values:
            with self._reader.reading() as reads:
                self._values[name] = self._look_up(written, placeholder)
            self.context[name] = self._reader.context_of(reads)
        return self._values[name]

    def _look_up(self, written: SqlText, placeholder: Placeholder) -> Value:
        name, scope, given = placeholder.name, self._reader.scope, self._step["with"]
        if name in given:
            if (text := given.text(name)) in scope.names or text in scope.spaces["args"]:
                message = f"Without braces, `:{name}` is the very text `{text}`."
                help = f'Write "{{{text}}}". For the text itself, write "{{\'{text}\'}}".'
                self._reader.workspace.warn("yaml-slip", message, given[name], help)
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


def _after_operator(placeholder: Placeholder, part: Code) -> list[Code]:
    return [Text(f"{placeholder.operator} ("), part, Text(")")] if placeholder.operator else [part]


def _closed(fragment: SqlText) -> SqlText:
    has_comment = any(mark in fragment.text.rpartition("\n")[2] for mark in ("--", "#"))
    return SqlText(fragment.text + "\n" * has_comment, fragment.place, fragment.placeholders)
