"""Settling what was sent, and exchanging the ledger."""

import pytest
from helpers import RULES, rule_file
from teamwork import (
    BRANCH,
    changed_files,
    file_of,
    merge,
    propose,
    review_branch,
    server_hook,
    states,
    verdicts,
)


@pytest.fixture
def ada(team):
    team.land(rule_file("aaaa", RULES[14]))
    return team.clone("ada")


def send(repo, *rules):
    ids = propose(repo, *rules)
    repo.cli("pr")
    return ids


def test_a_squash_of_twelve_with_three_deleted_and_one_reworded(team, ada):
    ada.write({"rules.md": "".join(f"- {rule}\n" for rule in RULES[:12])})
    ids = [learning["id"] for learning in ada.json("import", "rules.md")["proposed"]]
    ada.cli("pr")
    review_branch(team, {ids[0]: ("UTC", "Zulu time"), **dict.fromkeys(ids[9:])})
    team.squash(BRANCH)

    settled = verdicts(ada)

    assert settled == dict.fromkeys(ids[:9], "accepted") | dict.fromkeys(ids[9:], "rejected")
    assert (states(ada), ada.proposals(), verdicts(ada)) == ({}, [], {})
    bob = team.clone("bob")
    for rule in RULES[9:12]:
        [skipped] = bob.json("capture", rule, "--source", "auto")["skipped"]
        assert skipped["reason"] == "rejected"


def test_nothing_settles_while_the_branch_is_open_or_in_a_dry_run(team, ada):
    kept, dropped = send(ada, 0, 1)
    review_branch(team, {dropped: None})
    assert verdicts(ada) == {}
    merge(team)

    preview = ada.cli("sync", "--dry-run").out

    assert preview == f"Accepted: {kept}\nRejected: {dropped}\n"
    assert verdicts(ada) == {kept: "accepted", dropped: "rejected"}


def test_a_deleted_branch_that_never_merged_is_pending_again(team, ada):
    [id] = send(ada, 0)
    team.remote.git("branch", "-D", BRANCH)

    assert verdicts(ada) == {id: "returned"}
    assert states(ada) == {id: "pending"}


def test_a_closed_pull_request_is_pending_again_and_gets_a_new_one(team, ada, github):
    first, second = send(ada, 0, 1)
    github.close(1)

    assert verdicts(ada) == {first: "returned", second: "returned"}
    assert ada.json("pr", second)["url"].endswith("/pull/2")
    assert changed_files(team) == [f"A\t{file_of(team.remote, second, BRANCH)}"]
    assert verdicts(ada) == {}


def test_the_forge_tells_of_a_merge_that_kept_nothing(team, ada, github):
    [id] = send(ada, 0)
    review_branch(team, {id: None})
    github.merge(1, team.squash(BRANCH, delete=False))

    assert verdicts(ada) == {id: "rejected"}


def test_git_alone_settles_when_the_api_is_down(team, ada, github):
    kept, dropped = send(ada, 0, 1)
    review_branch(team, {dropped: None})
    team.squash(BRANCH)
    github.fail(503)

    result = ada.cli("sync")

    assert result.out == f"Accepted: {kept}\nRejected: {dropped}\n"
    assert "Only git was consulted" in result.err


def test_a_change_pushed_as_the_branch_was_merged_is_not_rejected(team, ada):
    [first] = send(ada, 0)
    merged = team.remote.git("rev-parse", BRANCH)
    [late] = send(ada, 1)
    team.remote.git("branch", "as-merged", merged)
    team.squash("as-merged")

    assert verdicts(ada) == {first: "accepted", late: "returned"}


def test_an_earlier_pull_request_does_not_judge_a_later_change(team, ada, github):
    send(ada, 0)
    github.merge(1, team.squash(BRANCH, delete=False))
    github.fail(503, on="GET")
    [id] = send(ada, 1)
    github.close(2)
    team.remote.git("branch", "-D", BRANCH)

    assert verdicts(ada) == {id: "returned"}


def test_a_rule_merged_and_retired_since_does_not_come_back(team, ada):
    [id] = send(ada, 0)
    team.squash(BRANCH)
    team.land({file_of(team.remote, id, "main"): None})

    assert verdicts(ada) == {id: "rejected"}


def test_cherry_picking_one_rule_rejects_none_of_the_others(team, ada):
    picked, left = send(ada, 0, 1)
    file = file_of(team.remote, picked, BRANCH)
    team.land({file: team.remote.git("show", f"{BRANCH}:{file}") + "\n"})

    assert verdicts(ada) == {picked: "accepted", left: "returned"}


def test_a_colleagues_rewording_is_not_taken_for_a_merge_of_ours(team, ada):
    ada.cli("edit", "aaaa", "Terraform state stays in the vault.")
    [added] = send(ada, 0)
    team.land(rule_file("aaaa", "Terraform state stays in the bucket."))
    team.remote.git("branch", "-D", BRANCH)

    assert verdicts(ada) == {"aaaa": "returned", added: "returned"}


def test_a_colleagues_same_retirement_is_no_sign_of_a_merge(team, ada):
    ada.cli("retire", "aaaa")
    [added] = send(ada, 0)
    team.land({".gitlearn/learnings/aaaa.md": None})

    assert verdicts(ada) == {"aaaa": "accepted"}
    assert states(ada) == {added: "sent"}


def test_a_colleagues_other_edit_does_not_accept_ours(team, ada):
    ada.cli("edit", "aaaa", "--tier", "core")
    ada.cli("pr")
    team.land(rule_file("aaaa", RULES[3]))

    assert verdicts(ada) == {}


def test_an_edit_reworded_on_its_branch_is_accepted(team, ada):
    ada.cli("edit", "aaaa", "--tier", "core")
    ada.cli("pr")
    review_branch(team, {"aaaa": ("encrypted", "locked")})
    team.squash(BRANCH, delete=False)

    assert verdicts(ada) == {"aaaa": "accepted"}


def test_another_clone_settles_for_a_sender_that_is_gone(team, ada):
    kept, dropped = send(ada, 0, 1)
    ada.cli("sync")
    review_branch(team, {dropped: None})
    team.squash(BRANCH)

    assert verdicts(team.clone("bob", "--depth=1")) == {kept: "accepted", dropped: "rejected"}
    assert (verdicts(ada), ada.proposals()) == ({}, [])


def test_a_ledger_push_that_loses_a_race_is_merged_and_tried_again(team, ada):
    bob = team.clone("bob")
    ada.cli("cite", "aaaa", "--run", "one")
    bob.cli("cite", "aaaa", "--run", "two")
    ada.write({".git/hooks/pre-push": f"#!/bin/sh\nrm $0\ngitlearn -C '{bob.path}' sync\n"})
    (ada.path / ".git/hooks/pre-push").chmod(0o755)

    ada.cli("sync")

    assert team.clone("cy").json("show", "aaaa")["usage"]["cited"] == 2


def test_the_repository_that_git_exported_to_a_hook_is_left_alone(team, ada):
    other = team.clone("other")
    before = other.git("for-each-ref")
    team.land(rule_file("bbbb", RULES[0]))

    other.process("gitlearn", "-C", ada.path, "sync", env={"GIT_DIR": str(other.path / ".git")})

    assert (sorted(ada.ids()), other.git("for-each-ref")) == (["aaaa", "bbbb"], before)


def test_ledgers_merge_and_a_refused_push_keeps_the_events(team, ada):
    bob = team.clone("bob")
    ada.cli("cite", "aaaa", "--run", "one")
    bob.cli("cite", "aaaa", "--run", "two")
    ada.cli("sync")
    server_hook(team, "pre-receive", "exit 1")
    assert "exempt the branch gitlearn-ledger" in bob.cli("sync").err
    server_hook(team, "pre-receive", "exit 0")

    assert bob.json("sync")["pushed"]
    assert not ada.json("sync")["pushed"]
    assert ada.json("show", "aaaa")["usage"]["cited"] == 2


def test_a_colleagues_other_edit_is_not_taken_for_a_closed_ones_merge(team, ada):
    ada.cli("edit", "aaaa", "Terraform state stays in the vault.")
    [added] = propose(ada, 0)
    ada.cli("pr")
    team.land(rule_file("aaaa", RULES[14], tier="core"))
    team.remote.git("branch", "-D", BRANCH)

    assert verdicts(ada) == {"aaaa": "returned", added: "returned"}
