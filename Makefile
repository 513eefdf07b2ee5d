PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint interop mutation bench deb portable windows macos

# With no display there is no window to open, so the check runs in the terminal.
run: .venv/.app
	@packaging/system-packages run
	@if [ "$$(uname)" = Linux ] && [ -z "$$DISPLAY$$WAYLAND_DISPLAY" ]; \
	then echo "No display, so running 'gpudiag check'."; $(BIN)/gpudiag check; else $(BIN)/gpudiag; fi

test: lint
	@packaging/system-packages run test
	xvfb-run -a -s "-screen 0 1600x1000x24" $(BIN)/pytest -q -n 2 --dist loadfile --ignore tests/interop

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# piglit takes 2 GB, so only this and `bench` install it; `test` skips its reproducers without it.
interop: .venv/.dev
	@packaging/system-packages run test interop bench
	$(BIN)/pytest -q tests/interop tests/report/test_reproducers.py

mutation: .venv/.dev
	@packaging/system-packages run
	$(BIN)/python -m tests.mutation

bench: .venv/.dev
	@packaging/system-packages run test bench
	xvfb-run -a -s "-screen 0 1600x1000x24" $(BIN)/python -m benchmarks

deb portable windows macos: .venv/.dev
	@packaging/system-packages $@
	$(BIN)/python packaging/build.py $@

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit("gpudiag needs Python 3.11 or later." if sys.version_info < (3, 11) else 0)'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || packaging/system-packages venv
	$(PYTHON) -m venv .venv

.venv/.app: pyproject.toml | $(BIN)/python
	@echo "Installing gpudiag and its Python libraries into .venv"
	$(BIN)/pip install -q -e .
	@touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	@echo "Installing gpudiag and its development tools into .venv"
	$(BIN)/pip install -q -e '.[dev]'
	@touch $@ .venv/.app
