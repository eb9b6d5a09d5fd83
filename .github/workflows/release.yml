# Builds the program, the wheel and the npm package for each platform. A tag also gives a draft release; nothing is published.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # Linux's files need the glibc that they were built on or a later one, so these are the oldest images.
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - name: Install Rust
        run: |
          rustup toolchain install 1.95 --profile minimal --target wasm32-wasip2
          rustup default 1.95

      - name: Build and try the program
        env:
          TOLMACH: target/release/tolmach${{ runner.os == 'Windows' && '.exe' || '' }}
        run: |
          cargo build --release --locked -p tolmach-cli
          python -m pip install pytest
          python -m pytest tests/platforms
          cargo xtask dist "$TOLMACH"
          mkdir release
          mv target/dist/*.tar.gz release

      - name: Build and try the packages
        if: runner.os != 'Windows'
        run: |
          make wheel npm
          mv target/wheels/*.whl release
          tarball=$PWD/release/$(basename target/npm/*.tgz .tgz)-$(node --print 'process.platform + "-" + process.arch').tgz
          mv target/npm/*.tgz "$tarball"
          python -m pip install release/*.whl
          cd "$(mktemp -d)"
          tolmach chat -m echo Hello | grep Hello
          npm install "$tarball"
          node --eval 'require("tolmach").Host.load({ providers: { echo: { type: "echo" } } })'

      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.runner }}
          path: release
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v6
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum -- * > "$RUNNER_TEMP/SHA256SUMS"
          gh release create "$GITHUB_REF_NAME" --draft --generate-notes -- * "$RUNNER_TEMP/SHA256SUMS"
