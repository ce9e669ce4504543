"""Starts editable specs from a document's operations, as a careful person would write them."""

from toolc.commands.starter.adding import Added, Wishes, add_to_specs
from toolc.commands.starter.compiling import Candidate, candidates, mended

__all__ = ["Added", "Candidate", "Wishes", "add_to_specs", "candidates", "mended"]
