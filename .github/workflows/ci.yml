name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    # Debian 12, as root: some checks install its Chromium and its Ruby SDK.
    container: rust:1.95-bookworm
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: apt-get update && apt-get install -y python3-dev python3-venv npm
      - run: rustup component add clippy rustfmt && rustup target add aarch64-unknown-linux-gnu
      - run: git config --global --add safe.directory "$PWD"
      - run: bash .ci/run
