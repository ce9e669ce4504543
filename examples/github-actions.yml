# Copy this to .github/workflows/tools.yml, and set TOOLC.
name: Tools

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

env:
  # toolc is on no package index. Give a git URL with a commit, or a path such as ./vendor/toolc.
  TOOLC: git+https://git.example.com/you/toolc.git@COMMIT

jobs:
  tools:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          # A pull request is checked out as a merge, whose first parent is its base.
          fetch-depth: 2
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: python -m pip install "$TOOLC"

      # Leave out --check if the generated package is not committed.
      - name: Check the specs and the output
        run: toolc build --check --format github

      - name: Run the specs' tests
        run: toolc test

      - name: List what changes for callers
        if: github.event_name == 'pull_request'
        run: toolc breaking --against HEAD^1 --format markdown >> "$GITHUB_STEP_SUMMARY"
