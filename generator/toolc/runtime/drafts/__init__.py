"""Drafts: writes that wait for a person's approval."""
