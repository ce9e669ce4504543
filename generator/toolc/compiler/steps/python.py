"""`python` steps, checked by reading their file and never by running it."""

import ast
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

from toolc.compiler.python_files import (
    Function,
    check_parameters,
    find_function,
    parameters_with_defaults,
)
from toolc.compiler.requests import Request, find_service, with_common_keys
from toolc.compiler.steps.reader import StepReader
from toolc.compiler.steps.registry import Action, step
from toolc.compiler.syntax import EFFECT, free_mapping, of, texts
from toolc.diagnostics import Problem
from toolc.expressions import ANY, Shape
from toolc.expressions.omission import as_entry
from toolc.ir import Block, Effect, Secret
from toolc.loader import Node
from toolc.names import step_module_alias
from toolc.printer import Code, Symbol, call, dict_of, identifier
from toolc.runtime.truncation import Need

_KEYS = {
    "python": of("string", "`file.py:function`."),
    "with": free_mapping("The function's parameters."),
    "services": texts("Services that it calls. Each is a parameter, which holds an httpx client."),
    "effect": EFFECT,
}


@step("python", _KEYS)
@dataclass
class PythonCall(Action):
    """Calls a Python function, sync or async."""

    function: Function
    arguments: Code
    writes: bool
    # By parameter: what every request through its client has in common.
    clients: Mapping[str, Request]
    secrets: tuple[Secret, ...]
    shape: Shape = ANY

    @classmethod
    def read(cls, node: Node, reader: StepReader) -> Self:
        with reader.reading() as reads:
            given = reader.templates.fields(node["with"], replace(reader.scope, sends=True))
        function = find_function(reader.workspace, node["python"])
        # An omitted argument leaves the function's own default in force.
        optional = {
            k for k in parameters_with_defaults(function.definition) & {*given} if given[k].omitted
        }
        arguments = dict_of(
            (k, as_entry(v).code if k in optional else v.code) for k, v in given.items()
        )
        if optional:
            arguments = call("without_omitted", arguments)
        writes, clients = node.get("effect") == "write", dict[str, Request]()
        for named in node["services"]:
            client = _client(named, _target(function), writes, reader)
            if (parameter := _parameter(named)) in clients or parameter in given:
                raise Problem("repeated-name", f"`{parameter}` is given twice.", named)
            clients[parameter] = client
        with reader.workspace.reporting():
            places = {name: value.key for name, value in node["with"].items()}
            places |= {_parameter(named): named.span for named in node["services"]}
            help = "Give each a value under `with`, or name it in `services`."
            check_parameters(function.definition, places, node["python"], help)
        return cls(function, arguments, writes, clients, reader.workspace.secrets_in(reads))

    def effects(self) -> Iterable[Effect]:
        sources = self.function.sources
        yield Effect(
            "python",
            "python",
            _target(self.function),
            self.writes,
            sources=sources,
            secrets=self.secrets,
        )
        yield from (client.effect for client in self.clients.values())

    @property
    def is_opaque(self) -> bool:
        return True

    def start(self, out: Block, need: Need) -> Code:
        definition = self.function.definition
        function = (Symbol(step_module_alias(self.function.file.module)), f".{definition.name}")
        client_class = (
            "AsyncServiceClient"
            if isinstance(definition, ast.AsyncFunctionDef)
            else "SyncServiceClient"
        )
        clients = [
            (name, call(client_class, out.service(client.effect), **client.options))
            for name, client in self.clients.items()
        ]
        return call(
            "run_python",
            function,
            self.arguments,
            clients=dict_of(clients) if clients else None,
            writes="True" if self.writes else None,
            without_secrets=call("masked", ("lambda: ", self.arguments)) if self.secrets else None,
        )


def _target(function: Function) -> str:
    return f"{function.file.module}.py:{function.definition.name}"


def _parameter(service: Node) -> str:
    return identifier(service.value.replace("-", "_"), ())


def _client(named: Node, target: str, writes: bool, reader: StepReader) -> Request:
    entry = find_service(reader.workspace, named)
    if "database" in entry.node:
        message = f"`{named.value}` is a database, and a function gets only HTTP clients."
        raise Problem("invalid-spec", message, named, "Query it in a `sql` step.")
    effect = Effect("python", "python", f"{target} with {named.value}", writes, service=named.value)
    bare = named.holding({})
    return with_common_keys(reader.workspace, Request(effect, ""), bare, reader.scope, ANY)
