"""What generated tools run on. It needs pydantic, httpx and jsonschema, and none of the compiler.

Its public modules are `api`, `http`, `http.auth`, `sql` and each adapter in `hosts`. The rest may
change in any release. A package holds `http`, `sql` and each adapter only if it uses them.
"""
