"""`toolc show`."""

import json
from pathlib import Path
from typing import Any

import click

from toolc.cli.common import find_tool, live_package, specs_option
from toolc.diagnostics import counted

# Named again here so that `--help` need not import the runtime.
_PROVIDERS = ("openai-chat", "openai-responses", "anthropic", "gemini", "bedrock", "mcp")


@click.command("show")
@click.argument("tools", nargs=-1)
@specs_option
@click.option(
    "--provider", type=click.Choice(_PROVIDERS), help="Print this provider's definitions as JSON."
)
@click.option("--strict", is_flag=True, help="With --provider: the strict definitions.")
def command(tools: tuple[str, ...], specs: Path | None, provider: str | None, strict: bool) -> None:
    """Show what the model sees, and its size.

    With no TOOLS, lists them all. Tokens are estimated at four bytes each.
    """
    from toolc.cli.reports import echo
    from toolc.lint.sizes import tokens

    if strict and not provider:
        raise click.UsageError("--strict goes with --provider.")
    with live_package(specs) as (package, _):
        chosen = [find_tool(package, name) for name in tools] or list(package.TOOLS.values())
        definitions = [tool.definition(provider or "openai-chat", strict) for tool in chosen]
    sizes = [tokens(definition) for definition in definitions]
    width = max((len(tool.name) for tool in chosen), default=0)
    if provider:
        echo(json.dumps(definitions, indent=2, ensure_ascii=False))
    for tool, size in zip(chosen, sizes, strict=True) if not provider else ():
        if tools:
            echo(f"{tool.name} ({_effect(tool)}, about {size:,} tokens)\n  {tool.description}\n")
            echo("".join(f"{line}\n" for line in _arguments(tool.parameters, "  ")))
        else:
            summary = tool.description.split(". ")[0].split("\n")[0][:80]
            echo(f"{tool.name:{width}}  {size:5,}  {_effect(tool):15}  {summary}")
    echo(f"{counted(len(chosen), 'tool')}, about {sum(sizes):,} tokens.", err=bool(provider))


def _effect(tool: Any) -> str:
    return "writes, drafted" if tool.confirm else "writes at once" if tool.writes else "reads"


def _arguments(schema: dict[str, Any], indent: str) -> list[str]:
    lines = []
    for name, child in schema.get("properties", {}).items():
        inner = child["items"] if "properties" in (child.get("items") or {}) else child
        hidden = (
            "description",
            "properties",
            "required",
            *(["items"] if inner is not child else []),
        )
        facts = [
            f"{k}={json.dumps(v, ensure_ascii=False)}"
            for k, v in child.items()
            if k not in (*hidden, "type")
        ]
        kind = child.get("type", "")
        words = [" or ".join(kind) if isinstance(kind, list) else kind, *facts]
        if name in schema.get("required", ()):
            words.append("required")
        lines.append(f"{indent}{name}: {', '.join(filter(None, words))}")
        lines += [f"{indent}    {child['description']}"] if "description" in child else []
        lines += _arguments(inner, f"{indent}    ")
    return lines
