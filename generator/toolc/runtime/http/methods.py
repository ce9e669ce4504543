"""The HTTP methods that change nothing. Any other is taken for a write."""

READ_METHODS = frozenset(("GET", "HEAD", "OPTIONS", "TRACE", "QUERY"))
