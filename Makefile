PYTHON ?= python3
BIN := .venv/bin
DATA ?= ../shared/data
export VIDEO

.PHONY: demo test check-script test-lowest docs weights results benchmark peers

demo: .venv/.base
	@if [ -n "$$VIDEO" ]; then $(BIN)/gazecast predict --out results --overlay -- "$$VIDEO"; \
	else $(BIN)/gazecast demo --out results; fi

test: .venv/.dev check-script
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/mkdocs build
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2

# Lints the viewer's script and checks its types. This needs Node, as does axe-core in the viewer's tests.
check-script: node_modules/.ready
	npm run --silent check

node_modules/.ready: package.json
	npm install --silent --no-audit --no-fund
	touch $@

docs: .venv/.dev
	$(BIN)/mkdocs build

# Tests the base install with each of its dependencies at the lowest version that pyproject.toml allows.
LOWEST_TESTS ?= $(addprefix tests/test_,$(addsuffix .py,predict_command saliency outputs frames encode reframe benchmark study))
test-lowest:
	$(PYTHON) -m venv --clear runs/lowest
	runs/lowest/bin/python -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"], sep="\n")' \
	| sed 's/>=/==/' > runs/lowest/constraints.txt
	runs/lowest/bin/pip install --quiet --constraint runs/lowest/constraints.txt --editable . pytest
	runs/lowest/bin/pytest -q $(LOWEST_TESTS)

# Trains everything in src/gazecast/weights. An interrupted run carries on from runs/default.
weights: .venv/.dev
	$(BIN)/pip install --quiet --requirement recipes/appearance/requirements.txt
	MALLOC_MMAP_THRESHOLD_=4000000000 MALLOC_TRIM_THRESHOLD_=8000000000 \
	$(BIN)/python -m recipes $(DATA) --work runs/default --out src/gazecast/weights

# Rewrites docs/results.md. Scores are kept in runs/results, so an interrupted run carries on.
results: .venv/.dev
	$(BIN)/python benchmarks/results.py $(DATA)

# The peers need older libraries than ours, so they get an environment of their own.
peers: runs/peers/.ready
	runs/peers/bin/python benchmarks/metrics_peer.py
	runs/peers/bin/python benchmarks/sr_peer.py $(DATA)
	runs/peers/bin/python benchmarks/exports_peer.py $(DATA)

runs/peers/.ready:
	$(PYTHON) -m venv runs/peers
	runs/peers/bin/pip install --quiet --editable . 'setuptools<81' 'numpy<2.4' torch==2.13.0 pysaliency pymovements
	runs/peers/bin/pip install --quiet --force-reinstall --no-deps opencv-contrib-python-headless
	touch $@

benchmark: .venv/.base
	$(BIN)/python benchmarks/speed.py $(DATA)

.venv/.base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev: .venv/.base
	$(BIN)/pip install --quiet --editable '.[train,cluster,dev]'
	touch $@
