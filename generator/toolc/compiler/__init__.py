"""Check specs and operations, and compile them to the IR."""
