"""The pipeline from files to files: load, analyse, lint, generate, write."""
