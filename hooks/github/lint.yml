# Written by `gitlearn install github`. It needs no secret and cannot write, so it is safe for forks.
name: gitlearn lint

on: [pull_request, merge_group]

permissions:
  contents: read

env:
  # Where pip finds gitlearn, such as git+https://HOST/OWNER/gitlearn.git@TAG
  GITLEARN_SOURCE: ""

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
        run: pip install "${GITLEARN_SOURCE:?set it in this workflow}"
      - name: Lint the changed learnings
        env:
          BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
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
          gitlearn check --base "$BASE" --format github || status=$?
          exit "$status"
