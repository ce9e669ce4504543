"""Spec files: found, read, and checked against the published schema."""
