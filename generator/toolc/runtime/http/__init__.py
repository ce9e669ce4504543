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
from .clients import AsyncLoan, SyncLoan
from .display import show_reply
from .links import linked
from .pagination import fetch_pages
from .parameters import Styled, json_text, segment, segments
from .requests import fetch, fetch_each, poll_until, send
from .secrets import concealed, kept_home, with_secrets
from .services import Request, Service
from .xml_data import write_xml

__all__ = [
    "AsyncLoan",
    "Part",
    "Request",
    "Service",
    "Styled",
    "SyncLoan",
    "concealed",
    "fetch",
    "fetch_each",
    "fetch_pages",
    "file_bytes",
    "has_any_field",
    "joined_within",
    "json_lines",
    "json_text",
    "kept_home",
    "linked",
    "poll_until",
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
