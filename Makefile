PYTHON ?= python3
PORT ?= 8000
LIBRARIES ?= $(HOME)/.cache/blindcheck-libraries
BIN := .venv/bin
TEMPLATES = $(shell find templates -name "*.html")
STYLES = $(wildcard static/css/*.css)
BEAUTIFY := $(BIN)/css-beautify --indent-size 2 --end-with-newline --disable-selector-separator-newline --space-around-combinator

.PHONY: demo serve test test-all test-libraries format lint bench pins

demo: .venv/installed
	@$(BIN)/blindcheck demo --port $(PORT)

serve: .venv/installed
	@$(BIN)/blindcheck serve --port $(PORT)

test: .venv/installed-dev
	$(BIN)/pytest -n auto --dist worksteal --ignore tests/journeys -m "not slow and not libraries" $(ARGS)

test-all: .venv/installed-dev
	$(BIN)/pytest -n auto --dist worksteal $(ARGS)

test-libraries: .venv/installed-dev
	tests/judging/code/libraries/build $(LIBRARIES)
	BLINDCHECK_TEST_LIBRARIES=$(LIBRARIES) $(BIN)/pytest -m libraries tests/judging/code/test_libraries.py

format: .venv/installed-dev
	$(BIN)/ruff format .
	@$(BIN)/djade $(TEMPLATES) || $(BIN)/djade --check $(TEMPLATES)
	@$(BEAUTIFY) --replace $(STYLES) >/dev/null

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@$(BIN)/djade --check $(TEMPLATES)
	@! grep -nE ".{151}" $(TEMPLATES) || { echo "Keep the lines of templates within 150 characters."; exit 1; }
	@for file in $(STYLES); do $(BEAUTIFY) $$file | diff -u $$file - || exit 1; done
	$(BIN)/lint-imports
	state=$$(mktemp -d) && trap 'rm -r $$state' EXIT && export BLINDCHECK_DATA_DIR=$$state && \
		$(BIN)/mypy && $(BIN)/blindcheck makemigrations --check --dry-run

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks.peers $(ARGS)

pins:
	uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate --extra dev pyproject.toml -o requirements-dev.txt
	uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate -c requirements-dev.txt pyproject.toml -o requirements.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Blindcheck needs Python 3.11 or newer. Try: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: requirements.txt pyproject.toml | $(BIN)/python
	@echo "Installing into .venv, which takes a minute or two the first time." >&2
	@$(BIN)/pip install -q -r requirements.txt -e .
	@touch $@

.venv/installed-dev: requirements-dev.txt .venv/installed
	@$(BIN)/pip install -q -r requirements-dev.txt
	@touch $@
