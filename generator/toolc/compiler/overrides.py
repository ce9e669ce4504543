"""Tools that take the name of a host's built-in."""

from toolc.compiler.workspace import Workspace
from toolc.diagnostics import did_you_mean, listed
from toolc.ir import Tool
from toolc.loader import Node
from toolc.runtime.schemas import schema_types

# Faraday keeps a built-in's definition, so a replacement gets these arguments and no others.
_FARADAY_SEARCH = {
    "general_web_search": {"query": "string"},
    "general_web_search_question_answering": {"query": "string"},
    "name_to_smiles": {"query": "string"},
    "pharma_web_search": {"query": "string"},
    "read_webpage": {"user_query": "string", "url_list": "array"},
    "scientific_literature_search": {"literature_query": "string"},
}
_FARADAY_CODE = ("execute_bash_code", "execute_python_code")
_BUILT_INS = {"faraday": (*_FARADAY_SEARCH,), "vedana": ("cypher", "vector_text_search")}


def check_override(workspace: Workspace, tool: Tool, declared: Node | None) -> None:
    name, place = tool.name, tool.origin.name
    if tool.overrides is None or declared is None:
        if name in _FARADAY_CODE:
            message = f"`{name}` is one of Faraday's code tools, which cannot be replaced."
            workspace.warn("builtin-name", message, place, "Rename it.")
        for host in (host for host, names in _BUILT_INS.items() if name in names):
            message = f"`{name}` is the name of a tool built into {host.capitalize()}."
            workspace.warn(
                "builtin-name", message, place, f"Rename it, or say `overrides: {host}`."
            )
        return
    known = _BUILT_INS[tool.overrides]
    if name not in known:
        message = f"There is no built-in `{name}` to replace.{did_you_mean(name, known)}"
        workspace.error(
            "invalid-override", message, declared, f"These can be replaced: {listed(known)}."
        )
    elif tool.overrides == "faraday":
        _check_arguments(workspace, tool, declared)
        message = f"Faraday offers `{name}` only when EXA_API_KEY is set, even once it is replaced."
        help = "Set it to any value, or give the tool a name of its own. Then ignore this rule."
        workspace.warn("faraday-needs-exa", message, declared, help)


def _check_arguments(workspace: Workspace, tool: Tool, declared: Node) -> None:
    wanted = _FARADAY_SEARCH[tool.name]
    help = f"It is called with {listed(f'{name}: {kind}' for name, kind in wanted.items())}."
    for argument in tool.arguments:
        if argument.name not in wanted and argument.required:
            message = (
                f"Faraday never passes `{argument.name}`.{did_you_mean(argument.name, wanted)}"
            )
            workspace.error("invalid-override", message, argument.place, help)
        elif argument.name in wanted and wanted[argument.name] not in schema_types(argument.schema):
            message = f"Faraday passes `{argument.name}` as `{wanted[argument.name]}`."
            workspace.error("invalid-override", message, argument.place, help)
    if missing := wanted.keys() - {argument.name for argument in tool.arguments}:
        workspace.error(
            "invalid-override", f"This tool must take {listed(sorted(missing))}.", declared, help
        )
