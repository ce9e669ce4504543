"""Specs and operations, checked for meaning and turned into the IR."""

from toolc.analyze.project import analyze

__all__ = ["analyze"]
