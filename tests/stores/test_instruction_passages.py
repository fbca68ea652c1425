import os
from unittest import mock

import pytest

from gitlearn.core import scopes
from gitlearn.stores.learnings import instructions
from gitlearn.stores.workspace import within


def read(repo, paths, commit="HEAD", notes=None):
    commit = repo.git("rev-parse", commit).strip()
    found = within(str(repo.path), lambda ws: instructions.at(ws, commit), print)
    if notes is not None:
        notes += found.unread.values()
    files = scopes.Paths(paths)
    about = [each for each in found.passages if not each.paths or files.any_within(each.paths)]
    return [(each.id, each.text, each.paths) for each in about]


def link(repo, name, target):
    (repo.path / name).parent.mkdir(parents=True, exist_ok=True)
    os.symlink(target, repo.path / name)


def test_passages_come_from_the_commit_for_the_changed_paths(repo):
    repo.commit(
        {
            "CLAUDE.md": "@docs/style.md\n\n## Never\n\n- Push to main\n",
            "docs/style.md": "- Sort imports.\n",
            "api/AGENTS.md": "- Version every route.\n",
            "web/AGENTS.md": "- Use rem units.\n",
            "docs/gemini.md": "- Always set your region.\n",
            "CLAUDE.local.md": "- Call me Al.\n",
        }
    )
    repo.commit({"docs/style.md": "- Never sort imports.\n"})
    repo.write({"CLAUDE.md": "- Push to main\n"})

    assert read(repo, ["api/a.py"], "HEAD~") == [
        ("CLAUDE.md:5", "Never: Push to main", []),
        ("api/AGENTS.md:1", "Version every route.", ["api/**"]),
        ("docs/style.md:1", "Sort imports.", []),
    ]
    assert read(repo, [])[-1] == ("docs/style.md:1", "Never sort imports.", [])


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
def test_links_lead_to_one_real_file_which_holds_wherever_they_do(repo):
    repo.write({"docs/node.md": "- Use pnpm.\n", "common/go.md": "- Wrap errors.\n"})
    link(repo, "api/AGENTS.md", "../docs/node.md")
    link(repo, "web/AGENTS.md", "../docs/node.md")
    link(repo, ".claude/rules", "../common")
    link(repo, "CLAUDE.md", "../elsewhere.md")
    link(repo, "GEMINI.md", "GEMINI.md")
    repo.commit()
    notes = []

    assert read(repo, ["web/a.ts"], notes=notes) == [
        ("docs/node.md:1", "Use pnpm.", ["api/**", "web/**"]),
        ("common/go.md:1", "Wrap errors.", []),
    ]
    assert notes == ["CLAUDE.md is a link that leads outside the repository."]


def test_a_file_that_cannot_be_read_hides_no_other(repo):
    repo.commit({"AGENTS.md": "- Café\n".encode("latin-1"), "CLAUDE.md": "\ufeff- Use uv.\r\n"})
    notes = []

    assert read(repo, [], notes=notes) == [("CLAUDE.md:1", "Use uv.", [])]
    assert "AGENTS.md is not UTF-8" in notes[0]


def test_files_are_parsed_again_only_when_they_change(repo):
    repo.commit({"AGENTS.md": "@later.md\n\n- Use uv.\n"})
    first = read(repo, [])
    repo.commit({"app.py": ""})
    with mock.patch.object(instructions, "read", side_effect=AssertionError):
        assert read(repo, []) == first

    repo.commit({"later.md": "- Pin versions.\n"})

    assert read(repo, []) == [*first, ("later.md:1", "Pin versions.", [])]
