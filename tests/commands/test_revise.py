"""Editing, retiring and looking."""

import pytest
from helpers import RULES, entry, fake_token


def test_an_edit_is_a_proposal_and_keeps_the_file_name(repo):
    id = repo.learn("Use uv.")
    file = repo.json("show", id)["file"]
    repo.cli("edit", id, "Use uv for every install.", "--path", "*.py")
    assert "every install" not in repo.cli("context").out
    repo.cli("accept", id)
    shown = repo.json("show", id)
    assert (shown["title"], shown["paths"], shown["file"]) == (
        "Use uv for every install",
        ["*.py"],
        file,
    )


def test_editing_a_pending_rule_amends_its_proposal(repo):
    id = repo.propose("Use uv.")
    repo.cli("edit", id, "--category", "warning")
    [item] = repo.json("review")
    assert (item["action"], item["learning"]["category"], len(repo.proposals())) == (
        "add",
        "warning",
        1,
    )


def test_edit_opens_gits_editor(repo):
    id = repo.learn("Use uv.", "--title", "Installs")
    repo.git("config", "core.editor", "sed -i.bak 's/Use uv/Use pixi/'")
    repo.cli("edit", id, "--accept")
    assert repo.json("show", id)["body"] == "Use pixi."


def test_an_emptied_unchanged_or_broken_edit_proposes_nothing(repo, monkeypatch):
    id = repo.learn("Use uv.")
    for editor, code, message in [
        (": >", 0, "cancelled"),
        ("true", 1, "unchanged"),
        ("false", 1, "failed"),
        (f"echo {fake_token()} >>", 1, "GitHub token"),
        ("echo '### [tip] Second' >>", 1, "Your text is in"),
    ]:
        monkeypatch.setenv("GIT_EDITOR", editor)
        assert message in repo.cli("edit", id, code=code).err
    assert "Second" in repo.read(".git/GITLEARN_EDIT.md")
    assert repo.proposals() == []


def test_retire_mutes_at_once_and_rejecting_it_unmutes(repo):
    id = repo.learn(RULES[0], "--tier", "core")
    repo.cli("retire", id)
    repo.cli("retire", id)
    context = repo.json("context")
    assert (context["text"], context["omitted"]) == (
        "",
        [{"reason": "muted", "count": 1, "ids": [id]}],
    )
    repo.cli("reject", id)
    assert RULES[0] in repo.cli("context").out


def test_show_tells_every_commit_through_edits_moves_and_retirement(repo):
    id = repo.propose(RULES[0], "--run", "r1")
    assert [step["action"] for step in repo.json("show", id)["history"]] == ["propose add"]
    commits = [
        repo.json("accept", id)["commit"],
        repo.json("edit", id, "--tier", "core", "--accept")["commit"],
    ]
    repo.learn(RULES[1])
    repo.git("mv", repo.json("show", id)["file"], ".gitlearn/learnings/time.md")
    commits += [repo.commit(), repo.json("retire", id, "--accept")["commit"]]

    shown = repo.json("show", id)
    assert [(step["commit"], step["action"]) for step in shown["history"]] == list(
        zip(commits, ["add", "edit", "move", "remove"], strict=True)
    )
    assert (shown["status"], shown["run"], shown["author"]) == ("retired", "r1", "Ada")
    assert "run r1" in repo.cli("show", id).out
    assert not (repo.path / ".gitlearn/learnings/time.md").exists()


def test_list_leaves_out_inactive_entries_and_applied_adds_up(repo):
    repo.commit(
        {
            "w.learnings.md": entry("aaaa0001", RULES[0], applied=4)
            + entry("aaaa0002", RULES[1], state="graduated")
        }
    )
    repo.cli("context", "--agent", "w")
    assert repo.ids() == ["aaaa0001"]
    assert repo.json("show", "aaaa0001")["usage"]["applied"] == 5
    assert repo.json("show", "aaaa0002")["status"] == "graduated"
    assert repo.json("show", "aaaa", code=1)["error"]["code"] == "ambiguous-id"


def test_status_counts_and_points_to_the_next_step(repo):
    repo.learn(RULES[0], "--tier", "core")
    repo.propose(RULES[1])
    repo.propose(RULES[2], "--no-commit")
    status = repo.json("status")
    assert [status[key] for key in ("workflow", "core", "patterns", "pending", "uncommitted")] == [
        "local",
        1,
        0,
        1,
        1,
    ]
    assert "gitlearn review" in repo.cli("status").err


@pytest.mark.parametrize("spelling", ["{0}", "{0:.5}", "[{0}]", "{0},{0}", "0123abcd"])
def test_a_second_id_is_not_taken_for_the_new_text(repo, spelling):
    first, second = repo.learn(RULES[0]), repo.learn(RULES[1])
    before = repo.state()
    refused = repo.cli("edit", first, spelling.format(second), "--tier", "core", "--accept", code=2)
    assert "one rule at a time" in refused.err
    assert repo.state() == before and repo.proposals() == []


def test_a_rule_retired_after_an_undone_graduation_shows_as_retired(repo):
    id = repo.learn(RULES[0])
    repo.cli("graduate", id)
    repo.git("checkout", "--", ".")
    repo.write({"AGENTS.md": None})
    repo.cli("retire", id, "--reason", "We store local time now", "--accept")
    shown = repo.json("show", id)
    assert (shown["status"], shown["evidence"]) == ("retired", "We store local time now")
