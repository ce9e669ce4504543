"""The function that does a tool's work."""

from collections.abc import Iterable, Mapping

from toolc import ir
from toolc.core.code import Code, Group, Symbol, Text, call, dict_of, list_of, literal
from toolc.core.naming import local_name, step_module_alias
from toolc.emit.services import limits_code
from toolc.emit.source import Source
from toolc.runtime.http.methods import READ_METHODS


def write_handler(source: Source, tool: ir.Tool, model: str, constants: Mapping[str, str]) -> None:
    """`constants` names the constant of each service."""
    _Writer(source, tool, constants).write(model)


def function_name(tool: ir.Tool) -> str:
    return local_name(tool.name)


def _optional(value: object) -> Code | None:
    return None if value is None or value == () else literal(value)


def _mapping(entries: Iterable[tuple[str, Code]]) -> Code | None:
    return dict_of(entries) if entries else None


def _lazy(text: Code | None) -> Code | None:
    return text if text is None or isinstance(text, Text) else ("lambda: ", text)


def _only_if(text: Code, condition: Code | None) -> Code:
    return text if condition is None else (text, " if ", condition, " else None")


def _joined(lines: list[tuple[Code, Code | None]]) -> Code:
    if len(lines) == 1 and lines[0][1] is None:
        return lines[0][0]
    return call("join_lines", *(_only_if(*line) for line in lines))


def _section(section: ir.Line | ir.Listing) -> Code:
    if isinstance(section, ir.Line):
        return section.text
    return call(
        "listing",
        section.items,
        ("lambda item: ", _joined([(line.text, line.condition) for line in section.lines])),
        header=_lazy(section.header),
        footer=_lazy(section.footer),
        empty=_lazy(section.empty),
        limit=section.limit,
    )


def _result(result: ir.Result) -> Code:
    if not isinstance(result, ir.Layout):
        return _joined([(_section(section), section.condition) for section in result])
    fields = _optional(result.fields)
    if result.value is None:
        return call("show_reply", ("await ", call("send", "request")), fields=fields)
    return call("show_data", result.value, fields=fields)


class _Writer:
    def __init__(self, source: Source, tool: ir.Tool, constants: Mapping[str, str]) -> None:
        self._source = source
        self._tool = tool
        self._constants = constants
        self._services: dict[tuple[object, ...], Code] = {}

    def write(self, model: str) -> None:
        source, tool = self._source, self._tool
        for request in tool.requests:
            self._service(request)
        source.blank(2)
        settings = call(
            "Handler",
            model,
            services=list_of(self._services.values()) if self._services else None,
            context=_optional(tool.context),
            limits=limits_code(tool.limits),
            expires=_optional(tool.expires),
            max_chars=_optional(tool.max_chars),
            loops="True" if "as_list" in repr((tool.steps, tool.result)) else None,
        )
        source.add("@", settings)
        signature = call((f"async def {function_name(tool)}",), f"args: {model}")
        with source.block(signature, " -> str"):
            shows_reply = isinstance(tool.result, ir.Layout) and tool.result.value is None
            for step in tool.steps:
                self._step(step, is_result=shows_reply and step is tool.steps[-1])
            source.add("return ", _result(tool.result))

    def _service(self, request: ir.Request) -> Code:
        key = (request.service, request.base_url, request.security)
        if key not in self._services:
            service: Code = Symbol(self._constants[request.service])
            if request.base_url or request.security is not None:
                security = None if request.security is None else literal(request.security)
                varied = call(
                    (service, ".varied"), base_url=_optional(request.base_url), security=security
                )
                service = f"_{service}{f'_{len(self._services) + 1}' if self._services else ''}"
                self._source.blank(2)
                self._source.add(f"{service} = ", varied)
            self._services[key] = service
        return self._services[key]

    def _step(self, step: ir.Step, is_result: bool) -> None:
        source = self._source
        match step:
            case ir.Let():
                source.add(
                    step.name, *([": ", Symbol("Any")] if step.untyped else []), " = ", step.value
                )
            case ir.Require():
                with source.block("if ", step.failed):
                    source.add("raise ", call("RuleError", step.message))
            case ir.RequireAll():
                source.add("broken = list[str]()")
                for rule in step.rules:
                    with source.block("if ", rule.failed):
                        source.add(call(("broken.append",), rule.message))
                with source.block("if broken"):
                    source.add(
                        "return ",
                        call("broken_rules", step.header or Text("Not allowed:"), "broken"),
                    )
            case ir.Return():
                with source.block("if ", step.condition):
                    source.add("return ", _result(step.result))
            case ir.Preview():
                source.add(call("set_preview", step.text))
            case ir.PythonCall():
                function = (Symbol(step_module_alias(step.module)), f".{step.function}")
                writes = "True" if step.writes else None
                self._await(
                    step.name, call("run_python", function, dict_of(step.arguments), writes=writes)
                )
            case ir.Fetch():
                self._fetch(step, is_result)

    def _await(self, name: str | None, awaited: Code) -> None:
        self._source.add(f"{name} = await " if name else "await ", awaited)

    def _fetch(self, step: ir.Fetch, is_result: bool) -> None:
        request, pages = self._request(step.request), step.request.pagination
        if step.each:
            loop = Group("[", (request, ("for item in ", step.each.items)), "]", separator="")
            self._source.add("requests = ", loop)
            most, at_once = _optional(step.each.max_items), _optional(step.each.concurrency)
            self._await(
                step.name, call("fetch_each", "requests", max_items=most, concurrency=at_once)
            )
            return
        self._source.add("request = ", request)
        if pages:
            bounds = {
                key: _optional(getattr(pages, key))
                for key in ("param", "place", "start", "max_items", "max_pages")
            }
            following = pages.next and ("lambda page: ", pages.next)
            items = ("lambda page: ", pages.items)
            self._await(
                step.name,
                call(
                    "fetch_pages",
                    "request",
                    by=Text(pages.kind),
                    items=items,
                    next=following,
                    **bounds,
                ),
            )
        elif not is_result:
            self._await(step.name, call("fetch" if step.name else "send", "request"))

    def _request(self, request: ir.Request) -> Code:
        body: dict[str, Code] = {}
        if request.body:
            kind, value = request.body
            body = {"json": value, "graphql": "True"} if kind == "graphql" else {kind: value}
        errors = [(key, ("lambda status, response: ", text)) for key, text in request.errors]
        is_usual = request.writes == (request.method not in READ_METHODS)
        return call(
            (self._service(request), ".request"),
            Text(request.method),
            request.path,
            query=_mapping(request.query),
            headers=_mapping(request.headers),
            cookies=_mapping(request.cookies),
            **body,
            content_type=_optional(request.content_type),
            errors=_mapping(errors),
            reply_format=_optional(request.reply_format),
            reply_lists=_optional(request.reply_lists),
            writes=None if is_usual else repr(request.writes),
        )
