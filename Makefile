PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
LOWEST ?= .venv-lowest
SITE ?= site

# Lets rpy2 build before R is installed, and then work with any R.
export RPY2_CFFI_MODE := ABI

.PHONY: demo test test-lowest docs bench

demo: $(VENV)/core-installed
	$(BIN)/pydistatis demo --overwrite

# The tests use the machine's R if it suits rpy2, and otherwise a private one inside the venv.
unexport R_HOME
test test-lowest: export PYDISTATIS_R_DIR ?= $(abspath $(VENV))/r
test test-lowest: export PYDISTATIS_REQUIRE_R := 1
test: $(VENV)/dev-installed
	$(BIN)/pydistatis r status >/dev/null || $(BIN)/pydistatis r install --base-only
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -q

# The same tests, with every dependency at the lower bound that pyproject.toml gives it.
test-lowest: | $(BIN)/python
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --editable '.[dev]'
	$(LOWEST)/bin/pydistatis r status >/dev/null || $(LOWEST)/bin/pydistatis r install --base-only
	$(LOWEST)/bin/pytest -q

docs: $(VENV)/dev-installed
	$(BIN)/pdoc pydistatis --docformat numpy --no-show-source --output-directory $(SITE)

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
