"""Each host is given only the rules that it does not load by itself."""

import json

import pytest
from helpers import RULES, rule_file
from hypothesis import given
from hypothesis import strategies as st
from sessions import Agent

from gitlearn.core.saying import Documents

IDS = [f"r{number}" for number in range(6)]


def lines(*numbers):
    return "".join(f"- {RULES[number]}\n" for number in numbers)


@pytest.fixture
def stocked(repo):
    for id, rule in zip(IDS, RULES, strict=False):
        repo.write(rule_file(id, rule))
    return repo


def withheld(repo, host="claude", id="s1"):
    """The numbers of the rules that a session is not given at its opening."""
    agent = Agent(repo, host, id)
    if host == "cursor":
        text = agent.send("sessionStart", conversation_id=id).json["additional_context"]
    else:
        text = agent.start().context + agent.prompt("ok").context
    return [number for number, rule_id in enumerate(IDS) if f"[{rule_id}]" not in text]


ALL_FILES = {
    "AGENTS.md": lines(0),
    "CLAUDE.md": lines(1) + "See @docs/more.md, but not `@GEMINI.md`.\n",
    "GEMINI.md": lines(2),
    ".github/copilot-instructions.md": lines(3),
    "docs/more.md": lines(4),
}


@pytest.mark.parametrize(
    ("host", "loaded"),
    [
        ("claude", [1, 4]),
        ("codex", [0]),
        ("gemini", [2]),
        ("copilot", [0, 1, 2, 3, 4]),
        ("vscode", [0, 1, 3]),
        ("opencode", [0]),
        ("cursor", [0]),
    ],
)
def test_each_host_loads_its_own_files(stocked, host, loaded):
    stocked.commit(ALL_FILES)
    assert withheld(stocked, host) == loaded


@pytest.mark.parametrize(
    ("host", "files", "loaded"),
    [
        ("claude", {"AGENTS.md": lines(0)}, [0]),
        ("claude", {"AGENTS.md": lines(0), "CLAUDE.local.md": "Hello\n"}, []),
        ("claude", {"CLAUDE.md": f"<!--\n{lines(0)}-->\n"}, []),
        (
            "claude",
            {"CLAUDE.md": "\ufeff# Rules\r\n\r\n* **Store** every\r\n  timestamp in UTC"},
            [0],
        ),
        ("claude", {"CLAUDE.md": "- Do not store every timestamp in UTC.\n"}, []),
        (
            "claude",
            {"CLAUDE.md": lines(0), ".claude/settings.json": '{"claudeMdExcludes": ["**/CL*"]}'},
            [],
        ),
        ("codex", {"AGENTS.md": lines(0), "AGENTS.override.md": lines(1)}, [1]),
        ("codex", {"AGENTS.md": lines(0) + "Filler.\n" * 4096 + lines(1)}, [0]),
        (
            "codex",
            {"AGENTS.md": lines(0, 1), ".codex/config.toml": "project_doc_max_bytes = 40"},
            [0],
        ),
        (
            "gemini",
            {
                "AGENTS.md": lines(0),
                ".gemini/settings.json": '{"context": {"fileName": "AGENTS.md"}}',
            },
            [0],
        ),
        ("opencode", {"d/a.md": lines(0), "opencode.json": '{"instructions": ["d/*.md"]}'}, [0]),
        ("cursor", {".cursor/rules/a.mdc": f"---\nalwaysApply: true\n---\n{lines(0)}"}, [0]),
        ("cursor", {".cursor/rules/a.mdc": f"---\ndescription: Dates\n---\n{lines(0)}"}, []),
    ],
)
def test_a_rule_is_withheld_only_if_the_host_really_reads_it(stocked, host, files, loaded):
    stocked.commit(files)
    assert withheld(stocked, host) == loaded


@pytest.mark.parametrize(("version", "loaded"), [("2-1-358", [0]), ("2-1-99", [])])
def test_an_older_claude_code_does_not_load_agents_md(stocked, monkeypatch, version, loaded):
    stocked.commit({"AGENTS.md": lines(0)})
    assert withheld(stocked, id="other") == [0]
    monkeypatch.setenv("AI_AGENT", f"claude-code_{version}_harness")
    assert withheld(stocked) == loaded


def test_the_working_file_decides_since_that_is_what_the_host_reads(repo):
    repo.commit({"AGENTS.md": f"# Dates\n\n{lines(0, 1)}"})
    repo.cli("import", "--accept")
    assert Agent(repo, id="both").start().json == {}

    repo.write({"AGENTS.md": lines(1)})
    text = Agent(repo).start().context
    assert RULES[0] in text and RULES[1] not in text


@pytest.mark.parametrize(
    ("target", "host"),
    [("agents-md", "codex"), ("claude", "claude"), ("copilot", "copilot"), ("cursor", "cursor")],
)
def test_an_export_is_not_repeated_unless_its_rule_has_changed_since(stocked, target, host):
    stocked.commit(rule_file("r2", f"{RULES[2]}\n\nSee @docs/db.md too.", title="Undoing"))
    stocked.cli("export", target)
    stocked.commit(rule_file("r1", "Never run the linter before pushing."))
    assert withheld(stocked, host) == [0, 2, 3, 4, 5]


def test_a_nested_file_is_left_to_the_host_unless_the_agent_gets_there_by_the_shell(repo):
    repo.write({"api/AGENTS.md": lines(0), "api/a.py": "", "CLAUDE.md": "# App\n"})
    (repo.path / "api/CLAUDE.md").symlink_to("AGENTS.md")
    repo.commit(rule_file("r0", RULES[0], paths="api/"))
    reader, through_shell = Agent(repo), Agent(repo, id="s2")

    assert reader.start().ids == reader.prompt("Fix api/a.py").ids == []
    assert reader.read("api/a.py").ids == reader.run("wc api/a.py").ids == []
    assert through_shell.start().ids == [] and through_shell.run("wc api/a.py").ids == ["r0"]
    assert Agent(repo, "codex", "at-root").start().ids == ["r0"]
    assert Agent(repo / "api", "codex", "inside").start().ids == []


@pytest.mark.parametrize(
    ("kind", "ids"), [("general-purpose", []), ("Explore", ["r0"]), ("", ["r0"])]
)
def test_a_subagent_is_given_what_its_kind_does_not_load(repo, kind, ids):
    repo.commit(rule_file("r0", RULES[0]) | {"CLAUDE.md": lines(0)})
    assert Agent(repo, agent_id="a1", agent_type=kind).send("SubagentStart").ids == ids


def test_a_rule_of_a_loaded_file_holds_no_call_and_comes_back_after_thirty(repo):
    rule = "Take a dump before `alembic downgrade`."
    repo.commit(rule_file("dump", rule, command="alembic downgrade") | {"CLAUDE.md": f"- {rule}\n"})
    agent = Agent(repo)
    assert agent.start().json == agent.run("alembic downgrade -1").json == {}
    for _ in range(30):
        agent.run("ls")
    assert agent.run("alembic downgrade -1").ids == ["dump"]

    agent.send("PreCompact")
    assert agent.start("compact").ids == []
    assert "in a file that the agent loads" in repo.cli("show", "last").out
    assert "dump" in json.dumps(repo.json("context"))


@given(
    st.lists(st.sampled_from(RULES), min_size=1, max_size=5, unique=True),
    st.sampled_from(["- {}", "* **{}**", "1. {}", "{}\n", "  + [abcd1234] {}", "> - {}"]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_a_document_says_exactly_the_rules_that_it_lists(listed, form, ending):
    text = "# Rules\n" + "\n" + "\n".join(form.format(rule) for rule in listed)
    documents = Documents([text.replace("\n", ending)])
    assert {rule for rule in RULES if documents.saying(rule)} == set(listed)
