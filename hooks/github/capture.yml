# Written by `gitlearn install github-capture`. Proposes the durable rules in a merged pull
# request's review comments. In the repository's settings, let Actions create pull requests.
name: gitlearn capture

# This event has a token that can write even when the pull request came from a fork. That is safe
# here because only the default branch is checked out, and none of its code is run.
on:
  pull_request_target:
    types: [closed]

permissions:
  contents: write
  pull-requests: write

env:
  # Where pip finds gitlearn, such as git+https://HOST/OWNER/gitlearn.git@TAG
  GITLEARN_SOURCE: ""

jobs:
  capture:
    if: github.event.pull_request.merged
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.repository.default_branch }}
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install gitlearn
        run: pip install "${GITLEARN_SOURCE:?set it in this workflow}"
      - name: Capture and send
        env:
          # With the default token, the pull request's checks wait for approval or do not start.
          GH_TOKEN: ${{ secrets.GITLEARN_TOKEN || github.token }}
          GITLEARN_PERSON: review-comments
          NUMBER: ${{ github.event.pull_request.number }}
          HEAD_BRANCH: ${{ github.event.pull_request.head.ref }}
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          gitlearn sync
          # Comments on learnings are about those learnings.
          case "$HEAD_BRANCH" in gitlearn/*) exit 0 ;; esac
          # To use a model, install the llm extra, give its key above and name it here.
          gitlearn capture --pr "$NUMBER" --model none
          # If the pull request cannot be opened, the ledger tells the next run to finish the job.
          trap "gitlearn sync" EXIT
          gitlearn pr
