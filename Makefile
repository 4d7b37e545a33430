# Needs Python 3.11+, git and make; `test-agents` needs Node too. All else is installed here.
PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
LINTERS := $(abspath $(VENV))/linters
SOURCE := formats adapters runtime installer
# Which real agents `test-agents` runs; empty means all in tests/agents/pins.toml.
# LATEST=1 ignores the pins.
AGENTS ?=
WINDOWS ?= $(abspath .windows)
WINDOWS_TESTS ?= tests/windows

.PHONY: test test-slow lint test-linters test-agents test-windows benchmarks docs lock

test: $(VENV)/.installed
	$(BIN)/pytest -n auto -m "not slow and not agents"

test-slow: $(VENV)/.installed
	$(BIN)/pytest -n auto -m slow

lint: $(VENV)/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict $(SOURCE)
	$(BIN)/lint-imports

# `hook init` with the real linters. Those that cannot be installed here have their tests skipped.
test-linters: $(VENV)/.installed
	tests/install_linters.sh $(LINTERS) $(BIN)/python
	PATH="$(LINTERS)/npm/node_modules/.bin:$(LINTERS)/pypi/bin:$(LINTERS)/conda/bin:$$PATH" \
		$(BIN)/pytest -n auto -rs tests/installer/cli/test_init*.py

test-agents: $(VENV)/.installed
	$(BIN)/python tests/agents/install.py $(if $(LATEST),--latest) $(AGENTS)
	HOOKSEAL_AGENTS="$(AGENTS)" $(BIN)/python tests/agents/isolated.py $(BIN)/pytest -m agents tests/agents

# The built wheel under Windows CPython in Wine, then the commands for PowerShell in the one for
# Linux. Needs wine, micromamba, Node and binutils.
test-windows: $(VENV)/.installed $(WINDOWS)/powershell/bin/pwsh
	HOOKSEAL_WINDOWS_DIR=$(WINDOWS) $(BIN)/python tests/windows/wine.py -q -rfs $(WINDOWS_TESTS)
	PATH="$$PATH:$(WINDOWS)/powershell/bin" $(BIN)/pytest -q -rs \
		tests/installer/plan/hooks/test_windows_commands.py tests/installer/plan/hooks/test_native_powershell.py

benchmarks: $(VENV)/.installed
	$(BIN)/python benchmarks/run.py

docs: $(VENV)/.installed
	$(BIN)/python docs/generate.py

lock: $(VENV)/.installed
	$(BIN)/uv pip compile -q pyproject.toml --all-extras --group dev --universal \
		--python-version 3.11 --no-header --no-annotate -o requirements.lock

$(WINDOWS)/powershell/bin/pwsh:
	micromamba create -qy -r $(WINDOWS)/mamba -p $(WINDOWS)/powershell --override-channels \
		-c conda-forge powershell

$(VENV)/.locked: requirements.lock
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -q -r requirements.lock
	touch $@

# A strict editable install links each file, so it is made again when a folder gains or loses one.
$(VENV)/.installed: $(VENV)/.locked pyproject.toml $(shell find $(SOURCE) -type d -not -name __pycache__)
	$(BIN)/python -m pip install -q --no-deps --no-build-isolation -e . --config-settings editable_mode=strict
	touch $@
