"""What rules need to know about all the tools together. Each part is worked out on first use."""

import json
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from toolc.ir import Schema, Tool
from toolc.lint.identifiers import Identifiers
from toolc.lint.question_search import Router
from toolc.lint.similarity import find_twins
from toolc.lint.sizes import Budgets, text_tokens
from toolc.lint.table_scopes import TableScopes, find_table_scopes


class Catalog:
    def __init__(self, tools: Sequence[Tool], budgets: Budgets, hidden: Sequence[str]) -> None:
        self.tools = tools
        self.budgets = budgets
        # Tools that exist, though the model is shown someone else's wording, or they have errors.
        self.hidden = hidden
        self._texts: dict[int, str] = {}
        self._encode = json.JSONEncoder(
            ensure_ascii=False, check_circular=False, separators=(",", ":"), default=str
        ).encode

    @cached_property
    def positions(self) -> dict[str, int]:
        """Where each name first occurs."""
        return {tool.name: at for at, tool in reversed(list(enumerate(self.tools)))}

    @cached_property
    def first_words(self) -> Counter[str]:
        return Counter(tool.name.partition("_")[0] for tool in self.tools)

    @cached_property
    def argument_names(self) -> set[str]:
        return {argument.name for tool in self.tools for argument in tool.arguments}

    @cached_property
    def twins(self) -> dict[int, Tool]:
        return find_twins(self.tools)

    @cached_property
    def table_scopes(self) -> TableScopes:
        return find_table_scopes(self.tools)

    @cached_property
    def identifiers(self) -> Identifiers:
        return Identifiers(self.tools)

    @cached_property
    def router(self) -> Router:
        return Router(self.tools)

    @cached_property
    def tokens(self) -> list[int]:
        return [text_tokens(self._text_of(tool)) for tool in self.tools]

    def as_json(self, schema: Schema) -> str:
        # The tools of one document share their large schemas.
        if id(schema) not in self._texts:
            self._texts[id(schema)] = self._encode(schema)
        return self._texts[id(schema)]

    def _text_of(self, tool: Tool) -> str:
        schemas = [*(argument.schema for argument in tool.arguments), *tool.definitions.values()]
        names = "".join(argument.name for argument in tool.arguments)
        return "".join([tool.name, tool.description, names, *map(self.as_json, schemas)])
