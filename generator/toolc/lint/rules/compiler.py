"""Warnings that the compiler gives as it works. They are explained and ignored like any rule."""

from toolc.lint.rule import Rule

WARNINGS = (
    Rule(
        "skipped-operation",
        "warning",
        """An OpenAPI operation cannot be compiled, so it has no tool.

        The message says why. The rest of the document is still built. Leave the operation out of
        `operations`, or write the request by hand in a spec.
        """,
    ),
    Rule(
        "sloppy-document",
        "warning",
        """A fault in an OpenAPI document or a tool list was worked around.

        An example is a default of the wrong type. The message says what toolc did about it. Check
        that this suits you, and tell the document's owner.
        """,
    ),
    Rule(
        "unmatched-overlay",
        "warning",
        """An overlay's action matches nothing in the document.

        Either the target is mistyped, or the document has changed. If the vendor has fixed the
        fault, remove the action.
        """,
    ),
    Rule(
        "schema-cut",
        "warning",
        """An argument's schema is too large to show, so it was cut.

        Below some depth the model is shown no structure, and any value is accepted and sent on. To
        get a small, exact schema, write a tool for the operation and `expose` only what it needs.
        It is also reported when operations share an argument, which has the first one's schema.
        """,
    ),
    Rule(
        "unchecked-sql",
        "warning",
        """Some SQL could not be checked against the schema.

        toolc could not parse a statement, or cannot tell whether a name exists. The statement still
        reaches the database as it is written. One that is not parsed counts as a write, unless its
        step says `effect: read`.
        """,
    ),
    Rule(
        "refused-read",
        "warning",
        """A `sql` step says `effect: read`, but its statement writes or takes locks.

        A read runs in a read-only transaction, so the database will refuse it. To let a write run
        without approval, put `confirm: false` on the tool.
        """,
    ),
    Rule(
        "builtin-name",
        "warning",
        """A tool takes the name of one that is built into Vedana or Faraday.

        Rename it. If it is meant to take the built-in's place, say so with `overrides: vedana` or
        `overrides: faraday`.
        """,
    ),
    Rule(
        "faraday-needs-exa",
        "warning",
        """Faraday drops an override of its search built-ins unless `EXA_API_KEY` is set.

        Set the variable where Faraday runs and ignore this rule for the tool, or give the tool a
        name of its own.
        """,
    ),
    Rule(
        "unnamed-project",
        "warning",
        """The project has writes or limits, but no top-level `name`.

        The name is the project's key in the store. Without one, its drafts and budgets could mix
        with those of another project that uses the same store. A project with no name has the key
        `default`, so under any other name it starts with no history and with unspent budgets.

        ```yaml
        name: support-desk
        ```
        """,
    ),
    Rule(
        "unused-argument",
        "warning",
        """No step and no result reads an argument.

        The model spends effort on a value that changes nothing, and believes that it had an effect.
        Use the argument or remove it.
        """,
    ),
)


# Stored specs and settings may still name these. What they reported is now right, or an error.
RETIRED = frozenset(("assumed-encoding", "kept-null", "literal-env", "literal-key"))
