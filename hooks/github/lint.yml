# Written by `gitlearn install github`. It needs no secret and cannot write, so it is safe for forks.
name: gitlearn lint

on: [pull_request, merge_group]

permissions:
  contents: read

env:
  # Where pip finds gitlearn, such as git+https://HOST/OWNER/gitlearn.git@TAG
  GITLEARN_SOURCE: ""
  # To have a model judge changes against every rule, name it here as PROVIDER/MODEL, and save its
  # key as the secret GITLEARN_JUDGE_KEY. Forks get no secrets, and this job runs no code of theirs.
  GITLEARN_JUDGE_MODEL: ""

jobs:
  lint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          # `stale` and `resurrected` read history. The other rules work at any depth.
          fetch-depth: 0
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install gitlearn
        run: |
          pip install "${GITLEARN_SOURCE:?set it in this workflow}"
          if [ -n "$GITLEARN_JUDGE_MODEL" ]; then pip install "gitlearn[llm]"; fi
      - name: Check the changed rules and code
        env:
          BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
          JUDGE_KEY: ${{ secrets.GITLEARN_JUDGE_KEY }}
        run: |
          # The checkout is a trial merge, whose first parent is the base as it is now.
          parents=$(git cat-file commit HEAD | sed -n '/^$/q; s/^parent //p')
          if [ "$(echo "$parents" | wc -l)" -eq 2 ]; then BASE=$(echo "$parents" | head -n 1); fi
          git cat-file -e "$BASE" 2>/dev/null || git fetch --quiet --no-tags origin "$BASE"
          git config gitlearn.trust "$BASE"
          {
            gitlearn review HEAD --base "$BASE" --format markdown || true
            echo
            gitlearn lint --base "$BASE" --format markdown || true
          } >> "$GITHUB_STEP_SUMMARY"
          status=0
          gitlearn lint --base "$BASE" --format github || status=$?
          set --
          if [ -n "$GITLEARN_JUDGE_MODEL" ] && [ -n "$JUDGE_KEY" ]; then
            export "$(echo "${GITLEARN_JUDGE_MODEL%%/*}" | tr a-z A-Z)_API_KEY=$JUDGE_KEY"
            set -- --judge --model "$GITLEARN_JUDGE_MODEL"
          elif [ -n "$GITLEARN_JUDGE_MODEL" ]; then
            echo "::warning::The judge did not run: this job has no GITLEARN_JUDGE_KEY secret."
          fi
          gitlearn check --base "$BASE" "$@" --format github || status=$?
          exit "$status"
