"""Secrets inside a request. They go to its service, and into no error, result or draft."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import httpx

from ..call import current_call
from ..errors import ToolError
from ..secrets import masked
from ..string_types import unredacted
from .connections import origin_of, resolve_link
from .services import Request, Service


def with_secrets(make: Callable[[], Request]) -> Request:
    """Make a request, and for a draft its twin, which is the same whatever the secrets are."""
    request = make()
    if not request.writes or current_call().gate.check is None:
        return request
    return replace(request, masked=masked(make))


def same_origin_only(service: Service, link: Any) -> Any:
    """Refuse a URL that would take a request's secrets elsewhere. It may itself be one."""
    home = httpx.URL(f"{service.url()}/")
    with suppress(httpx.InvalidURL, ValueError):
        if origin_of(resolve_link(home, str(unredacted(link)).strip())) == origin_of(home):
            return link
    raise ToolError(
        f"The request holds a secret, and its URL is not on `{service.name}`, so it was not sent."
    )
