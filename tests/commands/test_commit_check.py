"""Gemini CLI's shell skips git hooks, so its `git commit` is checked when it is called."""

import pytest
from helpers import rule_file
from sessions import Agent


@pytest.fixture
def hooked(repo):
    repo.commit(rule_file("print", "Log it.", adds="print(", enforce="block") | {"old.py": ""})
    repo.cli("install", "git-hooks")
    return repo


def refusal(repo, command):
    return Agent(repo, "gemini").call("run_shell_command", "BeforeTool", command=command).refusal


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("git commit -m 'src/new.py'", []),
        ("git commit -am Work", ["old.py"]),
        ("git commit -m Work old.py", ["old.py"]),
        ("git add -A && git commit -m Work", ["old.py", "src/new.py"]),
        ("cd src && git add . && git commit -m Work", ["src/new.py"]),
        ("git commit -m Work; git add .", []),
        ("git add -A; echo git commit", []),
    ],
)
def test_what_the_line_would_commit_is_checked(hooked, command, named):
    hooked.write({"old.py": "print(1)\n", "src/new.py": "print(2)\n"})
    said = refusal(hooked, command)
    assert [line.partition(":1:")[0] for line in said.splitlines()[1:-1]] == named


def test_what_is_staged_counts_until_its_fix_is_added(hooked):
    hooked.write({"old.py": "print(1)\n"})
    hooked.git("add", "old.py")
    hooked.write({"old.py": ""})
    assert "old.py:1" in refusal(hooked, "git commit -m Work")
    assert not refusal(hooked, "git add old.py && git commit -m Work")
    assert not Agent(hooked).run("git commit -m Work").refusal


def test_a_broken_rule_file_is_not_committed(hooked):
    hooked.write({".gitlearn/learnings/bad.md": "<<<<<<< HEAD\n### Title\n"})
    assert "bad.md" in refusal(hooked, "git add . && git commit -m Rule")


def test_nothing_is_checked_where_no_hook_would_have_run(hooked):
    hooked.cli("install", "git-hooks", "--remove")
    hooked.write({"old.py": "print(1)\n"})
    assert not refusal(hooked, "git commit -am Work")
