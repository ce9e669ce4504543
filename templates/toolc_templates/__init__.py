"""Jinja templates that lay out the generated package."""
