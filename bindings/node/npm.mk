# The Node package. `make npm PROFILE=dev` takes the addon from the tests' build, and ADDON=PATH names one that is built.

.PHONY: npm test-node lint-node bench-node

PROFILE ?= release
NPM := $(abspath $(TARGET_DIR))/npm
NPM_VERSION = $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
TARBALL = $(NPM)/tolmach-$(NPM_VERSION).tgz
ADDON = $(TARGET_DIR)/$(if $(filter dev,$(PROFILE)),debug,$(PROFILE))/libtolmach_node.$(if $(filter Darwin,$(shell uname)),dylib,so)
BUILD_ADDON = cargo build --locked --lib --profile $(PROFILE) $(if $(filter dev,$(PROFILE)),--workspace,-p tolmach-node)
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

# Installs the tarball in an empty folder, and tests it on the oldest and the newest Node, with no network but loopback.
test-node: PROFILE = dev
test-node: npm rogue $(PYTHON_TESTS)/installed $(NODE_TESTS)/installed $(NODE_SDKS)/installed $(OLDEST_NODE) $(EDGE_NODE)
	python3 tests/agents/isolated.py env -i PATH=/usr/local/bin:/usr/bin:/bin TARBALL=$(TARBALL) ROGUE=$(abspath $(ROGUE)) \
		OLDEST_NODE=$(OLDEST_NODE) OLDEST_SDKS=$(NODE_TESTS) NEWEST_NODE=$(EDGE_NODE) NEWEST_SDKS=$(NODE_SDKS) \
		TOLMACH=$(abspath $(TARGET_DIR))/debug/tolmach $(PYTHON_TESTS)/bin/$(PYTEST) -q tests/clients/test_node_package.py $(ARGS)

bench-node: npm $(BENCH)/node/installed $(EDGE_NODE)
	ln -sf $(EDGE_NODE) $(BENCH)/node/node
	rm -rf $(BENCH)/node/node_modules/tolmach
	cp -R $(NPM)/package $(BENCH)/node/node_modules/tolmach

# Checks the source's types, and then a program that uses the declarations made from it.
lint-node: $(TYPE_TOOLS)/npm/installed $(NODE_SDKS)/installed
	$(TSC) --project bindings/node --emitDeclarationOnly --outDir $(NODE_SDKS)/node_modules/tolmach
	cp bindings/node/package.json $(NODE_SDKS)/node_modules/tolmach
	cp bindings/node/tests/typed.mts $(NODE_SDKS)
	cd $(NODE_SDKS) && $(TSC) --noEmit --strict --skipLibCheck --module node20 --target es2023 --types node typed.mts
