PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# As many of the end-to-end tests as fit into CI's time. `make verify` runs all of them on a cluster.
ON_A_CLUSTER := tests/gateway/test_conventions.py tests/gateway/test_keys.py tests/ingest_service/test_records.py \
	tests/gt_service tests/model_service/test_alerts.py \
	tests/text_service/test_classifiers.py

.PHONY: demo test test-cluster test-slow test-whole-cluster lint verify bench install servers lock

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
	$(BIN)/pytest -m "not slow" --numprocesses 2 --dist loadfile $(ARGS)

test-cluster: install
	$(BIN)/pytest -m "not slow" --cluster $(ON_A_CLUSTER) $(ARGS)

verify: install
	for version in 3.13 3.11; do $(MAKE) test VENV=$(VENV)-$$version PYTHON=python$$version || exit; done
	$(MAKE) --jobs 2 --keep-going --output-sync test-slow test-whole-cluster
	$(BIN)/python -m benchmarks.cluster

test-slow: install
	$(BIN)/pytest -m slow $(ARGS)

test-whole-cluster: install
	$(BIN)/pytest --cluster $(ARGS)

bench: install
	$(BIN)/python -m benchmarks.interfaces $(ARGS)

# The S3 server for the tests. PostgreSQL and Redis come from the system's packages.
servers: .servers/bin/weed

.servers/bin/weed:
	micromamba create --yes --quiet --prefix $(CURDIR)/.servers --channel conda-forge seaweedfs

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lock: install
	$(BIN)/uv pip compile --quiet pyproject.toml --extra dev --extra studies --universal --python-version 3.11 --no-header --no-annotate --output-file requirements.lock
