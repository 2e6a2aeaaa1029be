PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest
# One worker a core. `make test-browser WORKERS=0` runs in one process, for --pdb.
WORKERS ?= auto
# The lowest typer does not say that it fails with a later click.
# The `docs` extra allows any Material, but the tests' own sites need a recent one.
LOWEST_PINS := printf 'click<8.2\nmkdocs-material>=9.6\n' | $(BIN)/uv pip compile --quiet --python $(BIN)/python \
	--resolution lowest-direct --constraints - pyproject.toml > .venv/lowest/pins.txt

# The only tests that `make test` leaves out. They need whole toolchains, or Firefox.
GENERATOR_TESTS := tests/acceptance/docs/test_generators.py
FIREFOX_TESTS := tests/integration/core/test_firefox.py tests/acceptance/core/test_on_firefox.py
CONTAINER_TESTS := $(patsubst %,tests/acceptance/drivers/test_%.py,compose kind published)
# Each file goes to one worker, which alone pays for its fixtures. The levels with the longest
# files come first, so that no core is left idle at the end.
LEVELS := $(addprefix tests/,release acceptance integration architecture unit)
PROJECT_TESTS := $(LEVELS) $(addprefix --ignore=,$(GENERATOR_TESTS) $(CONTAINER_TESTS) $(FIREFOX_TESTS)) \
	-n $(WORKERS) --dist loadfile --no-loadscope-reorder -rfEs

# Some images set it, and then each of the tests' many processes compiles Trivet again.
unexport PYTHONDONTWRITEBYTECODE

.DEFAULT_GOAL := help
.NOTPARALLEL:
.PHONY: help setup acceptance test test-quick lint test-project test-generators lock \
	test-browser test-browser-live test-browser-docs-site \
	test-browser-compose test-browser-kind test-drivers \
	test-firefox test-offline test-gitea test-defects test-lowest test-smoke coverage evidence bench manual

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

test: lint test-project acceptance ## Run lint, the project's own tests and the three suites

test-quick: setup ## Run the tests in tests/ that are not marked slow, for use while you work
	$(PYTEST) $(PROJECT_TESTS) -m "not slow"

lint: setup ## Run ruff, mypy for each system, and Mermaid's parser over the Markdown files
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	printf 'win32\ndarwin\n' | xargs -P 2 -I {} $(BIN)/mypy --platform {} --cache-dir .mypy_cache/{} src
	$(BIN)/trivet mermaid

test-project: setup ## Run the project's own tests, in tests/
	$(PYTEST) $(PROJECT_TESTS)

test-generators: setup ## Check real Sphinx, Zensical, Docusaurus and VitePress builds (needs npm)
	$(PYTEST) $(GENERATOR_TESTS)

test-browser: setup ## Run browser_det/ against Fleet's demo build
	$(PYTEST) browser_det -n $(WORKERS) --dist worksteal

test-browser-live: setup ## Run browser_live/ against a running Fleet (SURFACE=full or lite)
	$(PYTEST) browser_live -n $(WORKERS) $(if $(SURFACE),--surface $(SURFACE))

test-browser-compose: setup ## Run browser_live/ against Fleet on Docker Compose (needs an engine)
	$(PYTEST) browser_live -n $(WORKERS) --surface compose

test-browser-kind: setup ## Run browser_live/ against Fleet in a kind cluster (needs an engine)
	$(PYTEST) browser_live -n $(WORKERS) --surface kind

test-browser-docs-site: setup ## Run docs_site/ against the strictly built manual
	$(PYTEST) docs_site

test-offline: setup ## Run the three suites in a network namespace that has only loopback
	$(BIN)/python tools/offline.py $(PYTEST) browser_det browser_live docs_site -n $(WORKERS)

test-gitea: setup ## Run examples/gitea/, and the code host drivers' contract, against a real Gitea
	examples/gitea/run
	examples/gitea/run -n 0 replayed --trivet-record
	cd examples/gitea && if [ -d replayed/recordings ]; then ../../$(BIN)/pytest replayed; fi
	FORGE_CONTRACT=gitea examples/gitea/run -n 0 ../../tests/integration/forge/test_contract.py

test-drivers: setup ## Test the drivers compose and kind with real clients and a stand-in engine
	$(PYTEST) $(CONTAINER_TESTS)

test-defects: setup ## Plant faults in scratch copies, and see each suite catch its own (ONLY=names)
	@$(BIN)/python -m defects $(ONLY)

# From 1.65, Playwright sends a command that only its own build of Firefox knows.
test-firefox: setup ## Run the guard's channels, the verdicts and Fleet's journeys on the system's Firefox
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv/firefox
	sed 's/^playwright==.*/playwright==1.64.*/' requirements-dev.txt > .venv/firefox/pins.txt
	$(BIN)/uv pip install --quiet --python .venv/firefox -r .venv/firefox/pins.txt -e . -e demo
	.venv/firefox/bin/pytest $(FIREFOX_TESTS) -n $(WORKERS) --dist loadfile
	.venv/firefox/bin/pytest browser_live --browser firefox --browser-channel moz-firefox

test-lowest: setup ## Run tests/ on the lowest declared versions of the dependencies
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv/lowest
	$(LOWEST_PINS) --all-extras
	$(BIN)/uv pip install --quiet --python .venv/lowest --compile-bytecode \
		-r .venv/lowest/pins.txt --group dev -e . -e demo
	.venv/lowest/bin/pytest tests -n $(WORKERS) --dist worksteal

# An extra may raise a bound, so the first run has none.
test-smoke: setup ## Run examples/smoke/ on the lowest declared versions of the dependencies
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv/lowest
	$(LOWEST_PINS)
	$(BIN)/uv pip install --quiet --python .venv/lowest -r .venv/lowest/pins.txt -e .
	cd examples/smoke && ../../.venv/lowest/bin/pytest -q fixed live -n 1 --tracing on \
		--output=../../.venv/lowest/traces --trivet-html=../../.venv/lowest/report.html
	cd examples/smoke && ../../.venv/lowest/bin/trivet docs site
	$(LOWEST_PINS) --all-extras
	$(BIN)/uv pip install --quiet --python .venv/lowest -r .venv/lowest/pins.txt
	cd examples/smoke && ../../.venv/lowest/bin/pytest -q stories docs_site
	.venv/lowest/bin/trivet stories --help > /dev/null

coverage: setup ## Measure how much of src/trivet the project's own tests cover
	$(BIN)/coverage erase
	$(BIN)/coverage run -m pytest tests -n $(WORKERS) --dist worksteal
	$(BIN)/coverage combine --quiet
	$(BIN)/coverage report

evidence: setup ## Run the stories, and write their captures to reports/evidence/
	$(PYTEST) browser_live --evidence reports/evidence

bench: setup ## Run the benchmarks (BENCH="journeys features"; default: docs guard startup)
	$(BIN)/python -m benchmarks $(BENCH)

manual: setup ## Serve the manual on loopback
	$(BIN)/mkdocs serve

lock: ## Pin the development dependencies again
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--no-emit-package pytest-trivet --all-extras --group dev \
		pyproject.toml demo/pyproject.toml -o requirements-dev.txt
