"""Real counterparts on loopback: Authlib's OAuth server, and Django with its session login."""

import logging
import socket
import subprocess
import sys
import threading
from dataclasses import dataclass, field
from pathlib import Path

import flask
import pytest
from authlib.integrations.flask_oauth2 import AuthorizationServer
from authlib.oauth2 import rfc6749, rfc7523
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from joserfc.jwk import RSAKey
from werkzeug.serving import make_server


@pytest.fixture(scope="session")
def keys():
    """A private key and its public one, in PEM."""
    key, pem = rsa.generate_private_key(65537, 2048), serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    public = key.public_key().public_bytes(pem, serialization.PublicFormat.SubjectPublicKeyInfo)
    return private.decode(), public.decode()


@dataclass
class _Client(rfc6749.ClientMixin):
    secret: str
    public_key: str = ""

    def get_client_id(self):
        return "client"

    def check_client_secret(self, secret):
        return secret == self.secret

    def check_endpoint_auth_method(self, method, endpoint):
        return method != "none"

    def check_grant_type(self, grant_type):
        return True

    def get_allowed_scope(self, scope):
        return scope or ""

    def get_jwks(self):
        return RSAKey.import_key(self.public_key)


@dataclass
class _Refresh(rfc6749.TokenMixin):
    value: str
    user: str

    def check_client(self, client):
        return True

    def get_scope(self):
        return "read"


@dataclass
class Issuer:
    url: str = ""
    clients: dict = field(default_factory=dict)
    # Each token, and whose it is.
    access: dict = field(default_factory=dict)
    refresh: dict = field(default_factory=dict)
    users: dict = field(default_factory=dict)
    # The forms that the token service was sent, and the headers that the API was.
    asked: list = field(default_factory=list)
    called: list = field(default_factory=list)

    def register(self, name, secret="", public_key=""):
        self.clients[name] = _Client(secret, public_key)


def _grants(issuer):
    class Refresh(rfc6749.RefreshTokenGrant):
        INCLUDE_NEW_REFRESH_TOKEN = True

        def authenticate_refresh_token(self, value):
            user = issuer.refresh.pop(value, None)
            return user and _Refresh(value, user)

        def authenticate_user(self, token):
            return token.user

        def revoke_old_credential(self, token):
            """It was taken out as it was used."""

    class Assertion(rfc7523.JWTBearerGrant):
        def resolve_issuer_client(self, name):
            return issuer.clients.get(name)

        def get_audiences(self):
            return [f"{issuer.url}/token"]

        def authenticate_user(self, subject):
            return subject

        def has_granted_permission(self, client, user):
            return True

    # Authlib has no grant for RFC 8693, so it checks only the client here.
    class Exchange(rfc6749.ClientCredentialsGrant):
        GRANT_TYPE = "urn:ietf:params:oauth:grant-type:token-exchange"

        def validate_token_request(self):
            super().validate_token_request()
            self.request.user = issuer.users.get(self.request.form["subject_token"])
            if not self.request.user:
                raise rfc6749.InvalidGrantError

    return rfc6749.ClientCredentialsGrant, Refresh, Assertion, Exchange


@pytest.fixture
def issuer(project, monkeypatch):
    """A token service at /token, and an API at /me that says whose token it was given."""
    monkeypatch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
    monkeypatch.setattr(logging.getLogger("werkzeug"), "disabled", True)
    issuer, app = Issuer(), flask.Flask("issuer")
    app.config["OAUTH2_REFRESH_TOKEN_GENERATOR"] = True

    def save(token, request):
        issuer.access[token["access_token"]] = request.user or "the client"
        if "refresh_token" in token:
            issuer.refresh[token["refresh_token"]] = request.user

    authority = AuthorizationServer(app, issuer.clients.get, save)
    for grant in _grants(issuer):
        authority.register_grant(grant)

    @app.post("/token")
    def token():
        issuer.asked.append(flask.request.form.to_dict())
        return authority.create_token_response()

    @app.route("/me", methods=["GET", "POST"])
    def me():
        issuer.called.append(dict(flask.request.headers))
        user = issuer.access.get(flask.request.authorization.token)
        return (flask.jsonify(user), 200) if user else ("", 401)

    running = make_server("127.0.0.1", 0, app, threaded=True)
    issuer.url = f"http://127.0.0.1:{running.port}"
    monkeypatch.setenv("API_BASE_URL", issuer.url)
    threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
    yield issuer
    running.shutdown()
    running.server_close()


@pytest.fixture(scope="session")
def django_url(tmp_path_factory):
    """Django keeps its settings in globals, so it has a process of its own."""
    site, folder = Path(__file__).with_name("django_site.py"), tmp_path_factory.mktemp("django")
    with subprocess.Popen([sys.executable, site], cwd=folder, stdout=subprocess.PIPE) as process:
        try:
            port = int(process.stdout.readline())
            socket.create_connection(("127.0.0.1", port)).close()
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()
