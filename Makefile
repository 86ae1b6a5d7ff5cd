# Each target sets up what it needs in .venv. ARGS goes to the target's last command.

PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check
# Pinned, because its options change between releases.
UV := uv==0.14.0
# WITH_UV=1 installs with uv, which is several times quicker but does not read pip's settings, such as a mirror.
install = $(if $(WITH_UV),$(PIP) $(UV) && $(BIN)/uv pip install --system-certs --compile-bytecode --python $(1)/bin/python,$(1)/bin/pip install --disable-pip-version-check) --quiet
COMPILE := $(BIN)/uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-header --no-annotate
# Without npm, the tests that need these servers and coding agents are skipped.
SERVERS := $(if $(shell command -v npm),$(addsuffix /node_modules,tests/integrations/servers tests/integrations/agents tests/server/auth/provider))
# The TypeScript client is left out likewise. Its tests need Node 22.18.
TS := clients/typescript
CLIENT := $(if $(SERVERS),$(TS)/node_modules)
CHAT := examples/support-chat
CHAT_PARTS := $(TS)/dist $(CHAT)/node_modules
# CrewAI cannot share an environment with the other frameworks, and does not run on Python 3.14.
CREWAI := $(shell $(PYTHON) -c 'import sys; sys.version_info < (3, 14) and print(".crewai_cache")')
# These also run there, to show that the API works with its older pydantic.
ON_OLD_PINS := -k "not postgres" tests/server/api/test_hosted_examples.py

.PHONY: demo support-chat node test lint bench compare simulate soak mutate docs translations constraints

demo: .venv/installed-plain
	@$(BIN)/signoff demo $(ARGS)

support-chat: node .venv/installed-plain $(CHAT_PARTS)
	@$(BIN)/python $(CHAT)/start.py $(ARGS)

node:
	@node -e 'process.exit(process.features.typescript ? 0 : 1)' 2>/dev/null && command -v npm >/dev/null || { \
		echo "The support chat needs Node 22.18 or newer, with npm (https://nodejs.org)." \
			"Your Node: $$(node --version 2>/dev/null || echo none). 'make demo' needs no Node." >&2; exit 1; }

# Three workers keep two cores busy, since tests also wait for disks and processes.
test: lint $(SERVERS)
	$(if $(CREWAI),$(CREWAI)/bin/python -m pytest -q -p tests.no_skips tests/integrations/crewai $(ON_OLD_PINS))
	$(BIN)/python -m pytest -n 3 --dist worksteal $(ARGS)

lint: .venv/installed-dev $(CREWAI:=/installed) $(if $(CLIENT),$(CHAT_PARTS))
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(if $(CREWAI),$(BIN)/mypy --config-file tests/integrations/crewai/mypy.ini)
	$(BIN)/lint-imports
	$(if $(CLIENT),cd $(TS) && npm run --silent lint)
	$(if $(CLIENT),cd $(CHAT) && npm run --silent lint)

bench: .venv/installed-bench
	@$(BIN)/python -m benchmarks $(ARGS)

compare: .venv/installed-bench $(CREWAI:=/installed) $(CLIENT)
	@$(BIN)/python -m benchmarks.frameworks $(ARGS)

simulate: .venv/installed-dev
	$(BIN)/python -m tests.simulator $(ARGS)

soak: .venv/installed-dev
	$(BIN)/python -m tests.soak $(ARGS)

mutate: .venv/installed-dev
	$(BIN)/python -m tests.mutations $(ARGS)

# Also the TypeScript client's types.
docs: .venv/installed-dev $(CLIENT)
	$(if $(CLIENT),$(BIN)/python $(TS)/generate.py)
	$(BIN)/python docs/generate.py

translations: .venv/installed-dev
	$(BIN)/python -m tests.translations

# Pins for every platform and supported Python. Existing pins are kept; ARGS=--upgrade moves them.
constraints: $(BIN)/pip
	$(PIP) $(UV)
	$(COMPILE) --extra dev --extra bench --output-file constraints.txt $(ARGS)
	$(COMPILE) --extra dev-crewai --output-file constraints-crewai.txt $(ARGS)

$(TS)/dist: $(TS)/node_modules $(wildcard $(TS)/src/*.ts $(TS)/src/*/*.ts)
	cd $(TS) && npm run --silent build
	@touch $@

%/node_modules: %/package.json
	cd $* && npm install --silent --no-package-lock --no-audit --no-fund --ignore-scripts
	@touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Signoff needs Python 3.11 or newer. Name one: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

# The name's last word is an extra of pyproject.toml, or "plain" for none.
.venv/installed-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(call install,.venv) --constraint constraints.txt --editable '.$(if $(filter plain,$*),,[$*])'
	@touch $@

.crewai_cache/installed: pyproject.toml constraints-crewai.txt | $(BIN)/pip
	$(PYTHON) -m venv $(@D)
	$(call install,$(@D)) --constraint constraints-crewai.txt --editable '.[dev-crewai]'
	@touch $@
