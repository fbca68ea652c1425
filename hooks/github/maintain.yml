# Written by `gitlearn install github-maintain`. Distils the team's decisions and updates shared rules
# every week, and sends the result for review.
# In the repository's settings, let Actions create pull requests.
name: gitlearn maintain

on:
  schedule:
    - cron: "17 6 * * 1"
  workflow_dispatch:

permissions:
  contents: write
  pull-requests: write

concurrency: gitlearn-maintain

env:
  # Where pip finds gitlearn, such as git+https://HOST/OWNER/gitlearn.git@TAG
  GITLEARN_SOURCE: ""

jobs:
  maintain:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          # With the default token, pushes start no checks.
          token: ${{ secrets.GITLEARN_TOKEN || github.token }}
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install gitlearn
        run: pip install "${GITLEARN_SOURCE:?set it in this workflow}"
      - name: Maintain and send
        env:
          # With the default token, the pull request's checks wait for approval or do not start.
          GH_TOKEN: ${{ secrets.GITLEARN_TOKEN || github.token }}
          GITLEARN_PERSON: maintenance
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          # Outcomes, citations and retirements are read from history.
          if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
            git fetch --quiet --no-tags --unshallow origin
          fi
          gitlearn sync
          # To use a model, install the llm extra, give its key above and name it here.
          gitlearn maintain --model none
          # A source that cannot be reached must not hold up the rest.
          status=0
          gitlearn shared update || status=$?
          # If the pull request cannot be opened, the ledger tells the next run to finish the job.
          trap "gitlearn sync" EXIT
          gitlearn pr
          exit "$status"
