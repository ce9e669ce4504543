"""HTTP requests and their responses."""

from .bodies import (
    Part,
    file_bytes,
    has_any_field,
    joined_within,
    json_lines,
    shaped_fields,
    unless_empty,
    with_extra_fields,
)
from .clients import AsyncServiceClient, SyncServiceClient
from .display import show_reply
from .links import linked
from .pagination import fetch_pages, fetch_records
from .parameters import Styled, json_text, segment, segments
from .requests import fetch, fetch_each, poll_until, send
from .secrets import same_origin_only, with_secrets
from .services import Request, Service
from .xml_data import write_xml

__all__ = [
    "AsyncServiceClient",
    "Part",
    "Request",
    "Service",
    "Styled",
    "SyncServiceClient",
    "fetch",
    "fetch_each",
    "fetch_pages",
    "fetch_records",
    "file_bytes",
    "has_any_field",
    "joined_within",
    "json_lines",
    "json_text",
    "linked",
    "poll_until",
    "same_origin_only",
    "segment",
    "segments",
    "send",
    "shaped_fields",
    "show_reply",
    "unless_empty",
    "with_extra_fields",
    "with_secrets",
    "write_xml",
]
