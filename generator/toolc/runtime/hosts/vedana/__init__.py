"""The tools for Vedana."""

from .tools import VedanaTools, Wording

__all__ = ["VedanaTools", "Wording"]
