"""The inbox's routes."""

import asyncio
import hmac
import os
import secrets
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode

from ...context import context, scope_set
from ...drafts.manager import may_review
from ...drafts.records import OPEN_STATUSES, Draft, Viewer
from ...drafts.review import APPROVALS_URL_VARIABLE
from ...errors import StoreError
from ...results import Result
from ...scalars import shorten
from ...toolset import Toolset
from ..common import framework
from . import pages
from .sign_in import (
    REQUIREMENT,
    SESSION_SECONDS,
    IdentityFunction,
    OpenIdConnect,
    Person,
    SignIn,
    SignInError,
)

_responses = framework("starlette.responses", REQUIREMENT)

KEY_VARIABLE = "TOOLC_APPROVALS_KEY"
_PAGE_SIZE = 50
_MAX_FORM_BYTES = 50_000
_WAITING = (*OPEN_STATUSES, "partly done")
_TOO_LATE = "Someone else acted on this first. This is how it stands now."
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; frame-ancestors 'none';"
    " base-uri 'none'",
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_ERRORS = {
    400: ("That did not work", "The form was not complete. Go back and try again."),
    403: ("That did not work", "The page was out of date, so nothing was done. Open it again."),
    404: ("Not found", "There is no such page, or it is not one that you may see."),
    405: ("Not found", "There is no such page."),
    500: ("Something went wrong", "The cause is in the server's log. Look before you try again."),
    503: ("Not available", "The drafts cannot be reached just now. Try again shortly."),
}


class Inbox:
    def __init__(self, tools: Toolset) -> None:
        self.tools = tools

    @property
    def review_scopes(self) -> list[str]:
        every = (*self.tools.values(), *self.tools.hidden.values())
        return sorted({scope for tool in every for scope in tool.review_scopes})

    def create_app(
        self,
        *,
        identify: Callable[[Any], Any] | None = None,
        issuer: str | None = None,
        client_id: str | None = None,
        url: str | None = None,
        user_claim: str | None = None,
        scopes_claim: str = "roles",
    ) -> Any:
        """Return the inbox as an ASGI app. It needs either `identify`, or `issuer` and `client_id`.

        `identify`, sync or async, gets Starlette's request and returns a `Person` or None. `url` is
        where people reach the inbox, by default TOOLC_APPROVALS_URL.
        """
        url = url or os.environ.get(APPROVALS_URL_VARIABLE, "")
        if (identify is None) == (issuer is None):
            raise ValueError("The inbox needs one way to sign in: an issuer, or `identify`.")
        if identify:
            return self.app_for(IdentityFunction(identify), url)
        if not (issuer and client_id and url):
            raise ValueError(f"An issuer needs a client id, and --url or {APPROVALS_URL_VARIABLE}.")
        claims = (user_claim, scopes_claim, self.tools.claims, self.review_scopes)
        return self.app_for(OpenIdConnect(issuer, client_id, url, *claims), url)

    def app_for(self, sign_in: SignIn, url: str) -> Any:
        key = os.environ.get(KEY_VARIABLE) or secrets.token_hex(32)
        if len(key) < 32:
            raise ValueError(f"{KEY_VARIABLE} must have at least 32 characters.")
        routes = _Routes(self.tools, sign_in)
        route = framework("starlette.routing", REQUIREMENT).Route
        app = framework("starlette.applications", REQUIREMENT).Starlette(
            routes=[
                route("/", routes.signed_in(routes.waiting)),
                route("/history", routes.signed_in(routes.history)),
                route("/drafts/{id}", routes.signed_in(routes.draft)),
                route("/drafts/{id}", routes.signed_in(routes.decide), methods=["POST"]),
                route("/sign-in", routes.sign_in),
                route("/sign-out", routes.signed_in(routes.sign_out), methods=["POST"]),
                route("/style.css", _style),
            ],
            exception_handlers=dict.fromkeys([404, 405, Exception], routes.error_page),
        )
        app.add_middleware(
            framework("starlette.middleware.sessions", REQUIREMENT).SessionMiddleware,
            # Two inboxes may share a key, and must not share their sessions.
            secret_key=f"{key} {self.tools.name} {type(sign_in).__name__}",
            session_cookie="toolc_approvals",
            max_age=24 * SESSION_SECONDS,
            https_only=url.startswith("https:"),
        )
        return app


@dataclass
class _Visit:
    request: Any
    person: Person
    # Whose drafts are shown.
    viewer: Viewer
    form: dict[str, str]

    @property
    def reviewer(self) -> Viewer:
        return Viewer(self.person.user, frozenset(self.person.scopes))

    def action_on(self, draft: Draft) -> str | None:
        """Return what this person can do to carry the draft out."""
        # Only its owner confirms a draft, even where an operator can see it.
        is_own = draft.owner in (None, self.person.user)
        may_act = may_review(draft, self.reviewer) or (is_own and not draft.review_scopes)
        if draft.status == "partly done":
            return "resume" if may_act else None
        return "approve" if draft.status in OPEN_STATUSES and may_act else None

    def actor_for(self, draft: Draft) -> Viewer:
        is_named = draft.owner == self.person.user or may_review(draft, self.reviewer)
        return self.reviewer if is_named else self.viewer


class _Routes:
    def __init__(self, tools: Toolset, sign_in: SignIn) -> None:
        self._drafts, self._project, self._sign_in = tools.drafts, tools.name, sign_in
        self._running: set[asyncio.Task[Result]] = set()

    def signed_in(self, handle: Callable[[_Visit], Awaitable[Any]]) -> Callable[[Any], Any]:
        async def endpoint(request: Any) -> Any:
            try:
                person = await self._sign_in.person(request)
                if person is None:
                    return await self._ask_to_sign_in(request)
                return await self._visit(request, person, handle)
            except SignInError as error:
                return self._message(request, 401, "Sign in", str(error))
            except StoreError:
                return self._message(request, 503, *_ERRORS[503])

        return endpoint

    async def _ask_to_sign_in(self, request: Any) -> Any:
        draft_id = request.path_params.get("id", "")[:100]
        request.session["next"] = f"/drafts/{quote(draft_id, safe='')}" if draft_id else "/"
        response = await self._sign_in.start(request)
        if request.method != "POST":
            return response
        return self._message(
            request, 401, "Sign in", "Your session has ended, so nothing was done."
        )

    async def _visit(self, request: Any, person: Person, handle: Callable[[_Visit], Any]) -> Any:
        person = person._replace(user=str(person.user), scopes=scope_set(person.scopes))
        csrf, form = request.session.setdefault("csrf", secrets.token_urlsafe()), {}
        if request.method == "POST":
            form = await _form_of(request)
            is_own_page = request.headers.get("sec-fetch-site", "same-origin") == "same-origin"
            if not (
                is_own_page and hmac.compare_digest(form.get("csrf", "").encode(), csrf.encode())
            ):
                return self._message(request, 403, *_ERRORS[403])
        user = None if self._sign_in.is_operator else person.user
        with context(**person.context):
            return await handle(
                _Visit(request, person, Viewer(user, frozenset(person.scopes)), form)
            )

    async def sign_in(self, request: Any) -> Any:
        try:
            person = await self._sign_in.finish(request)
        except SignInError as error:
            return self._message(request, 401, "Sign in", str(error))
        path = request.session.get("next", "/")
        request.session.clear()
        request.session.update(person=list(person), since=time.time())
        return _redirect(request, path)

    async def sign_out(self, visit: _Visit) -> Any:
        visit.request.session.clear()
        return self._message(visit.request, 200, "Signed out", "You can close this page.")

    async def waiting(self, visit: _Visit) -> Any:
        return await self._listing(visit, "waiting", _WAITING, "")

    async def history(self, visit: _Visit) -> Any:
        return await self._listing(visit, "history", (), visit.request.query_params.get("q", ""))

    async def _listing(self, visit: _Visit, tab: str, statuses: Any, search: str) -> Any:
        cursor, search = visit.request.query_params.get("before"), search.strip()[:200]
        before = await self._drafts.get(cursor, *visit.viewer) if cursor else None
        found = await self._drafts.page(
            *visit.viewer, statuses=statuses, search=search, before=before, size=_PAGE_SIZE + 1
        )
        drafts, older = found[:_PAGE_SIZE], None
        if len(found) > _PAGE_SIZE:
            older = urlencode({"before": drafts[-1].id, **({"q": search} if search else {})})
        values = {"drafts": drafts, "older": older, "search": search, "is_first": before is None}
        return self._page(visit, "list", tab=tab, **values)

    async def draft(self, visit: _Visit) -> Any:
        draft = await self._drafts.get(visit.request.path_params["id"], *visit.viewer)
        if draft is None:
            return self._message(visit.request, 404, *_ERRORS[404])
        session = visit.request.session
        is_running = pages.state_of(draft) == "running"
        notice = session.get("notice") if is_running else session.pop("notice", None)
        response = self._page(
            visit,
            "draft",
            tab="",
            draft=draft,
            action=visit.action_on(draft),
            may_reject=draft.status in OPEN_STATUSES,
            is_own=draft.owner == visit.person.user,
            seen=_version(draft),
            notice=notice[1] if notice and notice[0] == draft.id else None,
        )
        if is_running:
            response.headers["Refresh"] = "1"
        return response

    async def decide(self, visit: _Visit) -> Any:
        request, action = visit.request, visit.form.get("action")
        draft = await self._drafts.get(request.path_params["id"], *visit.viewer)
        if draft is None or action not in ("approve", "reject", "resume", "dismiss"):
            status = 404 if draft is None else 400
            return self._message(request, status, *_ERRORS[status])
        notice = _TOO_LATE
        if visit.form.get("seen") == _version(draft):
            notice = await self._act(visit, draft, action)
        elif draft.status == "expired" or draft.decided_by == visit.person.user:
            notice = ""
        if notice:
            request.session["notice"] = [draft.id, shorten(notice, 250)]
        return _redirect(request, f"/drafts/{draft.id}")

    async def _act(self, visit: _Visit, draft: Draft, action: str) -> str:
        """Return what the draft's own page would not tell."""
        actor = visit.actor_for(draft)
        if action == "reject":
            work = self._drafts.reject(draft.id, *actor, reason=visit.form.get("reason"))
        elif action == "dismiss":
            work = self._drafts.dismiss(draft.id, *actor, reason=visit.form.get("reason"))
        elif action != visit.action_on(draft):
            return "You cannot do that with this draft."
        else:
            carry_out = self._drafts.resume if action == "resume" else self._drafts.approve
            work = carry_out(draft.id, *actor)
        # A phone that loses its connection must not cut a write off.
        self._running.add(task := asyncio.create_task(work))
        task.add_done_callback(self._running.discard)
        result = await asyncio.shield(task)
        after = await self._drafts.get(draft.id, *visit.viewer)
        if not result.is_error or (after and after.outcome == result.text):
            return ""
        if after and _version(after) != _version(draft):
            return _TOO_LATE
        return result.text

    async def error_page(self, request: Any, error: Exception) -> Any:
        status = getattr(error, "status_code", 500)
        return self._message(request, status, *_ERRORS.get(status, _ERRORS[500]))

    def _page(self, visit: _Visit, name: str, **values: Any) -> Any:
        session = {"person": visit.person, "csrf": visit.request.session["csrf"]}
        values |= {**session, "can_sign_out": self._sign_in.has_session}
        return self._html(visit.request, 200, name, **values)

    def _message(self, request: Any, status: int, title: str, text: str) -> Any:
        return self._html(request, status, "message", person=None, title=title, text=text)

    def _html(self, request: Any, status: int, name: str, **values: Any) -> Any:
        html = pages.render(name, root=_root(request), project=self._project, **values)
        return _responses.HTMLResponse(html.encode(errors="replace"), status, _HEADERS)


def _version(draft: Draft) -> str:
    return f"{draft.status} {draft.runs}"


def _root(request: Any) -> str:
    return str(request.scope.get("root_path", "")).rstrip("/")


def _redirect(request: Any, path: str) -> Any:
    return _responses.RedirectResponse(_root(request) + path, 303, _HEADERS)


async def _style(request: Any) -> Any:
    return _responses.Response(
        pages.STYLE, headers={"Cache-Control": "max-age=600"}, media_type="text/css"
    )


async def _form_of(request: Any) -> dict[str, str]:
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > _MAX_FORM_BYTES:
            return {}
    return dict(parse_qsl(body.decode(errors="replace")))
