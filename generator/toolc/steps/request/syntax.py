"""The keys of a `request`."""

from toolc.reading.requests import METHODS
from toolc.reading.syntax import (
    CSV_KEYS,
    EFFECT,
    HEADER_NAME,
    by_type,
    choice,
    free_mapping,
    mapping,
    of,
    ref,
    texts,
)

_URL = mapping(
    "A URL that a reply gave.",
    {"url": of("string", "A whole URL, or a reference that is relative to the service.")},
    required=["url"],
)
_REPLY = {
    "format": choice("Default: told from the reply itself.", "json", "xml", "csv", "text", "file"),
    "charset": of("string", "Such as cp1252, for a server that labels its text wrongly or not."),
    "lists": texts("XML elements that are lists even when there is only one."),
    **CSV_KEYS,
    "schema": ref("schema", "The reply's schema, against which fields are checked at build time."),
}
_PAGINATE = {
    "by": choice(
        "Default: `cursor` with `next` and `param`; otherwise `link`.",
        *("cursor", "page", "offset", "link"),
    ),
    "items": ref("expression", "The items of `page`. Default: `page` itself, for a bare list."),
    "next": ref(
        "expression",
        "From `page`: the next cursor or URL; with `page` or `offset`, whether there is more.",
    ),
    "param": of(
        "string", "The parameter, or GraphQL variable, that takes the cursor, page or offset."
    ),
    "in": choice("Where `param` goes. Default: query.", "query", "json", "form"),
    "start": of("integer", "The first page (default 1) or offset (default 0).", minimum=0),
    "skip": of("string", 'An argument that says how many items to pass over, as in "{skip}".'),
    "max_items": of(
        ["integer", "string"],
        'Default: 100. It may be an argument that has a `maximum`, as in "{limit}".',
        minimum=1,
    ),
    "max_pages": of("integer", "Default: 10.", minimum=1, maximum=1000),
}
_POLL = {
    "until": ref("expression", "From `response`: whether the waiting is over."),
    "every": of(
        "number", "Seconds between two reads. Default: 1.", exclusiveMinimum=0, maximum=3600
    ),
    "timeout": of("number", "Seconds in all. Default: 30.", exclusiveMinimum=0, maximum=3600),
    "else": ref("template", "The error at the timeout. It can read `response`."),
}
_STATUS = of(
    ["integer", "string"],
    "A status such as 404, or a class such as `4xx`.",
    minimum=300,
    maximum=599,
    pattern="^[3-5]([0-9][0-9]|[xX][xX])$",
)

REQUEST = mapping(
    "An HTTP call.",
    {
        "service": of("string", "The entry under `services` to call."),
        **{
            method: by_type(
                f"The path of a {method.upper()} request, with placeholders, or `{{url: ...}}`.",
                {"string": None, "object": _URL},
            )
            for method in METHODS
        },
        "operation": of(
            "string", "An operation of the service's document: its id, or `GET /path`."
        ),
        "with": free_mapping("Inputs of the operation that are fixed, and hidden from the model."),
        "expose": texts(
            "Inputs of the operation that become arguments. Default: all that `with` leaves."
        ),
        "body_type": of("string", "Which of the operation's body types is sent."),
        "graphql": of(
            "string", "A GraphQL document, sent as it is written. `post` gives its path."
        ),
        "variables": free_mapping("The GraphQL variables."),
        "query": free_mapping("Query parameters. One whose lone placeholder is null is left out."),
        "headers": of(
            "object",
            "Headers.",
            additionalProperties={"type": ["string", "number", "boolean"]},
            propertyNames={
                "pattern": HEADER_NAME,
                "description": "a header name: letters, digits and `-`",
            },
        ),
        "json": {"description": "A JSON body, built as data."},
        "form": of(["object", "string"], "A URL-encoded body."),
        "multipart": free_mapping(
            "A multipart body. A part is a value, a file, or `{content, filename, content_type}`."
        ),
        "text": ref("template", "A text body."),
        "file": of("string", 'A file as the whole body, as in "{picture}".'),
        "errors": {"$ref": "#/$defs/errors", "description": "The messages for failures."},
        "allow": of("array", "Statuses that are no failure. The value is null.", items=_STATUS),
        "success": ref("expression", "From `response`: whether a 2xx reply means that it worked."),
        "meta": of("string", "A name for the reply's `status` and `headers`."),
        "effect": EFFECT,
        "reply": mapping("How to read the reply.", _REPLY),
        "paginate": mapping(
            "Fetches several pages. The step's name holds their joined items.", _PAGINATE
        ),
        "poll": mapping("Repeats a read until its reply says so.", _POLL, ["until"]),
    },
    required=["service"],
)
