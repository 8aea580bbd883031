PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test check interop translations install

run: install
	$(BIN)/gisnn $(ARGS)

# The tests start many processes, each of which would compile the project again if no bytecode were kept.
test: .venv/.dev
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal $(ARGS)

check: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

translations: .venv/.dev
	$(BIN)/python -m tests.drawing.wording

interop: .venv/.dev
	$(BIN)/python -m interop.check $(ARGS)

install: .venv/.installed

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: requirements.txt pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -c constraints.txt -e .
	touch $@

.venv/.dev: .venv/.installed
	$(BIN)/pip install -c constraints.txt -e ".[dev]"
	touch $@
