"""`review` through a real pseudo-terminal."""

import io

import pexpect
import pytest
from helpers import RULES
from sessions import Agent, person, session, shell

UV, PIP = "Use uv, not pip.", "Use pip, not uv."


@pytest.fixture
def review(monkeypatch):
    def play(repo, *answers):
        """Answer each prompt in turn, and return all that was shown."""
        monkeypatch.setenv("TERM", "xterm")
        child = pexpect.spawn("gitlearn review", cwd=repo.path, encoding="utf-8", timeout=60)
        child.logfile_read = screen = io.StringIO()
        for answer in answers:
            if child.expect([r"\[q\]uit\? ", r"\(optional\): |for all\): |\[Y/n\]: "]) == 0:
                # A key sent before the terminal is raw would be thrown away.
                child.waitnoecho()
            child.send(answer)
        child.expect(pexpect.EOF)
        child.close()
        return child.exitstatus, screen.getvalue()

    return play


def test_accept_reject_skip_and_quit(repo, review):
    ids = [repo.propose(rule, "--run", "r-7") for rule in RULES[:5]]
    code, screen = review(repo, "a", "r", "Too vague\n", "?", "s", "q")
    assert (code, repo.ids(), repo.ids("review")) == (0, ids[:1], ids[2:])
    assert repo.json("show", ids[1])["evidence"] == "Too vague"
    assert f"\x1b[32m+ {RULES[0]}" in screen
    assert "Written by Ada in session r-7" in screen
    assert "leave it for later" in screen
    assert "3 changes left" in screen


def test_edit_then_accept(repo, review, monkeypatch):
    id = repo.propose(UV)
    monkeypatch.setenv("GIT_EDITOR", "sed -i.bak s/uv/pixi/")
    assert "+ Use pixi, not pip." in review(repo, "e", "y")[1]
    assert (repo.ids(), repo.json("show", id)["body"]) == ([id], "Use pixi, not pip.")


def test_a_conflict_with_what_was_just_accepted_is_replaced(repo, review):
    old, new = repo.propose(UV), repo.propose(PIP)
    _, screen = review(repo, "a", "a", "p")
    assert f"Conflicts with {old} (accepted): {UV}" in screen
    assert "replace it or keep both" in screen
    assert repo.ids() == [new]


def test_keep_both(repo, review):
    old, new = repo.learn(UV), repo.propose(PIP)
    review(repo, "k")
    assert repo.json("show", new)["distinct"] == [old]


def test_ctrl_c_loses_nothing(repo, review):
    id = repo.propose(UV)
    code, screen = review(repo, "\x03")
    assert (code, repo.ids("review")) == (130, [id])
    assert "Traceback" not in screen


def test_under_the_pull_request_workflow_accepting_sends(team, review):
    ada = team.clone("ada")
    sent, skipped = ada.propose(RULES[0]), ada.propose(RULES[1])
    assert "Sent 1 change on gitlearn/ada" in review(ada, "a", "s", "y\n")[1]
    assert {item["id"]: item["state"] for item in ada.json("review")} == {
        sent: "sent",
        skipped: "pending",
    }


def test_without_a_terminal_it_lists(repo):
    id = repo.propose(UV)
    result = repo.process("gitlearn", "review", input="a\n")
    assert result.out.startswith(id)
    assert "gitlearn accept ID" in result.err
    assert repo.ids() == []


def test_undo_core_scope_and_the_rest_of_a_section_make_one_commit(repo, review):
    lists = ["".join(f"- {rule}\n" for rule in rules) for rules in (RULES[:4], RULES[4:6])]
    repo.commit({"AGENTS.md": "## Rules\n{}## Tips\n{}".format(*lists)})
    repo.cli("import")
    before = repo.git("rev-parse", "HEAD")
    _, screen = review(repo, "s", "u", "c", "f", "*.md\n", "a", "t", "m", "q")
    rules = {rule["body"]: rule for rule in repo.json("list")}
    assert (rules[RULES[0]]["tier"], rules[RULES[1]]["paths"]) == ("core", ["*.md"])
    assert rules.keys() == set(RULES[:5]) and rules[RULES[4]]["file"].startswith("/personal/")
    assert repo.git("rev-parse", "HEAD^") == before and len(repo.ids("review")) == 1
    assert screen.count(RULES[4].rstrip(".")) == 1


def test_one_key_enforces_a_correction_after_a_replay(repo, review):
    Agent(repo).run("pip install left")
    turns = (
        person("Add x."),
        shell("pip install x", ""),
        person("Always use `uv add`, not `pip install`."),
    )
    repo.cli("capture", "--transcript", "-", input=session(*turns))
    _, screen = review(repo, "b")
    assert "1 of 1 recent agent command, and catches the mistake" in screen
    assert "pip install left" in screen and Agent(repo).run("pip install y").refusal


def test_verdicts_outlast_ctrl_c_and_a_kill(repo, review):
    ids = [repo.propose(rule) for rule in RULES[:3]]
    assert (review(repo, "a", "\x03")[0], repo.ids()) == (130, ids[:1])
    child = pexpect.spawn("gitlearn review", cwd=repo.path, timeout=60)
    child.expect_exact("uit? ")
    child.waitnoecho()
    child.send("a")
    child.expect_exact("uit? ")
    child.kill(9)
    child.wait()
    assert "Taking up 1 answer" in review(repo, "q")[1] and set(repo.ids()) == set(ids[:2])


def test_nothing_is_pushed_without_a_yes(team, review):
    ada = team.clone("ada")
    id = ada.propose(RULES[0])
    assert f"gitlearn pr {id}" in review(ada, "a", "n\n")[1]
    assert "gitlearn/ada" not in team.remote.git("branch")


@pytest.mark.parametrize("keys", ["esq", "eq", "eauq"])
def test_an_edit_is_kept_though_the_change_stays_pending(repo, review, monkeypatch, keys):
    id, _ = repo.propose(UV), repo.propose(RULES[0])
    monkeypatch.setenv("GIT_EDITOR", "sed -i.bak s/uv/pixi/")
    _, screen = review(repo, *keys)
    assert (repo.ids(), repo.json("show", id)["body"]) == ([], "Use pixi, not pip.")
    assert "[t]he same" not in screen
