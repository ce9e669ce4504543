"""A MySQL address, as Prisma, SQLAlchemy, JDBC or a hosting provider writes it."""

import re
import ssl
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from .databases import refused_option

_FORM = "mysql://user:password@host/name"
# Options go by their names in lower case, without `-` and `_`. These change nothing for toolc,
# which has its own pool and timeouts and always speaks UTF-8.
_IGNORED = """connectionlimit pooltimeout connecttimeout sockettimeout statementcachesize reconnect
    autoreconnect charset characterencoding useunicode parsetime allowpublickeyretrieval""".split()
_KEPT = ("user", "password", "socket", "unixsocket", "sslca", "sslcert", "sslkey")
_WEAKEST_FIRST = ["disabled", "preferred", "required", "verifyca", "verifyidentity"]
_SWITCH = {"true": "verifyidentity", "false": "disabled"}
# For each option that says something of TLS, the mode that each of its values asks for.
_TLS_MODES = {
    "sslmode": {
        **{mode: mode for mode in _WEAKEST_FIRST},
        "disable": "disabled",
        "prefer": "preferred",
        "require": "required",
        "verifyfull": "verifyidentity",
    },
    "ssl": {
        **_SWITCH,
        '{"rejectunauthorized":true}': "verifyidentity",
        '{"rejectunauthorized":false}': "required",
    },
    "tls": {**_SWITCH, "skipverify": "required", "preferred": "preferred"},
    "usessl": _SWITCH,
    "ssldisabled": {"true": "disabled", "false": "preferred"},
    "sslaccept": {"strict": "verifyidentity", "acceptinvalidcerts": "required"},
    "sslverifycert": {"true": "verifyca", "false": "required"},
    "sslverifyidentity": {"true": "verifyidentity", "false": "verifyca"},
    "sslcheckhostname": {"true": "verifyidentity", "false": "verifyca"},
}


@dataclass(frozen=True)
class MysqlAddress:
    host: str
    port: int
    database: str
    options: dict[str, str]
    tls_mode: str

    @classmethod
    def read(cls, address: str) -> "MysqlAddress":
        """Raises `ConnectionError`."""
        try:
            url = urlsplit(address.removeprefix("jdbc:"))
            port = url.port or 3306
        except ValueError:
            raise ConnectionError(f"its address must be {_FORM}") from None
        if not re.fullmatch(r"(mysql2?|mariadb)(\+\w+)?", url.scheme):
            raise ConnectionError(f"its address must be {_FORM}")
        options = {"user": unquote(url.username or ""), "password": unquote(url.password or "")}
        modes = []
        for written, value in parse_qsl(url.query, keep_blank_values=True):
            name = _plain(written)
            if name in _TLS_MODES:
                word = {"1": "true", "0": "false"}.get(value, _plain(value))
                if word not in _TLS_MODES[name]:
                    raise ConnectionError(
                        f"its address has a value for `{written}` that is not known"
                    )
                modes.append(_TLS_MODES[name][word])
            elif name in _KEPT:
                # To Prisma, `sslcert` is the authority's certificate.
                options["sslca" if written == "sslcert" else name.removeprefix("unix")] = value
            elif name not in _IGNORED:
                raise refused_option(written, address, _FORM)
        mode = max(modes, key=_WEAKEST_FIRST.index, default="preferred")
        if mode == "preferred" and options.keys() & {"sslca", "sslcert"}:
            mode = "verifyidentity"
        elif mode == "required" and "sslca" in options:
            mode = "verifyca"
        elif mode == "verifyca" and "sslca" not in options:
            # Anyone can get a certificate from one of the system's authorities.
            mode = "verifyidentity"
        return cls(url.hostname or "localhost", port, unquote(url.path[1:]), options, mode)

    def target(self) -> str:
        return f"mysql://{self.options.get('socket') or f'{self.host}:{self.port}'}/{self.database}"

    def settings(self) -> dict[str, Any]:
        """Return PyMySQL's keywords."""
        return {
            "host": self.host,
            "port": self.port,
            "unix_socket": self.options.get("socket"),
            "user": self.options["user"],
            "password": self.options["password"].encode(),
            "database": self.database or None,
            "ssl_disabled": self.tls_mode == "disabled",
            "ssl": None if self.tls_mode in ("disabled", "preferred") else self._context(),
        }

    def _context(self) -> ssl.SSLContext:
        try:
            context = ssl.create_default_context(cafile=self.options.get("sslca"))
            if "sslcert" in self.options:
                context.load_cert_chain(self.options["sslcert"], self.options.get("sslkey"))
        except OSError:
            raise ConnectionError(
                "a certificate or key that its address names cannot be read"
            ) from None
        if self.tls_mode != "verifyidentity":
            context.check_hostname = False
            # The certificates that MySQL makes for itself lack extensions that this asks for.
            context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        if self.tls_mode == "required":
            context.verify_mode = ssl.CERT_NONE
        return context


def _plain(word: str) -> str:
    return re.sub("[-_ ]", "", word).lower()
