#!/bin/sh
# Installs the pinned agent hosts and Gitea, then tests them where there is no network but loopback.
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
if [ ! -x "$programs/gitea/bin/gitea" ]; then
    micromamba create --yes --quiet --prefix "$programs/gitea" --channel conda-forge gitea=1.25.5 ||
        echo "micromamba could not install Gitea."
fi

export REAL_PROGRAMS="$programs"
exec $isolate sh -c 'ip link set lo up && exec "$@"' sh \
    "$venv/bin/python" -m pytest -q -rs -n 2 tests/real "$@"
