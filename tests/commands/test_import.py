import pytest
from helpers import RULES, entry, fake_token
from sessions import bodies, reasons

AGENTS = """\
# Project

This is a billing service.

## Database access

- Never query the replica for balances.
  - It lags by up to a minute.
- Keep migrations reversible.

## Release checklist for every published package

- Sign the tag with the team key.
- Mention breaking changes first.
"""
AGENTUSE = """\
# Learnings for writer

### [warning] Cite sources
<!-- id:k3x9a1 | confidence:0.92 | applied:4 | src:approval | 2026-01-05 -->
Cite a source for each figure.

### [tip] Old advice
<!-- id:m2p7b4 | confidence:0.90 | applied:0 | state:retired | 2026-01-06 -->
Open with a joke.
"""
OTHERS = {
    ".cursor/rules/python.mdc": "---\nglobs: src/**/*.py\n---\n- Annotate every function.\n",
    "LEARNINGS.md": "# Learnings\n\n## 2026-01-05: Flaky clock\n\nFreeze time in tests.\n",
    "testing.jsonl": '{"type": "convention", "content": "Tests use real files."}\n',
}


def test_a_rule_file_gives_an_entry_a_bullet_and_stays_untouched(repo):
    repo.commit({"AGENTS.md": AGENTS})
    before = repo.state()

    result = repo.cli("import", "AGENTS.md", "--json")

    first, *rest = result.json["proposed"]
    assert first["body"].startswith("Database access: Never query") and "lags" in first["body"]
    assert (first["source"], first["ref"], len(rest)) == ("manual", "AGENTS.md#L7", 3)
    assert [each["message"][:12] for each in result.json["skipped"]] == ["AGENTS.md:3:"]
    assert "Keep the files as they are" in result.err
    assert repo.state() == before


def test_siblings_under_a_long_heading_get_titles_of_their_own(repo):
    repo.write({"AGENTS.md": AGENTS})

    result = repo.json("import", "AGENTS.md", "--section", "release checklist")

    titles = [learning["title"] for learning in result["proposed"]]
    assert titles == ["Sign the tag with the team key", "Mention breaking changes first"]


def test_each_file_is_one_proposal_and_scopes_are_kept(repo):
    repo.write(OTHERS)

    result = repo.json("import", *OTHERS)

    assert len(result["proposals"]) == len(repo.proposals()) == 3
    assert [learning["paths"] for learning in result["proposed"]] == [["src/**/*.py"], [], []]


@pytest.mark.parametrize("verdict", [["status"], ["accept", "--all"], ["reject"]], ids=str)
def test_importing_twice_adds_nothing(repo, verdict):
    repo.commit({"AGENTS.md": AGENTS})
    ids = [learning["id"] for learning in repo.json("import", "AGENTS.md")["proposed"]]
    repo.cli(*verdict, *(ids if verdict == ["reject"] else []))

    assert repo.json("import", "AGENTS.md")["proposed"] == []


def test_agentuse_entries_keep_ids_sources_and_counts(repo, tmp_path):
    outside = tmp_path / "writer.learnings.md"
    outside.write_text(AGENTUSE)

    result = repo.json("import", outside, "--agent", "writer", "--accept")

    shown = repo.json("show", "k3x9a1")
    assert (shown["source"], shown["confidence"], shown["usage"]["applied"]) == (
        "approval",
        0.92,
        4,
    )
    assert shown["ref"] == "writer.learnings.md#L3"
    assert "retired" in result["skipped"][0]["message"]
    assert repo.json("import", outside, "--agent", "writer")["proposed"] == []


def test_a_file_that_is_itself_a_collection_is_pointed_out(repo):
    repo.write({"writer.learnings.md": AGENTUSE})

    assert "delete it once" in repo.cli("import", "writer.learnings.md").err


def test_imports_are_never_capped(repo):
    entries = [entry(f"a{number}", rule, src="auto") for number, rule in enumerate(RULES)]
    repo.write({"old.md": "\n".join(entries)})

    assert len(repo.json("import", "old.md")["proposed"]) == len(RULES)


@pytest.mark.parametrize("text", [AGENTS, AGENTUSE], ids=["rules", "agentuse"])
def test_a_file_saved_on_windows_gives_the_same_entries(repo, text):
    repo.write({"a/rules.md": text, "b/rules.md": "\ufeff" + text.replace("\n", "\r\n")})

    clean, saved = (repo.json("import", f"{folder}/rules.md", "--dry-run") for folder in "ab")

    assert bodies(saved) == bodies(clean) != []


def test_no_break_spaces_hide_no_bullet_and_no_scope(repo):
    text = "---\nglobs: src/**\n---\n- Annotate every function.\n- Sort imports.\n"
    repo.write({"python.mdc": text.replace(" ", "\xa0")})

    proposed = repo.json("import", "python.mdc")["proposed"]

    assert [(each["body"].split()[0], each["paths"]) for each in proposed] == [
        ("Annotate", ["src/**"]),
        ("Sort", ["src/**"]),
    ]


def test_a_file_with_no_rules_says_so(repo):
    repo.write({"CLAUDE.md": "@AGENTS.md\n"})

    assert "CLAUDE.md: no rules here." in repo.cli("import", "CLAUDE.md").err


def test_a_rule_that_holds_a_secret_is_left_out(repo):
    repo.write({"rules.md": f"- Log in with {fake_token()}.\n- Quote shell variables.\n"})

    result = repo.cli("import", "rules.md", "--json")

    assert (bodies(result.json), reasons(result.json)) == (["Quote shell variables."], ["secret"])
    assert fake_token() not in result.out + result.err


@pytest.mark.parametrize("bad", ["missing.md", "latin.md"])
def test_one_bad_file_leaves_nothing_half_done(repo, bad):
    repo.write({"AGENTS.md": AGENTS, "latin.md": "- Café\n".encode("latin-1")})

    result = repo.cli("import", "AGENTS.md", bad, code=1)

    assert result.err.startswith("error: ") and bad in result.err
    assert repo.proposals() == []


def test_a_file_that_several_bring_in_holds_wherever_they_do(repo):
    files = {f"{folder}/CLAUDE.md": "@../docs/style.md\n" for folder in ("api", "web")}
    repo.commit(files | {"docs/style.md": "- Never abbreviate names\n"})
    [rule] = repo.json("import")["proposed"]
    assert sorted(rule["paths"]) == ["api/**", "web/**"]


def test_a_rule_that_another_folder_now_has_too_is_rescoped_once(repo):
    repo.commit({"web/AGENTS.md": "- Never abbreviate names\n"})
    repo.cli("import", "--accept")
    repo.commit({"api/AGENTS.md": "- Never abbreviate names\n"})
    [rule] = repo.json("import")["proposed"]
    assert sorted(rule["paths"]) == ["api/**", "web/**"]
    repo.cli("reject", "--all")
    assert repo.json("import")["proposed"] == []


def test_very_many_files_make_one_proposal(repo):
    repo.commit({f".cursor/rules/{n}.mdc": f"- Restart service s{n} nightly\n" for n in range(25)})
    result = repo.json("import")
    assert (len(result["proposals"]), len(result["proposed"])) == (1, 25)


def test_a_lead_in_that_ends_in_its_verb_keeps_its_code(repo):
    repo.write(
        {"AGENTS.md": "Before committing, run:\n\n```\nmake lint\n```\n\nFormat:\n\n```\nx\n```\n"}
    )
    [rule] = repo.json("import")["proposed"]
    assert rule["body"].startswith("Before committing, run:") and "make lint" in rule["body"]


@pytest.mark.parametrize("accepted", [False, True])
def test_a_line_reworded_before_review_replaces_what_is_pending(repo, accepted):
    for size in (40, 50, 80):
        repo.write({"AGENTS.md": f"- Always keep functions under {size} lines.\n"})
        repo.cli("import", *["--accept"] * (accepted and size == 40))
    [item] = repo.json("review", "--list")
    assert "80" in item["learning"]["body"] and item["action"] == ("edit" if accepted else "add")
    repo.write({"AGENTS.md": "- Never push to main.\n"})
    repo.cli("import")
    assert item["id"] in repo.ids("review")


@pytest.mark.parametrize("edited", [False, True])
def test_an_import_says_when_it_would_replace_a_rewording_made_here(repo, edited):
    repo.write({"AGENTS.md": "- Never log customer email addresses.\n"})
    [id] = repo.json("import", "--accept")["accepted"]
    if edited:
        repo.cli("edit", id, "Never log customer email addresses or phones.", "--accept")
    repo.write({"AGENTS.md": "- Never log any customer email addresses.\n"})
    assert ("reworded both here and in AGENTS.md" in repo.cli("import").err) == edited


@pytest.mark.parametrize("flags", [[], ["--accept"]])
def test_a_like_rule_in_another_section_is_no_rewording(repo, flags):
    text = "## {0}\n- Always run the {0} tests before committing.\n"
    repo.write({"AGENTS.md": text.format("backend") + text.format("frontend")})
    repo.cli("import", "AGENTS.md", "--section", "backend", *flags)
    result = repo.cli("import", "AGENTS.md", "--section", "frontend", "--json")
    assert "Withdrew" not in result.err and result.json["edited"] == []


def test_a_pending_import_that_a_reviewer_has_amended_is_not_withdrawn(repo):
    repo.write({"AGENTS.md": "- Always keep functions under 50 lines.\n"})
    [rule] = repo.json("import")["proposed"]
    repo.cli("edit", rule["id"], "Always keep functions under 50 lines or so.")
    repo.write({"AGENTS.md": "- Always keep functions under 80 lines.\n"})
    repo.cli("import")
    assert rule["id"] in repo.ids("review")
