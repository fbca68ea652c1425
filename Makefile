PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-real docs

demo: $(VENV)/.runs
	@PATH="$(abspath $(BIN)):$$PATH" sh examples/demo.sh

test: $(VENV)/.tests
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	PATH="$(abspath $(BIN)):$$PATH" pre-commit run --all-files
	$(BIN)/python -m pytest -q -n auto

test-real: $(VENV)/.tests
	sh tests/real/run.sh "$(abspath $(VENV))" $(ARGS)

docs: $(VENV)/.runs
	$(BIN)/python docs/generate_commands.py
	PATH="$(abspath $(BIN)):$$PATH" python docs/generate_picture.py

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.runs: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

$(VENV)/.tests: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[all,dev]"
	@touch $@
