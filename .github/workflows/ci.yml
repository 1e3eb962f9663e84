name: ci
on: [push, pull_request, merge_group]
permissions:
  contents: read
jobs:
  tests:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  # The test suite needs POSIX. The demo checks each of its commands, real git hooks among them.
  demo:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - run: pip install .
      - run: sdd-hooks demo
      - name: Install through pre-commit, and see that the hooks fire
        shell: bash
        run: |
          git init "$RUNNER_TEMP/project" && cd "$RUNNER_TEMP/project"
          git config user.name CI && git config user.email ci@example.com
          sdd-hooks install
          git add -A && git commit -m "chore: set up sdd-hooks"
          sdd-hooks doctor
          sdd-hooks uninstall
