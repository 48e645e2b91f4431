PYTHON ?= python3
SUBJECTS ?= growth curves birth_and_puberty indirect_real indirect comparison commands four_methods direct review verdicts
BIN := .venv/bin
READY := .venv/ready
# The matrices are small, so extra BLAS threads only get in the way of the parallel tests.
export OMP_NUM_THREADS := 1
# Notebook kernels start whichever python comes first.
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: book test test-site bench quick lint snapshots setup constraints clean

book: $(READY) ## Build the HTML book into _build/html
	$(BIN)/jupyter-book build . --all --warningiserror --keep-going

test: $(READY) ## Test the library and every chapter, build the book, then rerun its notebooks with other seeds
	$(BIN)/pytest -n auto --dist loadfile
	$(MAKE) book
	$(BIN)/pytest -n auto tests/site/test_notebooks.py

quick: $(READY) ## Test the library alone
	$(BIN)/pytest -n auto tests src

test-site: book ## Check the site and JupyterLab in Chromium, which must be on the PATH or named in CHROMIUM
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[site]'
	$(BIN)/pytest tests/site/test_site.py tests/site/test_jupyterlab.py

bench: $(SUBJECTS:%=bench-%) ## Time and score every feature, and write the tables of book/benchmarks.md

bench-%: $(READY)
	$(BIN)/python bench/$*.py

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

snapshots: $(READY) ## Accept the chapters' present outputs; read the diff before committing it
	$(BIN)/pytest -n auto --dist loadfile book --update-snapshots

setup: $(READY)

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[book,dev]'
	touch $@

constraints: ## Pin the newest versions that pyproject.toml allows
	$(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --quiet --editable '.[book,dev,site]'
	{ head -n 1 constraints.txt; $(BIN)/python -m pip freeze --exclude-editable; } > .venv/constraints.txt
	mv .venv/constraints.txt constraints.txt

clean:
	rm -rf _build
