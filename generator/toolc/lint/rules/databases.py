"""Statements that reach more rows than their author is likely to have meant."""

from collections.abc import Iterator

from toolc.core.diagnostics import listed
from toolc.lint.rule import Finding, rule
from toolc.lint.subject import Subject


@rule("missing-where")
def missing_where(subject: Subject) -> Iterator[Finding]:
    """An `update` or a `delete` has no `where`, so it changes every row of its table.

    If that is meant, write `where true`.

    ```yaml
    sql: update orders set status = 'cancelled'                      # reported
    sql: update orders set status = 'cancelled' where id = :number
    ```
    """
    for effect in subject.tool.effects:
        for use in effect.tables:
            if use.unbounded:
                yield Finding(
                    f"This `{use.unbounded}` has no `where`: it changes every row of `{use.name}`.",
                    "Add a `where`. If every row is meant, write `where true`.",
                    use.place,
                )


@rule("unscoped-table")
def unscoped_table(subject: Subject) -> Iterator[Finding]:
    """Other tools filter this table by a `context` value, and this statement does not.

    The model chooses the arguments, so without that filter one user can reach another's rows. It is
    reported when at least half of the tools that use the table always filter it. A condition counts
    if it must hold for the row, on the table itself or on one that is joined to it. An `insert` is
    not checked, even one that updates on a conflict. Ignore the rule for a tool that is meant to
    see every row.

    ```yaml
    sql: select total from orders where id = :number                 # reported
    sql: select total from orders where id = :number and customer = :context.user_id
    ```
    """
    for effect in subject.tool.effects:
        for use in effect.tables:
            for name, tools in subject.catalog.table_scopes.get(
                (effect.service, use.name), {}
            ).items():
                if name not in use.narrowed_by:
                    yield Finding(
                        f"`{use.name}` is not filtered by `context.{name}` here, as it is in"
                        f" {listed(tools, 3)}.",
                        "Add the same condition, or this tool can reach anyone's rows. If it is"
                        " meant to, give it `lint: {ignore: [unscoped-table]}`.",
                        use.place,
                    )
