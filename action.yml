name: gitlearn lint
description: Lint the learnings that a change touches, and check its code against the enforced ones.
branding:
  icon: book-open
  color: blue

inputs:
  base:
    description: The commit to compare with. By default, the pull request's base or the push's start.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
  strict:
    description: Fail on warnings too.
    default: "false"

runs:
  using: composite
  steps:
    - name: Install gitlearn
      shell: bash
      run: |
        # Without -I, a venv.py in the pull request would be run.
        python=python3 programs=bin
        if [ "$RUNNER_OS" = Windows ]; then python=python programs=Scripts; fi
        "$python" -I -m venv "$RUNNER_TEMP/gitlearn"
        "$RUNNER_TEMP/gitlearn/$programs/pip" install --quiet "$GITHUB_ACTION_PATH"
    - name: Lint the changed learnings
      shell: bash
      env:
        BASE: ${{ inputs.base }}
        STRICT: ${{ inputs.strict }}
      run: |
        venv=$(cygpath --unix "$RUNNER_TEMP" 2>/dev/null || echo "$RUNNER_TEMP")/gitlearn
        PATH="$venv/bin:$venv/Scripts:$PATH"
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
        # A branch's first push starts from zeros, a forced one from a commit that may be gone, and
        # a schedule from nothing. Then the whole store is checked.
        commit=$(git rev-parse --quiet --verify --end-of-options "$BASE^{commit}") || true
        if [[ -z "$commit" && "$BASE" =~ [^0] ]] && git fetch --quiet --no-tags -- origin "$BASE"; then
          commit=$(git rev-parse FETCH_HEAD)
        fi
        export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=gitlearn.trust GIT_CONFIG_VALUE_0="${commit:-HEAD}"
        if [ -n "$commit" ]; then
          flags+=(--base "$commit")
          { gitlearn review HEAD --base "$commit" --format markdown || true; echo; } >> "$GITHUB_STEP_SUMMARY"
        elif [[ "$GITHUB_REF" == refs/pull/* ]]; then
          echo "The base could not be fetched: check out with fetch-depth: 0." >&2
          exit 1
        fi
        gitlearn lint "${flags[@]}" --format markdown >> "$GITHUB_STEP_SUMMARY" || true
        status=0
        gitlearn lint "${flags[@]}" --format github || status=$?
        if [ -n "$commit" ]; then gitlearn check --base "$commit" --format github || status=$?; fi
        exit "$status"
