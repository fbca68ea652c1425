name: gitlearn lint
description: Lint the learnings that a pull request or push changes, with annotations and a summary.
branding:
  icon: book-open
  color: blue

inputs:
  base:
    description: The commit to compare with. By default, the pull request's base or the push's start.
    default: ${{ github.event.pull_request.base.sha || github.event.before }}
  strict:
    description: Fail on warnings too.
    default: "false"

runs:
  using: composite
  steps:
    - name: Install gitlearn
      shell: bash
      run: |
        python3 -m venv "$RUNNER_TEMP/gitlearn"
        "$RUNNER_TEMP/gitlearn/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
    - name: Lint the changed learnings
      shell: bash
      env:
        BASE: ${{ inputs.base }}
        STRICT: ${{ inputs.strict }}
      run: |
        PATH="$RUNNER_TEMP/gitlearn/bin:$PATH"
        flags=(--no-semantic)
        if [ "$STRICT" = true ]; then flags+=(--strict); fi
        # `stale` and `resurrected` read history, which a default checkout lacks.
        if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
          git fetch --quiet --no-tags --unshallow origin "$(git rev-parse HEAD)" || true
        fi
        # A pull request is checked out as a trial merge, whose first parent is the base as it is now.
        if [[ "$GITHUB_REF" == refs/pull/*/merge ]] && git merge-base --is-ancestor "$BASE" HEAD^1 2>/dev/null &&
          git rev-parse --quiet --verify HEAD^2 >/dev/null; then
          BASE=$(git rev-parse HEAD^1)
        fi
        # The first push of a branch starts from all zeros, and a schedule from nothing.
        trusted=HEAD
        if [[ "$BASE" =~ [^0] ]]; then
          git cat-file -e "$BASE" 2>/dev/null || git fetch --quiet --no-tags origin "$BASE"
          trusted=$BASE
          flags+=(--base "$BASE")
        fi
        export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=gitlearn.trust GIT_CONFIG_VALUE_0="$trusted"
        {
          gitlearn review HEAD --base "$trusted" --format markdown || true
          echo
          gitlearn lint "${flags[@]}" --format markdown || true
        } >> "$GITHUB_STEP_SUMMARY"
        gitlearn lint "${flags[@]}" --format github
