# The Python package.

.PHONY: wheel debug-wheel test-python test-python-versions lint-python bench-python

WHEELS := $(abspath $(TARGET_DIR))/wheels
DEBUG_WHEELS := $(abspath $(TARGET_DIR))/debug/wheels
PYTHONS := $(abspath $(TARGET_DIR))/pythons
MATURIN := $(TARGET_DIR)/maturin/bin/maturin build --locked --manifest-path bindings/python/Cargo.toml

wheel: wasm-target $(TARGET_DIR)/maturin/installed
	rm -rf $(WHEELS)
	$(MATURIN) --release --out $(WHEELS)

# Of the build that `cargo test --workspace` makes.
debug-wheel: wasm-target $(TARGET_DIR)/maturin/installed
	rm -rf $(DEBUG_WHEELS)
	CARGO=$(abspath bindings/python/workspace-cargo) $(MATURIN) --compression-method stored --out $(DEBUG_WHEELS)

# `$(call test_wheel,TOOLS,TESTS)` installs the wheel in an empty folder outside the checkout, for the Python in the folder
# TOOLS and with its packages. It runs the tests there, with no network but loopback. WHEEL=PATH names a built wheel.
test_wheel = folder=$$(mktemp -d) && trap 'rm -rf "$$folder"' EXIT \
	&& $(1)/bin/python -m venv --without-pip "$$folder" \
	&& $(1)/bin/pip --python "$$folder/bin/python" install --quiet --no-index $(or $(WHEEL),$(DEBUG_WHEELS)/*.whl) \
	&& $(1)/bin/python -c 'import site; print(site.getsitepackages()[0])' > "$$(echo "$$folder"/lib/*/site-packages)/tests.pth" \
	&& python3 tests/agents/isolated.py env -i HOME="$$folder" PATH=/usr/bin:/bin EMBEDDED=1 TOLMACH="$$folder/bin/tolmach" \
		TOLMACH_CACHE=$(abspath $(TARGET_DIR))/debug/adapter-cache ROGUE=$(abspath $(ROGUE)) "$$folder/bin/"$(PYTEST) -q $(2)

# The package's own tests, and the server's SDK tests through its transport. ARGS goes to pytest in their place.
SDK_TESTS := $(addprefix tests/clients/test_,anthropic_sdk.py cohere_sdk.py google_sdk.py openai_sdk.py portable_values.py)
test-python: $(if $(WHEEL),,debug-wheel) rogue $(WHEEL_TESTS)/installed
	$(call test_wheel,$(WHEEL_TESTS),$(or $(value ARGS),bindings/python/tests $(SDK_TESTS)))

# The same wheel on the oldest Python and the newest, in the tests that need no framework.
test-python-versions: test-python-3.10 test-python-3.15
test-python-3.%: $(if $(WHEEL),,debug-wheel) rogue $(PYTHONS)/3.%/installed
	$(call test_wheel,$(PYTHONS)/3.$*,$(addprefix bindings/python/tests/test_,command.py fork.py jobs.py process.py uploads.py))

.PRECIOUS: $(PYTHONS)/%/installed
$(PYTHONS)/%/installed: bindings/python/tests/requirements.txt
	micromamba create --quiet --yes --prefix $(@D) --channel conda-forge python=$* pip
	$(@D)/bin/pip install --quiet --root-user-action ignore --constraint $< gunicorn openai pytest
	touch $@

bench-python: $(if $(WHEEL),,wheel) $(BENCH)/python/installed
	$(BENCH)/python/bin/pip install --quiet --no-index --force-reinstall $(or $(WHEEL),$(WHEELS)/*.whl)

lint-python: $(WHEEL_TESTS)/installed
	MYPYPATH=bindings/python/python $(WHEEL_TESTS)/bin/mypy --cache-dir $(TARGET_DIR)/mypy --strict \
		bindings/python/python/tolmach bindings/python/tests/typed_usage.py
