PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest
# One worker a core. `make test-browser WORKERS=0` runs in one process, for --pdb.
WORKERS ?= auto

.DEFAULT_GOAL := help
.NOTPARALLEL:
.PHONY: help setup acceptance test lint test-project lock \
	test-browser test-browser-live test-browser-docs-site

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  %-24s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

setup: .venv/installed ## Create .venv; get a browser if none is found, and the pinned Mermaid
	@$(BIN)/trivet install-browser
	@$(BIN)/python -c "import trivet; trivet.pinned_mermaid()"

.venv/installed: requirements-dev.txt pyproject.toml demo/pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet $$(grep '^uv==' requirements-dev.txt)
	$(BIN)/uv pip install --quiet --python .venv --compile-bytecode -r requirements-dev.txt -e . -e demo
	touch $@

acceptance: test-browser test-browser-live test-browser-docs-site ## Run the three suites

test: lint test-project acceptance ## Run every check: lint, the project's tests, the three suites

lint: setup ## Run ruff and mypy
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

test-project: setup ## Run the project's own tests, in tests/
	$(PYTEST) tests -n $(WORKERS) --dist worksteal

test-browser: setup ## Run browser_det/ against Fleet's demo build
	$(PYTEST) browser_det -n $(WORKERS)

test-browser-live: setup ## Run browser_live/ against a running Fleet (SURFACE=full or lite)
	$(PYTEST) browser_live $(if $(SURFACE),--surface $(SURFACE))

test-browser-docs-site: setup ## Run docs_site/ against the strictly built manual
	$(PYTEST) docs_site

lock: ## Pin the development dependencies again
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--no-emit-package pytest-trivet --all-extras --group dev \
		pyproject.toml demo/pyproject.toml -o requirements-dev.txt
