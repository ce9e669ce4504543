"""What generated tools run on. It needs pydantic and httpx, and nothing of the compiler.

A package holds only the modules that its tools and hosts import. So these import names from one
another, by relative paths, and no `__init__.py` imports anything.
"""
