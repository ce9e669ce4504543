"""The tools for Vedana."""

from .tools import VedanaTools
from .wording import Wording

__all__ = ["VedanaTools", "Wording"]
