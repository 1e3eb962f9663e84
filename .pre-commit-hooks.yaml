- id: sdd-scope
  name: sdd-hooks scope
  description: Refuse files outside the started task's scope.
  entry: sdd-hooks hook pre-commit
  language: python
  stages: [pre-commit]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: 3.2.0
- id: sdd-report
  name: sdd-hooks report
  description: Run the tests unless they have run, and stamp the task's report as trailers.
  entry: sdd-hooks hook commit-msg
  language: python
  stages: [commit-msg]
  always_run: true
  verbose: true
  minimum_pre_commit_version: 3.2.0
- id: sdd-verify
  name: sdd-hooks verify
  description: Judge the commits being pushed.
  entry: sdd-hooks hook pre-push
  language: python
  stages: [pre-push]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: 3.2.0
- id: sdd-plan
  name: sdd-hooks plan check
  description: Refuse a plan that cannot be read, and give advice on one that can.
  entry: sdd-hooks hook plan
  language: python
  stages: [pre-commit]
  types: [markdown]
  require_serial: true
  verbose: true
  minimum_pre_commit_version: 3.2.0
