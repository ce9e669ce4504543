"""The catalog: all that is known of each tool without loading its code.

It is JSON, which loads many times faster than the same data written as Python. It stays inside a
module, so that any way of packaging the output takes it along.
"""

import json
import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from toolc.ir import Effect, Limits, Project, Scheme, Secret, Security, Service, Tool
from toolc.printer import escape_unsafe

# Down to each argument, every entry has a line of its own.
_LEVELS_SPREAD = 5
_PER_REQUEST = re.compile(r"(?i)(request|trace|correlation|message|turn)_?id")


def catalog_json(project: Project, modules: Mapping[str, str]) -> str:
    services = {service.name: service for service in project.services}
    tools, hidden = (
        {tool.name: _entry(tool, services, modules[tool.name]) for tool in part}
        for part in (project.tools, project.hidden_tools)
    )
    catalog = {
        "version": 2,
        "name": project.name or "default",
        "context": dict(project.context),
        "read_context": _identifying_context(project),
        **({"settings": dict(project.settings)} if project.settings else {}),
        **({"memory": dict(project.memory)} if project.memory else {}),
        **({"tables": dict(project.table_summaries)} if project.table_summaries else {}),
        "services": {name: _service_entry(service) for name, service in services.items()},
        **({"hidden": hidden} if hidden else {}),
        # The runtime finds a tool without reading the rest, and needs these to come last.
        "tools": tools,
    }
    return escape_unsafe(_spread(catalog, 0))


def _identifying_context(project: Project) -> list[str]:
    """Name the context values that tell whose a draft is. Any of them may be a tenant."""
    declared = project.context.keys() - project.secret_context
    named = {name for name in declared if not _PER_REQUEST.fullmatch(name)}
    return sorted(named.union(*(tool.context for tool in project.all_tools)))


def _entry(tool: Tool, services: Mapping[str, Service], module: str) -> dict[str, Any]:
    servers = {e.base_url or _address(services[e.service]) for e in tool.effects if e.service}
    entry = {
        "output": tool.output,
        "questions": list(tool.questions),
        "examples": list(tool.examples),
        "module": module if module != tool.name else None,
        "context": list(tool.context),
        "context_secrets": _context_secrets(tool, services),
        "scopes": list(tool.scopes),
        "servers": sorted(servers),
        "python": any(effect.kind == "python" for effect in tool.effects),
        "writes": sorted({e.verb for e in tool.effects if e.writes and e.kind != "call"}),
        "confirm": tool.confirm,
        "confirm_when": tool.confirm_when,
        "review": [{"by": review.by, "when": review.when} for review in tool.reviews],
        "settings": list(tool.settings),
        "memory": list(tool.memory),
        "tables": list(tool.tables),
        "let": dict(tool.named_values),
        "logic": dict(tool.logic),
        "queryable": (tool.queryable and list(tool.queryable.fields or ())) or bool(tool.queryable),
        "revision": tool.writes and tool.revision,
        "overrides": tool.overrides,
        "limits": _limits(tool.limits),
        "effects": [_effect_entry(effect, services) for effect in tool.effects],
    }
    shown = {"description": tool.description, "parameters": tool.parameters}
    return shown | {k: v for k, v in entry.items() if v or (k, v) == ("output", {})}


def _context_secrets(tool: Tool, services: Mapping[str, Service]) -> list[str]:
    """Name the secrets from the host's context that the tool cannot do without."""
    needed: set[Secret] = set()
    for effect in tool.effects:
        needed.update(effect.secrets)
        if service := services.get(effect.service or ""):
            security = service.security if effect.security is None else effect.security
            alternatives = [
                {secret for name in names for secret in service.schemes[name].secrets}
                for names in security or [()]
            ]
            needed.update(service.secrets, set.intersection(*alternatives))
    return sorted({secret.name for secret in needed if secret.source == "context"})


def _address(service: Service) -> str:
    return service.base_url or f"${service.variable}"


def _service_entry(service: Service) -> dict[str, Any]:
    entry = {
        "credentials": _credentials(service, service.security),
        "limits": _limits(service.limits),
        "hosts": list(service.hosts),
    }
    return {key: value for key, value in entry.items() if value}


def _effect_entry(effect: Effect, services: Mapping[str, Service]) -> dict[str, Any]:
    own = effect.security is not None and _credentials(
        services[str(effect.service)], effect.security
    )
    entry = {
        "does": f"{effect.verb} {effect.target}".rstrip(),
        "service": effect.service,
        "writes": effect.writes,
        "context": list(effect.context),
        "terms": list(effect.terms),
        "sends": effect.sends,
        "credentials": "none" if own == "" else own,
        "secrets": sorted(map(str, effect.secrets)),
    }
    return {key: value for key, value in entry.items() if value}


def _credentials(service: Service, security: Security) -> str:
    def named(scheme: Scheme) -> str:
        return f"{scheme.kind} ({', '.join(map(str, scheme.secrets))}) {scheme.written}"

    ways = [" and ".join(named(service.schemes[n]) for n in names) or "none" for names in security]
    return "; ".join(filter(None, [" or ".join(ways), *map(str, service.secrets)]))


def _limits(limits: Limits | None) -> dict[str, Any]:
    if limits is None:
        return {}
    return {**limits.windows, **({"per": " and ".join(limits.per)} if limits.per else {})}


def _number(value: Decimal) -> int | float:
    return int(value) if value == int(value) and abs(value) < 10**20 else float(value)


_compact = json.JSONEncoder(ensure_ascii=False, default=_number).encode


def _spread(value: Any, level: int) -> str:
    if not (isinstance(value, dict) and value and level < _LEVELS_SPREAD):
        return _compact(value)
    indent = "  " * level
    lines = [
        f"{indent}  {_compact(key)}: {_spread(item, level + 1)}" for key, item in value.items()
    ]
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
