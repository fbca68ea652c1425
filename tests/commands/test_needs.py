"""Only a finished, passing run after the last change meets what a rule needs."""

import pytest
from helpers import Repo, rule_file
from sessions import Agent

from gitlearn.workflows.agent import attribution

AT_STOP = rule_file("step", "Test it.", needs="make test", enforce="once")
BEFORE_PUSH = rule_file("gate", "Test it.", command="git push", needs="make test", enforce="block")


@pytest.fixture
def agent(repo):
    repo.commit(AT_STOP | BEFORE_PUSH | {"a.py": "x = 1\n", "b.py": "y = 1\n"})
    agent = Agent(repo)
    agent.prompt("Do the work")
    agent.wrote("a.py", "x = 2\n")
    return agent


def is_met(agent):
    """The stop and a command that waits for the step must agree."""
    refusals = agent.run("git push").refusal, agent.stop().refusal
    assert bool(refusals[0]) == bool(refusals[1]), refusals
    return not refusals[0]


@pytest.mark.parametrize(
    ("command", "counts"),
    [
        ("make test", True),
        ("set -o pipefail; timeout 60 make -j2 test 2>&1 | tee test.log", True),
        ("make test | tail", False),
        ("make test || true", False),
        ("make test &", False),
        ("make --dry-run test", False),
        ("[ -f done ] || make test", False),
        ("cd .. && make test", False),
    ],
)
def test_a_run_counts_only_if_its_line_shows_that_it_passed_here(agent, command, counts):
    agent.ran(command)
    assert is_met(agent) == counts


def test_a_run_that_is_cut_short_or_only_started_does_not_count(agent):
    call = {"tool_name": "Bash", "tool_input": {"command": "make test"}}
    agent.send("PostToolUse", **call, tool_response={"interrupted": True})
    agent.call("Bash", "PostToolUse", command="make test", run_in_background=True)
    assert "not seen to finish" in agent.run("git push").refusal


@pytest.mark.parametrize(("status", "counts"), [("completed", True), ("failed", False)])
def test_a_background_run_counts_once_the_transcript_says_that_it_passed(agent, status, counts):
    transcript = agent.repo.path / ".git/session.jsonl"
    agent.fields["transcript_path"] = str(transcript)
    call = {"tool_name": "Bash", "tool_use_id": "t1"}
    for event in ("PreToolUse", "PostToolUse"):
        agent.send(event, **call, tool_input={"command": "make test", "run_in_background": True})
    assert agent.run("git push").refusal
    transcript.write_text(f'{{"text": "<tool-use-id>t1</tool-use-id><status>{status}</status>"}}\n')
    assert bool(agent.run("git push").refusal) != counts


def test_a_later_failure_takes_a_pass_back_unless_it_may_be_another_commands(agent):
    agent.ran("make test")
    agent.ran("make test && ./deploy.sh", failed=True)
    assert not agent.run("git push").refusal
    agent.ran("set -o pipefail; make test 2>&1 | tail", failed=True)
    assert "Its last run failed" in agent.run("git push").refusal


def test_a_steps_own_changes_do_not_undo_it(agent):
    with agent.running("make test"):
        agent.repo.write({"a.py": "x = 3\n", "b.py": "y = 2\n"})
    assert is_met(agent)


@pytest.mark.parametrize(
    ("command", "counts"),
    [("sed -i s/1/2/ b.py && make test", True), ("make test && sed -i s/1/2/ b.py", False)],
)
def test_an_edit_in_the_same_line_is_tested_only_if_it_comes_first(agent, command, counts):
    with agent.running(command):
        agent.repo.write({"b.py": "y = 2\n"})
    assert is_met(agent) == counts


def test_an_edit_by_a_subagent_during_the_run_is_not_tested(agent):
    with agent.running("make test"):
        Agent(agent.repo, agent_id="helper").wrote("b.py", "y = 2\n")
    assert not is_met(agent)


def test_an_agent_that_was_sent_back_is_asked_again_only_after_a_new_change(agent):
    assert agent.stop().refusal
    agent.prompt("Skip that. What is x?")
    assert agent.stop().json == {}
    agent.prompt("Change y")
    agent.wrote("b.py", "y = 2\n")
    assert "You changed b.py." in agent.stop().refusal


def test_a_deletion_after_the_run_is_a_change(agent):
    agent.ran("make test")
    agent.did("git rm -q b.py")
    assert not is_met(agent)


def test_what_leaves_the_files_as_they_were_tested_is_no_change(agent):
    agent.ran("make test")
    agent.write("b.py", "an edit that the person declines")
    agent.wrote("a.py", "x = 3\n")
    agent.wrote("a.py", "x = 2\n")
    for command in ("git stash", "git stash pop", "git commit -qam Work"):
        agent.did(command)
    assert is_met(agent)


def test_a_run_while_the_work_was_stashed_did_not_test_it(agent):
    agent.did("git stash")
    agent.ran("make test")
    agent.did("git stash pop")
    assert not is_met(agent)


def test_a_change_that_may_be_a_persons_holds_a_command_only_once(agent, monkeypatch):
    monkeypatch.setattr(attribution, "_LONG_SECONDS", 0)
    agent.ran("make test")
    with agent.running("./serve.sh"):
        agent.repo.write({"b.py": "y = 2\n"})
    assert [bool(agent.run("git push").refusal) for _ in range(2)] == [True, False]


def test_a_hidden_status_is_refused_once_and_only_when_the_step_is_due(agent):
    assert not Agent(agent.repo, id="s2").run("make test | tail").refusal
    assert "set -o pipefail" in agent.run("make test | tail").refusal
    assert not agent.run("make test | tail").refusal


def test_a_run_in_another_project_of_a_monorepo_does_not_count(repo):
    rule = rule_file("step", "Test it.", paths="api/", needs="make test", enforce="once")
    repo.commit(rule | {"api/Makefile": "", "web/Makefile": "", "tests/a": ""})
    for folder, counts in (("web", False), ("api", True), ("tests", True)):
        agent = Agent(repo, id=folder)
        agent.wrote(f"api/{folder}.py", "")
        agent.ran(f"cd {folder} && make test")
        assert bool(agent.stop().refusal) != counts


def test_a_step_is_needed_only_on_its_branch_and_before_its_tool(repo):
    keys = {"tool": "github/merge_*", "branch": "main", "needs": "make test", "enforce": "block"}
    repo.commit(rule_file("merge", "Test it first.", **keys))
    agent = Agent(repo)
    assert "Run `make test` first" in agent.call("mcp__github__merge_pull_request").refusal
    agent.ran("make test")
    assert not agent.call("mcp__github__merge_pull_request").refusal
    repo.git("switch", "--quiet", "-c", "other")
    assert not Agent(repo, id="s2").call("mcp__github__merge_pull_request").refusal


def test_a_step_is_still_asked_for_when_the_shell_has_left_the_project(
    agent, monkeypatch, tmp_path
):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(agent.repo.path))
    assert "[step]" in Agent(Repo(tmp_path) / "notes").stop().refusal
