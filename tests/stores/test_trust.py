"""Whose rules and limits are in force."""

import pytest
from helpers import CONFIG, RULES, Repo, rule_file

LOOSE = {CONFIG: "workflow: local\nmin_confidence: 0.1\nauto_accept: [manual]\n"}


@pytest.fixture
def ada(team):
    team.land(rule_file("aaaa", RULES[0]))
    return team.clone("ada")


def given(repo):
    return [learning["id"] for learning in repo.json("context")["patterns"]]


def test_every_branch_and_worktree_gets_the_default_branchs_rules(ada, tmp_path):
    ada.git("worktree", "add", "--quiet", "--detach", tmp_path / "old", "HEAD^")
    ada.git("switch", "--quiet", "-c", "feature")
    ada.commit(rule_file("bbbb", RULES[1]) | {".gitlearn/learnings/aaaa.md": None})

    assert given(ada) == given(Repo(tmp_path / "old")) == ["aaaa"]
    assert ada.json("status")["trusted_ref"] == "origin/main"


def test_a_branch_cannot_loosen_its_own_limits(ada):
    ada.commit(LOOSE | rule_file("bbbb", RULES[1], confidence=0.2))

    unsure = ada.json("capture", RULES[2], "--source", "auto", "--confidence", "0.2")
    ada.propose(RULES[3])

    assert [skipped["reason"] for skipped in unsure["skipped"]] == ["low-confidence"]
    assert [finding["rule"] for finding in ada.findings()] == ["low-confidence"]
    assert given(ada) == ["aaaa"]


def test_a_tag_or_local_branch_cannot_shadow_the_trusted_one(ada):
    ada.commit(LOOSE | rule_file("bbbb", RULES[1]))
    ada.git("tag", "origin/main")
    ada.git("branch", "origin/main")
    assert given(ada) == ["aaaa"]

    ada.git("config", "gitlearn.trust", "origin/main")
    assert given(ada) == ["aaaa"]


def test_gitlearn_trust_overrides_the_workflow_and_must_exist(ada):
    ada.commit(rule_file("bbbb", RULES[1]))
    ada.git("config", "gitlearn.trust", "release")
    error = ada.json("context", code=1)["error"]
    ada.git("branch", "release")

    assert error["code"] == "missing-ref" and "git fetch origin" in error["message"]
    assert sorted(given(ada)) == ["aaaa", "bbbb"]


def test_an_unfetched_default_branch_is_an_error_that_sync_fixes(ada):
    ada.git("remote", "set-head", "origin", "--delete")
    ada.git("update-ref", "-d", "refs/remotes/origin/main")

    result = ada.cli("context", code=1)
    ada.cli("sync")

    assert result.out == "" and "`gitlearn sync`" in result.err
    assert given(ada) == ["aaaa"]


def test_local_applies_until_the_setting_reaches_the_default_branch(team):
    team.land({CONFIG: None})
    ada = team.clone("ada")
    ada.commit({CONFIG: "workflow: pull-request\n"} | rule_file("bbbb", RULES[1]))

    assert given(ada) == ["bbbb"]
    assert f"push {CONFIG} to origin/main" in ada.cli("context").err


def test_broken_yaml_on_the_default_branch_does_not_turn_review_off(team):
    team.land({CONFIG: "workflow: pull-request\nbudget: [\n"})
    ada = team.clone("ada")
    ada.commit(LOOSE | rule_file("bbbb", RULES[1]))

    assert f"origin/main:{CONFIG}" in ada.cli("context").err
    assert given(ada) == []


def test_mentioning_the_workflow_in_a_comment_does_not_turn_it_on(team):
    team.land({CONFIG: "workflow: local  # or pull-request\nnewer_key: 1\n"})

    assert team.clone("ada").json("status")["workflow"] == "local"


def test_accept_points_to_pr_on_the_default_branch(ada):
    id = ada.propose(RULES[1])

    assert "gitlearn pr" in ada.cli("accept", id, code=1).err
