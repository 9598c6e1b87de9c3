# Each target does its own set-up, in .venv. It needs python3 (3.11 or later), git and make.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint check bench pictures clean

demo: .venv/has-app ## Build the sample shop in .demo and open it
	@$(BIN)/retro demo .demo

test: .venv/has-test ## Run the tests
	$(BIN)/python -m pytest -q -n auto

lint: .venv/has-test .venv/has-lint ## ruff, pyright and the import contracts
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright
	$(BIN)/lint-imports --no-logo

check: lint test

bench: .venv/has-test .venv/rivals/bin/doorstop ## Measure the figures in docs/speed.md
	$(BIN)/python benchmarks/rivals.py .venv/rivals/bin
	$(BIN)/python benchmarks/long_ledger.py
	$(BIN)/python benchmarks/misspelt.py
	$(BIN)/python benchmarks/ui.py
	$(BIN)/python benchmarks/large_repository.py
	$(BIN)/python benchmarks/busy_week.py
	$(BIN)/python benchmarks/proofs.py
	$(BIN)/python benchmarks/runs.py
	$(BIN)/python benchmarks/data.py
	$(BIN)/python benchmarks/agent_hook.py

pictures: .venv/has-test ## Redraw docs/images
	$(BIN)/python scripts/pictures.py

clean:
	rm -rf .venv .demo build *.egg-info

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit("Retrogate needs Python 3.11 or later. Try: make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --only-binary :all: --constraint constraints.txt --editable '.$(if $(filter-out app,$*),[$*])'
	@touch $@

# In an environment of their own, so that their requirements do not touch ours.
.venv/rivals/bin/doorstop: benchmarks/rivals.txt | $(BIN)/pip
	$(PYTHON) -m venv .venv/rivals
	.venv/rivals/bin/pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@
