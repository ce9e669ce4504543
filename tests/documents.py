"""Small OpenAPI documents, written inline in tests."""

import yaml

SPEC = "services:\n  api: {openapi: doc.yaml, operations: all, confirm: false}\n"
STRING, LIST = {"type": "string"}, {"type": "array", "items": {"type": "string"}}
OBJECT = {"type": "object", "properties": {"r": {"type": "integer"}, "g": {"type": "integer"}}}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def write(project, paths, version="3.1.0", spec=SPEC, **more):
    head = {"swagger": version} if version == "2.0" else {"openapi": version}
    project.write(
        "specs/doc.yaml", yaml.safe_dump({**head, "paths": paths, **more}, sort_keys=False)
    )
    project.write("specs/spec.yaml", spec)


def one(project, operation, path="/x", method="post", **more):
    """Build a document of one operation, whose tool is `op`."""
    write(project, {path: {method: {"operationId": "op", **operation}}}, **more)
    return project.build()


def body(schema, content_type="application/json", required=True, **media):
    return {
        "requestBody": {
            "required": required,
            "content": {content_type: {"schema": schema, **media}},
        }
    }


def warnings(project, rule):
    return [
        found["message"] for found in project.findings(severity="warning") if found["rule"] == rule
    ]
