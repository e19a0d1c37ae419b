PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
PIN := uv pip compile pyproject.toml --quiet --universal --python-version 3.15 --no-header --no-annotate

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

# Pins the latest versions that pyproject.toml allows. Needs uv.
requirements:
	$(PIN) --upgrade -o requirements.txt
	$(PIN) --upgrade --extra test --extra lint -c requirements.txt -o requirements-dev.txt

.venv/pyvenv.cfg: .python-version
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15) and "Recsite needs Python 3.15 or later. Try: make PYTHON=python3.15")'
	$(PYTHON) -m venv --clear .venv

.venv/installed: requirements.txt pyproject.toml .venv/pyvenv.cfg
	@echo "Installing into .venv…"
	@$(PIP) -r requirements.txt
	@$(PIP) --no-deps --editable .
	@touch $@

.venv/installed-dev: requirements-dev.txt .venv/installed
	@$(PIP) -r requirements-dev.txt
	@touch $@
