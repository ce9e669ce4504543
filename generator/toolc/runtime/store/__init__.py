"""Drafts and budgets, kept where every process can see them."""
