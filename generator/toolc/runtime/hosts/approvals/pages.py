"""The inbox's templates and style sheet. As Python strings, they survive any packaging."""

import datetime
import functools
from typing import Any

from ...drafts.records import Draft
from ...environment import environment
from ...scalars import shorten
from ...store.budgets import duration_text
from ..common import framework
from .sign_in import REQUIREMENT

# After this long, a draft that has no outcome is more likely cut off than running.
_RUNNING_SECONDS = 120
# For each state: its label, its colour, and what it means.
STATES = {
    "pending": ("Waits for its owner", "wait", "Nothing has been done yet."),
    "in review": ("Needs review", "wait", "Nothing has been done yet."),
    "running": ("Running", "wait", "It has been approved and is being carried out."),
    "done": ("Done", "good", "It has been carried out."),
    "partly done": ("Partly done", "bad", "Some steps were done and the rest were not."),
    "dismissed": ("Dismissed", "idle", "Some steps were done, and the rest will not be."),
    "failed": ("Failed", "bad", "The service refused it, so nothing was done."),
    "outcome unknown": (
        "Outcome unknown",
        "bad",
        "It may have been done. Check with the service before anyone asks again.",
    ),
    "rejected": ("Rejected", "idle", "Nothing was done."),
    "refused": ("No longer valid", "idle", "Something had changed, so nothing was done."),
    "expired": ("Expired", "idle", "Nobody decided in time, so nothing was done."),
}

_BASE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>{% block title %}{% endblock %} · Approvals</title>
<link rel="stylesheet" href="{{ root }}/style.css">
</head>
<body>
<a class="skip" href="#main">Skip to content</a>
<header><div>
  <a class="brand" href="{{ root }}/">Approvals <span>{{ project }}</span></a>
  {% if person %}
  <nav aria-label="Lists">
    <a href="{{ root }}/" {% if tab == "waiting" %}aria-current="page"{% endif %}>Waiting</a>
    <a href="{{ root }}/history" {% if tab == "history" %}aria-current="page"{% endif %}>History</a>
  </nav>
  <form class="who" method="post" action="{{ root }}/sign-out">
    <bdi>{{ person.name or person.user }}</bdi>
    <input type="hidden" name="csrf" value="{{ csrf }}">
    {% if can_sign_out %}<button class="link">Sign out</button>{% endif %}
  </form>
  {% endif %}
</div></header>
<main id="main">{% block main %}{% endblock %}</main>
</body>
</html>
"""

_PARTS = """
{% macro badge(draft) %}{% set label, colour, _ = STATES[state_of(draft)] %}
<span class="badge {{ colour }}">{{ label }}</span>{% endmacro %}
{% macro time(at) %}<time datetime="{{ at.isoformat() }}" title="{{ at | utc }}">
{{- at | relative }}</time>{% endmacro %}
"""

_LIST = """{% extends "base" %}{% from "parts" import badge, time %}
{% block title %}{{ tab | capitalize }}{% endblock %}
{% block main %}
<h1>{{ "Waiting for a decision" if tab == "waiting" else "History" }}</h1>
{% if tab == "history" %}
<form class="search" role="search" action="{{ root }}/history">
  <input type="search" name="q" value="{{ search }}" aria-label="Search the history"
    placeholder="A name, an order number, a status">
  <button>Search</button>
</form>
{% endif %}
{% if drafts %}
<ul class="drafts">
{% for draft in drafts %}
  <li><a href="{{ root }}/drafts/{{ draft.id }}">
    <bdi class="summary">{{ draft | summary }}</bdi>
    {{ badge(draft) }}
    <span class="quiet">Asked {{ time(draft.created) }}
      {%- if draft.owner %} by <bdi>{{ draft.owner }}</bdi>{% endif %}
      {%- if draft.status in ("pending", "in review") %} · expires {{ time(draft.expires) }}
      {%- endif %}</span>
  </a></li>
{% endfor %}
</ul>
{% else %}
<div class="card empty">
{% if search %}<h2>Nothing matches</h2><p>Try fewer words, or other ones.</p>
{% elif tab == "waiting" %}<h2>Nothing is waiting</h2><p>New requests for you will appear here.</p>
{% else %}<h2>No history yet</h2><p>Requests are kept here for 30 days after they expire.</p>
{% endif %}
</div>
{% endif %}
<nav class="pages" aria-label="Pages">
  {% if not is_first %}<a href="?{{ {"q": search} | urlencode }}">Newest</a>{% endif %}
  {% if older %}<a href="?{{ older }}" rel="next">Older</a>{% endif %}
</nav>
{% endblock %}
"""

_DRAFT = """{% extends "base" %}{% from "parts" import badge, time %}
{% block title %}{{ draft.tool | words }}{% endblock %}
{% block main %}
{% if notice %}<p class="notice" role="alert">{{ notice }}</p>{% endif %}
<div class="heading"><h1>{{ draft.tool | words }}</h1>{{ badge(draft) }}</div>
<p class="quiet" role="status">{{ STATES[state_of(draft)][2] }}</p>
<section class="card" aria-label="What was asked for">
  <pre class="preview">{{ draft.preview }}</pre>
  <dl>
    <div><dt>Asked by</dt><dd><bdi>{{ draft.owner or "Someone not signed in" }}</bdi></dd></div>
    <div><dt>Asked</dt><dd>{{ draft.created | utc }}</dd></div>
    {% if may_reject or draft.status == "expired" %}
    <div><dt>{{ "Expires" if may_reject else "Expired" }}</dt>
      <dd>{{ time(draft.expires) }}</dd></div>
    {% endif %}
    {% if draft.review_scopes %}
    <div><dt>Reviewer</dt><dd>{{ draft.review_scopes | join(" and ") }}</dd></div>
    {% endif %}
  </dl>
</section>
{% if draft.outcome and draft.status != "rejected" %}
<section class="card"><h2>Result</h2><pre>{{ draft.outcome }}</pre>
{% if draft.writes | length > 1 %}
<ol class="writes">{% for write in draft.writes %}
  <li><span class="badge {{ "good" if write.status == "done" else "bad" }}">
  {{- write.status | capitalize }}</span> {{ write.step }}</li>
{% endfor %}</ol>
{% endif %}
</section>
{% endif %}
{% macro hidden() %}<input type="hidden" name="csrf" value="{{ csrf }}">
<input type="hidden" name="seen" value="{{ seen }}">{% endmacro %}
{% if action or may_reject %}
<section class="actions" aria-label="Your decision">
  {% if action %}
  <form method="post">{{ hidden() }}
    <button class="primary" name="action" value="{{ action }}">{{ action | capitalize }}</button>
    {% if action == "resume" %}<p class="quiet">Steps that are done are not repeated.</p>{% endif %}
  </form>
  {% else %}
  <p class="quiet">Someone else has to approve this.</p>
  {% endif %}
  {% if action == "resume" %}
  <details><summary>Dismiss…</summary>
    <form method="post">{{ hidden() }}
      <label for="reason">How it was dealt with</label>
      <textarea id="reason" name="reason" rows="3" maxlength="2000" required></textarea>
      <button class="danger" name="action" value="dismiss">Close without resuming</button>
    </form>
  </details>
  {% endif %}
  {% if may_reject %}
  <details><summary>{{ "Withdraw" if is_own else "Reject" }}…</summary>
    <form method="post">{{ hidden() }}
      <label for="reason">Reason{{ "" if is_own else ", for the person who asked" }}</label>
      <textarea id="reason" name="reason" rows="3" maxlength="2000"
        {{ "" if is_own else "required" }}></textarea>
      <button class="danger" name="action" value="reject">
        {{- "Withdraw" if is_own else "Reject" }} this request</button>
    </form>
  </details>
  {% endif %}
</section>
{% endif %}
<section><h2>Audit trail</h2>
<ol class="trail">
  <li><span class="quiet">{{ draft.created | utc }}</span>
    <span>Asked{% if draft.owner %} by <bdi>{{ draft.owner }}</bdi>{% endif %}</span></li>
  {% for event in draft.events %}
  <li><span class="quiet">{{ event.time | utc }}</span>
    <span>{{ event.action | capitalize }}
    {%- if event.user %} by <bdi>{{ event.user }}</bdi>{% endif %}
    {%- if event.reason %}: <q><bdi>{{ event.reason }}</bdi></q>{% endif %}</span></li>
  {% endfor %}
</ol>
<p class="quiet small">Draft {{ draft.id }}</p>
</section>
{% endblock %}
"""

_MESSAGE = """{% extends "base" %}
{% block title %}{{ title }}{% endblock %}
{% block main %}
<div class="card empty"><h1>{{ title }}</h1><p>{{ text }}</p>
<p><a href="{{ root }}/">Go to the inbox</a></p></div>
{% endblock %}
"""

STYLE = """
:root {
  --page: #f5f6f8; --card: #fff; --text: #1a1f27; --quiet: #566070; --line: #d9dde3;
  --accent: #1f56c9; --on-accent: #fff; --field: #7a8494;
  --wait: #714b00; --wait-bg: #fdf0cf; --good: #14602f; --good-bg: #dcf3e3;
  --bad: #a01c1c; --bad-bg: #fde4e2; --idle: #47505e; --idle-bg: #e8ebef;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #12151a; --card: #1c2128; --text: #e8ebf0; --quiet: #a3adbb; --line: #343c47;
    --accent: #8ab4ff; --on-accent: #0d1420;
    --wait: #f5cf73; --wait-bg: #3d3010; --good: #8fe0a8; --good-bg: #153621;
    --bad: #ffaaa3; --bad-bg: #481c1a; --idle: #c2cad6; --idle-bg: #2d343e;
  }
}
* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--text); overflow-wrap: anywhere;
  font: 16px/1.5 system-ui, sans-serif; }
a { color: var(--accent); }
:focus-visible { outline: 3px solid var(--accent); outline-offset: 2px; }
.skip { position: absolute; left: -100vw; }
.skip:focus { left: 1rem; top: .5rem; padding: .5rem; background: var(--card); }
header { background: var(--card); border-bottom: 1px solid var(--line); }
header > div, main { max-width: 48rem; margin: 0 auto; padding: 0 1rem; }
header > div { display: flex; flex-wrap: wrap; align-items: center; gap: 0 1.5rem; }
header a { display: inline-block; padding: .8rem 0; color: var(--text); text-decoration: none; }
header nav { display: flex; gap: 1.25rem; }
header [aria-current] { box-shadow: inset 0 -3px var(--accent); font-weight: 600; }
.brand { font-weight: 700; }
.brand span, .who, .quiet, dt { color: var(--quiet); font-weight: 400; }
.who { margin-left: auto; font-size: .9rem; }
main { padding-bottom: 3rem; }
h1 { margin: 1.5rem 0 1rem; font-size: 1.45rem; line-height: 1.25; }
h2 { margin: 0 0 .5rem; font-size: 1rem; }
.heading { display: flex; flex-wrap: wrap; align-items: center; gap: .5rem 1rem;
  margin-top: 1.5rem; }
.heading h1 { margin: 0; }
.heading + p { margin: .4rem 0 1rem; }
.card, .drafts { background: var(--card); border: 1px solid var(--line); border-radius: .6rem; }
.card { padding: 1.25rem; margin: 0 0 1.25rem; }
.empty { margin-top: 1.5rem; padding: 3rem 1rem; text-align: center; }
.empty p { margin: .4rem 0; color: var(--quiet); }
.drafts { margin: 0; padding: 0; list-style: none; }
.drafts li + li { border-top: 1px solid var(--line); }
.drafts a { display: grid; grid-template-columns: 1fr auto; gap: .2rem 1rem; align-items: start;
  padding: .9rem 1.1rem; color: inherit; text-decoration: none; }
.drafts a:hover .summary { color: var(--accent); text-decoration: underline; }
.drafts .quiet { grid-column: 1 / -1; font-size: .9rem; }
.summary { font-weight: 600; }
.badge { padding: .1rem .6rem; border-radius: 1rem; font-size: .85rem; font-weight: 600;
  white-space: nowrap; }
.wait { color: var(--wait); background: var(--wait-bg); }
.good { color: var(--good); background: var(--good-bg); }
.bad { color: var(--bad); background: var(--bad-bg); }
.idle { color: var(--idle); background: var(--idle-bg); }
pre { margin: 0; font: inherit; white-space: pre-wrap; }
.preview { font-size: 1.15rem; }
dl { display: flex; flex-wrap: wrap; gap: .75rem 2.25rem; margin: 1.1rem 0 0; padding-top: 1rem;
  border-top: 1px solid var(--line); }
dt, .small { font-size: .85rem; }
dd { margin: 0; }
button, summary { min-height: 2.75rem; padding: .55rem 1.4rem; border: 1px solid var(--field);
  border-radius: .45rem; background: var(--card); color: inherit; font: inherit; font-weight: 600;
  white-space: nowrap; cursor: pointer; }
.primary { border-color: var(--accent); background: var(--accent); color: var(--on-accent); }
.danger { border-color: var(--bad); color: var(--bad); }
.link { padding: 0 0 0 .5rem; border: 0; color: var(--accent); font-weight: 400; }
.actions { display: flex; flex-wrap: wrap; align-items: start; gap: .75rem; margin-bottom: 2rem; }
.actions p { flex-basis: 100%; margin: .4rem 0 0; }
summary { display: inline-block; list-style: none; }
details[open] { flex-basis: 100%; }
label { display: block; margin: .9rem 0 .3rem; }
textarea, input[type=search] { width: 100%; padding: .55rem .7rem; border: 1px solid var(--field);
  border-radius: .45rem; background: var(--card); color: inherit; font: inherit; }
::placeholder { color: var(--quiet); }
.search { display: flex; gap: .5rem; margin-bottom: 1rem; }
.pages { display: flex; justify-content: space-between; }
.pages a { padding: .9rem 0; }
.pages [rel=next] { margin-left: auto; }
.notice { margin: 1.5rem 0 0; padding: .8rem 1rem; border-radius: .45rem; color: var(--wait);
  background: var(--wait-bg); }
.trail, .writes { margin: .5rem 0 0; padding: 0; list-style: none; }
.trail li { display: flex; flex-wrap: wrap; gap: 0 1rem; padding: .2rem 0; }
.writes li { padding: .25rem 0; }
@media (max-width: 32rem) {
  header nav { order: 3; flex-basis: 100%; }
  .drafts a { grid-template-columns: 1fr; justify-items: start; }
  .actions > *, .actions button, summary { width: 100%; text-align: center; }
  label { text-align: left; }
  .trail li { flex-direction: column; }
}
"""


def state_of(draft: Draft) -> str:
    is_recent = draft.decided and environment().now() - draft.decided.timestamp() < _RUNNING_SECONDS
    is_unsettled = bool(draft.events) and draft.events[-1].action != draft.status
    is_running = draft.status == "outcome unknown" and is_unsettled and is_recent
    return "running" if is_running else draft.status


def render(name: str, **values: Any) -> str:
    return str(_environment().get_template(name).render(**values))


def _summary(draft: Draft) -> str:
    first, _, rest = draft.preview[:1000].partition("\n")
    # The first line of a default preview only names the tool.
    is_heading = first.endswith(":") or first == f"Run {draft.tool} with"
    return shorten(" ".join((f"{first} {rest}" if is_heading else first).split()), 140)


def _relative(moment: datetime.datetime) -> str:
    seconds = moment.timestamp() - environment().now()
    if -120 < seconds <= 0:
        return "just now"
    days = round(abs(seconds) / 86400)
    length = f"{days} days" if days > 2 else duration_text(abs(seconds))
    return f"in {length}" if seconds > 0 else f"{length} ago"


@functools.cache
def _environment() -> Any:
    jinja2 = framework("jinja2", REQUIREMENT)
    templates = {
        "base": _BASE,
        "parts": _PARTS,
        "list": _LIST,
        "draft": _DRAFT,
        "message": _MESSAGE,
    }
    made = jinja2.Environment(loader=jinja2.DictLoader(templates), autoescape=True)
    made.globals |= {"STATES": STATES, "state_of": state_of}
    made.filters |= {
        "relative": _relative,
        "utc": lambda moment: f"{moment.day} {moment:%b %Y, %H:%M} UTC",
        "summary": _summary,
        "words": lambda name: name.replace("_", " ").capitalize(),
    }
    return made
