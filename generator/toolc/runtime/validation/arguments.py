"""Validate a value against the schema that the model was shown."""

from typing import Any

from ..errors import ArgumentError
from ..scalars import load_json
from ..schemas import Schema
from .coercion import MAX_ARGUMENT_CHARS, TOO_LARGE, Coercion, ScalarCoercion
from .messages import FAULTS_LISTED, Fault, FaultWriter
from .validator import Checker

# Work is counted in steps of about a microsecond. A quick check may run on the event loop.
_QUICK_STEPS, _MAX_STEPS = 30_000, 8_000_000


def checked_arguments(
    given: Any, schema: Schema, strict: bool = False, quick: bool = False
) -> dict[str, Any]:
    """Return the arguments as plain JSON data, or raise an error that names each bad one."""
    if isinstance(given, bytes | bytearray):
        given = given.decode(errors="replace")
    if isinstance(given, str):
        if len(given) > MAX_ARGUMENT_CHARS:
            raise ArgumentError(TOO_LARGE)
        try:
            given = load_json(given.strip() or "{}")
        except ValueError as error:
            raise ArgumentError(f"The arguments are not valid JSON: {error}.") from None
    value, faults = check_value({} if given is None else given, schema, strict=strict, quick=quick)
    if not faults:
        return dict(value)
    lines = [f"- {path or 'the arguments'}: {reason}" for path, reason in faults[:FAULTS_LISTED]]
    if len(faults) > FAULTS_LISTED:
        lines.append(f"- and {len(faults) - FAULTS_LISTED} more")
    raise ArgumentError("\n".join(["Invalid arguments, so nothing was done:", *lines]))


def check_value(
    value: Any, schema: Schema, *, strict: bool = False, coerce: bool = True, quick: bool = False
) -> tuple[Any, list[Fault]]:
    """Return the value, coerced if `coerce` is set, with the path and the reason of each fault."""
    checker = Checker(schema, _QUICK_STEPS if quick else _MAX_STEPS)
    coercion = Coercion(checker, strict)
    value = coercion.as_json(value)
    try:
        if coerce:
            value = coercion.coerced(value, schema, expects_text=strict)
        faults = FaultWriter(checker).faults(checker.errors(value, schema))
        if faults and coerce:
            fixed = ScalarCoercion(checker, strict).coerced(value, schema, expects_text=strict)
            if fixed is not value:
                return fixed, FaultWriter(checker).faults(checker.errors(fixed, schema))
        return value, faults
    except RecursionError:
        raise ArgumentError("The arguments are nested too deeply to check.") from None
