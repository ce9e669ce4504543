"""A PostgreSQL address, as libpq, Prisma, SQLAlchemy, JDBC or a hosting provider writes it."""

import getpass
import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from .databases import refused_option

_FORM = "postgresql://user:password@host/name"
# These tune another client's pool or cache, and say nothing of the database.
_IGNORED = """connection_limit pool_timeout socket_timeout pgbouncer statement_cache_size
    prepared_statement_cache_size prepareThreshold uselibpqcompat supa""".split()
_TLS_MODES = {
    "ssl=true": "require",
    "ssl=1": "require",
    "ssl=false": "disable",
    "ssl=0": "disable",
    "sslmode=no-verify": "require",
    "sslaccept=strict": "verify-full",
    "sslaccept=accept_invalid_certs": "require",
}
_WEAKEST_FIRST = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"]


@dataclass(frozen=True)
class PostgresAddress:
    # libpq's keywords.
    settings: dict[str, Any]
    # It is set in each transaction, as a pooler refuses it among a connection's `options`.
    search_path: str = ""

    @classmethod
    def read(cls, address: str) -> "PostgresAddress":
        """Raises `ConnectionError`."""
        import psycopg  # type: ignore[import-not-found, unused-ignore]

        # libpq would take a part of such a password for the host, and print it.
        if re.match(r"[\w+:]+://[^?/@]*[/@][^?]*@", address):
            raise ConnectionError(f"its address must be {_FORM}")
        url = re.fullmatch(r"(?:jdbc:)?postgres(?:ql)?(?:\+\w+)?(://[^?]*)\??(.*)", address)
        try:
            settings = psycopg.conninfo.conninfo_to_dict(f"postgresql{url[1]}" if url else address)
        except psycopg.ProgrammingError:
            raise ConnectionError(f"its address must be {_FORM}") from None
        search_path, modes = "", []
        for option in filter(None, url[2].split("&") if url else ()):
            name, _, value = map(unquote, option.partition("="))
            if name == "schema":
                search_path = '"' + value.replace('"', '""') + '"'
            elif name in ("currentSchema", "search_path"):
                search_path = value
            elif name in ("ssl", "sslmode", "sslaccept"):
                modes.append(_TLS_MODES.get(f"{name}={value.lower()}", value))
                if modes[-1] not in _WEAKEST_FIRST:
                    raise ConnectionError(f"its address has a value for `{name}` that is not known")
            elif name in _defaults():
                settings[name] = value
            elif name not in _IGNORED:
                raise refused_option(name, address, _FORM)
        if modes:
            settings["sslmode"] = max(modes, key=_WEAKEST_FIRST.index)
        return cls(settings, search_path)

    def target(self) -> str:
        settings = _defaults() | self.settings
        user, options = settings["user"] or getpass.getuser(), settings["options"] or ""
        host = settings["hostaddr"] or settings["host"] or ""
        host = host if host.startswith("/") else host.lower()
        target = f"postgresql://{host}:{settings['port'] or 5432}/{settings['dbname'] or user}"
        in_options = re.findall(r"search[_-]path=((?:\\.|\S)+)", options)
        search_path = self.search_path or (in_options[-1] if in_options else "public")
        facts = {
            "schema": re.sub(r'"([a-z_][a-z0-9_]*)"|\\? ', r"\1", search_path),
            "service": settings["service"],
            # Where many customers share a host, these choose the database.
            "endpoint": "".join(re.findall(r"(?:endpoint|project|cluster)=(\S+)", options)),
            "project": user.partition(".")[2] if host.endswith(".pooler.supabase.com") else "",
        }
        return target + "?" + "&".join(f"{key}={value}" for key, value in facts.items() if value)


def _defaults() -> dict[str, Any]:
    """Return each of libpq's keywords, with the value that it has by default or from a variable."""
    import psycopg  # type: ignore[import-not-found, unused-ignore]

    options = psycopg.pq.Conninfo.get_defaults()
    return {option.keyword.decode(): option.val and option.val.decode() for option in options}
