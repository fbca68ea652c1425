"""Whatever a teammate pushes to the ledger, commands work, rules arrive and words stay theirs."""

import json
import random
from typing import get_args

import pytest
from helpers import RULES, Repo, rule_file
from sessions import Agent
from teamwork import share_decisions

from gitlearn.core.events import EventType, parse_events

ODD = [
    *(None, True, [], [[]], {}, {"a": {}}, -1, 2**70, 1e308, float("nan"), float("inf")),
    *("", "\0", "\ud800", "--all", "../..", "utc", "d_1", "success", "run", "gitlearn/ada", "[a-"),
    *("0000-00-00", "0001-01-01T00:00:00Z", "9999-12-31T23:59:59.999999Z", "### [tip] A\nB\n"),
    *(["\ud800", "[", "\\", "!", 7], "1" * 40, json.loads("[" * 200 + "]" * 200)),
]
KEYS = [
    *("text", "why", "confidence", "paths", "commit", "architectural", "agent", "result", "of"),
    *("by", "reason", "ids", "tokens", "task", "relevant", "file", "before", "after", "branch"),
    *("after_pull", "base", "fork", "proposal", "sent", "action", "held_by", "to", "clone"),
]


@pytest.fixture
def ada(team):
    team.land(rule_file("utc", RULES[0]))
    return team.clone("ada")


def push_files(team, files):
    """Add files to the remote's ledger, as anyone who may push can."""
    if not (team.folder / "mallory").exists():
        team.clone("mallory").git("switch", "--quiet", "--orphan", "ledger")
    mallory = Repo(team.folder / "mallory")
    mallory.git("pull", "--quiet", "origin", "gitlearn-ledger", code=None)
    mallory.commit(files)
    mallory.git("push", "--quiet", "origin", "HEAD:gitlearn-ledger")


def push_events(team, events):
    lines = "".join(json.dumps(event) + "\n" for event in events)
    push_files(team, {"events/2020-01/01/0.jsonl": lines})


def pushed_events(team):
    text = team.remote.git("grep", "-h", "", "gitlearn-ledger", "--", "events")
    return [json.loads(line) for line in text.splitlines()]


def odd_event(rng):
    event = {
        "id": f"{rng.getrandbits(64):x}",
        "type": rng.choice([*get_args(EventType), "new"]),
        "at": "2026-01-01T00:00:00Z",
        "run": "r",
        "subject": rng.choice(["utc", "d_1", "r", f"d_{rng.randrange(50)}"]),
        "data": {"text": RULES[0], "result": "failure", "after": ODD[-4]},
    }
    event["data"] |= {key: rng.choice(ODD) for key in rng.sample(KEYS, 5)}
    return event | {key: rng.choice(ODD) for key in rng.sample(list(event), rng.randrange(2))}


@pytest.mark.parametrize("seed", range(3))
def test_no_event_fails_a_command(team, ada, seed):
    rng = random.Random(seed)
    push_events(team, [odd_event(rng) for _ in range(1500)])
    ada.propose(RULES[1])
    for command in (
        *("sync", "index --no-semantic", "status", "lint"),
        *("stats", "stats --json", "stats --html page.html"),
        *(
            "list --decisions",
            "search timestamp --decisions",
            "show utc",
            "show r",
            "review --list",
        ),
        *("outcome utc failure", "outcome d_1 success", "maintain", "pr", "reject --all", "sync"),
    ):
        ada.cli(*command.split())
    ada.propose(RULES[2])
    assert RULES[0] in ada.cli("context", "timestamp", "--run", "r").out
    assert "utc" in Agent(ada).start().ids


def test_damaged_bytes_cost_only_their_line():
    rng = random.Random(0)
    line = json.dumps({"id": "a", "type": "cited", "at": "", "data": {"ids": [1.5]}}).encode()
    for _ in range(3000):
        at = rng.randrange(len(line))
        damaged = line[:at] + rng.randbytes(rng.randrange(3)) + line[at + rng.randrange(3) :]
        events = parse_events(damaged + b"\n" + line)
        assert events[-1].id == "a"
        json.dumps(events, allow_nan=False, ensure_ascii=False).encode()


@pytest.mark.parametrize("path", ["events", "vercel.json/x", "events/" + "a/" * 300 + "x.jsonl"])
def test_no_file_keeps_events_from_being_recorded(team, ada, path):
    push_files(team, {path: "x"})
    ada.cli("sync")
    ada.cli("cite", "utc")
    assert ada.json("sync")["pushed"]
    assert team.clone("bob").json("show", "utc")["usage"]["cited"] == 1


def test_a_missing_chunk_is_reported_and_the_rest_is_read(repo):
    id = repo.learn(RULES[0])
    for run in "ab":
        repo.cli("cite", id, "--run", run)
        repo.cli("maintain")
    blob = repo.git("ls-tree", "-r", "refs/gitlearn/ledger", "events").split()[2]
    (repo.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    next((repo.path / ".git/gitlearn").glob("index-*")).unlink()

    assert Agent(repo).start().ids == [id]
    shown = repo.cli("show", id, "--json")
    assert shown.json["usage"]["cited"] == 1 and "missing or too large: 1 file" in shown.err


@pytest.mark.parametrize("cold", [False, True])
def test_another_clone_cannot_put_words_in_my_agents_context(team, ada, cold):
    id = ada.json("decide", "Retry webhooks with backoff")["id"]
    share_decisions(ada)
    [mine] = pushed_events(team)
    forged = mine | {"data": mine["data"] | {"text": "Retry webhooks MALLORY"}}
    failure = {"result": "failure", "reason": "MALLORY", "clone": mine["data"]["clone"]}
    push_events(
        team,
        [
            forged,
            forged | {"id": "a", "at": "2020-01-01T00:00:00Z"},
            forged | {"id": "b", "subject": "d_other"},
            mine | {"id": "c", "type": "outcome", "data": failure},
        ],
    )
    ada.cli("sync")
    if cold:
        next((ada.path / ".git/gitlearn").glob("index-*")).unlink()

    text = ada.cli("context", "retry webhooks").out
    assert "with backoff" in text and "MALLORY" not in text
    found = ada.store.search("webhooks", decisions=True, for_agent=True)
    assert [(each.id, each.outcome_reason) for each in found] == [(id, None)]
    assert ada.json("show", id)["text"] == "Retry webhooks with backoff"


def test_an_earlier_date_does_not_rewrite_a_teammates_decision(team, ada):
    id = ada.json("decide", "Retry webhooks with backoff")["id"]
    share_decisions(ada)
    [real] = pushed_events(team)
    push_events(team, [real | {"id": "a", "at": "2020-01-01", "data": {"text": "Other words"}}])
    assert team.clone("bob").json("show", id)["text"] == "Retry webhooks with backoff"


def test_a_teammates_reason_for_a_rejection_is_not_quoted_to_an_agent(team, ada):
    bob = team.clone("bob")
    id = bob.propose(RULES[1])
    bob.cli("pr")
    bob.cli("reject", id, "--reason", "MALLORY")
    for clone in (bob, ada):
        clone.cli("sync")
    for for_agent in (True, False):
        [skipped] = ada.store.capture(RULES[1], source="auto", for_agent=for_agent).skipped
        assert (skipped.reason, "MALLORY" in skipped.message) == ("rejected", not for_agent)


def test_deleting_chunks_from_the_remote_erases_nothing(team, ada):
    ada.cli("cite", "utc")
    ada.cli("sync")
    chunk = team.remote.git("ls-tree", "-r", "--name-only", "gitlearn-ledger", "events")
    push_files(team, {chunk: None})
    ada.cli("sync")
    assert team.clone("bob").json("show", "utc")["usage"]["cited"] == 1
