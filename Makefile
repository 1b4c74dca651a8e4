# Paths stay relative, so that a checkout may sit under a path with a space.
PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: setup lab down demo test lint types pytest differential accuracy portability sanity bench

setup: .venv/.installed

.venv/.installed: requirements.txt requirements-dev.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --requirement requirements-dev.txt
	$(BIN)/python tools/link_collection.py
	touch $@

lab: setup
	$(BIN)/ansible-playbook lab-ops.yml

down: setup
	$(BIN)/ansible-playbook headroom.k8s.sandbox -e sandbox_state=stopped -e sandbox_all=true

demo: setup
	$(BIN)/python tools/demo.py

test: lint types pytest

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/ansible-lint

types: setup
	$(BIN)/mypy -p ansible_collections.headroom.k8s.plugins

pytest: setup
	$(BIN)/pytest --numprocesses 2 --dist loadfile

# What follows takes too long for `make test`.

differential: setup
	HEADROOM_LONG=1 $(BIN)/pytest -s tests/differential

accuracy: setup
	HEADROOM_LONG=1 $(BIN)/pytest -s tests/jobs/test_rebalance_oracle.py tests/jobs/test_autoscale_oracle.py

portability: setup
	$(BIN)/pytest tests/install/portability.py

sanity: setup
	$(BIN)/python tools/sanity.py $(SANITY)

BENCH ?= triage modules labs tenants usage backtest
bench: setup
	for name in $(BENCH); do $(BIN)/python benchmarks/$$name.py || exit; done
