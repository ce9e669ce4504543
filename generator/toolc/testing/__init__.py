"""Run the tests in specs, record new ones, and trace calls."""
