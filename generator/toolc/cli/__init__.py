"""The `toolc` command. Each subcommand imports the compiler only when it runs."""

import atexit
import gc
import importlib
import os
import sys
from typing import Any

import click

from toolc.diagnostics import Problem

INTERNAL_ERROR = 3
_COMMANDS = (
    "init",
    "import",
    "build",
    "lint",
    "show",
    "call",
    "test",
    "eval",
    "improve",
    "breaking",
    "check",
    "drafts",
    "serve",
    "schema",
)


def _load_env_file(_: click.Context, __: click.Parameter, path: str | None) -> None:
    if path:
        import dotenv

        # A secret may hold `$`, so nothing is expanded.
        dotenv.load_dotenv(path, interpolate=False, encoding="utf-8-sig")


_ENV_FILE = click.Option(
    ["--env-file"],
    type=click.Path(exists=True, dir_okay=False),
    callback=_load_env_file,
    expose_value=False,
    is_eager=True,
    help="Read variables from this file. Those that are already set stay as they are.",
)

_WITHOUT_VARIABLES = ("init", "schema")


def _add_env_file_option(command: click.Command) -> None:
    if _ENV_FILE not in command.params and command.name not in _WITHOUT_VARIABLES:
        command.params.append(_ENV_FILE)
    for inner in getattr(command, "commands", {}).values():
        _add_env_file_option(inner)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in _COMMANDS:
            return None
        module = importlib.import_module(
            "toolc.cli.import_" if name == "import" else f"toolc.cli.{name}"
        )
        command: click.Command = module.command
        _add_env_file_option(command)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Problem as problem:
            from toolc.cli.reports import report

            report([problem.diagnostic], ctx.meta.get("format", "text"))
            ctx.exit(1)
        except (click.ClickException, click.Abort, click.exceptions.Exit, BrokenPipeError):
            raise
        except OSError as error:
            raise click.ClickException(str(error)) from None
        except Exception as error:
            if os.environ.get("TOOLC_DEBUG"):
                raise
            click.echo(f"toolc failed on a fault of its own: {error!r}", err=True)
            click.echo("Please report it. TOOLC_DEBUG=1 shows where it happened.", err=True)
            ctx.exit(INTERNAL_ERROR)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="toolc", message="toolc %(version)s")
def main() -> None:
    """Compile YAML specs and OpenAPI operations into tools for LLM agents.

    \b
    toolc init                 write a first spec
    toolc build                check it and generate a Python package
    toolc call TOOL name=value try a tool

    Exit status: 0 fine, 1 findings, 2 wrong usage.
    """
    # Python's last collection would walk every object of a large build, to no purpose.
    atexit.unregister(gc.freeze)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        # Under a legacy locale, text that it cannot spell must not end the run.
        getattr(stream, "reconfigure", dict)(errors="backslashreplace")
