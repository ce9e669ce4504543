"""The SQL checker on sqlc's own queries: `python -m benchmarks.sql_checker SQLC_CHECKOUT`.

Each query that is meant to compile is checked against its own schema, with a literal in the place
of each of sqlc's placeholders.
"""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from toolc.diagnostics import Problem, Span
from toolc.sql.analysis import Literals, check_statement
from toolc.sql.ddl import read_schema
from toolc.sql.migrations import schema_files, split_statements
from toolc.sql.tokens import Dialect

PLACEHOLDERS: dict[Dialect, str] = {
    "postgresql": r"\$\d+|(?<![@<\w])@\w+",
    "mysql": r"\?",
    "sqlite": r"\?\d*|[@:$]\w+",
}


def packages(checkout: Path) -> Iterator[tuple[Dialect, list[Span], list[Span]]]:
    """Yield each package's dialect, its schema and its files of queries."""

    def files(folder: Path, names: Any) -> list[Span]:
        names = [names] if isinstance(names, str) else names or []
        return [file for name in names for file in schema_files(folder / name, Span(folder))]

    for path in sorted([*checkout.rglob("sqlc.json"), *checkout.rglob("sqlc.yaml")]):
        if any(path.parent.glob("stderr*")):
            continue
        with suppress(yaml.YAMLError):
            settings = yaml.safe_load(path.read_text("utf-8").replace("\t", " ")) or {}
            for package in settings.get("packages") or settings.get("sql") or []:
                if (dialect := package.get("engine", "postgresql")) in PLACEHOLDERS:
                    with suppress(Problem):
                        schema = files(path.parent, package.get("schema"))
                        yield dialect, schema, files(path.parent, package.get("queries"))


def queries(text: str, dialect: Dialect) -> Iterator[str]:
    for part in re.split(r"(?m)^(?:--|/\*|#) *name:.*$", text)[1:]:
        part = re.sub(r'sqlc\.embed\(([\w."]+)\)', r"\1.*", part)
        part = re.sub(rf"(?i)sqlc\.(n?arg|slice)\( *[^)]*\)|{PLACEHOLDERS[dialect]}", " 0 ", part)
        if tokens := next(split_statements(part, dialect), None):
            yield part[tokens[0].start : tokens[-1].end]


def main() -> None:
    outcomes: dict[object, str] = {}
    for dialect, schema, files in packages(Path(sys.argv[1])):
        catalog, _ = read_schema(schema, dialect)
        for query in (query for file in files for query in queries(file.text, dialect)):
            starts = {zero.start() for zero in re.finditer(r"(?<= )0(?= |$)", query)}
            found = check_statement(query, catalog, Literals(starts))
            severities = {remark.severity for remark in found.remarks}
            outcome = "a warning" if severities else "resolved"
            key = (dialect, query, "".join(file.text for file in schema))
            outcomes[key] = "refused" if "error" in severities else outcome
    for outcome, count in Counter(outcomes.values()).most_common():
        print(f"{outcome:12}{count:6,}")


if __name__ == "__main__":
    main()
