"""`export` and `graduate` add only what a file lacks, and end no enforcement."""

from helpers import rule_file

AGENTS = "## Data\n\n- Never query the replica.\n"
FLAGS = "Name feature flags after their ticket."


def test_a_file_is_not_given_what_it_or_a_nested_one_holds(repo):
    repo.commit({"AGENTS.md": AGENTS, "api/AGENTS.md": "- Version every route.\n"})
    repo.commit({".cursorrules": "- Sort imports.\n"})
    repo.cli("import", "--accept")
    repo.commit({"AGENTS.md": AGENTS + "- Use UTC.\n"} | rule_file("aaaa1111", "Use UTC!"))
    repo.learn(FLAGS)

    repo.cli("export", "agents-md")

    text = repo.read("AGENTS.md")
    counts = [text.count(word) for word in ("replica", "UTC", "route", "Sort imports", FLAGS)]
    assert counts == [1, 1, 0, 1, 1]
    assert repo.json("export", "--check")["changes"] == []


def test_a_line_that_was_just_deleted_does_not_come_back(repo):
    repo.commit({"AGENTS.md": AGENTS})
    repo.cli("import", "--accept")
    repo.write({"AGENTS.md": "# Shop\n"})

    repo.cli("export", "agents-md")

    assert repo.read("AGENTS.md") == "# Shop\n"


def test_each_tool_is_given_what_it_does_not_load(repo):
    repo.commit({"AGENTS.md": AGENTS, "CLAUDE.md": "- Sort imports.\n"})
    replica, imports = repo.json("import", "--accept")["accepted"]

    def exported():
        return [e["path"] for e in repo.json("export", "claude", "cursor", "--dry-run")["changes"]]

    for_cursor = f".cursor/rules/gitlearn/{imports}.mdc"
    assert exported() == [f".claude/rules/gitlearn/{replica}.md", for_cursor]
    repo.commit({"CLAUDE.md": "@AGENTS.md\n\n- Sort imports.\n"})
    assert exported() == [for_cursor]


def test_the_block_stays_within_what_codex_reads(repo):
    files = {"AGENTS.md": "# Shop\n", "api/AGENTS.md": "Some prose.\n" * 800}
    for n in range(30):
        files |= rule_file(
            f"aaaa00{n:02}", f"Keep table{n} sorted. " + "It is read at night. " * 50
        )
    repo.commit(files | rule_file("zzzz0000", "Use UTC. " + "It is simple. " * 90, tier="core"))

    result = repo.cli("export", "agents-md")

    text = repo.read("AGENTS.md")
    assert 31_000 < len(text) + len(files["api/AGENTS.md"]) <= 32 * 1024 and "Use UTC" in text
    assert f"{30 - text.count('[aaaa00')} rules did not fit" in result.err
    assert repo.json("export", "--check")["changes"] == []

    repo.write({".codex/config.toml": "project_doc_max_bytes = 131_072\n"})
    repo.cli("export")
    assert repo.read("AGENTS.md").count("[aaaa00") == 30


def test_graduating_an_imported_rule_leaves_its_file_alone(repo):
    repo.commit({"api/AGENTS.md": AGENTS})
    [id] = repo.json("import", "--accept")["accepted"]

    assert repo.json("graduate", id)["to"] == "api/AGENTS.md"

    assert repo.read("api/AGENTS.md") == AGENTS and not (repo.path / "AGENTS.md").exists()


def test_an_enforced_rule_is_not_moved_to_where_nothing_would_enforce_it(repo):
    id = repo.learn("Add packages with uv.", "--command", "pip install", "--enforce", "block")
    before = repo.state()

    assert "would end that" in repo.cli("graduate", id, "--to", "docs/notes.md", code=1).err
    assert repo.state() == before
