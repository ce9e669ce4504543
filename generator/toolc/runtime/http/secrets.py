"""Secrets inside a request. They go to its service, and into no error, result or draft."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

import httpx

from ..call import current_call
from ..environment import environment
from ..errors import ToolError
from ..models import plain
from ..scalars import dump_json, scalar_text
from ..secrets import Secret
from ..string_types import unredacted
from .connections import origin_of, resolve_link
from .services import Request, Service

_MASKING = ContextVar("toolc_masking", default=False)


def concealed(compute: Callable[[], Any], name: str, *inputs: Any) -> Any:
    """Compute a value from secrets. `inputs` are what else it is made of."""
    try:
        value = compute()
    except Exception:
        if not environment().signs_in:
            # A test's dummy secret need not have the form that the real one has.
            return Secret().read()
        # Nothing would recognise a part of the secret in the error.
        message = f"`{name}` cannot be worked out. The reason may quote a secret, and is not given."
        raise ToolError(message) from None
    if _MASKING.get():
        mask = hashlib.sha256(dump_json(plain(inputs)).encode(errors="replace")).hexdigest()
        return {mask: mask} if isinstance(value, dict) else mask
    waiting = [value]
    for part in waiting:
        if isinstance(part, dict | list):
            waiting += part.values() if isinstance(part, dict) else part
        elif part is not None and not isinstance(part, bool):
            current_call().secrets.add(scalar_text(part))
    return value


def with_secrets(make: Callable[[], Request]) -> Request:
    """Make a request, and for a draft its twin, which is the same whatever the secrets are."""
    request = make()
    if not request.writes or current_call().gate.check is None:
        return request
    token = _MASKING.set(True)
    try:
        return replace(request, masked=make())
    finally:
        _MASKING.reset(token)


def same_origin_only(service: Service, link: Any) -> Any:
    """Refuse a URL that would take a request's secrets elsewhere. It may itself be one."""
    home = httpx.URL(f"{service.url()}/")
    with suppress(httpx.InvalidURL, ValueError):
        if origin_of(resolve_link(home, str(unredacted(link)).strip())) == origin_of(home):
            return link
    raise ToolError(
        f"The request holds a secret, and its URL is not on `{service.name}`, so it was not sent."
    )
