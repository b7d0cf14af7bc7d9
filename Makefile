PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.NOTPARALLEL:
.PHONY: run test check bench format display packages-run packages-test

run: display packages-run $(INSTALLED)
	$(BIN)/pfnet-workbench $(ARGS)

test: packages-test $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 $(ARGS)

check: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: packages-run $(INSTALLED)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[bench]"
	$(BIN)/python -m benchmarks $(ARGS)

format: $(INSTALLED)
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

packages-run packages-test:
	@scripts/system-packages $(@:packages-%=%) $(PYTHON)

# Said before the installation, which takes minutes.
display:
	@[ "$$(uname)" != Linux ] || [ -n "$$DISPLAY$$WAYLAND_DISPLAY$$QT_QPA_PLATFORM" ] || { \
		echo "There is no display to open the window on: run this from a desktop, or ssh -X." >&2; \
		exit 1; }

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
