#!/bin/sh
# The whole loop, narrated, in a scratch repository that is removed afterwards.
set -eu

examples=$(cd "$(dirname "$0")" && pwd)

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 GIT_PAGER=cat
export XDG_DATA_HOME="$scratch/.git/data"
# The demo plays a person, even when an agent starts it.
unset CLAUDECODE CODEX_THREAD_ID COPILOT_CLI COPILOT_AGENT CURSOR_AGENT GEMINI_CLI OPENCODE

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

# What Claude Code sends to the hook, and one field of the answer.
event() {
    printf '{"hook_event_name": "%s", "session_id": "%s", %s}' "$@" | gitlearn hook --host claude
}
field() {
    python3 -c 'import json, sys; reply = json.load(sys.stdin)
print("\n" + reply.get("hookSpecificOutput", reply)[sys.argv[1]].strip())' "$1"
}

git init --quiet --initial-branch=main
git config user.name Ada
git config user.email ada@example.com

say "Connect an agent."
run 'gitlearn install claude'
git add --all
git commit --quiet --message "Connect gitlearn"

say "In a session, Ada corrects it once. The hook passes the transcript on when it ends."
cat >.git/session.txt <<'END'
User: Add the requests package.
Assistant: Installing it.
$ pip install requests
User: No. From now on, use `uv add`, not `pip install`.
Assistant: Changed to uv.
User: Thanks, now fix the typo in the README.
END
run 'cat .git/session.txt'
event SessionEnd monday '"transcript_path": "'"$PWD"'/.git/session.txt"'
gitlearn hook --drain

say "Nothing is a rule until a person accepts it. One key, b, also enforces it."
printf '\n$ gitlearn review\n'
python3 "$examples/press.py" b gitlearn review

say "The next session is given the rule, and tries pip all the same."
event SessionStart tuesday '"source": "startup"' | field additionalContext
printf '\nagent> cd api && pip install pandas\n'
event PreToolUse tuesday '"tool_name": "Bash",
    "tool_input": {"command": "cd api && pip install pandas"}' | field permissionDecisionReason

say "The rule is a file in a commit, and what it stops is counted."
run 'git log -1 --format="%h %s%n%(trailers)"'
run 'cat .gitlearn/learnings/*.md'
run 'gitlearn show last'

say "A step that agents forget becomes a rule too. This one edits, and says that it is done."
run 'gitlearn capture "Lint before you finish." --needs "make lint" --enforce once --accept'
edit='"tool_name": "Write", "tool_input": {"file_path": "total.py", "content": "x = 1"}'
printf '\nagent> write total.py\n'
event PreToolUse wednesday "$edit" >/dev/null
echo 'x = 1' >total.py
event PostToolUse wednesday "$edit" >/dev/null
printf 'agent> Done.\n'
event Stop wednesday '"stop_hook_active": false' | field reason

say "A run counts only if it is seen to pass."
lint() { printf '"tool_name": "Bash", "tool_input": {"command": "%s"}' "$1"; }
printf '\nagent> make lint | tail\n'
event PreToolUse wednesday "$(lint 'make lint | tail')" | field permissionDecisionReason
printf '\nagent> make lint\n'
event PreToolUse wednesday "$(lint 'make lint')" >/dev/null
event PostToolUse wednesday "$(lint 'make lint')" >/dev/null
printf 'agent> Done.\n'
[ -z "$(event Stop wednesday '"stop_hook_active": true')" ]
printf '\nThis time it may finish.\n'

say "Git hooks hold people to the rules too, and lint the rules that they write by hand."
run 'gitlearn capture "Log with the logger." --adds "print(" --enforce block --accept'
run 'gitlearn install git-hooks'
echo 'print("here")' >app.py
refused 'git add app.py && git commit -m "Debug"'

say "To start in your own repository, run: gitlearn init"
