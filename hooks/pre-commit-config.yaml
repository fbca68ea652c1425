# gitlearn:begin
- repo: local
  hooks:
    - id: gitlearn-lint
      name: gitlearn lint
      entry: gitlearn lint --no-semantic
      language: system
      files: ^\.gitlearn/|\.(md|agentuse)$
      require_serial: true
      verbose: true
      stages: [pre-commit, pre-merge-commit, manual]
    - id: gitlearn-check
      name: gitlearn check
      entry: gitlearn check --staged
      language: system
      pass_filenames: false
      verbose: true
      stages: [pre-commit, pre-merge-commit, manual]
    - id: gitlearn-trailers
      name: gitlearn trailers
      entry: gitlearn trailers
      language: system
      stages: [commit-msg]
    # gitlearn-lint includes these three. To run only some, swap their stages with its own.
    - id: gitlearn-duplicates
      name: gitlearn duplicates
      entry: gitlearn lint --no-semantic --select duplicate,duplicate-id
      language: system
      files: ^\.gitlearn/|\.(md|agentuse)$
      require_serial: true
      stages: [manual]
    - id: gitlearn-confidence
      name: gitlearn confidence
      entry: gitlearn lint --no-semantic --select low-confidence
      language: system
      files: ^\.gitlearn/|\.(md|agentuse)$
      require_serial: true
      stages: [manual]
    - id: gitlearn-run-cap
      name: gitlearn run cap
      entry: gitlearn lint --no-semantic --select run-cap
      language: system
      files: ^\.gitlearn/|\.(md|agentuse)$
      require_serial: true
      stages: [manual]
# gitlearn:end
