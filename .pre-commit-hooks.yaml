- id: hookseal-status
  name: agent hooks are in step with hook.toml
  description: Fails if a committed hook or rule is outdated, missing, edited by hand or unreadable.
  entry: hook status --check --project
  language: python
  pass_filenames: false
  always_run: true
