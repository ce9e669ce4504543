# A spec can name a file of any kind, and pre-commit never passes deleted files, so these always run.
- id: toolc-build
  name: toolc build
  description: Check the specs and bring the generated package up to date.
  entry: toolc build
  language: python
  pass_filenames: false
  always_run: true
- id: toolc-check
  name: toolc build --check
  description: Fail if the specs have errors or the generated package is stale.
  entry: toolc build --check
  language: python
  pass_filenames: false
  always_run: true
