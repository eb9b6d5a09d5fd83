# The tests beyond `cargo test`, and the benchmark. The Makefile includes this.

include tests/tools.mk
include tests/platforms/platforms.mk
include bindings/python/python.mk
include bindings/types/types.mk
include bindings/node/npm.mk

.PHONY: test-clients test-serving test-replicas test-agents test-identity test-models test-live test-local test-edge test-authoring test-signing
.PHONY: test-manual soak fuzz rogue bench bench-examples bench-genai bench-edge

PYTEST := python -B -m pytest -p no:cacheprovider

# Vendors' official SDKs, on the real program.
test-clients: wasm-target $(PYTHON_TESTS)/installed $(NODE_TESTS)/installed
	cargo build --locked --workspace --bin tolmach
	TOLMACH=$(abspath $(TARGET_DIR))/debug/tolmach NODE_PATH=$(NODE_TESTS)/node_modules \
		$(PYTHON_TESTS)/bin/$(PYTEST) -q $(filter-out tests/agents/ tests/manual/ tests/models/,$(dir $(wildcard tests/*/conftest.py)))

# The server's traces at an OTLP receiver, TLS and HTTP/2 with curl and OpenAI's SDK, and CORS in Chromium.
test-serving: $(if $(BUILT),,wasm-target) $(PYTHON_TESTS)/installed $(NODE_TESTS)/installed
	$(NEED_CHROMIUM)
	$(if $(BUILT),,cargo build --locked --workspace --bin tolmach)
	TOLMACH=$(abspath $(if $(BUILT),$(TOLMACH),$(TARGET_DIR)/debug/tolmach)) NODE_PATH=$(NODE_TESTS)/node_modules \
		CHROMIUM="$${CHROMIUM:-chromium}" $(PYTHON_TESTS)/bin/$(PYTEST) -q $(addprefix tests/clients/test_,traces.py tls.py browser.py)

# Coding agents and frameworks, as docs/guides/clients.md sets them up, through each chat wire of a strict mock vendor. It needs
# Linux. AGENTS chooses tests as pytest's -k does: make test-agents AGENTS='codex and not fallback'
test-agents: $(if $(BUILT),,wasm-target)
	python3 tests/agents/isolated.py true
	$(MAKE) --no-print-directory --jobs 2 $(AGENT_TOOLS)/npm/installed $(AGENT_TOOLS)/python/installed $(CL100K) tests/edge/node_modules/installed
	$(if $(BUILT),,cargo build --locked --workspace --bin tolmach)
	python3 tests/agents/isolated.py env -i PATH=$(dir $(EDGE_NODE)):/usr/local/bin:/usr/bin:/bin AGENT_TOOLS=$(AGENT_TOOLS) \
		TOLMACH=$(abspath $(if $(BUILT),$(TOLMACH),$(TARGET_DIR)/debug/tolmach)) \
		WORKERD="$$(cd tests/edge && $(EDGE_NODE) --print 'require("workerd").default')" \
		$(AGENT_TOOLS)/python/bin/$(PYTEST) tests/agents -k '$(AGENTS)'

# The manual's commands, configurations and links, and the programs in examples/, with no network but loopback. It needs
# Linux. ARGS goes to pytest.
MANUAL_EXAMPLES := $(addprefix --example ,$(basename $(notdir $(wildcard examples/*.rs))) notes_server write)
test-manual: PROFILE = dev
test-manual: npm $(if $(WHEEL),,debug-wheel) $(AGENT_TOOLS)/python/installed $(DOCKER_REGISTRY) $(COSIGN)
	cargo build --locked --workspace --bin tolmach $(MANUAL_EXAMPLES)
	$(TARGET_DIR)/debug/examples/write $(TARGET_DIR)/manual/models
	python3 tests/agents/isolated.py env -i PATH="$(dir $(COSIGN)):$$PATH" BUILD=$(abspath $(TARGET_DIR))/debug \
		CARGO_HOME="$${CARGO_HOME:-$$HOME/.cargo}" RUSTUP_HOME="$$(rustup show home)" DOCKER_REGISTRY=$(DOCKER_REGISTRY) \
		WHEEL='$(abspath $(or $(WHEEL),$(DEBUG_WHEELS)/*.whl))' TARBALL=$(TARBALL) \
		$(AGENT_TOOLS)/python/bin/$(PYTEST) -q tests/manual $(value ARGS)

# Each cloud's default credentials, against token servers on loopback and with no other network. It needs Linux.
test-identity: wasm-target
	cargo build --locked --workspace --bin tolmach
	cargo test --locked --workspace --test guarantees --no-run
	python3 tests/agents/isolated.py cargo test --offline --workspace --test guarantees machine_identity:: -- --ignored

# Everyday settings for every current model, against a vendor that refuses what pydantic-ai says the real one does.
# `ARGS='-k bedrock'` picks one type of provider.
test-models: TOLMACH := $(TARGET_DIR)/debug/tolmach
test-models: $(if $(BUILT),,wasm-target) $(MODEL_TESTS)/installed
	$(if $(BUILT),,cargo build --locked --workspace --bin tolmach)
	TOLMACH=$(abspath $(TOLMACH)) $(MODEL_TESTS)/bin/$(PYTEST) -q tests/models $(ARGS)

# Every wire that a real llama.cpp and a real Ollama serve. Each needs a small chat model, and llama.cpp a context under
# 32,000 tokens: make test-live LLAMACPP_URL=http://127.0.0.1:8080 OLLAMA_URL=http://127.0.0.1:11434
test-live: wasm-target
	@test -n "$(LLAMACPP_URL)$(OLLAMA_URL)" || { echo "Set LLAMACPP_URL, OLLAMA_URL or both." >&2; exit 2; }
	LLAMACPP_URL='$(LLAMACPP_URL)' OLLAMA_URL='$(OLLAMA_URL)' cargo test --locked --workspace --test vendors -- \
		--ignored --nocapture --test-threads 1 $(if $(LLAMACPP_URL),live::llamacpp) $(if $(OLLAMA_URL),live::ollama)

# The `local` adapter against llama.cpp and Hugging Face's tokenizer. It downloads the default model.
test-local: $(if $(BUILT),,build) $(LOCAL_TOOLS)/python/installed $(LLAMA_CPP)/llama-server
	PATH="$(LLAMA_CPP):$$PATH" TOLMACH=$(abspath $(TOLMACH)) $(LOCAL_TOOLS)/python/bin/$(PYTEST) -v tests/local

# Packed adapters on real runtimes, with no network but loopback. It needs Linux. `LANGUAGES='js python'` adds the
# templates in those languages, which take minutes to build and compile.
RUNTIMES ?= node deno workerd chromium wasmtime
EDGE_TESTS = env -i PATH="$(dir $(EDGE_NODE)):$$PATH" HOME=$(EDGE_TOOLS)/home CARGO_TARGET_DIR=$(abspath $(TARGET_DIR)) \
	RUNTIMES='$(RUNTIMES)' LANGUAGES='$(LANGUAGES)' WASMTIME=$(abspath $(WASMTIME)) $${CHROMIUM:+CHROMIUM="$$CHROMIUM"}
test-edge: rogue $(EDGE_NODE) tests/edge/node_modules/installed $(if $(filter wasmtime,$(RUNTIMES)),$(WASMTIME))
	$(if $(filter chromium,$(RUNTIMES)),$(NEED_CHROMIUM))
	cargo build --locked --workspace --bin tolmach --example write
	$(TARGET_DIR)/debug/examples/write $(EDGE_TOOLS)/models
	PATH="$(dir $(EDGE_NODE)):$$PATH" LANGUAGES='$(LANGUAGES)' node tests/edge/languages.js
	mkdir -p $(EDGE_TOOLS)/home
	python3 tests/agents/isolated.py $(EDGE_TESTS) node --test-reporter=spec tests/edge/edge.test.js
	python3 tests/agents/isolated.py $(EDGE_TESTS) node --test-reporter=spec tests/edge/served.test.js

# Follows docs/guides/writing-adapters.md, with a real registry on loopback. `AUTHORING=` adds JavaScript and Python.
AUTHORING ?= --skip in_javascript --skip in_python
test-authoring: wasm-target $(DOCKER_REGISTRY)
	DOCKER_REGISTRY=$(DOCKER_REGISTRY) cargo test --locked --workspace --test cli -- --ignored adapter:: --skip cosign:: $(AUTHORING)

# Signatures, both ways against the real cosign, with no network but loopback. It needs Linux.
test-signing: wasm-target $(DOCKER_REGISTRY) $(COSIGN)
	cargo test --locked --workspace --test cli --no-run
	COSIGN=$(COSIGN) DOCKER_REGISTRY=$(DOCKER_REGISTRY) python3 tests/agents/isolated.py \
		cargo test --frozen --workspace --test cli -- --ignored adapter::cosign::

# The stores on a real Valkey. Then 10,000 calls to three servers, while one is killed and Valkey is restarted.
test-replicas: wasm-target $(VALKEY)
	VALKEY=$(VALKEY) cargo test --locked --workspace --test store --test replicas -- --include-ignored

# 100,000 calls that mix honest adapters, misbehaving ones and cancellations. Then the server, under a memory budget,
# with an honest key beside all kinds of abuse for SOAK_SECONDS.
SOAK_SECONDS ?= 120
soak: wasm-target
	cargo build --locked --workspace --bin tolmach
	SOAK_SECONDS=$(SOAK_SECONDS) cargo test --locked --workspace --test guarantees soak -- --ignored --nocapture --test-threads 1

FUZZ_SECONDS ?= 180
fuzz:
	cargo fuzz --version > /dev/null 2>&1 || cargo install --locked cargo-fuzz
	cp tests/fuzz/manifest.toml tests/fuzz/Cargo.toml
	for target in $(basename $(notdir $(wildcard tests/fuzz/targets/*.rs))); do \
		cargo fuzz run --fuzz-dir tests/fuzz --sanitizer none $$target -- -max_total_time=$(FUZZ_SECONDS) -max_len=512 || exit; \
	done

# See tests/bench/README.md. BENCH_EXAMPLES=FOLDER names examples that are built already.
BENCH_EXAMPLES := $(TARGET_DIR)/release/examples
ONLY := gateways capacity fairness startup library python node edge coverage local
bench: $(if $(BUILT),,build) $(if $(filter file,$(origin BENCH_EXAMPLES)),bench-examples) \
		$(if $(filter gateways,$(ONLY)),$(BENCH)/peers/installed) $(if $(filter library,$(ONLY)),bench-genai) \
		$(if $(filter python,$(ONLY)),bench-python) $(if $(filter node,$(ONLY)),bench-node) $(if $(filter edge,$(ONLY)),bench-edge) \
		$(if $(filter local,$(ONLY)),$(LLAMA_CPP)/llama-server) $(if $(filter fairness,$(ONLY)),rogue)
	PATH="$(LLAMA_CPP):$$PATH" PYTHONPATH=tests/bench python3 -B -m harness $(ONLY) $(if $(QUICK),--quick) $(value ARGS) \
		--tolmach $(TOLMACH) --examples $(BENCH_EXAMPLES) --out $(BENCH) --rogue $(ROGUE)

ROGUE := $(TARGET_DIR)/adapters/$(WASM)/guest-dev/tolmach_rogue.wasm
rogue: wasm-target
	cargo build --locked -p tolmach-rogue --target $(WASM) --profile guest-dev --target-dir $(TARGET_DIR)/adapters

bench-examples: wasm-target
	cargo build --release --locked -p tolmach-bench --examples

# The runtimes, the AI SDK in one file, and the `openai` adapter as it is before metering. OPENAI=PATH names a built one.
OPENAI := $(TARGET_DIR)/adapters/$(WASM)/guest/tolmach_adapter_openai.wasm
bench-edge: export PATH := $(dir $(EDGE_NODE)):$(PATH)
bench-edge: wasm-target $(EDGE_NODE) tests/edge/node_modules/installed $(BENCH)/node/installed
	test -e $(OPENAI) || cargo build --locked -p tolmach-adapter-openai --target $(WASM) --profile guest --target-dir $(TARGET_DIR)/adapters
	mkdir -p $(BENCH)/edge
	cp $(OPENAI) $(BENCH)/edge/openai.wasm
	cp tests/bench/edge/ai.js $(BENCH)/node/ai.mjs
	tests/edge/node_modules/.bin/rolldown $(BENCH)/node/ai.mjs --platform browser --no-codeSplitting --file $(BENCH)/edge/ai.js
	ln -sf $(EDGE_NODE) $(BENCH)/edge/node
	ln -sf "$$(tests/edge/node_modules/.bin/deno eval 'console.log(Deno.execPath())')" $(BENCH)/edge/deno
	ln -sf "$$(cd tests/edge && node --print 'require("workerd").default')" $(BENCH)/edge/workerd

bench-genai:
	cargo build --release --locked --examples --manifest-path tests/bench/genai/Cargo.toml --target-dir $(BENCH)/genai
