"""A tool as hosts see it."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from .execution import Execution, Package, Runnable
from .handler import Handler
from .models import Args
from .results import Result
from .schemas import Schema
from .threads import run_sync


class Tool:
    """Everything here but `args_model` and the calls is had without loading the tool's code."""

    def __init__(self, name: str, entry: Mapping[str, Any], package: Package) -> None:
        self.name = name
        self.description: str = entry["description"]
        self.parameters: Schema = entry["parameters"]
        self.scopes: tuple[str, ...] = tuple(entry.get("scopes", ()))
        self._entry = entry
        self._package = package

    def __repr__(self) -> str:
        return f"<Tool {self.name}>"

    @property
    def questions(self) -> list[str]:
        return list(self._entry.get("questions", ()))

    @property
    def writes(self) -> bool:
        return "writes" in self._entry

    @property
    def confirm(self) -> bool:
        """Whether a call stops at a draft, to wait for a person."""
        return bool(self._entry.get("confirm"))

    @property
    def review_scopes(self) -> tuple[str, ...]:
        """The scopes of the reviewers whom a call may need."""
        return tuple(sorted({review["by"] for review in self._entry.get("review", ())}))

    @property
    def required_context(self) -> list[str]:
        """The context values, secrets among them, without which every call fails."""
        declared = self._package.context
        values = [
            name for name in self._entry.get("context", ()) if "default" not in declared[name]
        ]
        return [*values, *self._entry.get("context_secrets", ())]

    @property
    def requirements_key(self) -> str:
        """Tools with the same key need the same secrets, settings, drivers and store."""
        entry = self._entry
        effects = entry.get("effects", ())
        uses = {repr([it.get(k) for k in ("service", "credentials", "secrets")]) for it in effects}
        keys = ("settings", "servers", "confirm", "review", "limits", "memory")
        return repr([sorted(uses), *map(entry.get, keys)])

    @property
    def overrides(self) -> str | None:
        """The host whose built-in tool of this name is replaced."""
        return self._entry.get("overrides")

    @property
    def output_schema(self) -> Schema | None:
        """The JSON Schema of `Result.data`, for a tool that has `data`."""
        return self._entry.get("output")

    @property
    def args_model(self) -> type[Args]:
        return self._handler.args_model

    def definition(self, provider: str, strict: bool = False) -> dict[str, Any]:
        """Describe the tool for a provider, such as "openai-chat", "anthropic" or "mcp".

        Whoever shows a strict definition passes `strict=True` to `call` as well.
        """
        from .providers.definitions import tool_definition

        return tool_definition(self.name, self._entry, provider, strict)

    async def call(self, args: Any = None, *, strict: bool = False) -> Result:
        """Run the tool on a dict or JSON text. A failure is a result, and is never raised."""
        return await Execution(self.runnable).run(args, strict)

    def call_sync(self, args: Any = None, *, strict: bool = False) -> Result:
        return run_sync(self.call(args, strict=strict))

    @cached_property
    def runnable(self) -> Runnable:
        return Runnable(
            name=self.name,
            parameters=self.parameters,
            package=self._package,
            handler=lambda: self._handler,
            confirm=self.confirm,
            writes=self.writes,
            has_data=self.output_schema is not None,
            revision=self._entry.get("revision", ""),
            may_need_review="review" in self._entry,
            settings=self._entry.get("settings", ()),
        )

    @cached_property
    def _handler(self) -> Handler:
        handler = self._package.load(self._entry.get("module", self.name))
        handler.args_model.__tool_schema__ = self.parameters
        return handler
