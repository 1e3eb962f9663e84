# `language_version: python` keeps a project's `default_language_version`, which may be too old,
# from applying: pre-commit then uses its own Python, and prek finds one that suits.
- id: sdd-scope
  name: sdd-hooks scope
  description: Refuse files outside the started task's scope.
  entry: git sdd-hooks hook pre-commit
  language: python
  language_version: python
  stages: [pre-commit]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: 3.2.0
- id: sdd-report
  name: sdd-hooks report
  description: Run the tests unless they have run, and stamp the task's report as trailers.
  entry: sdd-hooks hook commit-msg
  language: python
  language_version: python
  stages: [commit-msg]
  always_run: true
  verbose: true
  minimum_pre_commit_version: 3.2.0
- id: sdd-verify
  name: sdd-hooks verify
  description: Judge a push, in a clone that lacks the hook that `sdd-hooks install` writes.
  entry: sdd-hooks hook pre-push
  language: python
  language_version: python
  stages: [pre-push]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: 3.2.0
- id: sdd-plan
  name: sdd-hooks plan check
  description: Refuse a plan that cannot be read, and give advice on one that can.
  entry: sdd-hooks hook plan
  language: python
  language_version: python
  stages: [pre-commit]
  files: (?i)(\.md|\.markdown|(^|/)tasks\.json)$
  require_serial: true
  verbose: true
  minimum_pre_commit_version: 3.2.0
