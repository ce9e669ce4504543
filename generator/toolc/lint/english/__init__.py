"""Offline, deterministic checks of English wording.

Patterns are kept as strings, so that `re` compiles each on first use and not at start-up.
"""
