# Paths stay relative, so that a checkout may sit under a path with a space.
PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: setup lab test lint types pytest down

setup: .venv/.installed

.venv/.installed: requirements.txt requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --requirement requirements-dev.txt
	$(BIN)/python tools/link_collection.py
	touch $@

lab: setup
	$(BIN)/ansible-playbook lab-ops.yml

test: lint types pytest

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/ansible-lint

types: setup
	$(BIN)/mypy -p ansible_collections.headroom.k8s.plugins

pytest: setup
	$(BIN)/pytest --numprocesses 2 --dist loadfile

down: setup
	$(BIN)/ansible-playbook headroom.k8s.sandbox -e sandbox_state=stopped -e sandbox_all=true
