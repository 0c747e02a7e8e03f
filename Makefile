# Every target sets up what it needs. Python 3.11 or newer and make are enough.

PYTHON ?= python3
# A folder of CP4IM files to copy from. Without one, they are downloaded on first use.
DATA_MIRROR ?= $(wildcard ../shared/cp4im)
# For `make run`: seconds for each dataset, and runs side by side.
TIMEOUT ?= 60
JOBS ?= all

BIN := .venv/bin
PIP := -m pip install --quiet --disable-pip-version-check

.PHONY: run test lint reproduce quick bench install data

run: data
	@echo "About half of the datasets take their full $(TIMEOUT) s: at 60 s, allow 6 minutes on two cores."
	@echo "For a quick look: make run TIMEOUT=2"
	$(BIN)/odt run --algo lds --schedule exp --depth 9 --timeout $(TIMEOUT) --jobs $(JOBS)

test: .venv/.test
	$(BIN)/pytest -n auto

lint: .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy odt_cli

reproduce: data
	$(BIN)/odt reproduce --out results

quick: data
	$(BIN)/odt reproduce --quick --out quick-results

bench: data .venv/.test .venv-peers/.installed
	$(BIN)/python -m benchmarks

install: .venv/.installed

data: install
ifneq ($(DATA_MIRROR),)
	$(BIN)/odt data fetch --from "$(DATA_MIRROR)"
endif

.venv/.created .venv-peers/.created:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "odt needs Python 3.11 or newer: try make PYTHON=python3.11")'
	$(PYTHON) -m venv $(@D)
	@touch $@

.venv/.installed: pyproject.toml .venv/.created
	@echo "Installing odt into .venv, which takes a minute or two."
	$(BIN)/python $(PIP) --editable .
	@touch $@

.venv/.test .venv/.lint: .venv/.%: .venv/.installed
	$(BIN)/python $(PIP) --editable ".[$*]"
	@touch $@

# The solvers that we compare with live apart, so that their requirements cannot change ours.
.venv-peers/.installed: .venv-peers/.created
	.venv-peers/bin/python $(PIP) pystreed==1.4.0 pycontree==1.0.8 pytrees-rs==2.0.0 imodels==3.0.4 numba six pandas
	@touch $@
