"""What a teammate, a reviewer and someone who upgrades are told about AGENTS.md's rules."""

import re

import pytest
from sessions import Agent

PIP = "- Use uv, never pip.\n"
AGENTS = f"# Guide\n\n{PIP}- Never call `eval()`.\n- Store money as integer cents.\n"


@pytest.fixture
def project(repo):
    repo.commit({"AGENTS.md": AGENTS, "CLAUDE.md": "@AGENTS.md\n"})
    return repo


@pytest.fixture
def enforcing(project):
    project.cli("init", "--yes")
    project.commit()
    [project.pip] = [rule["id"] for rule in project.json("list") if "pip" in rule["body"]]
    return project


def drop_the_line(repo):
    repo.commit({"AGENTS.md": AGENTS.replace(PIP, "")})


@pytest.mark.parametrize("as_in_0_2", [False, True])
def test_init_enforces_lines_that_were_imported_earlier(project, as_in_0_2):
    project.cli("import", "--accept")
    if as_in_0_2:
        for file in (project.path / ".gitlearn/learnings").iterdir():
            file.write_text(re.sub(r" \| link:\w+", "", file.read_text()))
        project.commit()
    ids = sorted(project.ids())

    said = project.cli("init", "--yes").err
    assert "2 lines can be enforced" in said and "refused, citing AGENTS.md:3" in said
    assert "Nothing to change" in project.cli("init", "--yes").err
    project.commit()
    assert sorted(project.ids()) == ids and project.findings() == []
    assert "AGENTS.md:3" in Agent(project).run("pip install x").refusal


def test_init_does_not_bring_back_a_block_that_was_lifted(enforcing):
    enforcing.cli("edit", enforcing.pip, "--enforce", "none", "--accept")
    assert "Nothing to change" in enforcing.cli("init", "--yes").err


def test_a_teammate_with_nothing_to_commit_is_not_told_to(enforcing):
    (enforcing.path / ".claude/settings.local.json").unlink()
    enforcing.git("config", "--remove-section", "merge.gitlearn")
    assert enforcing.cli("init", "--yes").err.splitlines()[-1].startswith("Next: Work as usual")


def test_a_reviewer_sees_that_deleting_a_line_removes_its_rule(enforcing):
    enforcing.git("switch", "-c", "drop")
    drop_the_line(enforcing)
    table = enforcing.cli("review", "HEAD", "--base", "main", "--format", "markdown").out
    assert f"**Removed** {enforcing.pip}" in table and "no longer says it" in table
    assert "eval" not in table

    enforcing.git("switch", "-c", "later")
    enforcing.commit({"app.py": ""})
    assert enforcing.json("review", "HEAD", "--base", "drop") == []


def test_list_and_show_say_that_a_rule_has_stopped(enforcing):
    drop_the_line(enforcing)
    for command in (["list"], ["show", enforcing.pip]):
        assert "no longer given or enforced" in enforcing.cli(*command).err


@pytest.mark.parametrize("flags", [[], ["--keep"]])
def test_repairing_a_rule_does_not_import_the_whole_file(enforcing, flags):
    drop_the_line(enforcing)
    enforcing.cli("import", *flags)
    assert [item["id"] for item in enforcing.json("review")] == [enforcing.pip]
    assert "integer cents" in enforcing.cli("import", *flags).out


def test_a_base_that_only_the_remote_has_needs_no_prefix(enforcing):
    enforcing.git("update-ref", "refs/remotes/origin/main", "HEAD")
    enforcing.git("branch", "-m", "feature")
    enforcing.commit({"app.py": "eval(text)\n"})
    assert "app.py:1" in enforcing.cli("check", "--base", "main", code=1).out


def test_someone_who_declined_a_model_is_told_how_to_choose_one(enforcing):
    enforcing.git("config", "gitlearn.model", "none")
    Agent(enforcing).run("pip install x")
    assert "git config gitlearn.model host" in enforcing.cli("status").out


def test_pre_commit_shows_that_a_commit_ends_a_rule(enforcing):
    enforcing.cli("install", "pre-commit")
    enforcing.commit()
    enforcing.write({"AGENTS.md": AGENTS.replace(PIP, "")})
    enforcing.git("add", "AGENTS.md")
    assert "AGENTS.md no longer says it" in enforcing.process("pre-commit", "run").out


def test_pr_says_how_to_name_a_forge_that_it_does_not_know(team):
    ada = team.clone("ada")
    ada.cli("capture", "Prefer tabs.")
    assert "git config gitlearn.forge" in ada.cli("pr").err
