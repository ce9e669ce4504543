"""`toolc test --probe`: calls that nobody wrote, to find the reply that a tool breaks on."""
