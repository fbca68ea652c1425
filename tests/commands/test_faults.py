"""Races, crashes and failures. benchmarks/faults.py runs the crashes in number."""

import ctypes
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from helpers import RULES, Team, entry, rule_file
from sessions import Agent, event

from gitlearn.adapters.git import refs, worktree
from gitlearn.adapters.git.runner import GitError

MANY = "w.learnings.md"
# Runs gitlearn, and dies as `kill -9` would have it, on reaching the nth step that changes a file.
DYING = """
import os, sys
left = int(sys.argv.pop(1))
WRITES = {"update-ref", "update-index", "commit-tree"}
def step(event, args):
    global left
    spawns = event == "subprocess.Popen" and WRITES.intersection(args[1])
    if spawns or event in ("os.rename", "os.link", "os.remove"):
        left -= 1
        if left < 0:
            os.kill(os.getpid(), 9)
sys.addaudithook(step)
from gitlearn.cli.main import main
main()
"""


def at_once(repo, commands):
    with ThreadPoolExecutor(len(commands)) as pool:
        return list(pool.map(lambda args: repo.process("gitlearn", *args), commands))


def test_32_concurrent_captures_are_all_kept(repo):
    at_once(repo, [("capture", f"Restart service s{n} nightly.") for n in range(32)])
    assert len(repo.ids("review")) == 32


def test_32_concurrent_captures_of_one_text_give_one_proposal(repo):
    at_once(repo, [("capture", RULES[0], "--source", "auto", "--run", f"r{n}") for n in range(32)])
    assert [item["repeats"] for item in repo.json("review")] == [31]


def test_a_runs_cap_holds_under_32_concurrent_captures(repo):
    flags = ("--source", "auto", "--run", "r1")
    at_once(repo, [("capture", f"Restart service s{n} nightly.", *flags) for n in range(32)])
    assert len(repo.ids("review")) == 3


def test_concurrent_accepts_all_land(repo):
    ids = [repo.propose(rule, "--agent", "w") for rule in RULES[:6]]
    at_once(repo, [("accept", id) for id in ids])
    assert (set(repo.ids()), repo.git("status", "--porcelain")) == (set(ids), "")


def test_accept_killed_at_every_step_loses_nothing_and_a_rerun_finishes(repo):
    repo.commit({MANY: entry("aaaa0001", RULES[0])})
    for step in range(100):
        id = repo.propose(f"Restart service s{step} nightly.", "--agent", "w")
        repo.write({"work.txt": str(step)})
        repo.git("add", "work.txt")
        died = repo.process(sys.executable, "-c", DYING, step, "accept", id, code=None).code
        # Were the branch ahead of the index, the user's next commit would take the entry out again.
        assert (id in repo.git("show", f"HEAD:{MANY}")) <= (id in repo.git("show", f":{MANY}"))
        repo.cli("accept", id)
        assert repo.git("status", "--porcelain")[1:] == "  work.txt"
        repo.git("commit", "--quiet", "-m", "Work")
        assert (repo.git("show", f"HEAD:{MANY}").count(f"id:{id}"), repo.proposals()) == (1, [])
        if not died:
            break
    assert 8 < step < 99
    repo.git("fsck", "--no-dangling")


def killed_at_each_step(repo, *args, before, stride=1, **options):
    """Yields after each death, and after the run that gets through."""
    for step in range(0, 200, stride):
        before(step)
        died = repo.process(sys.executable, "-c", DYING, step, *args, code=None, **options).code
        yield step
        if not died:
            assert step > 0
            return
    raise AssertionError("it never got through")


def test_a_killed_bulk_review_loses_no_change(repo, monkeypatch):
    monkeypatch.setenv(
        "GIT_EDITOR", "sed -i -e '/nightly/s/^skip/keep/' -e '/weekly/s/^skip/drop/'"
    )
    kept = []

    def propose(step):
        kept.append(repo.propose(f"Restart service s{step} nightly."))
        repo.propose(f"Rotate certificate c{step} weekly.")

    for _ in killed_at_each_step(repo, "review", "--edit", before=propose, stride=2):
        repo.cli("review", "--edit")
        assert sorted(repo.ids()) == sorted(kept) and repo.ids("review") == []
        assert repo.git("status", "--porcelain") == ""


def test_a_killed_or_concurrent_shared_update_proposes_each_change_once(repo, tmp_path):
    org = Team(tmp_path / "org")
    org.land(rule_file("utc", RULES[0]))
    repo.cli("shared", "add", "acme", org.remote.path)
    repo.cli("accept", "--all")

    def publish(step):
        org.land(rule_file(f"new{step}", f"Restart service s{step} nightly."))

    for step in killed_at_each_step(repo, "shared", "update", before=publish, stride=7):
        at_once(repo, [("shared", "update")] * 2)
        assert repo.ids("review") == [f"new{step}"]
        repo.cli("accept", "--all")
        assert org.remote.git("rev-parse", "main") in repo.read(".gitlearn/shared.yaml")


def test_a_killed_hook_leaves_the_next_call_refused(repo):
    def change(step):
        repo.commit(rule_file("pip", f"Use uv {step}.", command="pip install", enforce="block"))

    call = event(repo, "PreToolUse", tool_name="Bash", tool_input={"command": "pip install x"})
    for step in killed_at_each_step(repo, "hook", "--host", "claude", before=change, input=call):
        assert f"Use uv {step}." in Agent(repo).run("pip install x").refusal


@pytest.mark.parametrize(
    ("module", "name", "error"),
    [
        (worktree, "write", OSError(28, "No space left on device", MANY)),
        (refs, "move", GitError(("update-ref",), 128, "cannot lock ref")),
    ],
)
def test_a_failed_write_changes_nothing(repo, monkeypatch, module, name, error):
    repo.commit({MANY: entry("aaaa0001", RULES[0])})
    ids, before = [repo.propose(RULES[1], "--agent", "w"), repo.propose(RULES[2])], repo.state()
    real, calls = getattr(module, name), []

    def fail_on_the_last_file_or_the_branch(*args):
        calls.append(args)
        if len(calls) == (2 if name == "write" else 1):
            raise error
        real(*args)

    monkeypatch.setattr(module, name, fail_on_the_last_file_or_the_branch)
    assert repo.cli("accept", "--all", code=1).err.count("\n") == 1
    assert (repo.state(), repo.ids("review")) == (before, ids)
    repo.cli("accept", "--all")


@contextmanager
def read_only_git(repo):
    """Gives a function that runs gitlearn, without root's power to ignore permissions."""

    def drop_override():
        if os.geteuid() == 0:
            capbset_drop, dac_override = 24, 1
            assert ctypes.CDLL(None).prctl(capbset_drop, dac_override, 0, 0, 0) == 0

    def run(*args):
        options = {"cwd": repo.path, "capture_output": True, "text": True}
        return subprocess.run(["gitlearn", *args], preexec_fn=drop_override, **options)

    repo.process("chmod", "-R", "a-w", ".git")
    try:
        yield run
    finally:
        repo.process("chmod", "-R", "u+w", ".git")


@pytest.mark.parametrize("indexed", [True, False])
def test_a_read_only_git_directory(repo, indexed):
    repo.commit({MANY: entry("aaaa0001", RULES[0])})
    if indexed:
        repo.learn(RULES[1])
    with read_only_git(repo) as run:
        assert RULES[0] in run("context", "--agent", "w").stdout
        assert "aaaa0001" in run("search", "timestamp").stdout
        refused = run("capture", RULES[2])
        assert (refused.returncode, "--no-commit" in refused.stderr) == (1, True)
        assert run("capture", RULES[2], "--no-commit").returncode == 0
        assert run("lint").returncode == 0
    assert len(repo.ids("review")) == 1


def test_a_torn_spool_line_costs_only_itself(repo):
    id = repo.learn(RULES[0])
    repo.cli("cite", id)
    [file] = (repo.path / ".git/gitlearn/spool").iterdir()
    whole = file.read_bytes()
    file.write_bytes(b'{"v":1,"id":[],"data":7}\n' + whole + whole[:30] + b"\xff")
    repo.cli("cite", id)
    repo.cli("maintain")
    assert repo.json("show", id)["usage"]["cited"] == 2
    assert list(file.parent.iterdir()) == []


def test_a_long_spool_goes_into_the_ledger_by_itself(repo, monkeypatch):
    monkeypatch.setattr("gitlearn.stores.ledger.ledger.SPOOL_LIMIT", 3)
    id = repo.learn(RULES[0])
    for _ in range(5):
        repo.cli("context")
    assert len(list((repo.path / ".git/gitlearn/spool").iterdir())) == 1
    assert repo.json("show", id)["usage"]["applied"] == 5


def test_a_bug_gets_its_own_exit_code_and_a_log(repo, monkeypatch):
    monkeypatch.setattr(refs, "list_refs", lambda *args: 1 / 0)
    result = repo.cli("list", "--json", code=3)
    assert result.json["error"]["code"] == "bug"
    assert "ZeroDivisionError" in result.err
