PYTHON ?= python3
BIN := .venv/bin

.PHONY: study test lint reference

# make study ARGS="--data path/to/BraTS"
study: .venv/installed
	$(BIN)/clinrecon run protocols/brats_downstream.yaml $(ARGS)

test: .venv/installed
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

reference: .venv/installed
	$(BIN)/python -m docs.build_reference > docs/reference.md

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
