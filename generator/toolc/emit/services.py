"""Services, with the places of their secrets and never the secrets."""

from toolc import ir
from toolc.core.code import Code, Text, call, dict_of, literal
from toolc.emit.source import Source


def write_service(source: Source, constant: str, service: ir.Service) -> None:
    headers = [
        (name, _secret(v) if isinstance(v, ir.Secret) else Text(v))
        for name, v in service.headers.items()
    ]
    schemes = [(name, _scheme(scheme)) for name, scheme in service.schemes.items()]
    timeout = service.timeout
    source.blank()
    source.add(
        f"{constant} = ",
        call(
            "Service",
            Text(service.name),
            variable=Text(service.variable),
            base_url=_given(service.base_url),
            headers=dict_of(headers) if headers else None,
            timeout=None
            if timeout is None
            else repr(timeout if isinstance(timeout, int) else float(timeout)),
            attempts=_given(service.attempts),
            max_bytes=_given(service.max_bytes),
            idempotency_key=_given(service.idempotency_key),
            limits=limits_code(service.limits),
            schemes=dict_of(schemes) if schemes else None,
            security=_given(service.security),
        ),
    )


def limits_code(limits: ir.Limits | None) -> Code | None:
    if limits is None:
        return None
    windows = {window: literal(most) for window, most in limits.windows.items()}
    return call("Limits", **windows, per=_given(limits.per))


def _given(value: object) -> Code | None:
    return literal(value) if value else None


def _secret(secret: ir.Secret) -> Code:
    name: Code = Text(secret.name)
    if secret.source == "file" and not secret.name.startswith("~"):
        name = (call("Path", "__file__"), ".parent / ", name)
    return call("Secret", **{secret.source: name})


def _scheme(scheme: ir.Auth | ir.OAuth2) -> Code:
    if isinstance(scheme, ir.OAuth2):
        return call(
            "OAuth2",
            Text(scheme.token_url),
            client_id=_secret(scheme.client_id),
            client_secret=_secret(scheme.client_secret),
            scopes=_given(scheme.scopes),
            client_auth=Text("body") if scheme.client_auth == "body" else None,
            params=_given(scheme.params),
        )
    if scheme.kind == "api_key":
        place: dict[str, Code] = {scheme.place: Text(scheme.name)}
        return call("ApiKey", _secret(scheme.secret), **place, prefix=_given(scheme.prefix))
    return call(scheme.kind.capitalize(), _secret(scheme.secret))
