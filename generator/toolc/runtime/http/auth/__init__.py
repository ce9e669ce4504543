"""Auth schemes."""

from .aws import AwsSignature
from .cookies import CallCookies
from .httpx_auth import Digest, OwnAuth
from .jwt import Assertion, JwtBearer, JwtGrant
from .keys import ApiKey, Basic, Bearer
from .login import Login, LoginRequest
from .oauth2 import OAuth2, Refreshing, TokenExchange

__all__ = [
    "ApiKey",
    "Assertion",
    "AwsSignature",
    "Basic",
    "Bearer",
    "CallCookies",
    "Digest",
    "JwtBearer",
    "JwtGrant",
    "Login",
    "LoginRequest",
    "OAuth2",
    "OwnAuth",
    "Refreshing",
    "TokenExchange",
]
