"""Rules about SQL statements that reach more rows than their author is likely to mean."""

from collections.abc import Iterator

from toolc.diagnostics import listed
from toolc.lint.rule import Finding, rule
from toolc.lint.subject import Subject

# `owner` stands for the column that holds the context value.
_UPSERT_FIXES = {
    "on conflict": "End it with a condition on the owner's column, such as"
    " `where {table}.owner = {value}`, or it can reach anyone's rows.",
    "on duplicate key": "Guard each column, as in `body = if(owner = {value}, values(body), body)`,"
    " or put the owner's column in each unique key. Otherwise it can reach anyone's rows.",
    "replace": "Put the owner's column in each unique key, or write an `update` with"
    " `where owner = {value}` and an `insert`. Otherwise it can reach anyone's rows.",
}


@rule("missing-where")
def missing_where(subject: Subject) -> Iterator[Finding]:
    """An `update` or a `delete` has no `where`, so it changes every row of its table.

    Add a `where`. If you mean every row, write `where true`.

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
    """Other tools filter this table by a `context` or `memory` value, and this statement does not.

    Add the same filter. The model chooses the arguments, so without the filter one user can reach
    another user's rows.

    ```yaml
    sql: select total from orders where id = :number                 # reported
    sql: select total from orders where id = :number and customer = :context.user_id
    ```

    The rule applies when at least half of the tools that use the table always filter it. A
    condition counts if every row must meet it, whether it is on this table or on a joined one. If a
    tool is meant to see every row, ignore the rule for that tool. To ignore it for one value and
    keep it for the others, name that value: `lint: {ignore: ["unscoped-table:user_id"]}`.

    An upsert is reported if it could overwrite another user's row. That is the case when its
    conflict key does not include the context value, and no condition checks the value. If only
    upserts use a table, the rule checks the context values that they insert.
    """
    for effect in subject.tool.effects:
        for use in effect.tables:
            scopes = subject.catalog.table_scopes.get((effect.service, use.name))
            for name in sorted(use.inserts if scopes is None else scopes):
                silencer = f"unscoped-table:{name}"
                if name in use.narrowed_by or silencer in subject.tool.ignored_rules:
                    continue
                value = name if name.startswith("memory.") else f"context.{name}"
                if use.upsert:
                    message = (
                        f"This `{use.upsert}` can overwrite a row of `{use.name}` that belongs to"
                        f" another `{value}`."
                    )
                    fix = _UPSERT_FIXES[use.upsert].format(table=use.name, value=f":{value}")
                else:
                    assert scopes is not None
                    message = (
                        f"`{use.name}` is not filtered by `{value}` here, as it is in"
                        f" {listed(scopes[name], 3)}."
                    )
                    fix = "Add the same condition, or this tool can reach anyone's rows."
                help = f'{fix} If it is meant to, give it `lint: {{ignore: ["{silencer}"]}}`.'
                yield Finding(message, help, use.place)
