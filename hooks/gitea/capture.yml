# Written by `gitlearn install gitea-capture`. Proposes the durable rules in recent review comments.
# It needs a GITLEARN_TOKEN secret that may push and open pull requests.
name: gitlearn capture

# Only the default branch is ever checked out, so no fork's code runs with this token.
on:
  schedule:
    - cron: "43 5 * * *"
  workflow_dispatch:

concurrency: gitlearn-capture

env:
  # Where pip finds gitlearn, such as git+https://HOST/OWNER/gitlearn.git@TAG
  GITLEARN_SOURCE: ""

jobs:
  capture:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          # With the default token, pushes start no checks.
          token: ${{ secrets.GITLEARN_TOKEN || github.token }}
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install gitlearn
        run: pip install "${GITLEARN_SOURCE:?set it in this workflow}"
      - name: Capture and send
        env:
          # With the default token, the pull request's checks wait for approval or do not start.
          GITEA_TOKEN: ${{ secrets.GITLEARN_TOKEN || github.token }}
          GITLEARN_PERSON: review-comments
        run: |
          git config user.name gitlearn
          git config user.email gitlearn@localhost
          gitlearn sync
          # To use a model, install the llm extra, give its key above and name it here.
          gitlearn capture --pr-since "$(date -u -d "7 days ago" +%F)" --model none
          # If the pull request cannot be opened, the ledger tells the next run to finish the job.
          trap "gitlearn sync" EXIT
          gitlearn pr
