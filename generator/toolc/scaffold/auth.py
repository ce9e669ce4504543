"""Choose one of a document's auth schemes."""

import re
from collections import Counter
from typing import Any

from toolc.loader import Node
from toolc.names import variable_name
from toolc.openapi import Document, Input, Operation
from toolc.openapi.references import every_mapping
from toolc.openapi.security import risk, stated_prefix
from toolc.printer import snake_case

_CREDENTIAL = re.compile(
    r"(.*_)?((api|app|access|auth|subscription|secret)_?(key|token)|secret|password)"
    r"|(x_.*_)?token"
)
_SAYS_CREDENTIAL = re.compile(r"(?i)^(your |an? |the )?(authentication|auth|api) (token|key)\b")
_NO_KEY = re.compile(r"page|next|continu|sync|idempoten|lock")


def is_credential(entry: Input) -> bool:
    """Tell a parameter that signs the caller in from one such as an invitation's `token`."""
    says_so = _SAYS_CREDENTIAL.search(entry.schema.get("description", ""))
    is_named = _CREDENTIAL.fullmatch(words := snake_case(entry.name)) and not _NO_KEY.search(words)
    return bool(is_named and (says_so or entry.place == "header"))


def undeclared_keys(service: str, inputs: list[list[Input]]) -> dict[str, tuple[Input, str]]:
    """Find the secrets that every operation takes as mere parameters, each with a variable."""
    uses: dict[str, list[Input]] = {}
    for entry in (entry for entries in inputs for entry in entries):
        uses.setdefault(entry.name, []).append(entry)
    keys = {}
    for name, entries in uses.items():
        entry = max(entries, key=lambda e: (e.required, e.place == "header"))
        words = snake_case(name)
        is_demanded = all(e.required and e.place == entry.place for e in entries)
        is_key = is_credential(entry) or (is_demanded and _CREDENTIAL.fullmatch(words))
        if is_key and len(entries) == len(inputs) and entry.place in ("header", "query"):
            keys[name] = entry, variable_name(service, words.removeprefix("x_"))
    return keys


def choose_auth(
    document: Document, service: str, operations: list[Operation]
) -> tuple[Any, list[str]]:
    """Return the service's `auth`, or None if it needs none, and the variables to set."""
    schemes = document.schemes(service)
    securities = [document.security(operation, {*schemes}) or () for operation in operations]
    offers = [offer for security in securities if (offer := [n for n in security if n])]
    counts = Counter(names for offer in offers for names in offer)

    def rank(names: tuple[str, ...]) -> tuple[object, ...]:
        return risk(names, schemes), -counts[names]

    common = [names for names, count in counts.items() if count == len(offers)]
    safest = list(dict.fromkeys(min(offer, key=rank) for offer in offers))
    best = min(common, key=rank, default=None)
    if best is None or any(risk(best, schemes)[0] > max(risk(n, schemes)[0], 1) for n in safest):
        # No one way suits all, so each operation keeps those that the document gives it.
        return None, _variables([schemes[name] for names in safest for name in names])
    ways = [_way(document, name, schemes[name]) for name in best]
    if len(counts) == 1 and ways == [schemes[name].value for name in best]:
        return None, _variables([schemes[name] for name in best])
    if len(ways) == 1 and len(counts) > 1:
        ways = [_with_plain_variable(ways[0], service)]
    if all(() in security for security in securities if security):
        ways[0] = ways[0] | {"optional": True}
    auth = ways if ways[1:] else ways[0]
    return auth, _variables([document.root.holding(auth)])


def _way(document: Document, name: str, scheme: Node) -> dict[str, Any]:
    prefix = stated_prefix(document.versions.security_schemes[name])
    if prefix and "api_key" in scheme:
        return {"api_key": scheme.value["api_key"] | {"prefix": prefix}}
    return dict(scheme.value)


def _with_plain_variable(way: dict[str, Any], service: str) -> dict[str, Any]:
    """Once it is the only scheme, its variable need not tell it from others."""
    [(kind, keys)] = way.items()
    is_token = kind == "bearer" or (kind == "api_key" and "prefix" in keys)
    is_renamed = is_token and "env" in keys
    return {kind: keys | {"env": variable_name(service, "token")}} if is_renamed else way


def _variables(ways: list[Node]) -> list[str]:
    return sorted({part.text("env") for way in ways for part in every_mapping(way)} - {""})
