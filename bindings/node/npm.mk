# The Node package. `make npm PROFILE=dev` takes the addon from the tests' build, and ADDON=PATH names one that is built.

.PHONY: npm test-node test-chat lint-node bench-node

PROFILE ?= release
NPM := $(abspath $(TARGET_DIR))/npm
NPM_VERSION = $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
TARBALL = $(NPM)/tolmach-$(NPM_VERSION).tgz
ADDON = $(TARGET_DIR)/$(if $(filter dev,$(PROFILE)),debug,$(PROFILE))/libtolmach_node.$(if $(filter Darwin,$(shell uname)),dylib,so)
BUILD_ADDON = cargo build --locked --lib --profile $(PROFILE) $(if $(filter dev,$(PROFILE)),--workspace,-p tolmach-node)
DEBUG_PROGRAM := $(abspath $(TARGET_DIR))/debug/tolmach
MODEL_HOME := HF_HOME=$(LOCAL_TOOLS)/huggingface
TSC := $(TYPE_TOOLS)/npm/node_modules/.bin/tsc --typeRoots $(TYPE_TOOLS)/npm/node_modules/@types

npm: wasm-target $(TYPE_TOOLS)/npm/installed
	$(if $(filter file,$(origin ADDON)),$(BUILD_ADDON))
	rm -rf $(NPM)
	$(TSC) --project bindings/node --outDir $(NPM)/package
	strip -x -o $(NPM)/package/tolmach.node $(ADDON)
	cp bindings/node/package.json LICENSE-APACHE LICENSE-MIT $(NPM)/package
	cp docs/guides/node.md $(NPM)/package/README.md
	cd $(NPM)/package && npm pkg set version=$(NPM_VERSION) "os[]=$$(node -p process.platform)" "cpu[]=$$(node -p process.arch)"
# This is all that `npm pack` would do, but it compresses a debug build for a minute.
	tar -cf - -C $(NPM) package | gzip $(if $(filter dev,$(PROFILE)),-1,-9) > $(TARBALL)

# These install the tarball in an empty folder, and test it there with no network but loopback. ARGS goes to pytest.
test-node test-chat: PROFILE = dev
test-node test-chat: npm rogue $(PYTHON_TESTS)/installed $(NODE_SDKS)/installed $(EDGE_NODE)
TEST_TARBALL = python3 tests/agents/isolated.py env -i PATH=/usr/local/bin:/usr/bin:/bin TARBALL=$(TARBALL) \
	TOLMACH=$(DEBUG_PROGRAM) ROGUE=$(abspath $(ROGUE)) NEWEST_NODE=$(EDGE_NODE) NEWEST_SDKS=$(NODE_SDKS) $(1) \
	$(PYTHON_TESTS)/bin/$(PYTEST) -q tests/clients/test_node_package.py

# On the oldest and the newest Node. With LOCAL=1 it downloads the default local model, and streams its answer too.
test-node: $(NODE_TESTS)/installed $(OLDEST_NODE)
	$(if $(LOCAL),cargo build --locked --workspace --bin tolmach)
	$(if $(LOCAL),$(MODEL_HOME) TOLMACH_CACHE=$(dir $(DEBUG_PROGRAM))adapter-cache $(DEBUG_PROGRAM) download local)
	$(call TEST_TARBALL,OLDEST_NODE=$(OLDEST_NODE) OLDEST_SDKS=$(NODE_TESTS) $(if $(LOCAL),$(MODEL_HOME))) -k 'not example' $(value ARGS)

# examples/chat, in Chromium.
test-chat:
	$(NEED_CHROMIUM)
	$(call TEST_TARBALL,CHROMIUM="$$(command -v "$${CHROMIUM:-chromium}")" SCREENSHOTS=$(abspath $(TARGET_DIR))/screenshots) -k example

bench-node: npm $(BENCH)/node/installed $(EDGE_NODE)
	ln -sf $(EDGE_NODE) $(BENCH)/node/node
	rm -rf $(BENCH)/node/node_modules/tolmach
	cp -R $(NPM)/package $(BENCH)/node/node_modules/tolmach

# Checks the source's types, and then two programs that use the declarations made from it.
lint-node: $(TYPE_TOOLS)/npm/installed $(NODE_SDKS)/installed
	$(TSC) --project bindings/node --emitDeclarationOnly --outDir $(NODE_SDKS)/node_modules/tolmach
	cp bindings/node/package.json $(NODE_SDKS)/node_modules/tolmach
	cp bindings/node/tests/typed.mts $(NODE_SDKS)
	cd $(NODE_SDKS) && $(TSC) --noEmit --strict --skipLibCheck --module node20 --target es2023 --types node typed.mts
	rm -rf $(NODE_SDKS)/chat
	tar -cf - -C examples --exclude node_modules chat | tar -xf - -C $(NODE_SDKS)
	$(TSC) --project $(NODE_SDKS)/chat
