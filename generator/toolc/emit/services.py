"""The constants that stand for services."""

from toolc import ir
from toolc.core.code import Text, call, dict_of, given
from toolc.emit.source import Source


def write_service(source: Source, constant: str, service: ir.Service) -> None:
    schemes = [(name, scheme.code) for name, scheme in service.schemes.items()]
    made = call(
        service.made_by,
        Text(service.name),
        variable=Text(service.variable),
        base_url=given(service.base_url),
        **service.options,
        hosts=given(service.hosts),
        limits=service.limits.code if service.limits else None,
        schemes=dict_of(schemes) if schemes else None,
        security=given(service.security),
    )
    source.blank()
    source.add(f"{constant} = ", made)
