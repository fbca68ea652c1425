#!/bin/sh
# Written by `gitlearn install cloud`. A cloud agent runs this before it starts, while it still has
# a network. It installs gitlearn into the folder given (or /usr/local/bin), and fetches the rules.
cd "$(dirname "$0")/.." || exit 0
bin=${1:-/usr/local/bin}
venv=$HOME/.local/share/gitlearn-cloud
as_root=
[ -w "$bin" ] || as_root="sudo -n"

python3 -m venv "$venv" &&
    "$venv/bin/pip" install --quiet --upgrade --requirement .gitlearn/requirements.txt &&
    $as_root ln -sf "$venv/bin/gitlearn" "$bin/gitlearn" &&
    "$bin/gitlearn" index --no-semantic ||
    echo "gitlearn could not be set up. The agent will be told to read the rules itself." >&2
