# Every target sets up what it needs, given rustup. CONTRIBUTING.md says what each is for.

WASM := wasm32-wasip2
TARGET_DIR := $(or $(CARGO_TARGET_DIR),target)
# TOLMACH=PATH names a program that is built already.
TOLMACH := $(TARGET_DIR)/release/tolmach
BUILT := $(filter-out file,$(origin TOLMACH))
export PROMPT ?= Say hello, and tell me in two sentences what an interpreter does.

.PHONY: build quick run test lint dist package wasm-target

build: wasm-target
	cargo build --release --locked -p tolmach-cli

quick: wasm-target
	cargo build --profile quick --locked -p tolmach-cli --no-default-features

# Streams an answer from the first of these: the configuration or a vendor whose key is in the environment, an Ollama that
# has a model, the small model that `local` downloads, and `echo`.
run: TOLMACH := $(TARGET_DIR)/quick/tolmach
run: $(if $(BUILT),,quick)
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

include tests/suites.mk

test: wasm-target
	cargo test --locked --workspace --no-fail-fast
	$(MAKE) test-clients

GUESTS := -p tolmach-sdk -p tolmach-released -p tolmach-rogue -p 'tolmach-adapter-*' -p 'tolmach-edge-*'
lint: wasm-target $(TARGET_DIR)/python-tools/installed
	@cargo fmt --version > /dev/null 2>&1 && cargo clippy --version > /dev/null 2>&1 || rustup component add rustfmt clippy
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	cargo clippy --locked --target $(WASM) $(GUESTS) -- -D warnings
	$(TARGET_DIR)/python-tools/bin/ruff check --no-cache .
	$(TARGET_DIR)/python-tools/bin/mypy --cache-dir $(TARGET_DIR)/mypy --ignore-missing-imports --disallow-untyped-defs \
		host/authoring/templates/python
	npx --yes oxlint@1.100.0 --deny-warnings --allow no-unsafe-declaration-merging .

$(TARGET_DIR)/python-tools/installed:
	$(call venv,ruff==0.17.8 mypy==2.5.0)

dist: $(if $(BUILT),,build)
	cargo xtask dist $(TOLMACH)

# `make package TOGETHER=` checks every crate alone.
TOGETHER := yes
package: $(if $(TOLMACH_PREBUILT_ADAPTERS),,build)
	cargo xtask package $(if $(TOGETHER),,--each)

wasm-target:
	@test -d "$$(rustc --print target-libdir --target $(WASM))" || rustup target add $(WASM)
