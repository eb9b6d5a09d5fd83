# Every target sets up what it needs, given rustup.

WASM := wasm32-wasip2
TARGET_DIR := $(or $(CARGO_TARGET_DIR),target)
TOLMACH := $(TARGET_DIR)/release/tolmach
ADAPTERS := $(notdir $(wildcard adapters/*))
GUESTS := -p tolmach-sdk -p tolmach-released -p tolmach-rogue $(addprefix -p tolmach-adapter-,$(ADAPTERS)) -p 'tolmach-edge-*'
PYTHON_TOOLS := $(TARGET_DIR)/python-tools
PYTHON_TESTS := $(TARGET_DIR)/python-tests
NODE_TESTS := $(TARGET_DIR)/node-tests

# What `make run` asks.
export PROMPT ?= Say hello, and tell me in two sentences what an interpreter does.

.PHONY: build run test test-clients test-live test-edge test-local test-authoring lint dist package soak fuzz
.PHONY: bench bench-examples bench-genai wasm-target

# The program, with the bundled adapters inside it.
build: wasm-target
	cargo build --release --locked -p tolmach-cli

# Streams an answer from the first of these: the configuration or a vendor whose key is in the environment, an Ollama that
# has a model, the small model that `local` downloads, and `echo`. TOLMACH=PATH names a program that is built already.
run: $(if $(filter file,$(origin TOLMACH)),build)
	@providers=$$($(TOLMACH) check) || exit; \
	if echo "$$providers" | grep -q ' ok '; then \
		echo "Asking the first of these providers that answers:"; echo "$$providers" | grep ' ok '; \
	elif $(TOLMACH) models ollama --timeout 10 2> /dev/null | grep -q .; then \
		echo "No vendor's key (such as OPENAI_API_KEY) is set, so Ollama answers:"; set -- -m ollama; \
	elif echo "No vendor's key (such as OPENAI_API_KEY) is set and no Ollama has a model, so a small model answers on this machine." \
			&& $(TOLMACH) download local > /dev/null; then \
		set -- -m local; \
	else \
		echo "Without that model, the adapter 'echo' repeats the question:"; set -- -m echo; \
	fi; \
	echo; $(TOLMACH) chat "$$@" -- "$$PROMPT" < /dev/null && echo

test: wasm-target
	cargo test --locked --workspace --no-fail-fast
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

# The `local` adapter against llama.cpp and Hugging Face's tokenizer. It downloads the default model. llama.cpp comes
# through micromamba, unless LLAMA_CPP names the folder of its programs.
LOCAL_TOOLS := $(abspath $(TARGET_DIR))/local
LLAMA_CPP ?= $(LOCAL_TOOLS)/llama.cpp/bin
test-local: $(if $(filter file,$(origin TOLMACH)),build) $(LOCAL_TOOLS)/python/installed $(LLAMA_CPP)/llama-server
	PATH="$(LLAMA_CPP):$$PATH" TOLMACH=$(abspath $(TOLMACH)) $(LOCAL_TOOLS)/python/bin/python -B -m pytest -v -p no:cacheprovider tests/local

$(LOCAL_TOOLS)/python/installed: tests/local/requirements.txt
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet --requirement $<
	touch $@

$(LOCAL_TOOLS)/llama.cpp/bin/llama-server:
	micromamba create --quiet --yes --prefix $(LOCAL_TOOLS)/llama.cpp --channel conda-forge 'llama.cpp=9222=cpu*'

# Packed adapters on real runtimes. Node.js comes through micromamba, unless EDGE_NODE names a version 25 or later.
RUNTIMES ?= node deno workerd chromium wasmtime
EDGE_TOOLS := $(abspath $(TARGET_DIR))/edge
EDGE_NODE ?= $(EDGE_TOOLS)/node/bin/node
WASMTIME ?= $(EDGE_TOOLS)/wasmtime/bin/wasmtime
test-edge: wasm-target $(EDGE_NODE) tests/edge/node_modules/installed $(if $(filter wasmtime,$(RUNTIMES)),$(WASMTIME))
	$(if $(filter chromium,$(RUNTIMES)),test -n "$$CHROMIUM" || command -v chromium || { apt-get update && apt-get install --yes chromium; })
	cargo build --locked --workspace --bin tolmach
	cargo build --locked -p tolmach-rogue --target $(WASM) --profile guest-dev --target-dir $(TARGET_DIR)/adapters
	cargo run --locked -p tolmach-tiny-model --example write -- $(EDGE_TOOLS)/models
	PATH="$(dir $(EDGE_NODE)):$$PATH" RUNTIMES='$(RUNTIMES)' WASMTIME=$(WASMTIME) node --test-reporter=spec tests/edge/edge.test.js

$(EDGE_TOOLS)/node/bin/node:
	micromamba create --quiet --yes --prefix $(EDGE_TOOLS)/node --channel conda-forge nodejs=26

tests/edge/node_modules/installed: tests/edge/package.json tests/edge/package-lock.json
	npm ci --prefix tests/edge --silent --ignore-scripts --no-audit --no-fund
	touch $@

# With few features, and only Cranelift optimised, it builds in a fraction of the usual time.
$(EDGE_TOOLS)/wasmtime/bin/wasmtime:
	cargo install --locked wasmtime-cli@48.0.8 --root $(EDGE_TOOLS)/wasmtime --debug --no-default-features \
		--features run,serve,compile,cranelift,component-model-async \
		--config profile.dev.debug=false --config profile.dev.debug-assertions=false \
		--config profile.dev.package.cranelift-codegen.opt-level=1 --config profile.dev.package.regalloc2.opt-level=1

lint: wasm-target $(PYTHON_TOOLS)/bin/ruff
	@cargo fmt --version > /dev/null 2>&1 && cargo clippy --version > /dev/null 2>&1 || rustup component add rustfmt clippy
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	cargo clippy --locked --target $(WASM) $(GUESTS) -- -D warnings
	$(PYTHON_TOOLS)/bin/ruff check --no-cache .
	$(PYTHON_TOOLS)/bin/mypy --cache-dir $(TARGET_DIR)/mypy --ignore-missing-imports --disallow-untyped-defs host/scaffold/templates/python
	npx --yes oxlint@1.100.0 --deny-warnings --allow no-unsafe-declaration-merging .

# An archive of the program with its completions and its manual, in target/dist.
VERSION = $(lastword $(shell $(TOLMACH) --version))
DIST = tolmach-$(VERSION)-$(shell rustc --print host-tuple)
dist: build
	rm -rf $(TARGET_DIR)/dist
	mkdir -p $(TARGET_DIR)/dist/$(DIST)/completions
	cp -R $(TOLMACH) README.md LICENSE-APACHE LICENSE-MIT docs $(TARGET_DIR)/dist/$(DIST)
	cd $(TARGET_DIR)/dist/$(DIST) && ./tolmach completions bash > completions/tolmach.bash \
		&& ./tolmach completions zsh > completions/_tolmach && ./tolmach completions fish > completions/tolmach.fish
	cd $(TARGET_DIR)/dist && tar -czf $(DIST).tar.gz $(DIST) && rm -r $(DIST) && shasum -a 256 $(DIST).tar.gz > SHA256SUMS

# Follows docs/writing-adapters.md, with a real registry on loopback. `AUTHORING=` adds JavaScript and Python.
AUTHORING ?= --skip in_javascript --skip in_python
DOCKER_REGISTRY ?= $(or $(shell command -v docker-registry),$(abspath $(TARGET_DIR))/registry/usr/bin/docker-registry)
test-authoring: wasm-target $(DOCKER_REGISTRY)
	DOCKER_REGISTRY=$(DOCKER_REGISTRY) cargo test --locked --workspace --test cli -- --ignored adapter:: $(AUTHORING)

# Debian's or Ubuntu's package, unpacked and not installed, since installing it would start a service.
%/registry/usr/bin/docker-registry:
	mkdir -p $*/registry/lists/partial
	cd $*/registry && for command in update 'download docker-registry'; do \
		apt-get -qq -o Dir::State::Lists="$$PWD/lists" -o Dir::Cache="$$PWD" -o APT::Sandbox::User="$$(id -un)" $$command || exit; \
	done && dpkg --extract docker-registry_*.deb .

# The published crates, in target/package. The one that bundles the adapters carries them ready made.
#
# Cargo verifies each crate alone, with features that differ all the way down, so it would build wasmtime once for each
# crate in TOGETHER. Those are built from their archives in one go instead. `make package TOGETHER=` has Cargo verify them too.
CRATES := tolmach tolmach-sdk $(addprefix tolmach-,$(filter-out tolmach,$(notdir $(wildcard host/*))))
TOGETHER := tolmach tolmach-cli tolmach-edge tolmach-kit tolmach-sandbox tolmach-share
PACKAGES := $(abspath $(TARGET_DIR))/package
PACKAGING := env -u TOLMACH_PREBUILT_ADAPTERS CARGO_TARGET_DIR=$(abspath $(TARGET_DIR)) CARGO_PROFILE_DEV_DEBUG=false CARGO_INCREMENTAL=0
# Cargo knows the crates that it verifies against by their version and their folder's name, and would take those of an
# earlier run. So each run reaches that folder through a link with a new name.
FRESH_NAME := $(PACKAGES)/run-$(shell date +%s)
package: $(if $(TOLMACH_PREBUILT_ADAPTERS),,build)
	rm -rf host/bundled/prebuilt $(PACKAGES)
	mkdir -p host/bundled/prebuilt $(PACKAGES)/unpacked
	for built in $(if $(TOLMACH_PREBUILT_ADAPTERS),$(TOLMACH_PREBUILT_ADAPTERS)/*.wasm,$(TARGET_DIR)/adapters/$(WASM)/guest/tolmach_*.wasm); do \
		cp $$built host/bundled/prebuilt/$$(basename $$built | sed 's/^tolmach_//; s/^adapter_//; s/_/-/g') || exit; \
	done
	ln -s .. $(FRESH_NAME)
	$(PACKAGING) CARGO_BUILD_BUILD_DIR=$(FRESH_NAME) cargo package --locked --allow-dirty $(addprefix -p ,$(filter-out $(TOGETHER),$(CRATES)))
	$(PACKAGING) cargo package --locked --allow-dirty --no-verify $(addprefix -p ,$(CRATES))
	rm -r host/bundled/prebuilt $(FRESH_NAME)
	@! find $(PACKAGES) -maxdepth 1 -name '*.crate' -size +10240k | sed 's/$$/ is over the limit of 10 MiB/' | grep .
	cp Cargo.lock $(PACKAGES)/unpacked
	cd $(PACKAGES)/unpacked && printf '[workspace]\nresolver = "3"\nmembers = ["tolmach*"]\n[patch.crates-io]\n' > Cargo.toml \
		&& for crate in $(CRATES); do \
			mkdir $$crate && tar -xzmf ../$$crate-[0-9]*.crate --strip-components 1 -C $$crate || exit; \
			echo "$$crate.path = '$$crate'" >> Cargo.toml; \
		done && $(PACKAGING) cargo run --bin tolmach -- chat -m echo 'The packaged program answers.' < /dev/null

# 100,000 calls that mix honest adapters, misbehaving ones and cancellations.
soak: wasm-target
	cargo test --locked --workspace --test guarantees soak -- --ignored --nocapture

FUZZ_SECONDS ?= 180
fuzz:
	cargo fuzz --version > /dev/null 2>&1 || cargo install --locked cargo-fuzz
	cp tests/fuzz/manifest.toml tests/fuzz/Cargo.toml
	for target in $(basename $(notdir $(wildcard tests/fuzz/targets/*.rs))); do \
		cargo fuzz run --fuzz-dir tests/fuzz --sanitizer none $$target -- -max_total_time=$(FUZZ_SECONDS) -max_len=512 || exit; \
	done

# See tests/bench/README.md. TOLMACH=PATH and BENCH_EXAMPLES=FOLDER name what is built already.
BENCH := $(abspath $(TARGET_DIR))/bench
BENCH_EXAMPLES := $(TARGET_DIR)/release/examples
ONLY := gateways capacity startup library coverage local
bench: $(if $(filter file,$(origin TOLMACH)),build) $(if $(filter file,$(origin BENCH_EXAMPLES)),bench-examples) \
		$(if $(filter gateways,$(ONLY)),$(BENCH)/peers/installed) $(if $(filter library,$(ONLY)),bench-genai) \
		$(if $(filter local,$(ONLY)),$(LLAMA_CPP)/llama-server)
	PATH="$(LLAMA_CPP):$$PATH" PYTHONPATH=tests/bench python3 -B -m harness $(ONLY) $(if $(QUICK),--quick) $(value ARGS) \
		--tolmach $(TOLMACH) --examples $(BENCH_EXAMPLES) --out $(BENCH)

bench-examples: wasm-target
	cargo build --release --locked -p tolmach-bench --examples

bench-genai:
	cargo build --release --locked --examples --manifest-path tests/bench/genai/Cargo.toml --target-dir $(BENCH)/genai

$(BENCH)/peers/installed: tests/bench/requirements.txt
	python3 -m venv $(BENCH)/peers
	$(BENCH)/peers/bin/pip install --quiet --requirement $<
	touch $@

wasm-target:
	@test -d "$$(rustc --print target-libdir --target $(WASM))" || rustup target add $(WASM)

$(PYTHON_TOOLS)/bin/ruff:
	python3 -m venv $(PYTHON_TOOLS)
	$(PYTHON_TOOLS)/bin/pip install --quiet ruff==0.17.8 mypy==2.5.0
