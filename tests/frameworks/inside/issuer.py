"""An authorization server on loopback, made of Authlib's parts. Whoever `user` names consents."""

import os
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import flask
from authlib.integrations.flask_oauth2 import AuthorizationServer
from authlib.oauth2.rfc6749 import ClientMixin, grants
from authlib.oauth2.rfc7636 import CodeChallenge
from authlib.oauth2.rfc9068 import JWTBearerTokenGenerator
from joserfc import jwt
from joserfc.jwk import ECKey, KeySet, RSAKey
from werkzeug.serving import make_server

TEAM = "https://example.com/team"
CALLBACK = "http://127.0.0.1:9/callback"


class _Client(ClientMixin):
    def get_client_id(self):
        return "chat"

    def get_allowed_scope(self, scope):
        return scope or ""

    def check_redirect_uri(self, redirect_uri):
        return redirect_uri == CALLBACK

    def check_endpoint_auth_method(self, method, endpoint):
        return method == "none"

    def check_response_type(self, response_type):
        return response_type == "code"

    def check_grant_type(self, grant_type):
        return True


def _user(name, extra=None):
    return SimpleNamespace(get_user_id=lambda: name, extra=extra or {})


class _Codes(grants.AuthorizationCodeGrant):
    TOKEN_ENDPOINT_AUTH_METHODS = ("none",)

    def save_authorization_code(self, code, request):
        asked = request.payload.data
        self.server.codes[code] = SimpleNamespace(
            user=request.user,
            get_redirect_uri=lambda: CALLBACK,
            get_scope=lambda: asked.get("scope", ""),
            code_challenge=asked["code_challenge"],
            code_challenge_method=asked["code_challenge_method"],
        )

    def query_authorization_code(self, code, client):
        return self.server.codes.pop(code, None)

    def delete_authorization_code(self, authorization_code):
        pass

    def authenticate_user(self, authorization_code):
        return authorization_code.user


class Issuer(JWTBearerTokenGenerator):
    def __init__(self):
        super().__init__("")
        self.published = [RSAKey.generate_key(2048, auto_kid=True)]
        self.key = self.published[0]
        self.user, self.audience = "ann", None
        self.fetches, self.is_down, self.open = 0, False, threading.Event()
        self.open.set()

    def resolve_signing_key(self, alg):
        return self.key

    def get_audiences(self, client, user, scope, request=None):
        return request.form["resource"] if request else self.audience

    def get_extra_claims(self, client, grant_type, user, scope, request=None):
        return {TEAM: "sales", **user.extra}

    def token(self, user="ann", scope="", seconds=600, **extra):
        return self.access_token_generator(
            _Client(), "implicit", _user(user, extra), scope, seconds
        )

    def rotate(self, publish=True):
        self.key, self.alg = ECKey.generate_key("P-256", auto_kid=True), "ES256"
        self.published += [self.key] * publish

    def app(self):
        app = flask.Flask("issuer")
        server = AuthorizationServer(app, lambda _: _Client(), lambda *_: None)
        server.codes = {}
        server.register_grant(_Codes, [CodeChallenge()])
        server.register_token_generator("default", self)

        @app.get("/.well-known/<any('openid-configuration', 'oauth-authorization-server'):kind>")
        def metadata(kind):
            if kind not in self.metadata_kinds:
                flask.abort(404)
            return {
                "issuer": self.issuer,
                "authorization_endpoint": f"{self.issuer}/authorize",
                "token_endpoint": f"{self.issuer}/token",
                "jwks_uri": f"{self.issuer}/keys",
                "response_types_supported": ["code"],
                "code_challenge_methods_supported": ["S256"],
            }

        @app.get("/keys")
        def keys():
            self.fetches += 1
            self.open.wait(60)
            return ("", 500) if self.is_down else KeySet(self.published).as_dict(private=False)

        @app.get("/authorize")
        def authorize():
            grant = server.get_consent_grant(end_user=_user(self.user))
            return server.create_authorization_response(grant_user=_user(self.user), grant=grant)

        def claims_of(token):
            return jwt.decode(token, self.key).claims

        # A stand-in for an exchange, and a service that takes only the tokens that it gives.
        @app.post("/exchange")
        def exchange():
            form = flask.request.form
            token = self.token(claims_of(form["subject_token"])["sub"], aud=form["audience"])
            return {"access_token": token, "token_type": "Bearer", "expires_in": 600}

        @app.get("/inbox")
        def inbox():
            claims = claims_of(flask.request.authorization.token)
            return {"owner": claims["sub"]} if claims["aud"] == "mail" else ("", 401)

        app.post("/token")(lambda: server.create_token_response())
        self.metadata_kinds = ["openid-configuration"]
        return app


@contextmanager
def running_issuer(tls=None):
    os.environ["AUTHLIB_INSECURE_TRANSPORT"] = "1"
    issuer = Issuer()
    server = make_server("127.0.0.1", 0, issuer.app(), threaded=True, ssl_context=tls)
    issuer.issuer = f"{'https://localhost' if tls else 'http://127.0.0.1'}:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield issuer
    finally:
        issuer.open.set()
        server.shutdown()
        server.server_close()
