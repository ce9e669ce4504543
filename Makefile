PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo inbox test check

demo: .venv/installed
	$(BIN)/toolc build
	$(BIN)/python -m examples.demo

inbox: .venv/approvals-installed
	$(BIN)/python -m examples.inbox

# Nearly every test writes a package, which is much quicker in memory.
test: .venv/dev-installed
	$(if $(SLOW),,$(if $(wildcard /dev/shm),TMPDIR=/dev/shm)) $(BIN)/pytest -n auto --maxprocesses 4 --dist loadgroup $(if $(SLOW),,-m "not slow")
	$(BIN)/toolc test

check: .venv/dev-installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/toolc build --check --strict

$(BIN)/python:
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "toolc needs Python 3.11 or newer.")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/approvals-installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[approvals]'
	touch $@ .venv/installed

.venv/dev-installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ .venv/installed
