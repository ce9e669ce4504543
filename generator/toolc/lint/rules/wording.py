"""Rules about saying what a tool does, when to use it and when not to."""

import re
from collections.abc import Iterator, Sequence

from toolc.lint.english.opening import imperative_rewrite
from toolc.lint.english.phrases import names_a_case, says_when_to_use
from toolc.lint.english.substance import is_same_case, only_negates, restates
from toolc.lint.english.text import Sentence
from toolc.lint.rule import Finding, rule
from toolc.lint.subject import Passage, Subject

_ADVICE = r"(do not |don't |never )?(?:use|call)(?: this tool| this| it)? (?:when|if|unless) (.+)"
_SENDS_TO = r"[;,.] (?i:use|call) `?(\w+)`?(?: instead)?\W*$"


@rule("verb-first", fixable=True, needs_english=True)
def verb_first(subject: Subject) -> Iterator[Finding]:
    """The description does not open with a verb that says what the tool does.

    Start with the action. Words such as "This tool" cost tokens on every request and add nothing.

    ```yaml
    description: This tool lists the open orders.   # reported
    description: List the open orders.
    ```

    Markup and one adverb may come before the verb. "List of users" and "Use this tool to list
    users" are reported. A verb in the third person passes this rule, and `imperative-verb` reports
    it.
    """
    opening = subject.opening
    if subject.is_described and opening.form == "none":
        message = f'The description opens with "{opening.word}", not with what the tool does.'
        yield _reword(subject, message, 'Open with a verb, as in "List the open orders."')


@rule("imperative-verb", "info", fixable=True, needs_english=True)
def imperative_verb(subject: Subject) -> Iterator[Finding]:
    """The opening verb is in the third person.

    Use the imperative, so that all your tools are written in one style.

    ```yaml
    description: Returns the balance of an account.   # reported
    description: Return the balance of an account.
    ```

    No fix is offered if a later verb in the sentence would have to change too, or if the word may
    be a plural noun, as in "Transfers between accounts".
    """
    opening = subject.opening
    if opening.form == "third-person":
        message = f'"{opening.word}" is in the third person.'
        help = f'Use the imperative, "{opening.verb}". If it is a noun, put a verb before it.'
        yield _reword(subject, message, help)


def _reword(subject: Subject, message: str, help: str) -> Finding:
    summary, opening = subject.summary, subject.opening
    rewrite = None if subject.tool.origin.bulk else imperative_rewrite(summary.text)
    if rewrite is None:
        return Finding(message, help, summary.at(opening.start, opening.end))
    start, end, words = rewrite
    return Finding(message, f'Write "{words}".', summary.at(start, end), summary.fix(*rewrite))


@rule("when-to-use", needs_english=True)
def when_to_use(subject: Subject) -> Iterator[Finding]:
    """No guidance was recognised on when to choose the tool.

    Add `use_when`, and name the situation as a user would put it.

    ```yaml
    description: Get the tracking events of a parcel.
    use_when: the user asks where an order is or when it will arrive
    ```

    You can also say it in the description, with a phrase such as "Use when...", "Best for...",
    "Useful if..." or "Call this after...". Freer wording counts only if the tool also says when not
    to use it.

    Words that fit any tool, such as "when needed", do not count. Neither does "Use this tool to",
    followed by what the tool does.
    """
    guidance = subject.use_when
    if guidance.text and not names_a_case(guidance.text):
        yield _empty(guidance, "Name the request or need, as in `the user asks where an order is`.")
    elif subject.is_described and not subject.guidance.says_when:
        help = 'Put it in `use_when`, or write "Use when the user asks where an order is."'
        yield Finding("No guidance on when to use this tool was recognised.", help)


@rule("when-not-to-use", needs_english=True)
def when_not_to_use(subject: Subject) -> Iterator[Finding]:
    """No guidance was recognised on when the tool is the wrong choice.

    Add `avoid_when`, and name the nearest case that the tool does not serve.

    ```yaml
    description: Get the tracking events of a parcel.
    avoid_when: the order has not been shipped yet; use get_order
    ```

    You can also say it in the description, with a phrase such as "Do not use for...", "Not suitable
    when..." or "To cancel an order, use cancel_order". Freer wording counts only if the tool also
    says when to use it.

    A prerequisite or a limit on an argument does not count.
    """
    guidance = subject.avoid_when
    if guidance.text and not names_a_case(guidance.text):
        yield _empty(guidance, "Name the nearest case that this tool does not serve.")
    elif subject.is_described and not subject.guidance.says_when_not:
        help = 'Put it in `avoid_when`, or write "For past orders, use list_orders."'
        yield Finding("No guidance on when not to use this tool was recognised.", help)


@rule("circular-guidance", needs_english=True)
def circular_guidance(subject: Subject) -> Iterator[Finding]:
    """The guidance only repeats the tool's name, its first sentence or the other guidance.

    Say what the user would ask or need. The name `get_invoice` already says that the tool gets an
    invoice.

    ```yaml
    get_invoice:
      use_when: the user wants to get an invoice   # reported
      use_when: the user asks what they were charged, or needs a copy for their accounts
    ```

    The rule also reports an `avoid_when` that repeats `use_when`, only negates it, or sends the
    model back to the same tool. A negated state, such as "the order has not shipped", is a case of
    its own and passes.
    """
    use, avoid = subject.use_when, subject.avoid_when
    name, others = subject.tool.name, subject.sentences[1:]
    opening = subject.sentences[0].text if subject.sentences else ""
    to_use = "Name the request or need in the user's words, as in `they ask what they owe`."
    to_avoid = "Name the nearest case that this tool does not serve."
    # Words that fit any tool at all are left to the two rules above.
    if names_a_case(use.text) and restates(use.text, name, opening):
        yield Finding("`use_when` adds nothing to the name and description.", to_use, use.place)
    if names_a_case(avoid.text):
        if is_same_case(use.text, avoid.text):
            yield Finding("`avoid_when` is the same as `use_when`.", to_avoid, avoid.place)
        elif name in avoid.text and name in re.findall(_SENDS_TO, avoid.text):
            yield Finding("`avoid_when` sends the model back to this tool.", to_avoid, avoid.place)
        elif only_negates(avoid.text, use.text, name):
            yield Finding("`avoid_when` names no case of its own.", to_avoid, avoid.place)
    is_in_prose = not use.text and says_when_to_use(others)
    if is_in_prose and all(restates(other.text, name, opening) for other in others):
        yield Finding("The guidance adds nothing to the name and the first sentence.", to_use)
    elif len(cases := _cases_in_prose(others)) == 2 and only_negates(cases[1], cases[0], name):
        yield Finding("The advice against using it names no case of its own.", to_avoid)


def _cases_in_prose(sentences: Sequence[Sentence]) -> list[str]:
    """Return the case for the tool and the case against it, if each is stated exactly once."""
    found = [case for sentence in sentences if (case := re.match(_ADVICE, sentence.lower))]
    found.sort(key=lambda case: bool(case[1]))
    return [case[2] for case in found] if [bool(c[1]) for c in found] == [False, True] else []


def _empty(guidance: Passage, help: str) -> Finding:
    return Finding(f"{guidance.label} names no situation: it fits any tool.", help, guidance.place)


@rule("repeated-lead-in", fixable=True)
def repeated_lead_in(subject: Subject) -> Iterator[Finding]:
    """`use_when` or `avoid_when` repeats the words that toolc puts before it.

    Write only the situation, because toolc adds "Use when" or "Do NOT use when" itself.

    ```yaml
    use_when: Use this when the user asks for a refund   # reported
    use_when: the user asks for a refund
    ```
    """
    ending = r"(?:\s+(?:this\s+tool|this|it))?\s+)?(?:when(?:ever)?|if)\s+(?!and |or )(?=[^\W_])"
    for guidance, shown, verb in (
        (subject.use_when, "Use when", r"(?:use|call)"),
        (subject.avoid_when, "Do NOT use when", r"(?:(?:do\s+not|don't|never)\s+use|avoid|not)"),
    ):
        if guidance.text and (lead := re.match(rf"(?i)(?:{verb}{ending}", guidance.text)):
            words = " ".join(lead[0].split())
            message = f'The model would read "{shown} {words} ...".'
            # In capitals it may be a name, as in "IF formulas are needed".
            is_name = words.isupper() and " " not in words
            fix = None if is_name else guidance.fix(0, lead.end() + 1, guidance.text[lead.end()])
            yield Finding(message, f'Remove "{words}".', guidance.at(0, lead.end() - 1), fix)


@rule("not-english", "info")
def not_english(subject: Subject) -> Iterator[Finding]:
    """The description is in another language, so its wording was not checked.

    If your project is written in another language, turn this note off:

    ```toml
    [tool.toolc.lint]
    ignore = ["not-english"]
    ```

    The wording rules read only English, so they skip the tool. All other rules still run.
    """
    if subject.is_described and not subject.is_english:
        yield Finding(
            "This description does not seem to be English, so its wording was not checked.",
            "Check that it says what the tool does, when to use it and when not to.",
        )
