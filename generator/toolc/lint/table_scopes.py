"""Which context values a project's tools filter each table by."""

from collections.abc import Sequence

from toolc.ir import TableUse, Tool

# By service and table, then by context value: the tools that always filter by it. A table that only
# upserts use is not among them.
TableScopes = dict[tuple[str | None, str], dict[str, list[str]]]


def find_table_scopes(tools: Sequence[Tool]) -> TableScopes:
    uses: dict[tuple[str | None, str], dict[str, list[TableUse]]] = {}
    for tool in tools:
        for effect in tool.effects:
            for use in effect.tables:
                users = uses.setdefault((effect.service, use.name), {})
                # An upsert has no say, or a few unsafe ones would outvote the tools that filter.
                if not use.upsert:
                    users.setdefault(tool.name, []).append(use)
    scopes = TableScopes()
    for table, users in uses.items():
        if users:
            scopes[table] = {}
        for name in sorted({name for own in users.values() for u in own for name in u.filtered_by}):
            keeping = [
                tool for tool, own in users.items() if all(name in u.narrowed_by for u in own)
            ]
            if 2 * len(keeping) >= len(users):
                scopes[table][name] = keeping
    return scopes
