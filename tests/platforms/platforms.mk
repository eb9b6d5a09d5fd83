# The program on other systems, as far as Linux on x86-64 can stand in for them. It needs Debian or Ubuntu.

.PHONY: test-platforms test-windows test-arm check-macos

WINDOWS := x86_64-pc-windows-gnu
ARM := aarch64-unknown-linux-gnu
MACOS := aarch64-apple-darwin
CROSS := $(abspath $(TARGET_DIR))/cross
EMULATED := $(CROSS)/tolmach-on-qemu
# The adapters are the same everywhere, so they are taken from this machine's build.
CROSS_CARGO = TOLMACH_PREBUILT_ADAPTERS=$(CROSS)/adapters cargo $(1) --locked --profile quick -p tolmach-cli --target $(2)
PLATFORM_TESTS = python3 tests/agents/isolated.py env -i PATH=/usr/bin:/bin $(1) $(PYTHON_TESTS)/bin/$(PYTEST) -q tests/platforms $(ARGS)

need_target = test -d "$$(rustc --print target-libdir --target $(1))" || rustup target add $(1)
need_packages = dpkg --status $(1) > /dev/null 2>&1 || { apt-get update && apt-get install --yes --no-install-recommends $(1); }

test-platforms: test-windows test-arm check-macos

test-windows: $(CROSS)/adapters $(PYTHON_TESTS)/installed
	$(call need_packages,gcc-mingw-w64-x86-64 wine wine64)
	$(call need_target,$(WINDOWS))
	$(call CROSS_CARGO,build,$(WINDOWS))
	x86_64-w64-mingw32-gcc -shared -o $(TARGET_DIR)/$(WINDOWS)/quick/bcryptprimitives.dll tests/platforms/process_prng.c
	$(call PLATFORM_TESTS,WINEPREFIX=$(CROSS)/wine TOLMACH=$(TARGET_DIR)/$(WINDOWS)/quick/tolmach.exe)

# qemu keeps a record of every page that is reserved, so the program gets only a Raspberry Pi's address space.
test-arm: $(CROSS)/adapters $(PYTHON_TESTS)/installed
	$(call need_packages,gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user)
	$(call need_target,$(ARM))
	CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc $(call CROSS_CARGO,build,$(ARM))
	aarch64-linux-gnu-gcc -shared -DSCRIPT='"$(EMULATED)"' -o $(EMULATED).so tests/platforms/own_path.c
	printf '#!/bin/sh\nexec /usr/bin/qemu-aarch64 -R 512G -L /usr/aarch64-linux-gnu -E LD_PRELOAD=%s %s "$$@"\n' \
		$(EMULATED).so $(abspath $(TARGET_DIR))/$(ARM)/quick/tolmach > $(EMULATED)
	chmod +x $(EMULATED)
	$(call PLATFORM_TESTS,TOLMACH=$(EMULATED))

# Only Apple's SDK could link it. Zig has enough of its headers for the dependencies' C.
check-macos: $(CROSS)/adapters $(CROSS)/zig/installed
	$(call need_target,$(MACOS))
	PATH="$(CROSS)/zig/bin:$$PATH" $(subst cargo ,cargo-zigbuild ,$(call CROSS_CARGO,check,$(MACOS)))

$(CROSS)/zig/installed:
	$(call venv,cargo-zigbuild==0.25.1 ziglang==0.17.1)

.PHONY: $(CROSS)/adapters
$(CROSS)/adapters: wasm-target
	cargo build --locked --workspace --bin tolmach
	mkdir -p $@
	for built in $(TARGET_DIR)/adapters/$(WASM)/guest-dev/tolmach_*.wasm; do \
		cp -p $$built $@/$$(basename $$built | sed 's/^tolmach_\(adapter_\)\?//; y/_/-/'); \
	done

.PHONY: lint-workflows
lint-workflows: $(CROSS)/actionlint/bin/actionlint
	PATH="$(<D):$$PATH" actionlint .github/workflows/*.yml

$(CROSS)/actionlint/bin/actionlint:
	micromamba create --quiet --yes --prefix $(CROSS)/actionlint --channel conda-forge actionlint shellcheck
