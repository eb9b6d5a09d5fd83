# The Python package.

.PHONY: wheel debug-wheel test-python lint-python bench-python

WHEELS := $(abspath $(TARGET_DIR))/wheels
DEBUG_WHEELS := $(abspath $(TARGET_DIR))/debug/wheels
MATURIN := $(TARGET_DIR)/maturin/bin/maturin build --locked --manifest-path bindings/python/Cargo.toml

wheel: wasm-target $(TARGET_DIR)/maturin/installed
	rm -rf $(WHEELS)
	$(MATURIN) --release --out $(WHEELS)

# Of the build that `cargo test --workspace` makes.
debug-wheel: wasm-target $(TARGET_DIR)/maturin/installed
	rm -rf $(DEBUG_WHEELS)
	CARGO=$(abspath bindings/python/workspace-cargo) $(MATURIN) --compression-method stored --out $(DEBUG_WHEELS)

# Installs the wheel in an empty folder outside the checkout. Then runs its own tests, and the server's SDK tests through
# its transport, with no network but loopback. WHEEL=PATH names one that is built already, and ARGS goes to pytest.
SDK_TESTS := $(addprefix tests/clients/test_,anthropic_sdk.py cohere_sdk.py google_sdk.py openai_sdk.py portable_values.py)
test-python: $(if $(WHEEL),,debug-wheel) rogue $(WHEEL_TESTS)/installed
	folder=$$(mktemp -d) && trap 'rm -rf "$$folder"' EXIT \
		&& python3 -m venv --without-pip "$$folder" \
		&& $(WHEEL_TESTS)/bin/pip --python "$$folder/bin/python" install --quiet --no-index $(or $(WHEEL),$(DEBUG_WHEELS)/*.whl) \
		&& echo $(WHEEL_TESTS)/lib/*/site-packages > "$$(echo "$$folder"/lib/*/site-packages)/tests.pth" \
		&& python3 tests/agents/isolated.py env -i HOME="$$folder" PATH=/usr/bin:/bin EMBEDDED=1 TOLMACH="$$folder/bin/tolmach" \
			TOLMACH_CACHE=$(abspath $(TARGET_DIR))/debug/adapter-cache ROGUE=$(abspath $(ROGUE)) \
			"$$folder/bin/"$(PYTEST) -q $(or $(value ARGS),bindings/python/tests $(SDK_TESTS))

bench-python: $(if $(WHEEL),,wheel) $(BENCH)/python/installed
	$(BENCH)/python/bin/pip install --quiet --no-index --force-reinstall $(or $(WHEEL),$(WHEELS)/*.whl)

lint-python: $(WHEEL_TESTS)/installed
	MYPYPATH=bindings/python/python $(WHEEL_TESTS)/bin/mypy --cache-dir $(TARGET_DIR)/mypy --strict \
		bindings/python/python/tolmach bindings/python/tests/typed_usage.py
