"""Just enough English to judge a description, offline and the same on every run.

Patterns are kept as strings, so that `re` compiles each on first use and not at start-up.
"""
