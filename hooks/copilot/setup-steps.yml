# Written by `gitlearn install cloud`. Copilot's cloud agent runs these steps before it starts.
name: Copilot setup steps

on: workflow_dispatch

jobs:
  copilot-setup-steps:
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v6
      - name: Install gitlearn
        run: sh .gitlearn/cloud-setup.sh
