"""A team's first weeks, which leave one of everything that gitlearn stores."""

import json
import sys
from unittest import mock

from helpers import CONFIG, Repo, entry, rule_file
from saved_store import payload, without, write_transcript

TARGETS = (
    *("claude", "codex", "cursor", "copilot", "gemini", "pre-commit", "git-hooks", "merge-driver"),
    *("prettier", "github", "github-capture", "github-maintain", "gitlab"),
)
EVENT_TYPES = {
    *("applied", "cited", "repeated", "decided", "outcome", "archived", "demoted", "graduated"),
    *("rejected", "sent", "settled"),
}
SETTINGS = """\
workflow: pull-request
min_confidence: 0.7
duplicate_overlap: 0.65
max_per_run: 2
max_applied: 12
budget: 2000
auto_accept: []
decisions: team
model: none
criteria: Conventions, not facts
core_rules: 15
core_tokens: 400
outcome_hours: 24
group_size: 4
pattern_references: 6
core_references: 11
core_confidence: 0.96
demote_failures: 2
archive_days: 20
archive_confidence: 0.89
"""
WRITER = """\
---
model: anthropic/claude-sonnet-5
learning:
  capture: true
  apply: true
  criteria: Tone and structure
---
Write the release notes.
"""
EVERY_KEY = """\
### [warning] Invoices round half to even
<!-- id:aaaa0001 | confidence:0.95 | applied:7 | src:approval | sess:r-1 | 2026-03-04 \
| by:Zoë %7C QA | model:openai/small | reviewer:Grace \
| paths:src/**/*.{py%2Cpyi},!src/old/ | ref:https://example.com/pull/7 \
| from:bbbb0001,bbbb0002 | distinct:aaaa0002 | ticket:PAY-7 -->
Invoices round half to even, as the auditors do.

```python
total.quantize(CENT, ROUND_HALF_EVEN)
```
"""
FILES = {
    "README.md": "# App\n",
    "src/billing.py": "CENT = 1\n",
    "writer.agentuse": WRITER,
    ".gitlearn/learnings/billing/invoices.md": EVERY_KEY,
    ".gitlearn/learnings/no-id.md": "### [tip] Buttons\nButtons need an accessible label.\n",
    "writer.learnings.md": "# Learnings for writer\n\n"
    + entry("aaaa0002", "Changelog entries address the reader.", injected=3)
    + entry("aaaa0003", "Headlines use title case.", state="retired"),
    **rule_file("aaaa0004", "Kafka consumers must be idempotent.", tier="core"),
    **rule_file("aaaa0005", "Feature flags expire after a quarter."),
    **rule_file("aaaa0006", "Terraform state stays encrypted."),
    **rule_file("aaaa0007", "Quote shell variables."),
    **rule_file(
        "aaaa0008", "Test before a push.", command="git push", needs="make", enforce="once"
    ),
    **rule_file("aaaa0009", "Use the logger.", adds="print(", unless="debug", enforce="block"),
}
OLD_DECISIONS = [
    {"text": "Cache exchange rates for an hour", "confidence": confidence}
    | {"at": "2026-01-05T10:00:00Z", "outcome": "success"}
    for confidence in (0.6, 0.9)
]


def build(folder):
    remote = Repo.create(folder / "remote.git", "--bare")
    clone = Repo.create(folder / "clone")
    clone.git("remote", "add", "origin", remote.path)
    clone.commit(FILES, "Start the app")
    _work_alone(clone)
    standards = _take_shared_rules(clone, folder)
    clone.commit({CONFIG: SETTINGS}, "Review learnings in pull requests")
    clone.git("push", "--set-upstream", "origin", "main")
    clone.git("remote", "set-head", "origin", "main")
    clone.cli("install", *TARGETS)
    clone.commit(message="Connect gitlearn")
    clone.git("push")
    _send(clone)
    _keep_records(clone)
    standards.commit(rule_file("bbbb0005", "Rotate signing certificates yearly."))
    clone.cli("shared", "update")
    _leave_unfinished(clone, folder / "transcripts")
    clone.cli("capture", "--personal", "Keep replies short.")
    clone.cli("capture", "--personal", "No breakpoints.", "--adds", "pdb", "--enforce", "block")
    return clone


def _work_alone(clone):
    clone.learn("Store every timestamp in UTC.", "--tier", "core", "--category", "pattern")
    clone.learn("Sign release notes as the team.", "--agent", "writer")
    clone.learn("Triage crashes before questions.", "--agent", "support")
    clone.cli("retire", clone.learn("Deploy on Tuesdays."), "--reason", "Daily now", "--accept")
    clone.cli("graduate", "aaaa0006")


def _take_shared_rules(clone, folder):
    standards = Repo.create(folder / "standards")
    standards.commit(
        rule_file("bbbb0003", "Never log card numbers.")
        | rule_file("bbbb0004", "Translations live in the locales folder.")
    )
    clone.cli("shared", "add", "acme", "../standards")
    clone.cli("reject", "bbbb0004")
    clone.cli("accept", "bbbb0003")
    return standards


def _send(clone):
    clone.cli("pr", clone.propose("Docker images pin their digest."))
    clone.git("merge", "--ff-only", "origin/gitlearn/ada")
    clone.git("push", "origin", "main", ":gitlearn/ada")
    clone.cli("sync")
    clone.cli("pr", clone.propose("Websocket clients reconnect with jitter."))


def _keep_records(clone):
    clone.cli("reject", clone.propose("Indent with three spaces."), "--reason", "We use four")
    clone.cli("context", "round the invoices", "--path", "src/billing.py", "--run", "r-2")
    clone.cli("cite", "aaaa0001", "--run", "r-2")
    clone.cli("outcome", "aaaa0001", "success", "--run", "r-2")
    clone.cli("capture", "Quote shell variables.", "--source", "auto", "--run", "r-3")
    for run in ("r-4", "r-5"):
        clone.cli("outcome", "aaaa0004", "failure", "--reason", "Slow", "--run", run)
    clone.cli("decide", "--jsonl", "-", input="\n".join(map(json.dumps, OLD_DECISIONS)))
    failed = clone.json("decide", "Share one database between test workers", "--run", "r-6")["id"]
    clone.cli("outcome", failed, "failure", "--reason", "Tests deadlocked")
    clone.cli("maintain")
    clone.cli("sync")
    # These reach the local ledger, but not the remote's.
    clone.cli("cite", "aaaa0007", "--run", "r-7")
    clone.cli("maintain")


def _leave_unfinished(clone, transcripts):
    clone.propose("Compress screenshots with oxipng.", "--path", "*.png", "--ref", "HEAD")
    clone.propose("Spell out acronyms once.", "--agent", "writer")
    clone.cli("capture", "--comment", "Always paginate the billing API by cursor.")
    clone.cli("edit", "aaaa0001", "--title", "Round invoices as bankers do")
    clone.cli("retire", "aaaa0005", "--reason", "Flags are gone")
    clone.cli(
        *("decide", "Keep the queue in Postgres", "--why", "One service fewer", "--path", "src/"),
        *("--commit", "HEAD", "--architectural", "--agent", "writer", "--run", "r-8"),
    )
    clone.cli("cite", "aaaa0001", "--run", "r-8")

    def hook(event, session, **fields):
        clone.cli("hook", "--host", "claude", input=payload(clone, event, session, **fields))

    def stop(session, correction):
        path = transcripts / f"{session}.jsonl"
        write_transcript(path, correction)
        # The worker never starts, as when the machine is switched off.
        with mock.patch.object(sys, "executable", "true"):
            hook("Stop", session, transcript_path=str(path))

    hook("SessionStart", "open-session", source="startup")
    stop("read-session", "No, always keep migrations reversible.")
    clone.cli("hook", "--drain")
    stop("queued-session", "No, never commit generated thumbnails.")
    clone.cli("hook", input="not JSON")


def events(clone):
    lines = clone.git("grep", "-h", "", "refs/gitlearn/ledger", "--", "events").splitlines()
    return [json.loads(line) for line in lines]


def contents(clone):
    """What each reading command says is stored, without ages or judgements, which may change."""
    listings = ["list", "list --agent writer", "list --agent support", "review", "list --decisions"]
    listings += ["list --personal"]
    found = {command: clone.json(*command.split()) for command in listings}
    ids = {row["id"] for rows in found.values() for row in rows}
    ids |= {e["subject"] for e in events(clone) if e["type"] in ("rejected", "graduated")}
    for command in ["status", "shared list", *(f"show {id}" for id in sorted(ids))]:
        found[command] = clone.json(*command.split())
    # Versions of git spell UTC in two ways.
    found = json.loads(json.dumps(found).replace('+00:00"', 'Z"'))
    return without(
        found, ("seconds", "seconds_since_fetch", "days_old", "related", "flags", "advice")
    )
