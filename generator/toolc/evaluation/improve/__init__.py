"""`toolc improve`: a model drafts wording, and the linter and golden questions judge it."""
