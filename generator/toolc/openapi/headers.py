"""Which of a reply's documented headers are worth a model's reading."""

import re

from toolc.openapi.document import Document
from toolc.openapi.inputs import HEADER_NAME
from toolc.openapi.operations import Operation

_PLUMBING = re.compile(
    r"rate-?limit|quota|(request|correlation|trace|transaction|span|activity)-?id|trace(parent|state)"
    r"|^(access-control|cross-origin|cf|x-amz-id|x-envoy)-|cache|security|policy|-options$|xss"
    r"|runtime|(response|process(ing)?|execution)-(time|ms)|powered-by|(api|ms)-version|media-type"
    r"|^(date|server|vary|via|age|expires|pragma|connection|keep-alive|accept-ranges)$|-encoding$"
)
_CREDENTIAL = re.compile(
    r"cookie|auth|secret|password|session|[cx]srf|jwt|signature|api-?key|encryption.*key"
    r"|^(?!.*(next|page|paging|continu|sync|cursor|resum|scroll)).*token"
)
# Only a reply without a body leaves these to be told.
_OF_THE_BODY = re.compile(r"content-(?!range|location)")


def telling_headers(document: Document, operation: Operation) -> tuple[str, ...]:
    return tuple(
        name
        for key, name in document.reply_headers(operation).items()
        if HEADER_NAME.fullmatch(name)
        and not (_PLUMBING.search(key) or _CREDENTIAL.search(key))
        and (operation.method == "HEAD" or not _OF_THE_BODY.match(key))
    )
