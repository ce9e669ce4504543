"""Proposes the `fields` of a reply that is large, or that holds secrets."""

import re

from toolc.openapi.responses import Field, Reply
from toolc.printer import snake_case
from toolc.secret_names import holds_secret, is_marked_secret, name_within

# For a list's records and for a lone one: the most values to leave alone, and the most to keep.
_IN_A_LIST, _ALONE = (12, 10), (25, 25)
_LEVELS, _SECRET_LEVELS = 3, 5
_MOST_SAFE_FIELDS = 50
# What is worth most comes first.
_TELLING = [
    re.compile(pattern)
    for pattern in (
        r"id|number|key|uuid|sid|gid|slug|sha|code",
        r"(full_|display_|file_?|user_?)?name|names|title|subject|login|path|email|message|text",
        r"state|status|type|kind|amount|price|total|currency|size|errors?|conclusion|outcome",
        r"user|author|owner|assignee|customer|labels|tags",
        r"(updated|modified|created)(_at|_on|_time)?|date|timestamp",
    )
]
_IDENTITY = rf"{_TELLING[0].pattern}|.*name|title|subject|login"
_DESCRIBING = r"id|.*name|title|type|status|state|enabled|scopes?|(created|expires|updated).*"
_PROSE = re.compile(r"body|description|content|summary|notes?|comment")
_PAGE_ADDRESS = re.compile(r"(html|web|(browser_)?download)_url|permalink")
_NOISE = re.compile(r"(.*_)?(urls?|uri|href|links?|self|etag|node_id|gravatar_id|avatar)")
_LABELS = ("login", "username", "name", "title", "display_name", "full_name", "email", "id")
# These hold a record's own values, and not another record.
_INLINE = ("attributes", "fields", "properties", "data", "result")
# A Kubernetes object has its values in these, and what its list shows is in this order.
_KUBERNETES_PARTS = ("metadata", "status", "spec")
_KUBERNETES_METADATA = ("name", "namespace", "creation_timestamp")
_MOST_QUERYABLE, _MOST_INNER = 100, 3
_LONG = re.compile(
    rf"(.*_)?({_PROSE.pattern}|text|message|log|output|diff|patch|readme|markdown)s?"
)


def proposed_fields(reply: Reply, paged: Field | None) -> list[str]:
    """`paged` is the list that paging takes out of the reply. A small reply needs no fields."""
    listing = paged or reply.records()
    beside = [f for f in reply.children(reply.root) if listing and f.path != listing.path[:1]]
    if listing is None or not (paged or is_about_list(reply)):
        return _dotted(_chosen(reply, reply.root, is_listed=False))
    chosen = _chosen(reply, reply.item(listing), is_listed=True)
    if paged:
        return _dotted([path[len(paged.path) :] for path in chosen])
    # What stands beside the list may be its count, or the way to the next page.
    return _dotted([*chosen, *(field.path for field in beside)]) if chosen else []


def queryable_fields(reply: Reply, paged: Field | None) -> list[str]:
    """Name the fields that a model may ask for, with each inner record by what identifies it."""
    listing = paged or reply.records()
    is_list = listing is not None and (paged is not None or is_about_list(reply))
    record = reply.item(listing) if listing and is_list else reply.root
    paths: list[tuple[str, ...]] = []
    for field in sorted(filter(is_useful, _own_fields(reply, record)), key=_usefulness):
        paths += _reachable(reply, field, levels=2)
    return _dotted([path[len(paged.path) :] if paged else path for path in paths[:_MOST_QUERYABLE]])


def is_useful(field: Field) -> bool:
    return _rank(field, is_listed=False) is not None and field.words != "url"


def _usefulness(field: Field) -> int:
    return _rank(field, is_listed=False) or 0


def _reachable(reply: Reply, field: Field, levels: int) -> list[tuple[str, ...]]:
    inside = sorted(filter(is_useful, _inside(reply, field)), key=_usefulness)
    if not inside:
        value = reply.item(field) if field.kind == "array" else field
        # What an object without named fields holds is unknown, so it may be a secret.
        is_known = value.kind not in ("object", "") or field.words in ("labels", "tags")
        return [field.path] if is_known else []
    values = {it.words: it for it in inside if it.kind not in ("object", "array")}
    if label := next((values[name] for name in _LABELS if name in values), None):
        others = [it for it in values.values() if it is not label and it.kind != "boolean"]
        return [label.path, *(it.path for it in others[:_MOST_INNER])]
    return [path for it in inside[:6] if levels for path in _reachable(reply, it, levels - 1)]


def may_be_long(reply: Reply) -> bool:
    return any(
        field.kind == "array" or (field.kind == "string" and _LONG.fullmatch(field.words))
        for field in reply.fields(2)
    )


def is_about_list(reply: Reply) -> bool:
    listing = reply.records()
    if listing is None:
        return False
    beside = [f for f in reply.children(reply.root) if f.path != listing.path[:1]]
    is_record = any(field.words in ("id", "name", "title") for field in beside) or len(beside) > 8
    return not is_record and len(listing.path) <= 1


def without_secrets(reply: Reply, roots: list[Field], chosen: list[str]) -> list[str] | None:
    """Narrow the `chosen` fields, or else all. None means that they show no secret."""
    wanted = [tuple(path.split(".")) for path in chosen]
    safe: list[tuple[str, ...]] = []
    has_secret = False

    def visit(field: Field, name: str, above: list[object]) -> None:
        nonlocal has_secret
        path = field.path
        is_inside = (
            not wanted or ".".join(path) in chosen or any(path[: len(w)] == w for w in wanted)
        )
        if not (is_inside or any(w[: len(path)] == path for w in wanted)):
            return
        schema = (reply.item(field) if field.kind == "array" else field).schema
        children, first = _inside(reply, field), len(safe)
        # A record such as `tokens: {worker, manager}` is secret as a whole.
        describes = any(re.fullmatch(_DESCRIBING, child.words) for child in children)
        if path and (
            is_marked_secret(field.schema) or (not describes and holds_secret(name, schema))
        ):
            has_secret = True
            return
        had_secret, has_secret = has_secret, False
        if len(path) < _SECRET_LEVELS and not any(
            schema.get("properties", ()) is it for it in above
        ):
            for child in children:
                visit(child, name_within(name, child.path[-1]), [*above, schema.get("properties")])
        if is_inside and path and not has_secret:
            safe[first:] = [path]
        has_secret |= had_secret

    for root in roots:
        visit(Field((), root.schema), "", [])
    # Where records hold records that hold secrets, only those nearest the top are spelt out.
    nearest = sorted(safe, key=len)[:_MOST_SAFE_FIELDS]
    safe = [path for path in safe if len(path) <= 2 or path in nearest]
    return list(dict.fromkeys(_dotted(safe))) if has_secret else None


def _dotted(paths: list[tuple[str, ...]]) -> list[str]:
    return [".".join(path) for path in paths if len(path) == 1 or "." not in "".join(path)]


def _chosen(reply: Reply, record: Field, is_listed: bool) -> list[tuple[str, ...]]:
    small, most = _IN_A_LIST if is_listed else _ALONE
    if _count(reply, record, _LEVELS, small) <= small:
        return []
    children = reply.children(record)
    if parts := _kubernetes_parts(children):
        return _kubernetes_summary(reply, parts, most) if is_listed else []
    wrapped = _wrapped(reply, children)
    if wrapped[1:] and not is_listed:
        # It is about several records, and the name of each would say too little.
        return []
    own = _own_fields(reply, record)
    # A record with no name, such as a comment, is its text.
    is_named = any(_TELLING[1].fullmatch(field.words) for field in own)
    ranked = [
        (rank, index, path)
        for index, field in enumerate(own)
        if (rank := _rank(field, is_listed and is_named)) is not None
        for path in _paths(reply, field, is_listed)
    ]
    if is_listed:
        # One time tells how old a record is. The others, and links, only fill the list.
        times = [entry for entry in ranked if entry[0] == len(_TELLING) - 1]
        noise = [*times[1:], *(entry for entry in ranked if _is_filler(entry[2][-1]))]
        ranked = [entry for entry in ranked if entry not in noise]
    kept = [path for *_, path in sorted(ranked)[:most]]
    if wrapped and not is_listed:
        # What stands beside the record may say how the request went.
        kept += [
            f.path for f in children if f.kind not in ("object", "array") and f.path not in kept
        ]
    return kept if len(kept) > 1 else []


def _is_filler(name: str) -> bool:
    words = snake_case(name)
    is_time = re.search("_(at|date|time)$", words) and not _TELLING[-1].fullmatch(words)
    return bool(is_time or _PAGE_ADDRESS.fullmatch(words) or words == "url")


def _own_fields(reply: Reply, record: Field) -> list[Field]:
    children = reply.children(record)
    holders = _kubernetes_parts(children) or _wrapped(reply, children)
    holders = holders if len(holders) == 1 or _kubernetes_parts(children) else []
    return [
        inner
        for field in children
        for inner in ((field.words in _INLINE or field in holders) and reply.children(field))
        or [field]
    ]


def _kubernetes_parts(fields: list[Field]) -> list[Field]:
    named = {field.words: field for field in fields if field.kind == "object"}
    parts = [named[name] for name in _KUBERNETES_PARTS if name in named]
    return parts if "metadata" in named and len(parts) > 1 else []


def _kubernetes_summary(reply: Reply, parts: list[Field], most: int) -> list[tuple[str, ...]]:
    metadata, *others = parts
    kept = [it.path for it in reply.children(metadata) if it.words in _KUBERNETES_METADATA]
    share = (most - len(kept)) // len(others) + 1
    for part in others:
        values = [it for it in reply.children(part) if it.kind not in ("object", "array")]
        # Counts and states say how it is doing, where most other values are tuning.
        values.sort(key=lambda it: not re.search("replicas|phase|state|ready|type|name", it.words))
        kept += [it.path for it in values[:share]]
    return kept


def _wrapped(reply: Reply, fields: list[Field]) -> list[Field]:
    """What has no id or name of its own, such as `{ok, file}`, is about its largest records."""
    if any(re.fullmatch(_IDENTITY, field.words) for field in fields if field.kind != "object"):
        return []
    sizes = [len(reply.children(field)) for field in fields]
    most = max([*sizes, _IN_A_LIST[0]])
    return [field for field, size in zip(fields, sizes, strict=True) if 2 * size > most]


def _inside(reply: Reply, field: Field) -> list[Field]:
    field = reply.item(field) if field.kind == "array" else field
    # A value may be a record or just its name, and a name passes through any field.
    forms = [reply.seen_through(form) for form in field.schema.get("anyOf", ())]
    records = [form for form in forms if "properties" in form]
    if not records:
        return reply.children(field)
    merged: dict[tuple[str, ...], Field] = {}
    for child in (it for form in records for it in reply.children(Field(field.path, form))):
        # Of several forms, each may have other fields inside a field of one name.
        earlier = merged.setdefault(child.path, child)
        if earlier is not child and "properties" in child.schema:
            merged[child.path] = Field(
                child.path,
                {"anyOf": [*earlier.schema.get("anyOf", [earlier.schema]), child.schema]},
            )
    return list(merged.values())


def _count(reply: Reply, field: Field, levels: int, enough: int) -> int:
    total = 0
    for child in _inside(reply, field) if levels else ():
        total += _count(reply, child, levels - 1, enough)
        if total > enough:
            break
    return total or 1


def _rank(field: Field, is_listed: bool) -> int | None:
    words, ordinary = field.words, len(_TELLING)
    if field.schema.get("deprecated"):
        return None
    if _PROSE.fullmatch(words):
        # Long texts would crowd a list's records out.
        return ordinary + 1 if is_listed else 2
    if _PAGE_ADDRESS.fullmatch(words):
        return ordinary + 1 if is_listed else ordinary - 1
    if _NOISE.fullmatch(words):
        return None if words != "url" else ordinary + 2
    found = (rank for rank, pattern in enumerate(_TELLING) if pattern.fullmatch(words))
    return next(found, ordinary + (field.kind in ("boolean", "object", "array")))


def _paths(reply: Reply, field: Field, is_listed: bool) -> list[tuple[str, ...]]:
    """Another record inside this one is shown by its name."""
    inside = {child.words: child for child in _inside(reply, field)}
    is_rows = field.kind == "array" and not is_listed
    if len(inside) <= (6 if is_rows else 1 if field.kind == "array" else 3):
        return [field.path]
    label = next((inside[name] for name in _LABELS if name in inside), None)
    if label:
        return [label.path]
    telling = [
        child.path
        for child in inside.values()
        if child.kind not in ("object", "array") and (_rank(child, is_listed) or 9) < len(_TELLING)
    ]
    if is_listed:
        return telling[:2]
    is_large = _count(reply, field, _LEVELS, _IN_A_LIST[0]) > _IN_A_LIST[0]
    return telling[:4] if is_large and telling and not is_rows else [field.path]
