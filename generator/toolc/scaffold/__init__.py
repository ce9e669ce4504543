"""Starts editable specs from a document's operations, as a careful person would write them."""

from toolc.scaffold.candidates import Candidate, candidates, overlaid_document
from toolc.scaffold.project import Added, Wishes, add_to_specs

__all__ = ["Added", "Candidate", "Wishes", "add_to_specs", "candidates", "overlaid_document"]
