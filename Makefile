# `make demo` and `make test` do all the set-up on a fresh machine.
PYTHON ?= python3
VENV ?= .venv
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
PIP := $(BIN)/python -m pip install --quiet
CPU_TORCH := --no-deps $(shell grep '^torch==' constraints.txt)+cpu
QUICK := not (real or large or browser or ray)

.PHONY: demo test test-large test-fast test-oldest coverage lint docs install

demo: $(VENV)/core
	$(BIN)/morelli demo

test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadgroup --durations 20 -m "not large" $(OPTIONS)

test-large:
	$(MAKE) test OPTIONS='-m large'

test-fast:
	$(MAKE) test OPTIONS='-m "$(QUICK) and not slow"'

# With the lowest version that pyproject.toml allows of each dependency. It needs uv.
test-oldest:
	uv venv --quiet --clear --python 3.11 build/oldest
	uv pip compile --quiet pyproject.toml --extra all --resolution lowest-direct \
		--python build/oldest --output-file build/oldest/versions.txt
	uv pip install --quiet --python build/oldest --constraint build/oldest/versions.txt --editable '.[all,dev]'
	OMP_NUM_THREADS=1 build/oldest/bin/pytest -m "$(QUICK)" $(OPTIONS)

coverage:
	$(MAKE) test OPTIONS='-m "" --cov --cov-fail-under=90'

docs: install
	$(BIN)/python -m tests.reference

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(VENV)/installed

# PyPI's torch for Linux brings 3 GB of CUDA libraries, so without an NVIDIA GPU the CPU build is
# tried first. The other versions are the tested ones, unless this platform lacks one of them.
$(VENV)/core: EXTRAS =
$(VENV)/installed: EXTRAS = [all,dev]
$(VENV)/core $(VENV)/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	@if [ "$$(uname)" = Linux ] && ! nvidia-smi >/dev/null 2>&1; then \
		$(PIP) $(CPU_TORCH) 2>/dev/null || $(PIP) $(CPU_TORCH) --index-url $(TORCH_INDEX) --retries 1 || \
		echo "The CPU build of torch is not to be had. Taking the usual one."; fi
	$(PIP) --only-binary :all: --constraint constraints.txt --editable '.$(EXTRAS)' || \
		$(PIP) --prefer-binary --editable '.$(EXTRAS)'
	touch $(VENV)/core $@
