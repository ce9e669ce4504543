"""The arguments that `queryable` adds. They act on what a tool has fetched."""
