"""The compiler's warnings, which can be explained and ignored like any rule."""

from toolc.lint.rule import Rule

WARNINGS = (
    Rule(
        "skipped-operation",
        "warning",
        """An OpenAPI operation cannot be compiled, so it has no tool.

        Leave the operation out of `operations`, or write its request by hand in a spec.

        ```yaml
        request: {service: shop, get: /reports/daily}
        ```

        The message gives the reason. toolc still builds the rest of the document.
        """,
    ),
    Rule(
        "sloppy-document",
        "warning",
        """toolc worked around a fault in an OpenAPI document or a tool list.

        Read the message, which says what toolc did, and check that this suits you. Then tell the
        document's owner.

        ```yaml
        limit: {type: integer, default: many}   # reported: the default has the wrong type
        ```
        """,
    ),
    Rule(
        "unmatched-overlay",
        "warning",
        """An overlay's action matches nothing in the document.

        Check whether the target is mistyped or the document has changed. If the vendor has fixed
        the fault, remove the action.

        ```yaml
        actions:
          - target: $.paths['/isues'].get   # reported: the path is /issues
            update: {description: List the issues.}
        ```
        """,
    ),
    Rule(
        "schema-cut",
        "warning",
        """An argument's schema is too large to show, so it was truncated.

        To get a small, exact schema, write a tool for the operation and `expose` only what it
        needs.

        ```yaml
        request: {service: github, operation: issues/create, expose: [title, body]}
        ```

        Below some depth, a truncated schema shows the model no structure, so any value there is
        accepted and sent.

        The warning also appears when several operations share an argument. The argument has the
        first operation's schema, so the other operations' constraints are not enforced.
        """,
    ),
    Rule(
        "unchecked-sql",
        "warning",
        """Some SQL could not be checked against the schema.

        Check the statement yourself. If toolc could not parse it and it only reads, say so on the
        step, or it will count as a write.

        ```yaml
        effect: read
        ```

        toolc gives this warning when it cannot parse a statement, or cannot tell whether a name
        exists. The statement still reaches the database as you wrote it.
        """,
    ),
    Rule(
        "refused-read",
        "warning",
        """A `sql` step says `effect: read`, but its statement writes or takes locks.

        Remove `effect: read`. A read runs in a read-only transaction, so the database would refuse
        the statement.

        ```yaml
        sql: update orders set seen = true where id = :number
        effect: read   # reported
        ```

        To let a write run without approval, put `confirm: false` on the tool.
        """,
    ),
    Rule(
        "builtin-name",
        "warning",
        """A tool has the name of one that is built into Vedana or Faraday.

        Rename the tool. If it is meant to replace the built-in, say so with `overrides: vedana` or
        `overrides: faraday`.

        ```yaml
        general_web_search:
          overrides: faraday
        ```
        """,
    ),
    Rule(
        "faraday-needs-exa",
        "warning",
        """Faraday drops an override of its search built-ins unless `EXA_API_KEY` is set.

        Set the variable where Faraday runs, and then ignore this rule for the tool. Alternatively,
        give the tool a name of its own.

        ```yaml
        general_web_search:
          overrides: faraday
          lint: {ignore: [faraday-needs-exa]}
        ```
        """,
    ),
    Rule(
        "unnamed-project",
        "warning",
        """The project has writes or limits, but no top-level `name`.

        Name the project, so that its drafts and budgets cannot mix with those of another project in
        the same store.

        ```yaml
        name: support-desk
        ```

        The name is the project's key in the store, and a project with no name has the key
        `default`. If you give it any other name, it starts with no history and with unspent
        budgets.
        """,
    ),
    Rule(
        "unused-argument",
        "warning",
        """No step and no result reads an argument.

        Use the argument or remove it. Otherwise the model supplies a value that has no effect.

        ```yaml
        args: {city: {type: string}, days: {type: integer}}   # `days` is reported
        request: {service: weather, get: /forecast, query: {q: "{city}"}}
        ```
        """,
    ),
)


# Stored specs and settings may still name these. Each case now works, or is an error.
RETIRED = frozenset(("assumed-encoding", "kept-null", "literal-env", "literal-key"))
