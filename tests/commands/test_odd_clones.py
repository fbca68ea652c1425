"""Clones as sandboxes and CI make them, and a repository that changes under gitlearn."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from helpers import CONFIG, RULES, fake_token, rule_file
from sessions import Agent

from gitlearn.adapters.git.runner import Git
from gitlearn.core.errors import GitlearnError


def feature_clone(team, files):
    team.maintainer.git("switch", "--quiet", "--create", "feature")
    team.maintainer.commit(rule_file("new", RULES[1]) | files)
    team.maintainer.git("push", "--quiet", "origin", "feature")
    return team.clone("ci", "--depth=1", "--branch=feature")


def test_a_branchs_rules_come_with_a_warning_until_the_default_branch_is_fetched(team):
    team.land(rule_file("utc", RULES[0]))
    clone = feature_clone(team, {CONFIG: "workflow: local\n"})
    result = clone.cli("context")
    for text in (result.out, result.err, Agent(clone).start().context):
        assert "may be unreviewed" in text and "gitlearn sync" in text

    clone.cli("sync")

    assert clone.ids() == ["utc"] and "unreviewed" not in clone.cli("context").out


def test_an_agent_is_told_once_what_to_fetch_when_a_team_has_no_default_branch_here(team):
    agent = Agent(feature_clone(team, {}))
    first = agent.start()
    assert first.ids == [] and "gitlearn sync" in first.context
    assert agent.prompt("Add a page").context == ""


def test_a_blobless_clone_gives_rules_offline(team):
    team.land(rule_file("utc", RULES[0]))
    ada = team.clone("ada")
    ada.cli("cite", "utc")
    ada.cli("sync")
    team.remote.git("config", "uploadpack.allowFilter", "true")
    clone = team.clone("ci", "--filter=blob:none")
    team.remote.path.rename(team.folder / "away")

    assert Agent(clone).start().ids == ["utc"]
    assert clone.json("show", "utc")["usage"]["cited"] == 0
    (team.folder / "away").rename(team.remote.path)
    assert clone.json("show", "utc")["usage"]["cited"] == 1


def test_a_credential_committed_by_hand_is_neither_given_nor_printed(repo):
    repo.commit(rule_file("key", f"Log in with {fake_token()} here.") | rule_file("utc", RULES[0]))
    assert Agent(repo).start().ids == ["utc"]
    for command in ("context", "list", "show key", "search log", "lint", "list --json"):
        result = repo.cli(*command.split(), code=None)
        assert fake_token() not in result.out + result.err


def test_a_removed_worktree_is_named_as_the_cause(repo):
    git = Git(str(repo.path))
    shutil.rmtree(repo.path)
    with pytest.raises(GitlearnError, match="has been removed"):
        git.run("status")


def test_an_index_from_another_version_is_rebuilt(repo):
    id = repo.learn(RULES[0])
    with closing(sqlite3.connect(next((repo.path / ".git/gitlearn").glob("index-*")))) as db:
        db.executescript("DROP TABLE memos; PRAGMA user_version = 99")
    assert repo.ids() == [id]


def test_a_git_in_the_repository_is_never_run(repo, monkeypatch):
    repo.write({"git": "#!/bin/sh\nexit 9\n"})
    (repo.path / "git").chmod(0o755)
    monkeypatch.setenv("PATH", ".", prepend=":")
    assert repo.json("list") == []


def test_a_function_or_make_target_that_has_gone_is_stale(repo):
    code = "def parse_rows(): ...\ndef load_all(): ...\nx = eval('1')\n"
    repo.commit({"rows.py": code, "Makefile": "lint fmt:\n\ttrue\n"})
    repo.commit(
        rule_file("rows", "Call `parse_rows()` for tabular input.")
        | rule_file("fmt", "Run `make fmt` before `make lint`.")
        | rule_file("eval", "Never call `eval()` on input.")
        | rule_file("load", "Prefer `load_all` in scripts.")
    )
    assert repo.findings() == []
    repo.commit({"rows.py": "from lib import load_all\n", "Makefile": "lint:\n\ttrue\n"})
    repo.commit(rule_file("late", "Do not bring back `parse_rows()`."))

    stale = {f["id"]: f["message"] for f in repo.findings() if f["rule"] == "stale"}
    assert sorted(stale) == ["fmt", "rows"] and "`make fmt`" in stale["fmt"]
