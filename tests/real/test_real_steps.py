"""A step that a rule needs, and a commit's check, in real hosts."""

import shutil
from pathlib import Path

import pytest
from helpers import rule_file
from test_real_hosts import connect, only

SENT_BACK = "Run `sh check.sh` now"
FILES = {
    "check.sh": "echo checked; test ! -e broken.txt\n",
    **rule_file("step", "Check your work.", needs="sh check.sh", enforce="once"),
}
PROGRAMS = {name: shutil.which(name) for name in ("tail", "sleep")}


@pytest.fixture
def connected(agent, tmp_path):
    for name, path in PROGRAMS.items():
        if not Path(tmp_path, "bin", name).exists():
            Path(tmp_path, "bin", name).symlink_to(path)
    connect(agent, files=FILES)
    return agent


def counts(agent):
    usage = agent.repo.json("show", "step")["usage"]
    return usage["stopped"], usage["overridden"]


def ran(agent):
    return [(it["command"], it["status"]) for it in agent.repo.json("show", "last")["commands"]]


@only("claude", "codex", "gemini", "copilot")
def test_an_agent_that_skips_the_step_is_sent_back_once_and_then_finishes(connected):
    agent = connected
    sent = agent.say("Add a", agent.write("a.txt", "a"), "Done.", agent.shell("sh check.sh"), "Ok.")
    assert SENT_BACK not in sent[1] and "You changed a.txt" in sent[2]
    assert len(sent) == 4 and sent[3].count(SENT_BACK) == sent[2].count(SENT_BACK) > 0
    assert counts(agent) == (1, 0)
    assert ran(agent) == [("sh check.sh", "passed")]


@only("claude", "codex")
def test_a_run_that_fails_behind_a_pipe_is_not_let_through(connected):
    agent = connected
    piped = agent.shell("sh check.sh | tail -5")
    sent = agent.say("Add a", agent.write("broken.txt", "a"), piped, piped, "Done.", "It fails.")
    assert "set -o pipefail" in sent[2] and sent[3].count("would not count") == 1
    assert len(sent) == 5 and SENT_BACK in sent[4] and "hid its exit status" in sent[4]


@only("claude", "codex", "gemini", "copilot")
def test_a_failure_that_pipefail_shows_is_not_let_through(connected):
    agent = connected
    piped = agent.shell("set -o pipefail; sh check.sh | tail -5")
    sent = agent.say("Add a", agent.write("broken.txt", "a"), piped, "Done.", "It fails.")
    assert len(sent) == 4 and "Its last run failed" in sent[3]


@only("claude", "codex")
def test_an_agent_that_only_answers_a_question_is_left_alone(connected):
    agent = connected
    agent.repo.write({"mine.txt": "The person's own work."})
    sent = agent.say("What is checked?", agent.read("check.sh"), agent.shell("sh -c :"), "A file.")
    assert len(sent) == 3 and counts(agent) == (0, 0)


@only("codex")
def test_a_run_that_outlasts_its_call_counts_once_it_has_ended(connected):
    agent = connected
    slow = agent.call("exec_command", {"cmd": "sleep 2 && sh check.sh", "yield_time_ms": 250})
    sent = agent.say("Add a", agent.write("a.txt", "a"), slow, agent.shell("sleep 4"), "Done.")
    assert len(sent) == 4 and ("sleep 2 && sh check.sh", "passed") in ran(agent)


@only("gemini")
def test_a_commit_is_checked_though_the_agents_shell_skips_git_hooks(agent):
    rule = rule_file("print", "Log it.", adds="print(", enforce="block")
    connect(agent, files=rule)
    agent.repo.cli("install", "git-hooks")
    agent.repo.write({"a.py": "print(1)\n"})
    head = agent.repo.git("rev-parse", "HEAD")
    sent = agent.say("Commit it", agent.shell("git add a.py && git commit -m Print"), "It failed.")
    assert "pre-commit hook would fail" in sent[1] and "a.py:1" in sent[1]
    assert agent.repo.git("rev-parse", "HEAD") == head
