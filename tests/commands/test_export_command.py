import pytest
from helpers import rule_file
from sessions import bodies, person, session

TARGETS = ("claude", "cursor", "copilot", "agents-md")
CURSOR = ".cursor/rules/gitlearn"
RULE = "We never deploy on Fridays."


@pytest.fixture
def exported(repo):
    repo.commit(
        {"AGENTS.md": "# Ours\r\n\r\nBe kind.\r\n"}
        | rule_file("aaaa1111", RULE)
        | rule_file("bbbb2222", "Annotate functions.", paths="*.py")
    )
    repo.cli("export", *TARGETS)
    repo.commit()
    return repo


def test_each_tool_gets_its_own_format_and_scope(exported):
    copilot = exported.read(".github/instructions/gitlearn/bbbb2222.instructions.md")

    assert '  - "**/*.py"' in exported.read(".claude/rules/gitlearn/bbbb2222.md")
    assert "globs: **/*.py" in exported.read(f"{CURSOR}/bbbb2222.mdc")
    assert 'applyTo: "**/*.py' in copilot
    assert exported.read("AGENTS.md").startswith("# Ours\r\n\r\nBe kind.\r\n")
    assert RULE in exported.read("AGENTS.md")


def test_only_trusted_rules_are_exported(exported):
    exported.propose("Quote shell variables.")
    exported.write(rule_file("cccc3333", "Use UTC."))

    assert exported.json("export", "--check")["changes"] == []


def test_check_fails_on_a_stale_export_and_a_refresh_removes_only_ours(exported):
    exported.commit({".gitlearn/learnings/aaaa1111.md": None, f"{CURSOR}/mine.mdc": "Mine\n"})
    before = exported.state()

    check = exported.cli("export", "--check", code=1)
    assert f"Would delete {CURSOR}/aaaa1111.mdc" in check.out and exported.state() == before

    exported.cli("export")
    names = sorted(path.name for path in (exported.path / CURSOR).iterdir())
    assert names == ["bbbb2222.mdc", "mine.mdc"] and RULE not in exported.read("AGENTS.md")


def test_a_windows_checkout_is_up_to_date(exported):
    path = f"{CURSOR}/aaaa1111.mdc"
    exported.write({path: exported.read(path).replace("\n", "\r\n")})

    assert exported.json("export", "--check")["changes"] == []


def test_with_nothing_exported_yet_a_target_is_needed(repo):
    assert "agents-md" in repo.cli("export", code=2).err


def test_exports_are_never_relearned(exported):
    exported.commit({".gitlearn/learnings/aaaa1111.md": None})
    files = ["AGENTS.md", f"{CURSOR}/aaaa1111.mdc", ".claude/rules/gitlearn/aaaa1111.md"]
    pasted = session(*(person(exported.read(file)) for file in files))

    imported = exported.json("import", *files)
    captured = exported.json("capture", "--transcript", "-", input=pasted)

    assert bodies(imported) == ["Ours: Be kind."]
    assert captured["proposed"] + captured["skipped"] == []


def test_parallel_pull_requests_leave_exports_alone_and_merge(team):
    team.land(rule_file("aaaa1111", RULE))
    team.maintainer.cli("export", *TARGETS)
    team.land({".gitattributes": "* merge=text\n"})
    ada, bob = team.clone("ada"), team.clone("bob")
    ids = [ada.propose("Quote shell variables."), bob.propose("Store timestamps in UTC.")]
    branches = [repo.json("pr")["branch"] for repo in (ada, bob)]
    ada.git("checkout", "--quiet", branches[0])
    assert ada.json("export", "--check")["changes"] == []

    for branch in branches:
        team.squash(branch)
    team.maintainer.cli("export")

    assert all(id in team.maintainer.read("AGENTS.md") for id in ids)


def test_braces_in_a_scope_are_expanded(repo):
    id = repo.learn("Keep components small.", "--path", "src/**/*.{ts,tsx}")

    repo.cli("export", "cursor")

    assert "globs: src/**/*.ts,src/**/*.tsx\n" in repo.read(f".cursor/rules/gitlearn/{id}.mdc")
