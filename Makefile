PYTHON ?= python$(file < .python-version)
BIN := .venv/bin

# Where the open data sets are: see docs/development.md.
export TOCSIN_DATA ?= ../shared/data

.PHONY: demo test model card benchmark constraints

demo: .venv/installed
	$(BIN)/tocsin demo

# Two processes that both use OpenMP's threads, or JAX's (NPROC), slow each other many times over.
test: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	OMP_NUM_THREADS=1 NPROC=1 $(BIN)/pytest -n 2 --dist loadfile

model: .venv/installed
	for kind in boosted composer insight; do \
		$(BIN)/tocsin train $(TOCSIN_DATA)/physionet-2019 --model $$kind --seed 0 -o src/tocsin/models/bundled/$$kind || exit; \
	done

# The bundled model has seen every stay, so its recipe is judged by cross-validation. A breach (status 1) is a result.
card: .venv/installed
	$(BIN)/tocsin study cross-validation $(TOCSIN_DATA)/physionet-2019 --seed 0 -o build/bundled/scores.parquet
	$(BIN)/tocsin evaluate build/bundled/scores.parquet -o build/bundled/report.html --json build/bundled/report.json
	$(BIN)/tocsin audit build/bundled/scores.parquet --spec docs/bundled-model-specification.yaml --model boosted \
		--cohort $(TOCSIN_DATA)/physionet-2019 -o build/bundled/card || [ $$? = 1 ]

# PARTS chooses among them, as in `make benchmark PARTS="peers features"`.
benchmark: .venv/installed-dev .peers/installed
	$(BIN)/python benchmarks/run.py $(TOCSIN_DATA) $(PARTS)

constraints:
	$(BIN)/pip freeze --exclude-editable > constraints.txt

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet -c constraints.txt -e .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet -c constraints.txt -e ".[dev]"
	touch $@ .venv/installed

# Peers pin other versions of our libraries, so they get an environment of their own.
.peers/installed:
	$(PYTHON) -m venv .peers
	.peers/bin/pip install --quiet prodrome==0.1.0
	touch $@
