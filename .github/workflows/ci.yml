name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      # It only puts micromamba on PATH, with which .ci/run installs actionlint and Gitea.
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - run: make .venv/installed
      # Each Playwright has one Chromium. The runner's own Chrome changes every few weeks.
      - run: .venv/bin/playwright install --with-deps --only-shell chromium
      - run: bash .ci/run

  smoke:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: python -m pip install --constraint requirements-dev.txt ".[docs,stories]"
      - run: playwright install --only-shell chromium
      - run: pytest fixed live stories docs_site -n 2 --tracing on --trivet-html=report.html
        working-directory: examples/smoke
      - run: trivet docs site
        working-directory: examples/smoke

  # The runner's image has Docker, Compose, kind and kubectl.
  containers:
    strategy:
      fail-fast: false
      matrix:
        surface: [compose, kind]
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: make .venv/installed
      - run: .venv/bin/playwright install --with-deps --only-shell chromium
      - run: make test-browser-${{ matrix.surface }}
