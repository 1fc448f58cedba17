PYTHON ?= python3
BIN := .venv/bin
NODE_BIN := node_modules/.bin
# A script that starts with @ts-nocheck is exempt from both checks. Whoever rewrites it removes that line.
CHECKED_SCRIPTS = $(shell grep -rL '^// @ts-nocheck' --include='*js' assets tests/scripts)

.PHONY: run test test-scripts sweep score random-kernels lint lint-scripts docs bench browser

run: .venv/run-installed
	$(BIN)/python app.py $(ARGS)

test: .venv/dev-installed browser test-scripts
	$(BIN)/python -m pytest -n 2 --dist loadfile $(ARGS)

test-scripts:
	node --test tests/scripts/*.test.mjs

sweep: .venv/dev-installed
	$(BIN)/python -m tests.sweep $(ARGS)

score: .venv/dev-installed
	$(BIN)/python -m tests.sweep.score $(ARGS)

random-kernels: .venv/dev-installed
	AUTOFUSE_SEEDS=1000 $(BIN)/python -m pytest tests/transforms/autofuse/test_random_graphs.py

lint: .venv/dev-installed lint-scripts
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-scripts: node_modules/.package-lock.json
	$(NODE_BIN)/biome ci --error-on-warnings $(CHECKED_SCRIPTS)
	$(NODE_BIN)/tsc

docs: .venv/dev-installed browser
	$(BIN)/python -m docs.scripts.write_passes_page
	$(BIN)/python -m docs.scripts.write_signatures_page
	$(BIN)/python -m docs.scripts.make_images

bench: .venv/bench-installed browser
	$(BIN)/python -m benchmarks $(ARGS)

# The browser tests use the Chromium named in PASS_WORKBENCH_CHROMIUM or found on PATH, or else Playwright's own.
browser: .venv/dev-installed
	@test -n "$$PASS_WORKBENCH_CHROMIUM" \
		|| for name in chromium chromium-browser google-chrome google-chrome-stable; do command -v $$name >/dev/null && exit 0; done \
		|| $(BIN)/python -m playwright install chromium \
		|| { echo "Install Chromium (apt install chromium), or set PASS_WORKBENCH_CHROMIUM to its path." >&2; exit 1; }

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/run-installed: requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -r requirements.txt -e .
	touch $@

.venv/dev-installed: requirements-dev.txt .venv/run-installed
	$(BIN)/python -m pip install --quiet -r requirements-dev.txt
	touch $@

node_modules/.package-lock.json: package-lock.json
	npm ci --no-audit --no-fund

.venv/bench-installed: benchmarks/requirements.txt .venv/dev-installed
	$(BIN)/python -m pip install --quiet -r benchmarks/requirements.txt
	touch $@
