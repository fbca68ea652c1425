"""A second `import` brings the rules up to date with their file."""

import pytest
from helpers import rule_file

from gitlearn.adapters.rulefiles.matching import mark

HTTP = "- For HTTP calls use httpx, not requests.\n"
CARD = "- Never log a card number.\n"


@pytest.fixture
def imported(repo):
    repo.commit({"AGENTS.md": HTTP + CARD})
    repo.http, repo.card = repo.json("import", "--accept")["accepted"]
    repo.cli("edit", repo.http, "--adds", "import requests", "--enforce", "block", "--accept")
    return repo


def is_settled(repo):
    return not (repo.json("import")["proposed"] or repo.json("status")["warnings"])


@pytest.mark.parametrize(
    ("line", "adds"),
    [
        ("For HTTP calls, always use `httpx`, never `requests`.", ["import requests"]),
        ("For HTTP calls use httpx, not requests or urllib.", ["import requests"]),
        ("For HTTP calls use requests, not httpx.", []),
        ("For HTTP calls use httpx, not requests, except in scripts.", []),
    ],
)
def test_an_edit_keeps_its_trigger_only_while_the_line_still_forbids(imported, line, adds):
    imported.commit({"AGENTS.md": f"- {line}\n{CARD}"})

    result = imported.cli("import", "--accept", "--json")

    [rule] = result.json["proposed"]
    assert (rule["id"], rule["body"], rule["adds"]) == (imported.http, line, adds)
    assert rule["enforce"] == ("block" if adds else None)
    assert ("is no longer enforced" in result.err) == (not adds)
    assert is_settled(imported)


def test_a_line_in_quite_other_words_retires_the_old_rule(imported):
    imported.commit({"AGENTS.md": HTTP + "- Mask payment details everywhere.\n"})

    result = imported.json("import")
    assert (result["removed"], len(result["proposed"])) == ([imported.card], 2)
    assert imported.json("import")["proposed"] == []

    imported.cli("accept", "--all")
    assert imported.card not in imported.ids("list") and is_settled(imported)


def test_moving_lines_proposes_nothing(imported):
    imported.commit({"AGENTS.md": f"Some words.\n\n{CARD}\n{HTTP}"})
    assert is_settled(imported)


def test_a_deleted_file_retires_its_rules_unless_they_are_kept(imported):
    imported.commit({"AGENTS.md": None})
    assert len(imported.json("import")["removed"]) == 2
    imported.cli("reject", "--all")
    assert "`gitlearn import --keep`" in imported.cli("import", code=1).err

    imported.cli("import", "--keep", "--accept")

    assert imported.json("status")["warnings"] == []
    assert "card number" in imported.cli("context", "log the card number").out


def test_naming_one_file_leaves_the_rules_of_another(imported):
    imported.commit({"AGENTS.md": HTTP, "api/AGENTS.md": "- Version every route.\n"})
    assert imported.json("import", "api/AGENTS.md")["removed"] == []


@pytest.mark.parametrize("name", ["LEARNINGS.md", "docs/style.md", "CLAUDE.md"])
def test_a_file_that_is_no_source_may_be_deleted_afterwards(repo, name):
    repo.commit({".gitignore": "/CLAUDE.md\n"})
    repo.write({name: CARD})
    repo.cli("import", name, "--accept")

    repo.write({name: None})

    assert repo.json("status")["warnings"] == [] and repo.findings() == []


def test_another_repositorys_file_is_not_taken_for_this_ones(repo, tmp_path):
    (tmp_path / "AGENTS.md").write_text(CARD)
    repo.commit({"AGENTS.md": HTTP})

    repo.cli("import", tmp_path / "AGENTS.md", "--accept")

    assert repo.json("status")["warnings"] == [] and repo.json("import")["removed"] == []


def test_a_new_scope_withholds_the_rule_until_it_is_imported(repo):
    text = "---\npaths: {}/**\n---\n" + CARD
    repo.commit({".claude/rules/a.md": text.format("api"), "api/a": "", "web/a": ""})
    [id] = repo.json("import", "--accept")["accepted"]
    repo.commit({".claude/rules/a.md": text.format("web")})
    assert id in repo.json("status")["warnings"][0]

    [rule] = repo.json("import", "--accept")["proposed"]

    assert (rule["id"], rule["paths"]) == (id, ["web/**"]) and is_settled(repo)


def test_steps_that_an_older_version_imported_apart_are_left_as_they_are(repo):
    files = {"AGENTS.md": "## Deploying\n\n1. Stop the workers.\n2. Run the migrations.\n"}
    for n, step in enumerate(["Stop the workers.", "Run the migrations."]):
        text = f"Deploying: {step}"
        files |= rule_file(f"aaaa000{n}", text, ref=f"AGENTS.md#L{n + 3}", of=mark(text))
    repo.commit(files)

    assert is_settled(repo)


def test_a_branch_that_is_older_than_a_rule_does_not_retire_it(team):
    team.land({"AGENTS.md": HTTP})
    ada = team.clone("ada")
    keys = {"ref": "AGENTS.md#L2", "of": mark(CARD[2:])}
    team.land({"AGENTS.md": HTTP + CARD} | rule_file("aaaa1111", CARD[2:-1], **keys))
    ada.git("fetch", "--quiet")

    assert ada.json("import")["removed"] == []


def test_a_file_that_cannot_be_read_is_skipped_and_takes_nothing_back(imported):
    imported.commit({"AGENTS.md": "- Café\n".encode("latin-1"), "CLAUDE.md": "- Use UTC.\n"})

    result = imported.json("import")

    assert [rule["body"] for rule in result["proposed"]] == ["Use UTC."]
    assert [each["reason"] for each in result["skipped"]] == ["encoding"]


def test_an_ignored_file_is_named_and_not_read(imported):
    imported.write({".gitignore": "CLAUDE.md\n", "CLAUDE.md": "- Call me Al.\n"})

    result = imported.cli("import", "--json")

    assert result.json["proposed"] == [] and "`gitlearn import CLAUDE.md`" in result.err


@pytest.mark.parametrize(("file", "scope"), [("src/A.cs", "*.cs"), ("A.cs", "/*.cs")])
def test_a_bare_glob_reaches_the_files_that_there_are(repo, file, scope):
    repo.commit({".cursor/rules/a.mdc": "---\nglobs: *.cs\n---\n- Seal classes.\n", file: ""})

    [rule] = repo.json("import", "--accept")["proposed"]

    assert rule["paths"] == [scope] and is_settled(repo)
