"""A reviewer's edit, a teammate's rule and a shared rule's source all survive."""

import shutil

import pytest
from helpers import RULES, Repo, entry, rule_file


def edit_list(repo, monkeypatch, *scripts, code=0):
    expressions = " ".join(f"-e '{script}'" for script in scripts)
    monkeypatch.setenv("GIT_EDITOR", f"sed -i.bak {expressions}")
    return repo.cli("review", "--edit", code=code)


@pytest.mark.parametrize(("verb", "status"), [("keep", "accepted"), ("skip", "pending")])
def test_a_rewording_in_the_list_is_taken(repo, monkeypatch, verb, status):
    id = repo.propose("Indent YAML with tabs.", "--path", "*.md")
    edit_list(repo, monkeypatch, "s/tabs/spaces/", f"s/^skip /{verb} /")
    shown = repo.json("show", id)
    assert (shown["body"], shown["paths"]) == ("Indent YAML with spaces.", ["*.md"])
    assert shown["status"] == status and "tabs" not in shown["file"] + shown["title"]


@pytest.mark.parametrize(
    ("text", "script", "why"),
    [
        ("Indent with tabs:\n\n- YAML\n- JSON", "s/tabs/spaces/", "too long to reword"),
        ("Indent with tabs.", "s/md]/py]/", "in brackets"),
    ],
)
def test_an_edit_that_cannot_be_taken_reopens_the_list(repo, monkeypatch, text, script, why):
    repo.propose(text, "--path", "*.md")
    assert why in edit_list(repo, monkeypatch, script, "s/^skip /keep /", code=1).err
    assert repo.ids() == []


def test_an_unfinished_list_keeps_its_rewordings_unless_the_proposal_has_changed(repo, monkeypatch):
    first, second = repo.propose("Indent YAML with tabs."), repo.propose("Invoices use tabs.")
    edit_list(repo, monkeypatch, "s/tabs/spaces/", "s/^skip /kepe /", code=1)
    repo.cli("edit", second, "Invoices round to even.")
    edit_list(repo, monkeypatch, "s/^kepe /keep /")
    bodies = {rule["id"]: rule["body"] for rule in repo.json("list")}
    assert bodies == {first: "Indent YAML with spaces.", second: "Invoices round to even."}


@pytest.mark.parametrize("failure", ["exit 1", "exit 127"])
def test_a_merge_driver_that_cannot_run_leaves_markers(repo, failure):
    repo.cli("install", "merge-driver")
    driver = repo.git("config", "merge.gitlearn.driver").partition(" merge-driver ")[2]
    repo.git("config", "merge.gitlearn.driver", f"sh -c '{failure}' {driver}")
    base = entry("base", RULES[0])
    repo.commit({"bot.learnings.md": base})
    repo.git("switch", "-qc", "other")
    repo.commit({"bot.learnings.md": base + entry("theirs", RULES[1])})
    repo.git("switch", "-q", "main")
    repo.commit({"bot.learnings.md": base + entry("ours", RULES[2])})
    repo.git("merge", "other", code=1)
    merged = repo.read("bot.learnings.md")
    assert "<<<<<<< " in merged and RULES[1] in merged and RULES[2] in merged


def test_shared_rules_are_not_accepted_without_their_pin_and_a_settled_pin_goes(repo, tmp_path):
    source = Repo.create(tmp_path / "source")
    source.commit(rule_file("utc", RULES[0]))
    pins = repo.path / ".git/gitlearn/pins"
    repo.cli("shared", "add", "acme", source.path)
    shutil.rmtree(pins)
    assert "gitlearn shared" in repo.cli("accept", "--all", code=1).err and repo.ids() == []

    repo.cli("shared", "add", "acme", source.path)
    repo.cli("accept", "utc")
    assert "acme" in repo.read(".gitlearn/shared.yaml")
    assert (repo.proposals(), list(pins.iterdir())) == ([], [])


def test_the_library_edits_a_scope_by_path(repo):
    id = repo.learn(RULES[0])
    repo.store.edit(id, path="*.md", accept=True)
    assert repo.store.show(id).paths == ["*.md"]
