PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# Lets rpy2 build before R is installed, and then work with any R.
export RPY2_CFFI_MODE := ABI

.PHONY: demo test bench

demo: $(VENV)/core-installed
	$(BIN)/pydistatis demo --overwrite

# The tests use the machine's R if it suits rpy2, and otherwise a private one inside the venv.
unexport R_HOME
test: export PYDISTATIS_R_DIR ?= $(abspath $(VENV))/r
test: export PYDISTATIS_REQUIRE_R := 1
test: $(VENV)/dev-installed
	$(BIN)/pydistatis r status >/dev/null || $(BIN)/pydistatis r install --base-only
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -q

bench: $(VENV)/dev-installed
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m benchmarks $(ONLY)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/core-installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/dev-installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@
