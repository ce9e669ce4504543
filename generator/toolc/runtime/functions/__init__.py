"""What compiled expressions call, with one module for each family."""
