PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
PIN := uv pip compile pyproject.toml --quiet --universal --python-version 3.15 --upgrade --no-header --no-annotate

.PHONY: run install test drills lint requirements

run: .venv/installed
	@exec $(BIN)/recsite serve --demo $(ARGS)

install: .venv/installed

test: .venv/installed-dev
	$(BIN)/python -m pytest -n auto --maxprocesses 4 $(ARGS)

drills: .venv/installed-dev
	.ci/install-ghost
	$(BIN)/python -m pytest -m drill $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Pins the ranges in pyproject.toml. Needs uv.
requirements:
	$(PIN) -o requirements.txt
	$(PIN) --extra test --extra lint -c requirements.txt -o requirements-dev.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Recsite needs Python 3.11 or later. Try: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: requirements.txt pyproject.toml | $(BIN)/python
	@echo "Installing into .venv…"
	@$(PIP) -r requirements.txt
	@$(PIP) --no-deps --editable .
	@touch $@

.venv/installed-dev: requirements-dev.txt .venv/installed
	@$(PIP) -r requirements-dev.txt
	@touch $@
