PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
LOWEST := $(CURDIR)/.venv/lowest
export PATH := $(BIN):$(PATH)

.PHONY: demo test test-lowest install lab release bench

demo: install
	$(BIN)/course demo demo

test: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/pytest -n auto --dist loadfile

# The tests, with each dependency at its lower bound. Those have wheels for Python 3.11 and 3.12.
test-lowest:
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/pip install --quiet uv
	$(LOWEST)/bin/uv pip install --python $(LOWEST) --compile-bytecode --resolution lowest-direct --editable '.[test]'
	PATH="$(LOWEST)/bin:$$PATH" pytest -n auto --dist loadfile

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

# JupyterLab as a student has it. Your work in scratch/ is kept.
lab: install
	test -d scratch || cp -R release scratch
	cd scratch && $(BIN)/jupyter lab

release: install
	for lab in source/*/; do $(BIN)/nbgrader generate_assignment $$(basename $$lab) || exit 1; done

bench: install
	$(BIN)/python benchmarks/grading.py
	$(BIN)/python benchmarks/estimators.py
	$(BIN)/pip install --quiet statsmodels
	$(BIN)/python benchmarks/real_tables.py
	classes=$$(mktemp -d) && $(BIN)/python benchmarks/commands.py --keep $$classes \
		&& $(BIN)/python benchmarks/desk.py --keep $$classes && rm -r $$classes
	$(BIN)/python benchmarks/large_submission.py
	$(BIN)/python benchmarks/rough_class.py
	$(BIN)/python benchmarks/notebooks.py
