name: gitlearn lint
description: Lint the rules that a change touches, and check its code against the rules.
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
  model:
    description: A model that judges the change against every rule, as PROVIDER/MODEL. By default, none does.
    default: ""
  api-key:
    description: The key for that model's provider, unless the job's environment has it.
    default: ""

runs:
  using: composite
  steps:
    - name: Install gitlearn
      shell: bash
      env:
        MODEL: ${{ inputs.model }}
      run: |
        # Without -I, a venv.py in the pull request would be run.
        python=python3 programs=bin
        if [ "$RUNNER_OS" = Windows ]; then python=python programs=Scripts; fi
        "$python" -I -m venv "$RUNNER_TEMP/gitlearn"
        "$RUNNER_TEMP/gitlearn/$programs/pip" install --quiet "$GITHUB_ACTION_PATH${MODEL:+[llm]}"
    - name: Check the changed rules and code
      shell: bash
      env:
        BASE: ${{ inputs.base }}
        STRICT: ${{ inputs.strict }}
        MODEL: ${{ inputs.model }}
        JUDGE_KEY: ${{ inputs.api-key }}
        # GitHub gives these no secrets, and a workflow that does must not spend them on a fork.
        OUTSIDER: ${{ github.actor == 'dependabot[bot]' || (github.event.pull_request && github.event.pull_request.head.repo.full_name != github.repository) }}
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
        set --
        if [ -n "$MODEL" ] && [ "$OUTSIDER" = true ]; then
          echo "::warning::The judge did not run: it is not used for forks or Dependabot."
        elif [ -n "$MODEL" ]; then
          if [ -n "$JUDGE_KEY" ]; then export "$(echo "${MODEL%%/*}" | tr a-z A-Z)_API_KEY=$JUDGE_KEY"; fi
          set -- --judge --model "$MODEL"
          if [ "$STRICT" = true ]; then set -- "$@" --strict; fi
        fi
        if [ -n "$commit" ]; then
          gitlearn check --base "$commit" "$@" --format github || status=$?
        else
          echo "The code was not checked: there is no earlier commit to compare with." >&2
        fi
        exit "$status"
