"""One module for each way of signing in."""
