"""Whether wording helps a real model choose: `python -m benchmarks.wording --help`."""
