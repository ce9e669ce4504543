"""`python`: a function that returns any `httpx.Auth`."""

from dataclasses import replace

from toolc.compiler.auth.registry import auth_scheme
from toolc.compiler.auth.templates import SignInTemplates
from toolc.compiler.python_files import check_parameters, find_function
from toolc.compiler.syntax import by_type, free_mapping, mapping, of
from toolc.compiler.workspace import ServiceEntry, Workspace
from toolc.ir import Scheme
from toolc.loader import Node
from toolc.names import step_module_alias
from toolc.printer import Symbol, call, dict_of

_KEYS = {
    "function": of("string", "`file.py:function`."),
    "with": free_mapping("Its parameters, which may read `secrets` and `context`."),
}
_FORMS = {"string": None, "object": mapping("A function and its parameters.", _KEYS, ["function"])}


@auth_scheme("python", by_type("`file.py:function`, which returns an `httpx.Auth`.", _FORMS))
def read(node: Node, workspace: Workspace, entry: ServiceEntry) -> Scheme:
    templates, named = SignInTemplates(workspace), node["function"] if "function" in node else node
    function = find_function(workspace, named)
    file, name = function.file, function.definition.name
    help = "Write `python: {function: ..., with: {...}}`, with a value for each."
    check_parameters(function.definition, {k: v.key for k, v in node["with"].items()}, named, help)
    given = workspace.templates.fields(node["with"], templates.scope)
    arguments = (
        [("**", dict_of((key, value.code) for key, value in given.items()))] if given else []
    )
    made = call((Symbol(step_module_alias(file.module)), f"().{name}"), *arguments)
    scheme = templates.scheme("python", "OwnAuth", ("lambda: ", made))
    return replace(scheme, kind=f"python {file.module}.py:{name}")
