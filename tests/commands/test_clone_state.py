"""What a clone keeps is private, current and bounded, and its failures are not silent."""

import os
import time

import pytest
from helpers import rule_file
from sessions import Agent, let_clock_tick

from gitlearn.core.errors import GitlearnError
from gitlearn.stores.local import files, judged, texts

STEP = rule_file("step", "Test it.", needs="make test", enforce="once")
NO_PIP = rule_file("nopip", "Use uv.", command="pip install", enforce="block")


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_only_their_owner_can_read_a_persons_words_and_code(repo):
    repo.commit(STEP)
    agent = Agent(repo)
    agent.prompt("Do the work")
    agent.wrote("a.py", "x = 2\n")
    agent.ran("ls")
    assert agent.stop().refusal
    repo.cli("capture", "Write dates as ISO 8601.")
    folder = repo.path / ".git/gitlearn"
    judged.JudgedSession(str(folder), "s1").save()

    # The caches beside these, and the spool, hold only what git's own objects will.
    kept = [path for path in folder.glob("*/*") if path.parent.name != "spool"]

    assert {"sessions", "texts", "judged", "stopped"} <= {path.parent.name for path in kept}
    assert [str(path.relative_to(folder)) for path in kept if path.stat().st_mode & 0o077] == []


def test_a_copy_whose_write_was_cut_short_is_not_kept(tmp_path, monkeypatch):
    def full_disk(*arguments):
        raise OSError("No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(texts.zlib, "compress", full_disk)
        texts.keep(str(tmp_path), b"x = 1\n")

    assert texts.read(str(tmp_path), texts.keep(str(tmp_path), b"x = 1\n")) == "x = 1\n"


def test_old_copies_go_where_no_worker_ever_runs(repo):
    repo.commit(STEP)
    folder = str(repo.path / ".git/gitlearn")
    copy = files.TEXTS.path(folder, texts.keep(folder, b"old"))
    os.utime(copy, (time.time() - 4 * 86400,) * 2)

    Agent(repo).stop()

    assert not os.path.exists(copy)


def test_a_stop_that_cannot_check_says_so(repo, monkeypatch):
    def fail(*arguments, **options):
        raise GitlearnError("git", "git status failed: bad index")

    repo.commit(STEP)
    agent = Agent(repo)
    agent.prompt("Do the work")
    agent.did("echo x > a.py")
    monkeypatch.setattr("gitlearn.adapters.git.status.read", fail)

    assert "bad index" in agent.stop().json["systemMessage"]


def test_a_worker_that_cannot_start_does_not_skip_the_stops_checks(repo, monkeypatch):
    def fail(*arguments):
        raise BlockingIOError("Resource temporarily unavailable")

    repo.commit(STEP)
    agent = Agent(repo, transcript_path=str(repo.path / ".git/session.jsonl"))
    agent.wrote("a.py", "x = 2\n")
    monkeypatch.setattr("gitlearn.workflows.agent.background.start_worker", fail)

    assert "make test" in agent.stop().refusal


def test_steps_that_cannot_be_recorded_are_said_not_to_hold(repo):
    repo.commit(STEP)
    repo.write({".git/gitlearn/sessions": "A file is in the folder's way."})

    assert "cannot be written" in Agent(repo).start().json["systemMessage"]


def test_a_hook_line_that_is_replaced_during_a_session_hands_over(repo):
    repo.commit(STEP)
    old, new = Agent(repo), Agent(repo, flags=["--v2"])
    old.prompt("Look around")
    old.stop()
    let_clock_tick()
    repo.cli("install", "claude")

    new.prompt("Do the work")
    new.wrote("a.py", "x = 2\n")

    assert "make test" in new.stop().refusal


@pytest.mark.parametrize("name", ["rules", "refs/tags/rules"])
def test_the_hook_follows_a_trusted_tag(repo, name):
    repo.git("tag", "rules")
    repo.git("config", "gitlearn.trust", name)
    repo.commit(NO_PIP)
    assert not Agent(repo).run("pip install x").refusal

    repo.git("tag", "--force", "rules")

    assert Agent(repo).run("pip install x").refusal


def test_a_setting_in_an_included_file_takes_effect_at_once(repo):
    repo.git("branch", "before")
    repo.commit(NO_PIP)
    repo.git("config", "include.path", "mine")
    assert Agent(repo).run("pip install x").refusal and "Use uv" in repo.cli("context").out

    repo.write({".git/mine": "[gitlearn]\ntrust = before\n"})

    assert not Agent(repo).run("pip install x").refusal
    assert "Use uv" not in repo.cli("context").out


@pytest.mark.parametrize("asks", [True, False])
def test_each_of_a_calls_edits_to_an_enforced_file_counts(repo, asks):
    repo.commit({"AGENTS.md": "# Shop\n\n- Only use uv, never pip.\n- Never log a card.\n"})
    repo.cli("capture", "AGENTS.md:3", "--command", "pip install", "--enforce", "block", "--accept")
    edits = [
        {"old_string": "- Only use uv, never pip.\n" if asks else "# Shop", "new_string": ""},
        {"old_string": "card", "new_string": "number"},
        {"old_string": "a number" if not asks else "log", "new_string": "print"},
    ]

    answer = Agent(repo).call("MultiEdit", file_path="AGENTS.md", edits=edits)

    assert ("AGENTS.md:3" in answer.refusal) == asks


def test_half_a_character_in_a_path_does_not_let_a_call_through(repo):
    repo.commit(NO_PIP)
    assert "Use uv" in Agent(repo).run("pip install x > logs/\ud83d/out").refusal
    assert not Agent(repo).write(".claude/\ud83d/settings.json", "{}").json
