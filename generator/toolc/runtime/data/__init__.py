"""Plain data: errors, exact numbers, schemas and their checks."""
