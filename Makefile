PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALLED := .venv/installed
READY := .venv/ready
EDITORS := .tools/editors
NODE_READY := editors/vscode/node_modules/.package-lock.json

.PHONY: demo test drills lint wheels editors vsix protocol bench

demo: $(INSTALLED)
	$(BIN)/nightdesk demo

test: $(READY)
	$(BIN)/python -m compileall -q server
	$(BIN)/python -m pytest -n 2

drills: $(READY)
	NIGHTDESK_DRILLS=long $(BIN)/python -m pytest --timeout 3600 -s tests/drills

lint: $(READY) $(NODE_READY) editors
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	for platform in linux darwin win32; do $(BIN)/mypy --platform $$platform || exit; done
	$(BIN)/lint-imports
	npm --prefix editors/vscode run check
	$(EDITORS)/bin/stylua --check --config-path editors/neovim/stylua.toml editors/neovim plugin
	VIMRUNTIME=$$($(EDITORS)/bin/nvim --clean --headless --cmd 'lua io.write(vim.env.VIMRUNTIME)' --cmd q) \
		$(EDITORS)/bin/lua-language-server --check editors/neovim --checklevel=Hint \
		--logpath .tools/luals/log --metapath .tools/luals/meta

editors: $(EDITORS)/bin/nvim $(EDITORS)/bin/pyright-langserver

wheels: $(READY)
	PATH=$(CURDIR)/$(BIN):$$PATH .ci/wheels

vsix: $(READY) $(NODE_READY)
	npm --prefix editors/vscode run package

protocol: $(READY)
	$(BIN)/python -m tools.protocol_types
	$(BIN)/python -m tools.reference

# RIVALS, BASELINE, HERMES and DATA are optional folders. benchmarks/README.md says what each holds.
bench: $(READY)
	$(BIN)/python -m compileall -q server
	$(BIN)/python -m benchmarks $(if $(RIVALS),--rivals $(RIVALS)) $(if $(BASELINE),--baseline $(BASELINE)) \
		$(if $(HERMES),--hermes $(HERMES)) $(if $(DATA),--data $(DATA))

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(READY): $(INSTALLED)
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

$(NODE_READY): editors/vscode/package-lock.json
	npm --prefix editors/vscode ci --no-audit --no-fund

$(EDITORS)/bin/nvim:
	micromamba create --yes --quiet --prefix $(CURDIR)/$(EDITORS) --channel conda-forge \
		'nvim>=0.11' code-server 'stylua=2.5' 'lua-language-server=3.17'

$(EDITORS)/bin/pyright-langserver: | $(EDITORS)/bin/nvim
	PATH=$(CURDIR)/$(EDITORS)/bin:$$PATH npm install --global --prefix $(CURDIR)/$(EDITORS) --no-audit --no-fund \
		typescript@6 typescript-language-server@6 pyright@1.1
