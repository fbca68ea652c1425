#!/bin/sh
# Installs the pinned agent hosts, Gitea and PowerShell, then tests them where there is no network but loopback.
set -eu
venv=$1
shift
programs=$venv/real
skip() {
    echo "Skipped the tests of real programs: $*"
    exit 0
}

[ "$(uname)" = Linux ] || skip "they need Linux's network namespaces."
isolate="unshare --net"
[ "$(id -u)" = 0 ] || isolate="unshare --map-root-user --net"
$isolate ip link set lo up 2>/dev/null || skip "\`$isolate\` and \`ip\` do not work here."

# A test whose program is missing is skipped, and says so.
host() {
    [ "$(cat "$programs/$1/pin" 2>/dev/null)" != "$2" ] || return 0
    if npm install --silent --no-audit --no-fund --prefix "$programs/$1" "$2"; then
        echo "$2" >"$programs/$1/pin"
    else
        echo "npm could not install $2."
    fi
}
host claude @anthropic-ai/claude-code@2.1.358
host codex @openai/codex@0.177.3
host gemini @google/gemini-cli@0.72.0
host copilot @github/copilot@1.0.102
host opencode opencode-ai@1.19.5
host opencode2 @opencode/cli@2.2.5
conda_forge() {
    [ ! -x "$programs/$1/bin/$1" ] || return 0
    micromamba create --yes --quiet --prefix "$programs/$1" --channel conda-forge "$2" ||
        echo "micromamba could not install $2."
}
conda_forge gitea gitea=1.25.5
conda_forge pwsh powershell

export REAL_PROGRAMS="$programs"
exec $isolate sh -c 'ip link set lo up && exec "$@"' sh \
    "$venv/bin/python" -m pytest -q -rs -n 2 tests/real "$@"
