"""The steps that are functions of the project's own."""
