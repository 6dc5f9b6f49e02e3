PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
TOOLS := build/wheels/venv
WITH_TOOLS := PATH="$(CURDIR)/$(TOOLS)/bin:$$PATH"
SANITIZED := build/sanitize
MACHINES ?= x86_64 aarch64

.PHONY: demo test sanitize lint bench build wheels check-wheels wheel-speed clean

demo: build
	$(BIN)/pyclust compare iris

test: build
	$(BIN)/python -m pytest

# The tests under AddressSanitizer and UndefinedBehaviorSanitizer, in a copy of the tree. Needs GCC.
# Python loads no sanitizer itself, and frees too little at exit for a search for leaks.
sanitize: $(VENV)/.dev
	mkdir -p $(SANITIZED)
	find $(SANITIZED) -name '*.py' -delete
	tar -c --exclude='*.so' --exclude=__pycache__ $(filter-out build dist,$(wildcard *)) | tar -x -C $(SANITIZED)
	cd $(SANITIZED) && PYCLUST_SANITIZE=1 $(abspath $(BIN))/python setup.py --quiet build_ext --inplace
	cd $(SANITIZED) && PYTHONPATH=$$PWD PYCLUST_TEST_DATA=$${PYCLUST_TEST_DATA:-$(abspath ../shared)} \
		LD_PRELOAD="$$($(CXX) -print-file-name=libasan.so) $$($(CXX) -print-file-name=libstdc++.so)" \
		ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 UBSAN_OPTIONS=print_stacktrace=1 \
		$(abspath $(BIN))/python -m pytest --capture=sys $(TESTS)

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
