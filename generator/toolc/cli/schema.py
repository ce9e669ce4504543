"""`toolc schema`."""

import click


@click.command("schema")
def command() -> None:
    """Print the JSON Schema of specs, for completion in editors."""
    from toolc.compiler.spec_schema import schema_text

    click.echo(schema_text(), nl=False)
