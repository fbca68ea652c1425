"""`init` beside an AGENTS.md: a few lines are enforced where they stand, after one question."""

import json
import shlex

import pytest
from sessions import Agent
from terminal import in_terminal

AGENTS = """\
# Guide

- Write small functions.
- FORBIDDEN: `npm install`
- Never call `eval()`.
- Run `make lint` before you commit.
- Use jq rather than grep for JSON.
- Once more: never run `npm install`.
"""
FILES = {"AGENTS.md": AGENTS, "CLAUDE.md": "@AGENTS.md\n", "Makefile": "lint:\n\ttrue\n"}


@pytest.fixture
def project(repo):
    repo.commit(FILES | {"app.py": "eval(text)\n"})
    return repo


def enforced(repo):
    repo.commit()
    return {rule["ref"].partition("#L")[2]: rule["enforce"] for rule in repo.json("list")}


def test_yes_enforces_the_listed_lines_and_proves_one(project):
    before = project.git("rev-parse", "HEAD")
    said = project.cli("init", "--yes").err

    assert "Claude Code and Codex load it" in said and "3 lines can be enforced" in said
    assert "asks once at adding eval(\n      would have refused 1 of 2 recent commits" in said
    assert "Tried `npm install`: refused, citing AGENTS.md:4." in said
    assert said.count("Next:") == 1 and said.splitlines()[-1].startswith("Next: Commit")
    assert (project.git("rev-parse", "HEAD"), project.proposals()) == (before, [])

    assert enforced(project) == {"4": "block", "5": "once", "6": "block"}
    assert project.findings() == [] and project.read("AGENTS.md") == AGENTS
    assert all(not project.json("show", id)["usage"]["stopped"] for id in project.ids())
    assert "AGENTS.md:4" in Agent(project).run("npm i left-pad").refusal
    assert "Nothing to change" in project.cli("init", "--yes").err


@pytest.mark.parametrize(
    ("answers", "lines"), [(["\n"], "456"), (["n\n"], ""), (["pick\n", "n\n", "y\n", "n\n"], "6")]
)
def test_a_terminal_is_asked_once_and_may_pick(project, answers, lines):
    project.git("config", "gitlearn.model", "none")
    screen = in_terminal(project, "init", *answers)
    assert screen.count("Enforce these?") == 1 and set(enforced(project)) == set(lines)


def test_the_model_and_the_judge_are_each_persons_choice(repo):
    repo.commit({"CLAUDE.md": "# App\n"})
    in_terminal(repo, "init", "\n", "\n")
    assert [repo.git("config", f"gitlearn.{key}") for key in ("model", "judge")] == [
        "host",
        "false",
    ]
    assert "Nothing to change" in in_terminal(repo, "init")


@pytest.mark.parametrize("flags", [["--workflow", "solo"], ["--dry-run"]])
def test_with_nobody_to_ask_the_lines_are_only_listed(project, flags):
    assert "AGENTS.md:4  FORBIDDEN" in project.cli("init", *flags).err
    assert enforced(project) == {}


def test_a_teams_rules_go_with_the_set_up_and_hold_once_merged(team):
    team.land(FILES)
    changes = team.maintainer.json("init", "--yes")["changes"]
    assert sum("/learnings/" in change["path"] for change in changes) == 3
    assert team.maintainer.ids() == []
    team.land({})
    assert Agent(team.clone("bob")).run("npm install x").refusal


@pytest.mark.parametrize(
    ("line", "tried"),
    [
        ("Never call `eval()`.", "adding `eval(` to app.py"),
        ("Run `make lint` before you commit.", "`git commit` without `make lint`"),
        ("Run `make lint` before you finish.", "finishing an edit without `make lint`"),
    ],
)
def test_each_kind_of_rule_can_be_proved(project, line, tried):
    project.commit({"AGENTS.md": f"- {line}\n"})
    assert f"Tried {tried}: refused, citing AGENTS.md:1." in project.cli("init", "--yes").err


def test_a_rule_is_proved_where_there_is_no_code_yet(repo):
    repo.commit({"AGENTS.md": "- Never run `pip install`.\n"})
    repo.cli("init", "--yes")
    repo.commit({"AGENTS.md": "- Never run `pip install`.\n- Never call `eval()`.\n"})
    assert "refused, citing AGENTS.md:2." in repo.cli("init", "--yes").err


def test_a_hook_that_lets_the_call_through_is_reported(project, tmp_path, monkeypatch):
    (tmp_path / "gitlearn").write_text("#!/bin/sh\n")
    (tmp_path / "gitlearn").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    assert "NOT refused" in project.cli("init", "--yes").err


def test_a_model_finds_what_the_wording_hides_and_its_failure_stops_nothing(project, monkeypatch):
    project.commit({"AGENTS.md": "- Always leave `rake db:seed` to people.\n"})
    monkeypatch.setenv("GITLEARN_MODEL_COMMAND", "false")
    assert "Going on" in project.cli("init", "--yes").err
    reply = {"rules": [{"id": "1", "commands": ["rake db:seed"], "mistake": True}]}
    monkeypatch.setenv("GITLEARN_MODEL_COMMAND", shlex.join(["echo", json.dumps(reply)]))
    assert "Tried `rake db:seed`: refused" in project.cli("init", "--yes").err


def test_status_says_to_commit_what_init_wrote(project):
    project.cli("init", "--yes")
    assert project.cli("status").err.endswith("Next: commit the edited rules.\n")
    project.commit()
    assert "Next:" not in project.cli("status").err


def test_a_rule_whose_line_has_gone_is_not_shown_as_enforced(project):
    project.cli("init", "--yes")
    project.commit({"AGENTS.md": AGENTS})
    [id] = [rule["id"] for rule in project.json("list") if rule["needs"]]
    project.commit({"AGENTS.md": AGENTS.replace("- Run `make lint` before you commit.\n", "")})

    listed = project.cli("list")
    [row] = [row for row in listed.out.splitlines() if row.startswith(id)]
    assert row.endswith("[not in force]") and listed.out.count("[enforced: ") == 2
    assert "Refuses:" not in project.cli("show", id).out

    assert f"`gitlearn retire {id} --accept`" in listed.err
    project.cli("retire", id, "--accept")
    assert project.cli("list").err == ""


def test_a_step_at_the_finish_is_offered_and_said_to_be_asked_each_turn(project):
    id = project.propose("From now on run `make lint` before you finish.")
    assert "until make lint has run" in project.cli("review", "--list").out
    project.cli("edit", id, "--needs", "make lint", "--enforce", "once")
    assert "(asked once in a turn)" in project.cli("show", id).out
