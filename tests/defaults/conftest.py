import textwrap

import pytest


@pytest.fixture
def build(project):
    """Build a tool `t`, written without its indentation, on the service `api`."""

    def build(tool, others="", service="confirm: false", top=""):
        body = textwrap.indent(textwrap.dedent(tool).strip(), "    ")
        rest = textwrap.indent(textwrap.dedent(others).strip(), "  ")
        spec = (
            f"name: p\n{top}\nservices: {{api: {{base_url: 'https://api.example.com', {service}}}}}\n"
            f"tools:\n  t:\n    description: Do it.\n{body}\n{rest}\n"
        )
        build.spec = spec
        return project.build(spec) if not build.only_findings else project.findings(spec)

    build.only_findings = False
    return build


@pytest.fixture
def errors(build):
    """Return the messages of the errors that such a tool gets."""

    def errors(*args, **options):
        build.only_findings = True
        return [finding["message"] for finding in build(*args, **options)]

    return errors
