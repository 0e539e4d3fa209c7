# make run [URL=…] [PORT=…]   install, crawl the URL (else an example site) and serve the search page
# make install                only create .venv
# make test                   install and run the tests
# make lint                   ruff, mypy and the import contracts
# make sites                  build the benchmarks' sites and judgments in sites/, from Debian's packages
# make bench [PARTS=…]        measure speed (see docs/performance.md)
# make drill                  crawl on a small cluster while parts of it fail (see docs/operating.md)
# make requirements           pin pyproject.toml's dependencies in requirements.txt

BIN := .venv/bin
NEW_ENOUGH := -c 'import sys; sys.exit(sys.version_info < (3, 11))'
PYTHON ?= $(shell for python in python3 python3.13 python3.12 python3.11; do \
	$$python $(NEW_ENOUGH) 2>/dev/null && echo $$python && exit; done; echo python3)

# These reach the program through the environment, so that neither make nor the shell reads a $ or a quote in them.
unexport URL PORT
run: export RUN_URL := $(value URL)
run: export RUN_PORT := $(value PORT)

.PHONY: install run test lint sites bench drill requirements

install: .venv/has-tools

run: .venv/has-orbweave
	@exec $(BIN)/python -m example $${RUN_PORT:+--port "$$RUN_PORT"} $${RUN_URL:+-- "$$RUN_URL"}

test: install
	$(BIN)/pytest --numprocesses 4 --dist loadfile

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

sites: install
	$(BIN)/python -m benchmarks.sites sites

bench: sites
	$(BIN)/python -m benchmarks.speed sites --names postgres jdk --queries sites/python.tsv $(if $(PARTS),--parts $(PARTS))

drill: install
	$(BIN)/python -m benchmarks.drill

requirements: | $(BIN)/pip
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip compile pyproject.toml --quiet --all-extras --universal --python-version 3.11 --no-annotate \
		--custom-compile-command 'make requirements' --output-file requirements.txt

$(BIN)/pip:
	@$(PYTHON) $(NEW_ENOUGH) 2>/dev/null || { \
		echo "Orbweave needs Python 3.11 or later, and found: $$($(PYTHON) --version 2>&1)" >&2; \
		echo "Install a newer one, or name it: make PYTHON=/path/to/python3.11" >&2; exit 1; }
	$(PYTHON) -m venv .venv

.venv/has-orbweave: pyproject.toml requirements.txt | $(BIN)/pip
	@echo "Installing Orbweave into .venv. The first time, this takes a minute or two."
	$(BIN)/python -m pip install --quiet --constraint requirements.txt --editable ".[ocr]"
	@$(BIN)/python -m compileall -q crawler engine orbweave spiders pipelines
	@touch $@

.venv/has-tools: .venv/has-orbweave
	$(BIN)/python -m pip install --quiet --requirement requirements.txt
	@touch $@
