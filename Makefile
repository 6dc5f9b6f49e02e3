PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
TOOLS := build/wheels/venv
WITH_TOOLS := PATH="$(CURDIR)/$(TOOLS)/bin:$$PATH"
MACHINES ?= x86_64 aarch64

.PHONY: demo test lint bench build wheels check-wheels wheel-speed clean

demo: build
	$(BIN)/pyclust compare iris

test: build
	$(BIN)/python -m pytest

lint: build
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(BIN):$$PATH" cython-lint pyclust/_ext/*.pyx pyclust/_ext/*.pxd
	$(BIN)/mypy
	$(BIN)/lint-imports

# A pinned OpenBLAS kernel would slow the peers, so it is unset here.
bench: build $(VENV)/.bench
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m benchmarks --write $(SUITES)

build: $(VENV)/.dev
	@$(MAKE) --silent $(VENV)/.built

wheels: $(TOOLS)/.ready
	$(WITH_TOOLS) python -m wheels.build $(MACHINES)

check-wheels: $(TOOLS)/.ready
	$(WITH_TOOLS) python -m pytest wheels --verbose --tb=short -rfEsP -k "$(CHECKS)"

wheel-speed: build $(TOOLS)/.ready
	$(WITH_TOOLS) python -m wheels.speed $(BIN)/python

$(VENV)/.built: setup.py $(wildcard $(addprefix pyclust/_ext/*.,pyx pxd hpp))
	$(BIN)/python setup.py --quiet build_ext --inplace
	touch $@

# Installing compiles too.
$(VENV)/.dev: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@ $(VENV)/.built

$(VENV)/.bench: $(VENV)/.dev
	$(BIN)/pip install --quiet --editable ".[bench]"
	touch $@

$(TOOLS)/.ready: wheels/requirements.txt
	$(PYTHON) -m venv $(TOOLS)
	$(TOOLS)/bin/pip install --quiet --no-compile --requirement $<
	touch $@

clean:
	rm -rf build dist $(VENV) *.egg-info pyclust/_ext/*.so
