"""The config, agent files, and the collections that they name."""

import pytest
from helpers import CONFIG, entry

from gitlearn.core.agent_file import parse_agent
from gitlearn.core.config import Config, parse_config


def agent_file(learning):
    return f"---\nmodel: openai:small\n{learning}\n---\nYou write posts.\n"


@pytest.mark.parametrize(
    "text",
    [
        "workflow: pull-request\nmin_confidence: 0.9\nbudget: 2000\nauto_accept: [manual]\n",
        "\ufeff# Ours\r\n\r\nWorkflow: Pull Request\r\nMIN-CONFIDENCE: 0,9\r\nbudget: "
        "2,000\r\nauto_accept: Manual",
        "---\nworkflow: pull_request\nmin_confidence: 90%\nbudget: "
        "'2000'\nauto_accept:\n- manual\nmodel:\n",
    ],
)
def test_reads_config_as_people_type_it(text):
    expected = Config("pull-request", 0.9, budget=2000, auto_accept=["manual"])
    assert parse_config(text.encode()) == (expected, [])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("budget: 1\nmin_confidence: 7", ":2: min_confidence cannot be '7'"),
        ("max_per_run: -1", "whole number"),
        ("max_per_run: true", "whole number"),
        ("workflow: team", "use local or pull-request"),
        ("auto_accept: [everyone]", "use manual, approval or auto"),
        ("budget: [1\n", "not valid YAML"),
        ("budget: 2026-13-45", "not valid YAML"),
        ("budget: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("budget: 1\nbudget: 2", "twice"),
        ("- budget", "not a mapping"),
        ("a: " + "[" * 5000, "levels deep"),
        ("a: &a [x]\nb: [" + "*a," * 50 + "]", "aliases"),
        ("# " + "x" * 70_000, "characters of YAML"),
        ("budget: 1".encode("utf-16"), "not UTF-8"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_wrong_config_is_one_error(repo, text, cause):
    repo.write({CONFIG: text})
    result = repo.cli("capture", "Use uv.", code=1)
    assert result.err.startswith(f"error: {CONFIG}:")
    assert cause in result.err
    assert result.err.count("\n") == 1
    assert repo.proposals() == []


def test_an_unknown_key_is_a_warning_that_suggests_the_nearest(repo):
    repo.write({CONFIG: "max_aplied: 3\n"})
    assert "did you mean 'max_applied'?" in repo.cli("capture", "Use uv.").err


def test_config_yml_is_not_silently_ignored(repo):
    repo.write({".gitlearn/config.yml": "budget: 5\n"})
    assert "rename it to config.yaml" in repo.cli("context").err


@pytest.mark.parametrize(
    ("learning", "capture", "apply", "criteria"),
    [
        ("learning: true", True, True, None),
        ("Learning: True", True, True, None),
        ("learning: false", False, False, None),
        ("learning:\n  apply: false", True, False, None),
        ("learning:\n  capture: no\n  criteria: tone", False, True, "tone"),
        ("learning:\n  evaluate: true", True, True, None),
        ("learning:\n  evaluate: focus on tone", True, True, "focus on tone"),
    ],
)
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff\n" + text.replace("\n", "\r\n")])
def test_learning_settings(learning, capture, apply, criteria, saved):
    agent = parse_agent("writer.agentuse", saved(agent_file(learning)).encode())
    assert (agent.capture, agent.apply, agent.criteria) == (capture, apply, criteria)
    assert ["deprecated" in p.message for p in agent.problems] == [True] * ("evaluate" in learning)


@pytest.mark.parametrize(
    ("files", "agent", "written"),
    [
        ({}, "writer", ".gitlearn/agents/writer/"),
        ({"notes/writer.learnings.md": "# Notes\n"}, "writer", "notes/writer.learnings.md"),
        (
            {"a/writer.agentuse": agent_file("learning: true")},
            "a/writer.agentuse",
            "a/writer.learnings.md",
        ),
        ({"a/writer.md": agent_file("learning: true")}, "writer", "a/writer.learnings.md"),
        (
            {
                "writer.agentuse": agent_file("learning: true"),
                "writer.agentuse.learnings.md": "# L\n",
            },
            "writer.agentuse",
            "writer.agentuse.learnings.md",
        ),
        ({"a/w.agentuse": agent_file("learning: {file: ../kb/w.md}")}, "a/w.agentuse", "kb/w.md"),
        ({"a/w.agentuse": agent_file("learning: {file: kb/}")}, "w", "a/kb/"),
    ],
)
def test_an_agent_has_its_own_collection_and_sees_the_shared_one(repo, files, agent, written):
    repo.commit(files)
    shared = repo.learn("Store every timestamp in UTC.")
    own = repo.learn("Lead with the result.", "--agent", agent)
    assert repo.json("show", own)["file"].startswith(written)
    assert {rule["id"] for rule in repo.json("context", "--agent", agent)["patterns"]} == {
        shared,
        own,
    }
    assert [rule["id"] for rule in repo.json("context", "--agent", "other")["patterns"]] == [shared]


def test_an_uncommitted_agent_file_finds_its_committed_collection(repo):
    repo.commit({"kb.md": entry("aaaa0001", "Lead with the result.")})
    repo.write({"w.agentuse": agent_file("learning: {file: kb.md}")})
    assert "Lead with the result." in repo.cli("context", "--agent", "w.agentuse").out


def test_an_agent_file_without_learning_gets_only_shared_rules_and_says_so(repo):
    repo.commit({"w.agentuse": agent_file(""), "w.learnings.md": entry("aaaa0001", "Be brief.")})
    shared = repo.learn("Store every timestamp in UTC.")
    result = repo.cli("context", "--agent", "w.agentuse", "--json")
    assert [rule["id"] for rule in result.json["patterns"]] == [shared]
    assert "learning: true" in result.err


def test_apply_and_capture_can_be_off(repo):
    repo.commit({"w.agentuse": agent_file("learning: false")})
    repo.learn("Store every timestamp in UTC.")
    assert repo.cli("context", "--agent", "w").out == ""
    for source in ("auto", "approval"):
        [skipped] = repo.json("capture", "Be brief.", "--agent", "w", "--source", source)["skipped"]
        assert skipped["reason"] == "capture-off"
    manual = repo.cli("capture", "Be brief.", "--agent", "w")
    assert "Proposed" in manual.out
    assert "`apply` is off" in manual.err


def test_two_agents_are_never_compared(repo):
    repo.learn("Be brief.", "--agent", "one")
    repo.learn("Be brief.", "--agent", "two")
    assert repo.findings() == []
    assert repo.json("capture", "Be brief.")["skipped"][0]["reason"] == "duplicate"


@pytest.mark.parametrize("file", ["../../out.md", "/tmp/out.md", ".git/hooks/x.md", "./"])
def test_a_collection_cannot_leave_the_repository(repo, file):
    repo.write({"w.agentuse": agent_file(f"learning: {{file: '{file}'}}")})
    assert "w.agentuse:" in repo.cli("capture", "Be brief.", "--agent", "w.agentuse", code=1).err
    assert repo.proposals() == []


@pytest.mark.parametrize("flag", ["--accept", "--no-commit"])
def test_a_link_cannot_lead_a_write_outside(repo, tmp_path, flag):
    outside = tmp_path / "outside"
    outside.mkdir()
    (repo.path / ".gitlearn").mkdir()
    (repo.path / ".gitlearn/learnings").symlink_to(outside)
    assert "outside the repository" in repo.cli("capture", "Be brief.", flag, code=1).err
    assert list(outside.iterdir()) == []


def test_a_linked_rule_is_reported_and_never_read(repo, tmp_path):
    (tmp_path / "private.md").write_text(entry("aaaa0001", "Private words."))
    (repo.path / "w.learnings.md").symlink_to(tmp_path / "private.md")
    assert "symbolic link" in repo.findings()[0]["message"]
    repo.commit()
    assert repo.ids() == []


def test_an_agent_keeps_its_rules_when_its_file_moves(repo):
    agent = "---\nlearning: true\n---\n"
    repo.commit({"w.agentuse": agent})
    id = repo.learn("Sign tags.", "--agent", "w")

    repo.commit({"w.agentuse": None, "team/w.agentuse": agent})
    assert id in repo.cli("context", "--agent", "w").out

    repo.commit({"w.agentuse": agent})
    assert id not in repo.cli("context", "--agent", "team/w.agentuse").out
