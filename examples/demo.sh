#!/bin/sh
# The whole loop, narrated, in a scratch repository that is removed afterwards.
set -eu

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 GIT_PAGER=cat

say() { printf '\n\n== %s\n' "$*"; }
run() {
    printf '\n$ %s\n' "$1"
    sh -c "$1" 2>&1
}
refused() {
    if run "$1"; then
        echo "That should have been refused." >&2
        exit 1
    fi
}

git init --quiet --initial-branch=main
git config user.name Ada
git config user.email ada@example.com

say "A person states a rule. It becomes a proposal; the working tree is not touched."
run 'gitlearn capture "Add dependencies with uv, not pip." --category warning'

say "An agent's session holds a correction and a one-off request. Only the first is a lesson."
cat >"$scratch/.git/session.txt" <<'END'
User: Add a created_at column to the orders table.
Assistant: Done. It holds the server's local time.
User: No. From now on, store every timestamp in UTC.
Assistant: Changed to UTC.
User: Thanks, now fix the typo in the README.
END
run 'gitlearn capture --transcript .git/session.txt'

say "Nothing is a rule until it is accepted. In a terminal, review asks one key per change."
run 'gitlearn review --list'
run 'gitlearn accept --all'
run 'git log --format="%h %s%n%(trailers)"'

say "This is what an agent is now given."
run 'gitlearn context "add the requests package"'

say "An agent that learns the same again is skipped. A contradiction waits for a person."
run 'gitlearn capture "Always add dependencies with uv, not pip." --source auto --run r-2'
run 'gitlearn capture "Add dependencies with pip, not uv."'
refused 'gitlearn accept --all'

say "Hooks check what people write by hand, too."
run 'gitlearn install git-hooks'
printf '### [tip] Installs\nUse uv, not pip, to add dependencies.\n' >.gitlearn/learnings/installs.md
refused 'git add .gitlearn && git commit -m "Add a rule"'

say "That is the loop. To start in your own repository, run: gitlearn init"
