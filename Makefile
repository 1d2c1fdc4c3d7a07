PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo test test-fast lint bench bench-all

# make demo [URL=https://example.org/docs/] [SERVE=no]
demo: $(VENV)/.has-core
	$(BIN)/python docs/demo/run.py $(if $(URL),--url "$$URL") $(if $(filter no 0 false,$(SERVE)),--no-serve)

# Many tests wait for servers, so three at a time suit even two cores.
test: $(VENV)/.has-test
	$(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder

test-fast: $(VENV)/.has-test
	$(BIN)/pytest -n auto --maxprocesses 4 -m fast

lint: $(VENV)/.has-test $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The other benchmarks are listed in tests/benchmarks/README.md.
bench: $(VENV)/.has-bench
	$(BIN)/python -m tests.benchmarks.speed

bench-all: bench
	$(BIN)/python -m tests.benchmarks.serving
	$(BIN)/python -m tests.benchmarks.growth
	$(BIN)/python -m tests.servers install
	$(BIN)/python -m tests.benchmarks.cluster
	$(BIN)/python -m tests.benchmarks.directory

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".$(if $(filter core,$*),,[$*])"
	touch $@
