"""Which changes and rules `check` reads, and what it says when it has read none."""

import os

import pytest
from helpers import rule_file

PRINT = rule_file("aaaa0001", "Use the logger.", adds="print(", enforce="block")
TYPO = rule_file("aaaa0002", "Parse it.", adds="eval(", enforce="blok")


def found(repo, *args, code=1):
    return [(f["rule"], f["path"], f["severity"]) for f in repo.json("check", *args, code=code)]


@pytest.fixture
def branch(repo):
    repo.commit(PRINT)
    repo.git("switch", "--quiet", "--create", "work")
    return repo


def test_with_nothing_uncommitted_it_reads_the_branch(branch, monkeypatch):
    branch.commit({"app.py": "print(1)\n"})
    expected = [("violation", "app.py", "error")]
    assert found(branch) == found(branch, "app.py") == expected
    # An empty commit, or a reworded one, is not failed for earlier commits.
    assert found(branch, "--staged", code=0) == []
    monkeypatch.setenv("PRE_COMMIT", "1")
    assert found(branch, "--staged") == expected


def test_reading_no_change_is_told_apart_from_a_pass(branch):
    said = branch.cli("check").err
    assert "Nothing was checked" in said and "--base" in said and "No findings" not in said
    branch.write({"app.py": "log(1)\n"})
    assert branch.cli("check").err == "No findings in 1 file not yet committed.\n"


def test_an_unreadable_rule_fails_all_but_a_commit_and_its_own_fix(repo):
    repo.commit(TYPO | rule_file("aaaa0003", "Be brief.", confidence="high"))
    repo.git("switch", "--quiet", "--create", "work")
    repo.write({"app.py": "x = 1\n"})
    repo.git("add", "--all")
    [path] = TYPO
    assert found(repo) == found(repo, "--base", "main") == [("unreadable", path, "error")]
    assert found(repo, "--staged", code=0) == [("unreadable", path, "warning")]
    repo.commit({path: TYPO[path].replace("blok", "block")})
    assert found(repo, "--base", "main", code=0) == [("unreadable", path, "warning")]


def test_personal_rules_are_checked_too(repo):
    repo.cli("capture", "--personal", "No breakpoints.", "--adds", "pdb", "--enforce", "block")
    repo.write({"app.py": "import pdb\n"})
    for flags in ([], ["--base", "main"]):
        assert "your personal rule" in repo.cli("check", *flags, code=1).out


def test_a_clean_merge_is_not_refused_for_the_other_sides_lines(repo):
    repo.git("branch", "work")
    repo.commit({"old.py": "print(1)\n"})
    repo.commit(PRINT)
    repo.git("config", "gitlearn.trust", "main")
    repo.git("switch", "--quiet", "work")
    repo.commit({"new.py": "x = 1\n"})
    repo.write({".git/hooks/pre-merge-commit": "#!/bin/sh\ngitlearn check --staged\n"})
    (repo.path / ".git/hooks/pre-merge-commit").chmod(0o755)
    assert "Nothing was checked" in repo.process("git", "merge", "--no-edit", "main").err


def test_a_shallow_clone_stops_rather_than_blame_the_wrong_side(team):
    team.land(PRINT | {"old.py": "print(1)\n"})
    ada = team.clone("ada")
    ada.git("switch", "--quiet", "--create", "work")
    ada.commit({"new.py": "print(2)\n"})
    ada.git("push", "--quiet", "origin", "work")
    ci = team.clone("ci", "--depth", "1", "--branch", "work")
    ci.git("config", "gitlearn.trust", "HEAD")
    assert "--unshallow" in ci.cli("check", code=1).err
    fetch = ("fetch", "--quiet", "--depth", "1", "origin", "+main:refs/remotes/origin/main")
    ci.git(*fetch)
    assert found(ci, "--base", "origin/main") == [("violation", "new.py", "error")]
    team.land({"old.py": "log(1)\n"})
    ci.git(*fetch)
    assert ci.json("check", "--base", "origin/main", code=1)["error"]["code"] == "missing-ref"


def test_a_name_that_is_not_utf8_is_read_and_printed(branch):
    try:
        branch.commit({os.fsdecode(b"men\xfc.py"): "print(1)\n"})
    except (OSError, UnicodeError):
        pytest.skip("this file system takes only Unicode names")
    for layout in ("text", "json", "github", "gitlab", "sarif", "markdown"):
        assert "men" in branch.cli("check", "--base", "main", "--format", layout, code=1).out


def test_lines_moved_into_a_rules_paths_are_new(repo):
    rule = rule_file("aaaa0001", "Use the logger.", paths="src/", adds="print(", enforce="block")
    repo.commit(rule | {"scripts/a.py": "print(1)\n"})
    repo.write({"scripts/a.py": None, "src/a.py": "print(1)\n"})
    assert found(repo) == [("violation", "src/a.py", "error")]
    repo.git("add", "--all")
    assert found(repo, "--staged") == [("violation", "src/a.py", "error")]


def test_in_ci_a_branch_rule_follows_the_branch_that_is_named(repo, monkeypatch):
    repo.commit(rule_file("aaaa0001", "No.", branch="release/*", adds="print(", enforce="block"))
    repo.git("switch", "--quiet", "--detach")
    repo.write({"app.py": "print(1)\n"})
    assert found(repo, code=0) == []
    monkeypatch.setenv("GITHUB_HEAD_REF", "release/2")
    assert found(repo) == [("violation", "app.py", "error")]
