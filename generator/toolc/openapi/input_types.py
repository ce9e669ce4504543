"""An operation's inputs, as both its parameters and its body give them."""

from dataclasses import dataclass, field
from typing import Literal

from toolc.ir import Schema
from toolc.loader import Node
from toolc.openapi.prose import ARGUMENT_CHARS, plain_prose
from toolc.openapi.versions import Style

BodyKind = Literal["json", "lines", "form", "multipart", "xml", "text", "binary"]


@dataclass(frozen=True)
class Input:
    # As the model writes it, and as it goes on the wire. The whole body has no key.
    name: str
    key: str | None
    place: str
    schema: Schema
    required: bool
    node: Node
    style: Style | None = None
    is_file: bool = False
    # Its keys are fields of the body, beside the declared ones.
    is_extra: bool = False
    # Of a form that is given whole: the fields that it may have. One with no key is any other.
    fields: tuple["Input", ...] = ()
    # Of a part that may be a file or something else: a pattern of the texts that are not files.
    plain_text: str | None = None


@dataclass(frozen=True)
class Inputs:
    inputs: list[Input]
    body_kind: BodyKind | None = None
    content_type: str = ""
    body_required: bool = False
    body_schema: Schema = field(default_factory=dict)
    body_node: Node | None = None
    # The schema as the document has it, with its read-only properties.
    body_reference: Schema = field(default_factory=dict)
    # Of an optional body: the keys that are required once any is given.
    required_together: tuple[str, ...] = ()
    # Sets of keys, one of which must be given.
    choices: tuple[tuple[str, ...], ...] = ()
    # Giving any of these keys sends the body as multipart, in place of its usual kind.
    multipart_keys: tuple[str, ...] = ()


def with_prose(schema: Schema, node: Node) -> Schema:
    description = plain_prose(node.text("description"), ARGUMENT_CHARS)
    return schema | ({"description": description} if description else {})
