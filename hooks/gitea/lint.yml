# Written by `gitlearn install gitea`. It needs no secret, so it is safe for forks.
name: gitlearn lint

on: pull_request

env:
  # Where pip finds gitlearn, such as git+https://HOST/OWNER/gitlearn.git@TAG
  GITLEARN_SOURCE: ""

jobs:
  lint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          # `stale` and `resurrected` read history. The other rules work at any depth.
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install gitlearn
        run: pip install "${GITLEARN_SOURCE:?set it in this workflow}"
      - name: Lint the changed learnings
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: |
          git cat-file -e "$BASE" 2>/dev/null || git fetch --quiet --no-tags origin "$BASE"
          git config gitlearn.trust "$BASE"
          {
            gitlearn review HEAD --base "$BASE" --format markdown || true
            echo
            gitlearn lint --base "$BASE" --format markdown || true
          } >> "$GITHUB_STEP_SUMMARY"
          status=0
          gitlearn lint --base "$BASE" --format text || status=$?
          gitlearn check --base "$BASE" --format text || status=$?
          exit "$status"
