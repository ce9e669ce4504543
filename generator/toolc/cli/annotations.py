"""Diagnostics for code review: SARIF, and the workflow commands of GitHub Actions."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import quote

from toolc.diagnostics import Diagnostic, Span
from toolc.lint import RULES

_SARIF_LEVELS = {"error": "error", "warning": "warning", "info": "note"}
_GITHUB_LEVELS = {"error": "error", "warning": "warning", "info": "notice"}
_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def sarif(diagnostics: Iterable[Diagnostic]) -> str:
    """Return a SARIF 2.1.0 log."""
    results = [_sarif_result(diagnostic) for diagnostic in diagnostics]
    rules = [_sarif_rule(name) for name in sorted({result["ruleId"] for result in results})]
    run = {
        "tool": {"driver": {"name": "toolc", "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": results,
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2)


def github(diagnostics: Iterable[Diagnostic]) -> str:
    """Return one line for each diagnostic, with no line feed after the last."""
    return "\n".join(map(_github_command, diagnostics))


def _sarif_rule(name: str) -> dict[str, Any]:
    if name not in RULES:
        return {"id": name}
    rule = RULES[name]
    return {
        "id": name,
        "shortDescription": {"text": _unbraced(rule.summary)},
        "help": dict.fromkeys(("text", "markdown"), _unbraced(rule.documentation)),
        "defaultConfiguration": {"level": _SARIF_LEVELS[rule.severity]},
    }


def _unbraced(message: str) -> str:
    """In SARIF's messages a single brace begins a placeholder."""
    return message.replace("{", "{{").replace("}", "}}")


def _sarif_result(diagnostic: Diagnostic) -> dict[str, Any]:
    span = diagnostic.place.span
    location: dict[str, Any] = {
        "physicalLocation": {"artifactLocation": _artifact(span), "region": _region(span)}
    }
    if diagnostic.tool:
        location["logicalLocations"] = [{"name": diagnostic.tool, "kind": "function"}]
    result = {
        "ruleId": diagnostic.rule,
        "level": _SARIF_LEVELS[diagnostic.severity],
        "message": {"text": _unbraced(_text(diagnostic))},
        "locations": [location],
    }
    if fix := diagnostic.fix:
        edit = {"deletedRegion": _region(fix.span), "insertedContent": {"text": fix.replacement}}
        change = {"artifactLocation": _artifact(fix.span), "replacements": [edit]}
        result["fixes"] = [{"artifactChanges": [change]}]
    return result


def _artifact(span: Span) -> dict[str, str]:
    path = _relative(span.file)
    return {"uri": path.as_uri() if path.is_absolute() else quote(os.fsencode(path.as_posix()))}


def _region(span: Span) -> dict[str, int]:
    line, column = span.line, span.column
    covered = span.text[span.start : span.end].split("\n")
    return {
        "startLine": line,
        "startColumn": column,
        "endLine": line + len(covered) - 1,
        "endColumn": len(covered[-1]) + (column if len(covered) == 1 else 1),
    }


def _github_command(diagnostic: Diagnostic) -> str:
    span = diagnostic.place.span
    region = _region(span)
    properties = {
        "title": f"toolc ({diagnostic.rule})",
        "file": _relative(span.file).as_posix(),
        "line": region["startLine"],
        "endLine": region["endLine"],
    }
    # GitHub accepts columns only within one line.
    if region["startLine"] == region["endLine"]:
        properties |= {"col": region["startColumn"], "endColumn": region["endColumn"]}
    written = ",".join(f"{k}={str(v).translate(_PROPERTY_ESCAPES)}" for k, v in properties.items())
    message = _text(diagnostic).translate(_MESSAGE_ESCAPES)
    return f"::{_GITHUB_LEVELS[diagnostic.severity]} {written}::{message}"


def _text(diagnostic: Diagnostic) -> str:
    return f"{diagnostic.message}\n{diagnostic.help}" if diagnostic.help else diagnostic.message


def _relative(path: Path) -> Path:
    """Review tools match files by their path in the checkout."""
    here, path = Path.cwd(), Path(os.path.abspath(path))
    folder = next((up for up in (here, *here.parents) if (up / ".git").exists()), here)
    return path.relative_to(folder) if path.is_relative_to(folder) else path
