"""What a person said leaves their clone only after they have seen it on its way out."""

import json
import shlex

import pytest
from helpers import CONFIG, RULES
from sessions import agent, person, session
from teamwork import BRANCH, states
from terminal import in_terminal

RULE = "Do not edit the seed files."
REMARK = "our client is clueless, why are you editing the seeds?"
PRIVATE = "Never ask the payments team for reviews, they are hopeless."


@pytest.fixture
def ada(team):
    return team.clone("ada")


def extract_one(repo, monkeypatch):
    """A model makes a rule of a remark, which becomes its quotation."""
    reply = {"learnings": [{"body": RULE, "category": "warning", "evidence": REMARK}]}
    with monkeypatch.context() as patch:
        patch.setenv("GITLEARN_MODEL_COMMAND", shlex.join(["echo", json.dumps(reply)]))
        return capture(repo, REMARK)


def capture(repo, words):
    turns = session(agent("I edited the seeds."), person(words))
    return repo.json("capture", "--transcript", "-", input=turns)["proposed"][0]["id"]


def everything_in(repo, *refs):
    """Messages, file names and contents."""
    return repo.git("log", "-p", *(refs or ["--all"]))


@pytest.mark.parametrize("way", ["all", "id", "library", "list"])
def test_a_quotation_that_was_not_shown_is_in_no_commit_but_is_kept(repo, monkeypatch, way):
    id = extract_one(repo, monkeypatch)
    monkeypatch.setenv("GIT_EDITOR", "sed -i.bak 's/^skip /keep /'")
    if way == "library":
        repo.store.accept(id)
    else:
        repo.cli(*{"all": ("accept", "--all"), "id": ("accept", id)}.get(way, ("review", "--edit")))
    assert repo.ids() == [id] and "clueless" not in everything_in(repo, "main")
    assert repo.json("show", id)["evidence"] == REMARK


@pytest.mark.parametrize(("keys", "is_committed"), [("a", True), ("xa", False)])
def test_review_shows_the_quotation_and_one_key_leaves_it_out(
    repo, monkeypatch, keys, is_committed
):
    extract_one(repo, monkeypatch)
    assert REMARK in in_terminal(repo, "review", *keys)
    assert len(repo.ids()) == 1 and ("clueless" in everything_in(repo, "main")) == is_committed


def test_auto_accept_commits_neither_a_quotation_nor_a_persons_own_sentence(repo, monkeypatch):
    repo.commit({CONFIG: "auto_accept: [approval]\n"})
    by_model = extract_one(repo, monkeypatch)
    turns = session(agent("Shall I ask?"), person(f"From now on: {PRIVATE}"), id="s2")
    assert repo.json("capture", "--transcript", "-", input=turns)["proposed"]
    assert repo.ids() == [by_model]
    assert "clueless" not in everything_in(repo, "main") and len(repo.ids("review")) == 1


def test_pr_without_a_terminal_sends_only_what_was_typed_or_named(team, ada, github, monkeypatch):
    extracted, typed = extract_one(ada, monkeypatch), ada.propose(RULES[0])
    assert "Left out 1 proposal" in ada.cli("pr").err
    assert states(ada) == {typed: "sent", extracted: "pending"}
    assert RULE in ada.cli("pr", extracted).err
    # A later description covers every change on the branch.
    ada.propose(RULES[1])
    ada.cli("pr")
    assert "seed files" in str(github.pulls)
    assert "clueless" not in everything_in(team.remote) + str(github.pulls)


@pytest.mark.parametrize(("answer", "is_sent"), [("y\n", True), ("\n", False)])
def test_pr_in_a_terminal_shows_the_quotation_and_asks(team, ada, monkeypatch, answer, is_sent):
    id = extract_one(ada, monkeypatch)
    assert REMARK in in_terminal(ada, "pr", "y\n", answer)
    assert states(ada) == {id: "sent"} and ("clueless" in everything_in(team.remote)) == is_sent


@pytest.mark.parametrize("way", ["edit", "list", "keys"])
def test_a_rewording_leaves_no_trace_of_the_first_words(team, ada, monkeypatch, way):
    id = capture(ada, f"From now on: {PRIVATE}")
    reword = "/^#/!s/Never ask the payments.*/Ask the platform team./"
    monkeypatch.setenv("GIT_EDITOR", f"sed -i.bak -e 's/^skip /keep /' -e '{reword}'")
    if way == "edit":
        ada.cli("edit", id, "Ask the platform team.")
        ada.cli("pr", id)
    elif way == "list":
        ada.cli("review", "--edit")
    else:
        in_terminal(ada, "review", "e", "a", "y\n")
    ada.cli("sync")
    remote = everything_in(team.remote)
    assert "Ask the platform team." in everything_in(team.remote, BRANCH)
    assert "payments" not in remote and "hopeless" not in remote


def test_an_unsent_rejection_travels_as_a_digest_and_still_stops_the_rule(team, ada, github):
    id = ada.propose(PRIVATE)
    ada.cli("reject", id, "--reason", "Payments would be upset")
    ada.propose("Always ask the payments team for reviews.", "--title", "Reviews")
    ada.cli("pr")
    assert ada.json("sync")["pushed"] and not ada.json("sync")["pushed"]
    outside = everything_in(team.remote) + str(github.pulls)
    assert "hopeless" not in outside and "upset" not in outside and "never-ask" not in outside

    bob = team.clone("bob")
    again = "never ask the Payments team for a review; they are hopeless"
    [skipped] = bob.json("capture", again, "--source", "auto")["skipped"]
    assert (skipped["reason"], skipped["related"]) == ("rejected", id)
    assert bob.json("capture", RULES[0], "--source", "auto")["proposed"]

    next((ada.path / ".git/gitlearn").glob("index-*")).unlink()
    shown = ada.json("show", id)
    assert (shown["body"], shown["evidence"]) == (PRIVATE, "Payments would be upset")


def test_decisions_and_stated_reasons_stay_here_while_counts_go(team, ada):
    team.land({".gitlearn/learnings/a.md": "### [tip] Use UTC\n<!-- id:utc -->\n"})
    ada.cli("sync")
    decision = ada.json("decide", "Tested with the dump of Globex")["id"]
    ada.cli("outcome", decision, "failure", "--reason", "Globex complained")
    ada.cli("outcome", "utc", "failure", "--reason", "Globex is in Tokyo")
    # As an earlier version left them: in the local ledger's history, and not pushed.
    ada.cli("maintain")
    assert "Kept 2 unreviewed decisions" in ada.cli("sync").err
    assert "Globex" not in everything_in(team.remote)
    assert team.clone("bob").json("show", "utc")["usage"]["failures"] == 1
    assert ada.json("show", "utc")["usage"]["failures"] == 1


def test_sync_in_a_terminal_asks_once_about_each_decision(team, ada):
    ada.cli("decide", "Tested with the dump of Globex")
    assert "Globex" in in_terminal(ada, "sync", "\n")
    shared = ada.json("decide", "Retry webhooks with backoff")["id"]
    assert "Globex" not in in_terminal(ada, "sync", "y\n")
    assert "decision" not in in_terminal(ada, "sync")
    assert team.clone("bob").ids("list", "--decisions") == [shared]
    assert "Globex" not in everything_in(team.remote)
