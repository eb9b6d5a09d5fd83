# The outside programs that tests use, each installed under the target folder when it is first needed.

PYTHON_TESTS := $(TARGET_DIR)/python-tests
MODEL_TESTS := $(TARGET_DIR)/model-tests
NODE_TESTS := $(abspath $(TARGET_DIR))/node-tests
TYPE_TOOLS := $(abspath $(TARGET_DIR))/type-tools
AGENT_TOOLS := $(abspath $(TARGET_DIR))/agents
LOCAL_TOOLS := $(abspath $(TARGET_DIR))/local
EDGE_TOOLS := $(abspath $(TARGET_DIR))/edge
BENCH := $(abspath $(TARGET_DIR))/bench

# Set these to use programs of your own: the folder of llama.cpp's, a Node.js of version 25 or later, and so on.
LLAMA_CPP ?= $(LOCAL_TOOLS)/llama.cpp/bin
EDGE_NODE ?= $(EDGE_TOOLS)/node/bin/node
WASMTIME ?= $(EDGE_TOOLS)/wasmtime/bin/wasmtime
VALKEY ?= $(abspath $(TARGET_DIR))/valkey/bin/valkey-server
COSIGN ?= $(abspath $(TARGET_DIR))/cosign/bin/cosign
DOCKER_REGISTRY ?= $(or $(shell command -v docker-registry),$(abspath $(TARGET_DIR))/registry/usr/bin/docker-registry)

venv = python3 -m venv $(@D) && $(@D)/bin/pip install --quiet $(1) && touch $@
NEED_CHROMIUM = test -n "$$CHROMIUM" || command -v chromium || { apt-get update && apt-get install --yes chromium; }
NPM_CI := npm ci --silent --ignore-scripts --no-audit --no-fund

$(PYTHON_TESTS)/installed: tests/requirements.txt
	$(call venv,--requirement $<)

# Only LiteLLM's table of models is read, so it needs none of its dependencies.
$(MODEL_TESTS)/installed: tests/models/requirements.txt
	$(call venv,--requirement $< && $(@D)/bin/pip install --quiet --no-deps --no-compile litellm==1.116.0)

$(LOCAL_TOOLS)/python/installed: tests/local/requirements.txt
	$(call venv,--requirement $<)

$(BENCH)/peers/installed: tests/bench/requirements.txt
	$(call venv,--requirement $<)

$(NODE_TESTS)/installed: tests/clients/package.json tests/clients/package-lock.json
	mkdir -p $(@D)
	cp $^ $(@D)
	$(NPM_CI) --prefix $(@D)
	touch $@

$(TYPE_TOOLS)/npm/installed: bindings/types/package.json bindings/types/package-lock.json
	mkdir -p $(@D)
	cp $^ $(@D)
	$(NPM_CI) --prefix $(@D)
	touch $@

$(TYPE_TOOLS)/python/installed:
	$(call venv,datamodel-code-generator==0.118.0)

$(AGENT_TOOLS)/python/installed: tests/agents/requirements.txt
	$(call venv,--requirement $<)

$(AGENT_TOOLS)/npm/installed: tests/agents/package.json tests/agents/package-lock.json | $(EDGE_NODE)
	mkdir -p $(@D)
	cp $^ $(@D)
	PATH="$(dir $(EDGE_NODE)):$$PATH" $(NPM_CI) --prefix $(@D)
	touch $@

# tiktoken downloads its vocabulary unless its cache has it, under the SHA-1 of its URL. Our tokenizer's crate has that file.
CL100K := $(AGENT_TOOLS)/tiktoken/9b5ad71b2ce5302211f9c61530b329a4922fc6a4
$(CL100K):
	mkdir -p $(@D)
	crate=$$(MAKEFLAGS= cargo metadata --locked --format-version 1 --filter-platform host-tuple \
		| grep -o '"manifest_path":"[^"]*/tiktoken-rs[^"]*' | cut -d '"' -f 4) \
		&& cp "$$(dirname "$$crate")/assets/cl100k_base.tiktoken" $@

tests/edge/node_modules/installed: tests/edge/package.json tests/edge/package-lock.json
	$(NPM_CI) --prefix tests/edge
	touch $@

$(LOCAL_TOOLS)/llama.cpp/bin/llama-server:
	micromamba create --quiet --yes --prefix $(LOCAL_TOOLS)/llama.cpp --channel conda-forge 'llama.cpp=9222=cpu*'

$(EDGE_TOOLS)/node/bin/node:
	micromamba create --quiet --yes --prefix $(EDGE_TOOLS)/node --channel conda-forge nodejs=26

%/valkey/bin/valkey-server:
	micromamba create --quiet --yes --prefix $*/valkey --channel conda-forge valkey-server=9

%/cosign/bin/cosign:
	micromamba create --quiet --yes --prefix $*/cosign --channel conda-forge cosign=3

# With few features, and only Cranelift optimised, it builds in a fraction of the usual time.
$(EDGE_TOOLS)/wasmtime/bin/wasmtime:
	cargo install --locked wasmtime-cli@48.0.8 --root $(EDGE_TOOLS)/wasmtime --debug --no-default-features \
		--features run,serve,compile,cranelift,component-model-async \
		--config profile.dev.debug=false --config profile.dev.debug-assertions=false \
		--config profile.dev.package.cranelift-codegen.opt-level=1 --config profile.dev.package.regalloc2.opt-level=1

# Debian's or Ubuntu's package, unpacked and not installed, since installing it would start a service.
%/registry/usr/bin/docker-registry:
	mkdir -p $*/registry/lists/partial
	cd $*/registry && for command in update 'download docker-registry'; do \
		apt-get -qq -o Dir::State::Lists="$$PWD/lists" -o Dir::Cache="$$PWD" -o APT::Sandbox::User="$$(id -un)" $$command || exit; \
	done && dpkg --extract docker-registry_*.deb .
