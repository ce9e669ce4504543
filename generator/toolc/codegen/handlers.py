"""The function that does a tool's work. Its steps write themselves, so no kind is known here."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from toolc import ir
from toolc.names import class_name, local_name, step_module_alias
from toolc.printer import Code, Source, Symbol, call, docstring, given, list_of, literal, seconds


def function_name(tool: ir.Tool) -> str:
    return local_name(tool.name)


def model_name(tool_name: str) -> str:
    return class_name(f"{tool_name}_args", ())


def with_handlers(project: ir.Project) -> ir.Project:
    """Write the handler of each tool that the cache did not supply one for."""
    services = {service.name: service for service in project.services}
    modules = [file.module for file in project.python_files]

    def completed(tool: ir.Tool) -> ir.Tool:
        if tool.handler:
            return tool
        return replace(tool, handler=write_handler(tool, services, modules, project.stood_in))

    tools, hidden = (
        tuple(map(completed, project.tools)),
        tuple(map(completed, project.hidden_tools)),
    )
    return replace(project, tools=tools, hidden_tools=hidden)


def write_handler(
    tool: ir.Tool,
    all_services: Mapping[str, ir.Service],
    modules: Collection[str] = (),
    stood_in: Collection[str] = (),
) -> Source:
    """`modules` are the project's own Python files.

    A call imports those first, so that a missing dependency stops no other tool, and comes before
    any write.
    """
    source, model = Source(), model_name(tool.name)
    imports = {
        step_module_alias(m): f"from ..steps import {m} as {step_module_alias(m)}" for m in modules
    }
    body = _Body(source, tool, all_services, stood_in)
    services = [body.service(effect) for effect in tool.effects if effect.service]
    for secrets in (it.secrets for it in tool.effects if it.secrets and not it.service):
        services.append(call("StepSecrets", list_of(Symbol(it.constant) for it in secrets)))
    if tool.summary:
        body.add(docstring(tool.summary, body.indent))
    for step in tool.steps:
        step.write(body)
    if used := sorted(body.symbols & imports.keys()):
        body.symbols -= imports.keys()
        for at, line in enumerate([*(imports[name] for name in used), ""], bool(tool.summary)):
            body.insert(at, line)
    settings = call(
        "Handler",
        model,
        services=list_of(dict.fromkeys(services)) if services else None,
        context=given(tool.context),
        limits=tool.limits.code if tool.limits else None,
        expires=given(tool.expires),
        review=next((review.code for review in tool.reviews if review.tool == tool.name), None),
        memory=given(tool.memory),
        has_result="False" if tool.writes and not tool.result_templates else None,
        max_chars=given(tool.max_chars),
        advice=given(tool.advice or None),
        may_skip="True" if any(map(_may_be_skipped, tool.effects)) else None,
        queryable=tool.queryable.code if tool.queryable else None,
        cache=call("ResultCache", seconds(tool.cache) or "") if tool.cache else None,
    )
    returned: Code = ("str | ", Symbol("Output")) if "Output" in body.symbols else "str"
    source.blank(2)
    source.add("@", settings)
    source.add(call((f"async def {function_name(tool)}",), f"args: {model}"), " -> ", returned, ":")
    source.extend(body)
    return source


def _may_be_skipped(effect: ir.Effect) -> bool:
    is_conditional = any(term.startswith(("if ", "each ")) for term in effect.terms)
    # A called tool may end early, and its caller goes on.
    return effect.writes and (is_conditional or effect.kind == "call")


class _Body(Source):
    def __init__(
        self,
        module: Source,
        tool: ir.Tool,
        services: Mapping[str, ir.Service],
        stood_in: Collection[str],
    ) -> None:
        super().__init__(module.indent + 4)
        self._module = module
        self._tool = tool
        self._declared = services
        self._stood_in = stood_in
        self._services: dict[tuple[object, ...], Code] = {}
        self._taken = {*tool.variables, *tool.read_variables}
        self._assigned: set[str] = set()

    def assign(self, variable: str, value: Code, untyped: bool = False) -> None:
        is_first = variable not in self._assigned
        self._assigned.add(variable)
        self.add(variable, *([": ", Symbol("Any")] if untyped and is_first else []), " = ", value)

    def fresh(self, wish: str) -> str:
        self._taken.add(name := local_name(wish, self._taken))
        return name

    def is_read(self, variable: str) -> bool:
        return variable in self._tool.read_variables

    def has_stand_in(self, label: str) -> bool:
        return label in self._stood_in

    def service(self, effect: ir.Effect) -> Code:
        key = (effect.service, effect.base_url, effect.security, effect.secrets)
        if key not in self._services:
            service: Code = Symbol(self._declared[str(effect.service)].constant)
            if effect.base_url or effect.security is not None or effect.secrets:
                sends = [Symbol(secret.constant) for secret in effect.secrets]
                security = None if effect.security is None else literal(effect.security)
                varied = call(
                    (service, ".varied"),
                    base_url=given(effect.base_url),
                    security=security,
                    sends=list_of(sends) if sends else None,
                )
                service = f"_{service}{f'_{len(self._services) + 1}' if self._services else ''}"
                self._module.blank(2)
                self._module.add(f"{service} = ", varied)
            self._services[key] = service
        return self._services[key]
