"""Search for the tools that fit a question."""
