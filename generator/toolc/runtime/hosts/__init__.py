"""Adapters that present tools to each host."""
