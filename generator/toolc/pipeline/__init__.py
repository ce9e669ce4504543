"""From specs to files on disk: check, generate, write and watch."""
