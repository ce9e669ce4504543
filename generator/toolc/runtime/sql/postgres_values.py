"""Values to and from PostgreSQL's text forms."""

import datetime
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple

from ..scalars import dump_json, load_json
from .coercion import utc_text
from .pool import SqlRefusal

_BOOL, _INT8, _INT4, _NUMERIC = 16, 20, 23, 1700
_WITHOUT_ZONE = {"timestamp": "datetime", "date": "date", "time": "time"}
# The server must be asked for these, since each database numbers them in its own way.
_OWN_ARRAYS = """select typname, oid, typarray, typbasetype from pg_type
    where typarray <> 0 and (typtype in ('e', 'd') or typname = 'citext'
        or typrelid in (select oid from pg_class where relkind = 'c'))"""


def _moment(text: str) -> Any:
    # `infinity` and years BC stay as they are written.
    with suppress(ValueError):
        return datetime.datetime.fromisoformat(text)
    return text


_READERS: dict[str, Any] = {
    **dict.fromkeys(("int2", "int4", "int8", "oid"), int),
    **dict.fromkeys(("numeric", "float4", "float8"), Decimal),
    **dict.fromkeys(("json", "jsonb"), load_json),
    **dict.fromkeys(("timestamp", "timestamptz"), _moment),
    "bool": lambda text: text == "t",
    "bytea": lambda text: bytes.fromhex(text[2:]),
}


def _loader(base: type, read: Any) -> Any:
    def load(self: Any, data: Any) -> Any:
        return read(bytes(data).decode(errors="surrogateescape"))

    return type("Loader", (base,), {"load": load})


def postgres_loaders(connection: Any) -> Any:
    """Return what finds the loader for a type. A type without one arrives as its text."""
    import psycopg  # type: ignore[import-not-found, unused-ignore]
    from psycopg.types import array  # type: ignore[import-not-found, unused-ignore]

    adapters = psycopg.adapt.AdaptersMap(types=psycopg.types.TypesRegistry(psycopg.postgres.types))
    readers = {adapters.types[name].oid: read for name, read in _READERS.items()}
    for name, oid, array_oid, base in connection.execute(_OWN_ARRAYS):
        adapters.types.add(psycopg.types.TypeInfo(name, oid, array_oid))
        readers[oid] = readers.get(base, str)
    for oid, read in {0: str, **readers}.items():
        adapters.register_loader(oid, _loader(psycopg.adapt.Loader, read))
    array.register_all_arrays(adapters)
    return psycopg.adapt.Transformer(adapters)


def postgres_type(value: Any) -> int:
    """Type a value as the same literal would be. With 0 the server goes by where it stands."""
    if isinstance(value, bool):
        return _BOOL
    if isinstance(value, int):
        return _INT4 if abs(value) < 2**31 else _INT8 if abs(value) < 2**63 else _NUMERIC
    return _NUMERIC if isinstance(value, Decimal) else 0


class ParameterType(NamedTuple):
    # For a domain this is its base's name, and for an array its elements'.
    name: str
    is_array: bool = False


def postgres_text(value: Any, type: ParameterType) -> bytes | None:
    if value is None:
        return None
    if not type.is_array:
        text = _text(value, type.name)
    else:
        text = _element(value, type.name) if isinstance(value, list) else _text(value, "")
    if "\0" in text:
        # libpq would truncate the text there.
        raise SqlRefusal("text cannot hold the character NUL")
    return text.encode()


def _text(value: Any, type: str) -> str:
    if isinstance(value, str):
        # The server would drop an offset without a word.
        return utc_text(value, _WITHOUT_ZONE[type]) if type in _WITHOUT_ZONE else value
    if isinstance(value, int):
        return str(value).lower()
    return f"\\x{value.hex()}" if isinstance(value, bytes) else dump_json(value)


def _element(value: Any, type: str) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, list):
        return f"{{{','.join(_element(item, type) for item in value)}}}"
    text = dump_json(value) if type in ("json", "jsonb") else _text(value, type)
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return f'"{escaped}"'
