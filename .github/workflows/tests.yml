name: Quick tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    env:
      MORELLI_DEVICE: cpu  # the Mac runners show a GPU that they cannot fully use
      OMP_NUM_THREADS: "1"
      PYTHONUTF8: "1"
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: constraints.txt
      - name: Install torch's CPU build
        if: runner.os == 'Linux'
        run: pip install --no-deps --constraint constraints.txt --index-url https://download.pytorch.org/whl/cpu torch
      - name: Install Morelli
        run: pip install --constraint constraints.txt --editable ".[all,dev]"
      - name: Test
        run: pytest --numprocesses auto --dist loadgroup -m "not (real or large or browser or ray)"
