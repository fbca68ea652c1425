"""The conditions `branch` and `tool`, from the command line to the hook."""

import pytest
from helpers import rule_file
from sessions import Agent, event

ON_MAIN = rule_file(
    "main", "Commit on a branch.", command="git commit", branch="main", enforce="block"
)
MERGE = rule_file("merge", "Leave merging to people.", tool="github/merge_*", enforce="block")


def test_capture_and_edit_set_conditions_and_show_says_them_in_words(repo):
    id = repo.learn("Leave merging to people.", "--tool", "github/merge_*", "--branch", "a,b/*")
    shown = repo.json("show", id)
    assert shown["given"].startswith("on branch a or b/*: when the agent calls github/merge_*")
    repo.cli("edit", id, "--branch", "", "--enforce", "once", "--accept")
    shown = repo.json("show", id)
    assert (shown["branches"], shown["tools"]) == ([], ["github/merge_*"])
    assert shown["refuses"] == "calling github/merge_* (once in a session)"


@pytest.mark.parametrize(
    ("keys", "why"),
    [({"tool": "merge"}, "SERVER/TOOL"), ({"command": "ls", "branch": "origin/main"}, "remote")],
)
def test_lint_fails_an_enforced_rule_whose_condition_can_never_hold(repo, keys, why):
    repo.commit(rule_file("bad", "Leave merging to people.", enforce="block", **keys))
    assert why in repo.cli("lint", code=1).out


def test_a_rule_for_another_branch_is_not_given(repo):
    repo.commit(rule_file("fixes", "Only fix bugs here.", branch="release/*"))
    assert Agent(repo).start().ids == []
    repo.git("switch", "-qc", "release/2")
    assert Agent(repo, id="s2").start().ids == ["fixes"]


def test_a_command_is_refused_on_the_branch_that_it_would_run_on(repo):
    repo.commit(ON_MAIN)
    agent = Agent(repo)
    assert "[main]" in agent.run("git commit -m x").refusal
    assert not agent.run("git switch -c work && git commit -m x").refusal
    repo.git("worktree", "add", "-q", ".trees/side")
    assert not agent.run("cd .trees/side && git commit -m x").refusal
    repo.git("switch", "-qc", "work")
    assert not agent.run("git commit -m x").refusal
    assert "[main]" in agent.run("git checkout main && git commit -m x").refusal


@pytest.mark.parametrize(
    ("host", "event", "spelling"),
    [
        ("claude", "PreToolUse", "mcp__github__{}"),
        ("codex", "PreToolUse", "mcp__github__{}"),
        ("gemini", "BeforeTool", "mcp_github_{}"),
        ("copilot", "PreToolUse", "github-{}"),
        ("opencode", "PreToolUse", "github_{}"),
    ],
)
def test_a_tool_is_refused_in_every_host(repo, host, event, spelling):
    repo.commit(MERGE)
    agent = Agent(repo, host)
    assert "[merge]" in agent.call(spelling.format("merge_pull_request"), event, number=1).refusal
    assert not agent.call(spelling.format("get_pull_request"), event, number=1).refusal


def test_a_tool_brings_its_rule_to_the_agent(repo):
    repo.commit(rule_file("labels", "Label every issue.", tool="github/create_issue"))
    agent = Agent(repo)
    assert agent.call("mcp__github__list_issues").json == {}
    answer = agent.call("mcp__github__create_issue", title="A")
    assert "[labels]" in answer.context + answer.refusal


def test_a_call_that_concerns_no_rule_does_not_load_the_matcher(repo):
    repo.commit(ON_MAIN)
    call = event(repo, "PreToolUse", tool_name="Bash", tool_input={"command": "ls -l"})
    command = ("python", "-X", "importtime", "-m", "gitlearn", "hook", "--host", "claude")
    repo.process(*command, input=call)
    imported = repo.process(*command, input=call).err
    assert "gitlearn.core.triggers.trigger" in imported
    assert "gitlearn.core.triggers.commands" not in imported
    assert "gitlearn.core.triggers.syntax" not in imported


def test_a_step_that_guards_its_command_is_not_refused_for_a_hidden_status(repo):
    repo.commit(
        rule_file("test", "Test first.", command="git push", needs="pytest", enforce="block")
    )
    agent = Agent(repo)
    agent.prompt("Ship it")
    agent.wrote("a.py", "x = 1")
    assert not agent.run("if pytest; then git push; fi").refusal
    assert "pipefail" in agent.run("pytest | tail").refusal
