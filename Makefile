PYTHON ?= python3
BIN := .venv/bin
LAYERS := simulation identification diagnosis prognosis scenarios

.PHONY: demo test lint

demo: .venv/installed
	$(BIN)/geartwin demo -o demo

test: .venv/installed-dev
	$(BIN)/pytest -q -n auto --dist loadfile

# mypy and import-linter need the folders laid out as they are installed.
lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/tree/geartwin && mkdir -p build/tree && cp -Rp twin build/tree/geartwin && cp -Rp $(LAYERS) build/tree/geartwin
	cd build/tree && ../../$(BIN)/mypy --config-file ../../pyproject.toml -p geartwin
	cd build/tree && ../../$(BIN)/lint-imports --no-cache ../../pyproject.toml

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e .
	touch $@

.venv/installed-dev: pyproject.toml tests/constraints.txt | $(BIN)/python
	$(BIN)/pip install -q -c tests/constraints.txt -e ".[dev,nets,cluster]"
	touch $@
