"""The templates of a sign-in, which see `secrets` and `context`, and nothing of any one tool."""

from dataclasses import replace

from toolc.compiler.workspace import Workspace
from toolc.ir import Scheme, Secret
from toolc.loader import Node
from toolc.printer import Code, Symbol, call, given, list_of


class SignInTemplates:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        scope = workspace.scope({})
        self.scope = replace(scope, spaces={**scope.spaces, "tables": {}}, sends=True)

    def data(self, node: Node) -> Code | None:
        """Compile a mapping that is worked out for each sign-in."""
        if not node.value:
            return None
        return ("lambda: ", self.workspace.templates.data(node, self.scope).code)

    def scheme(
        self,
        kind: str,
        made_by: str,
        *args: Code,
        secrets: tuple[Secret | None, ...] = (),
        key: Secret | None = None,
        **options: Code | None,
    ) -> Scheme:
        """`secrets` are those that the class is given, and `key` one that a part of it reads."""
        read = self.workspace.secrets_in(self.scope.used)
        context = tuple(sorted(name for space, name in self.scope.used if space == "context"))
        reads = [*([key.code] if key else []), *(Symbol(secret.constant) for secret in read)]
        code = call(
            made_by,
            *args,
            **options,
            reads=list_of(reads) if reads else None,
            context=given(context),
        )
        return Scheme(kind, code, (*filter(None, (*secrets, key)), *read), context=context)
