"""Reads SQL: schemas from DDL, and statements against them. It knows nothing of specs.

sqlglot takes a while to load, so the modules that import it are imported only when SQL is met.
"""
