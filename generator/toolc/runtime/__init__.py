"""What generated tools run on. It needs pydantic and httpx, and nothing of the compiler.

A single-file build joins these modules into one namespace and is loaded outside `sys.modules`.
So top-level names are unique across them, they import each other's names rather than each other,
and no dataclass has a quoted annotation.
"""
