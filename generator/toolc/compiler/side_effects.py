"""Tells whether a request changes something. For a GET, only its words can say so."""

import re
from collections.abc import Mapping, Sequence
from itertools import dropwhile
from typing import Any
from urllib.parse import parse_qsl

from toolc.openapi import Input, Operation
from toolc.printer import snake_case
from toolc.runtime.gate import READ_METHODS

_DESTROYS = frozenset(
    "cancel deactivate delete destroy erase purge remove revoke terminate unsubscribe wipe".split()
)
_VERBS = _DESTROYS | frozenset(
    """abort accept acknowledge activate add allocate append apply approve assign associate attach
    ban configure confirm create deallocate decline decrease decrement del deprovision deregister
    detach disable disassociate disconnect dismiss edit enable enqueue expire expunge flush
    increment insert install invalidate kick kill logoff logout modify mute optout pause poweroff
    poweron promote prune publish reactivate reboot rebuild redeem regenerate register reindex
    reject rename renew reopen replace resend reset restart restore resume revert rotate save send
    shutdown signout stop submit subscribe suspend toggle truncate turnoff turnon unarchive unassign
    unban unblock undelete unfollow uninstall unlink unlock unmute unpublish unregister unset update
    upsert withdraw""".split()
)
# These are as often nouns or adjectives, as in `/archive` or "Transfer fees".
_VERBS_OR_NOUNS = frozenset(
    """archive block book buy change charge clear close copy deploy drop empty finish follow grant
    import increase invite join launch leave lock mark merge move pay place purchase put refund
    reserve rollback sell set start switch sync transfer trigger upgrade upload void vote
    write""".split()
)
# Of those, the ones that are verbs where they follow one record in a path, or begin a name.
_MOSTLY_VERBS = frozenset(
    """buy clear close copy drop finish lock mark move pay put rollback sell set start trigger
    void""".split()
)
_READS = frozenset(
    """browse calculate can check compare count describe determine display download enumerate
    estimate export fetch find get has is list load look lookup obtain poll preview provide query
    read retrieve return search see select show simulate test validate view""".split()
)
# After a verb, these make it the subject of a read, as in "Cancel reasons" or `/delete-status`.
_REPORTS = frozenset(
    """availability available check count eligibility estimate fee fees policy preview progress
    quote reason reasons requests stats status summary""".split()
)
# These do too, but not after a verb that destroys: compare `/update-history` and `/delete-history`.
_RECORDS = frozenset(
    """analytics checklist date detail details events form history info information list log logs on
    ons options page points policies report result results schedule time times url words""".split()
)
_DETERMINERS = frozenset("a all an any existing my new one specified the this your".split())
_PREPOSITIONS = frozenset("at by for in near of per to".split())
_FILLERS = frozenset(
    """admin allow allows api async batch bulk call deprecated do endpoint force hard immediately
    manually method operation permanently soft this to use used will you""".split()
)
_THIRD_PERSON = (("s$", ""), ("es$", ""), ("ies$", "y"))
_ACTION_KEYS = frozenset("act action cmd command do function method op operation task".split())


def operation_writes(operation: Operation, inputs: Sequence[Input]) -> bool:
    fixed = {
        str(entry.key): entry.schema["enum"][0]
        for entry in inputs
        if entry.place == "query" and entry.required and len(entry.schema.get("enum", ())) == 1
    }
    summary = operation.node.text("summary") or operation.node.text("description")
    return request_writes(operation.method, operation.path, fixed, operation.id, summary)


def request_writes(
    method: str,
    target: str,
    query: Mapping[str, Any] | None,
    operation_id: str = "",
    summary: str = "",
) -> bool:
    """`target` is the path, with any query that is written in it."""
    if method not in ("GET", "HEAD"):
        return method not in READ_METHODS
    path, *written = re.split("[?#]", re.sub(r"\{[^{}]*\}", "{}", target))
    path = re.sub(r"\.(json|xml|php|aspx?|cgi|do|html?|jsp|view|\{\})$", "", path.rstrip("/"))
    # In a log, `action=delete` is a filter.
    if not re.search(r"(?i)(audits?|activit\w+|events|history|logs?)$", path):
        fields = [*parse_qsl("&".join(written)), *(query or {}).items()]
        if any(key.lower() in _ACTION_KEYS and _action_writes(str(it)) for key, it in fields):
            return True
    by_path, by_id = _path_writes(path), _name_writes(operation_id)
    sentence = _words(re.sub(r"<[^<>]*>", " ", summary[:300]))
    by_summary = _sentence_writes(sentence)
    if by_path and (by_summary or (by_id and _DESTROYS.intersection(_words(operation_id)))):
        return True
    if by_summary and (by_id is not False or _forms(sentence[0]) & _DESTROYS):
        return True
    # The "get" of `getUsersIdDelete` is only the method, in a name that was made from the route.
    route = "".join([method.lower(), "by", *_words(target)])
    for verdict, words in ((by_summary, sentence), (by_id, _words(operation_id))):
        if verdict is False and not all(word in route for word in words):
            return False
    return bool(by_id or by_path)


def _words(text: str) -> list[str]:
    text = re.sub(
        r"(?<![a-z])(log|opt|power|shut|sign|turn)s?_(?=(out|off|down)(_|$))",
        r"\1",
        snake_case(text),
    )
    return list(dropwhile(_FILLERS.__contains__, filter(None, text.split("_"))))


def _forms(word: str) -> set[str]:
    return {word, *(re.sub(ending, stem, word) for ending, stem in _THIRD_PERSON)}


def _is_subject(verb: str, following: list[str]) -> bool:
    nouns = _REPORTS if verb in _DESTROYS else _REPORTS | _RECORDS
    # A cancel policy is read, but `deletePolicy` deletes one.
    if verb in ("delete", "remove"):
        nouns -= {"fee", "fees", "policy", "quote"}
    return not nouns.isdisjoint([*following[:1], *following[-1:]])


def _sentence_writes(words: list[str]) -> bool | None:
    """Judge a summary by its opening verb. None means that it does not tell."""
    if not words:
        return None
    forms = _forms(words[0])
    if forms & _READS:
        return False
    if forms & (_VERBS | _VERBS_OR_NOUNS) and _DETERMINERS.intersection(words[1:2]):
        return True
    # Any other verb that ends in "s" may be a plural, as in "Updates since yesterday".
    if words[0] in _VERBS or forms & {*_DESTROYS, "add", "create", "logout"}:
        return None if _is_subject(words[0], words[1:2]) else True
    return None


def _name_writes(name: str) -> bool | None:
    """Judge a name such as `deleteUser`, `chat.delete` or `Users_Delete`."""
    name = re.sub(r"^(GET|HEAD)_(?=[A-Z])|Using(GET|HEAD)(_\d+)?$", "", name)
    words = _words(re.split("[./:]", name)[-1])
    if not words:
        return None
    if words[0] in _READS or words[-1] == "retrieve" or "get" in words[:-1]:
        return False
    # In `Users_DeleteAvatar`, the verb follows the name of a group.
    for verb, *following in filter(None, [_words("".join(re.findall("_([A-Z].*)", name))), words]):
        if verb in _READS:
            return False
        if verb in _VERBS or (verb in _MOSTLY_VERBS and following):
            return None if _is_subject(verb, following) else True
    if words[-1] in _VERBS and not _PREPOSITIONS.intersection(words[-2:-1]):
        return True
    return False if _READS.intersection(words) else None


def _action_writes(action: str) -> bool:
    # A name such as `RunInstances` always begins with a verb, whether or not it is known here.
    if re.fullmatch(r"[A-Z][a-z]+[A-Z]\w*", action):
        return _READS.isdisjoint(_words(action)[:1])
    return bool(_name_writes(action))


def _path_writes(path: str) -> bool:
    segments = [segment for segment in path.split("/") if _words(segment)]
    if not segments:
        return False
    last = segments[-1]
    if last in _MOSTLY_VERBS and path.endswith(f"{{}}/{last}"):
        return True
    verdict = _name_writes(last)
    # As in `/delete/user/{id}`.
    if verdict is None and _DESTROYS.intersection(segments[-2:-1]):
        return not _is_subject("", _words(last))
    return bool(verdict)
