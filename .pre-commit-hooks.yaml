# An agent file's `learning.file` can put a collection in any markdown file, so every one is
# passed; gitlearn ignores those that are not its own.
- id: gitlearn-lint
  name: gitlearn lint
  description: Check the rules, agent files and the config with every lint rule.
  entry: gitlearn lint --no-semantic
  language: python
  files: &files ^\.gitlearn/|\.(md|agentuse)$
  require_serial: true
  verbose: true
  stages: &stages [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"

- id: gitlearn-duplicates
  name: gitlearn duplicates
  description: Refuse a rule that repeats another, or another's id.
  entry: gitlearn lint --no-semantic --select duplicate,duplicate-id
  language: python
  files: *files
  require_serial: true
  stages: *stages
  minimum_pre_commit_version: "3.2.0"

- id: gitlearn-confidence
  name: gitlearn confidence
  description: Refuse a rule under min_confidence.
  entry: gitlearn lint --no-semantic --select low-confidence
  language: python
  files: *files
  require_serial: true
  stages: *stages
  minimum_pre_commit_version: "3.2.0"

- id: gitlearn-run-cap
  name: gitlearn run cap
  description: Refuse more than max_per_run auto rules from one run.
  entry: gitlearn lint --no-semantic --select run-cap
  language: python
  files: *files
  require_serial: true
  stages: *stages
  minimum_pre_commit_version: "3.2.0"

- id: gitlearn-check
  name: gitlearn check
  description: Refuse added lines that an enforced rule forbids.
  entry: gitlearn check --staged
  language: python
  # It reads the staged diff itself, which shows renames as a list of names cannot.
  pass_filenames: false
  stages: *stages
  minimum_pre_commit_version: "3.2.0"

- id: gitlearn-trailers
  name: gitlearn trailers
  description: Add a Learning-Id trailer for each rule that a commit changes.
  entry: gitlearn trailers
  language: python
  stages: [commit-msg]
  minimum_pre_commit_version: "3.2.0"
