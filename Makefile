PYTHON ?= python3
BIN := .venv/bin
DATA ?= ../shared/data
export VIDEO

.PHONY: demo test weights benchmark

demo: .venv/.base
	@if [ -n "$$VIDEO" ]; then $(BIN)/gazecast predict --out results --overlay -- "$$VIDEO"; \
	else $(BIN)/gazecast demo --out results; fi

test: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q

# Trains everything in src/gazecast/weights. An interrupted run carries on from runs/default.
weights: .venv/.dev
	MALLOC_MMAP_THRESHOLD_=4000000000 MALLOC_TRIM_THRESHOLD_=8000000000 \
	$(BIN)/python -m gazecast.training $(DATA) --work runs/default --out src/gazecast/weights

benchmark: .venv/.base
	$(BIN)/python benchmarks/speed.py $(DATA)

.venv/.base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev: .venv/.base
	$(BIN)/pip install --quiet --editable '.[train,dev]'
	touch $@
