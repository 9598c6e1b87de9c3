# The README's commands on stock machines. Neither has a bubblewrap that can overlay.
name: test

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
        include:
          - {os: ubuntu-24.04, python: "3.11", sandbox: landlock}
          - {os: macos-15, python: "3.13", sandbox: seatbelt}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    env:
      # A test that would skip for want of this back end fails instead.
      RETRO_TEST_BACK_ENDS: ${{ matrix.sandbox }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: make demo
      - run: make test
