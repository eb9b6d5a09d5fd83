# Every target sets up what it needs, given rustup.

WASM := wasm32-wasip2
TARGET_DIR := $(or $(CARGO_TARGET_DIR),target)
TOLMACH := $(TARGET_DIR)/release/tolmach
ADAPTERS := $(notdir $(wildcard adapters/*))
GUESTS := -p tolmach-sdk -p tolmach-rogue $(addprefix -p tolmach-adapter-,$(ADAPTERS))
PYTHON_TOOLS := $(TARGET_DIR)/python-tools
PYTHON_TESTS := $(TARGET_DIR)/python-tests
NODE_TESTS := $(TARGET_DIR)/node-tests

# What `make run` asks.
export PROMPT ?= Say hello, and tell me in two sentences what an interpreter does.

.PHONY: soak fuzz build run test test-clients test-live lint package wasm-target

# The program, with the bundled adapters inside it.
build: wasm-target
	cargo build --release --locked -p tolmach-cli

# Streams an answer from the configuration or a vendor whose key is in the environment, else from the offline adapter.
run: build
	@$(TOLMACH) check > $(TARGET_DIR)/providers.txt
	@if grep -q ' ok ' $(TARGET_DIR)/providers.txt; then \
		echo "Asking the first of these providers that answers:"; grep ' ok ' $(TARGET_DIR)/providers.txt; echo; \
		$(TOLMACH) chat -- "$$PROMPT" < /dev/null && echo; \
	else \
		echo "No vendor's key (such as OPENAI_API_KEY) is set, so the offline adapter 'echo' answers:"; echo; \
		$(TOLMACH) chat -m echo -- "$$PROMPT" < /dev/null && echo; \
	fi

test: wasm-target
	cargo test --locked --workspace
	$(MAKE) test-clients

# The tests that use vendors' official SDKs, on the real program. They need Python and Node.
test-clients: wasm-target $(PYTHON_TESTS)/installed $(NODE_TESTS)/installed
	cargo build --locked --workspace --bin tolmach
	TOLMACH=$(abspath $(TARGET_DIR))/debug/tolmach NODE_PATH=$(abspath $(NODE_TESTS))/node_modules \
		$(PYTHON_TESTS)/bin/python -B -m pytest -q -p no:cacheprovider $(dir $(wildcard tests/*/conftest.py))

# Every wire that a real llama.cpp and a real Ollama serve. Each needs a small chat model, and llama.cpp a context under
# 32,000 tokens: make test-live LLAMACPP_URL=http://127.0.0.1:8080 OLLAMA_URL=http://127.0.0.1:11434
test-live: wasm-target
	@test -n "$(LLAMACPP_URL)$(OLLAMA_URL)" || { echo "Set LLAMACPP_URL, OLLAMA_URL or both." >&2; exit 2; }
	LLAMACPP_URL='$(LLAMACPP_URL)' OLLAMA_URL='$(OLLAMA_URL)' cargo test --locked --workspace --test vendors -- \
		--ignored --nocapture --test-threads 1 $(if $(LLAMACPP_URL),live::llamacpp) $(if $(OLLAMA_URL),live::ollama)

$(PYTHON_TESTS)/installed: tests/requirements.txt
	python3 -m venv $(PYTHON_TESTS)
	$(PYTHON_TESTS)/bin/pip install --quiet --requirement $<
	touch $@

$(NODE_TESTS)/installed: tests/clients/package.json tests/clients/package-lock.json
	mkdir -p $(NODE_TESTS)
	cp $^ $(NODE_TESTS)
	npm ci --prefix $(NODE_TESTS) --silent --ignore-scripts --no-audit --no-fund
	touch $@

lint: wasm-target $(PYTHON_TOOLS)/bin/ruff
	@cargo fmt --version > /dev/null 2>&1 && cargo clippy --version > /dev/null 2>&1 || rustup component add rustfmt clippy
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	cargo clippy --locked --target $(WASM) $(GUESTS) -- -D warnings
	$(PYTHON_TOOLS)/bin/ruff check --no-cache .

# The published crates, in target/package. The one that bundles the adapters carries them ready made.
package: build
	mkdir -p host/bundled/prebuilt
	for built in $(TARGET_DIR)/adapters/$(WASM)/guest/tolmach_adapter_*.wasm $(TARGET_DIR)/adapters/$(WASM)/guest/tolmach_edge_*.wasm; do \
		cp $$built host/bundled/prebuilt/$$(basename $$built | sed 's/^tolmach_//; s/^adapter_//; s/_/-/g') || exit; \
	done
	cargo package --locked --allow-dirty -p tolmach -p tolmach-sdk $(addprefix -p tolmach-,$(filter-out tolmach,$(notdir $(wildcard host/*))))
	rm -r host/bundled/prebuilt

# 100,000 calls that mix honest adapters, misbehaving ones and cancellations.
soak: wasm-target
	cargo test --locked --workspace --test guarantees soak -- --ignored --nocapture

FUZZ_SECONDS ?= 180
fuzz:
	cargo fuzz --version > /dev/null 2>&1 || cargo install --locked cargo-fuzz
	for target in $(basename $(notdir $(wildcard tests/fuzz/targets/*.rs))); do \
		cargo fuzz run --fuzz-dir tests/fuzz --sanitizer none $$target -- -max_total_time=$(FUZZ_SECONDS) -max_len=512 || exit; \
	done

wasm-target:
	@test -d "$$(rustc --print target-libdir --target $(WASM))" || rustup target add $(WASM)

$(PYTHON_TOOLS)/bin/ruff:
	python3 -m venv $(PYTHON_TOOLS)
	$(PYTHON_TOOLS)/bin/pip install --quiet ruff
