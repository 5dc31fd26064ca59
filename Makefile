PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint verify install lock

install: $(VENV)/installed

$(VENV)/installed: pyproject.toml requirements.lock
	$(PYTHON) -c "import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14) and 'Railcast needs Python 3.11 to 3.13: make PYTHON=python3.13')"
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --requirement requirements.lock
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	touch $@

# Without a terminal nobody could press Ctrl-C, so the demo then ends by itself.
demo: install
	@if [ -t 0 ]; then $(BIN)/railcast demo $(ARGS); else $(BIN)/railcast demo --exit $(ARGS); fi

test: install
	$(BIN)/pytest -m "not slow" $(ARGS)

verify: install
	$(BIN)/pytest -m slow $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lock: install
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip compile --quiet pyproject.toml --extra dev --extra studies --universal --python-version 3.11 --no-header --no-annotate --output-file requirements.lock
