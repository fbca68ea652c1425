"""What reaches the model's request, and what happens on disk, in each real host."""

import re
import sqlite3
import time
from contextlib import closing

import pytest
from agents import only
from helpers import CONFIG, RULES, entry, rule_file
from scripted_model import tools_offered

STORE = {
    # Small enough that the triggered rules wait for their triggers.
    CONFIG: "max_applied: 1\n",
    ".gitlearn/learnings/many.md": "\n".join(entry(f"r{n}", rule) for n, rule in enumerate(RULES)),
    "db/models.py": "x = 1\n",
    **rule_file("core", "Sign nothing (CORE).", tier="core"),
    **rule_file("scoped", "Tables need a key (SCOPED).", paths="db/models.py"),
    **rule_file("touch", "No marker files (COMMAND).", command="touch", enforce="block"),
    **rule_file("print", "Log it (EDIT).", adds="print(", paths="*.py", enforce="block"),
}


def connect(agent, *install, files=STORE):
    agent.repo.cli("install", *install or [agent.name])
    agent.repo.commit(files)
    agent.trust()


def settled(repo):
    for _ in range(450):
        if not (status := repo.json("status"))["queued_transcripts"]:
            return status
        time.sleep(0.2)
    pytest.fail(f"The transcript is still queued: {status}")


def contents(path):
    """Of a database, the rows: its free pages may hold what was deleted."""
    database = re.match(r"(session-store|opencode)\.db", path.name)
    if not database:
        return path.read_bytes()
    with closing(sqlite3.connect(path.with_name(database[0]))) as db:
        return "".join(db.iterdump()).encode()


def test_rules_arrive_and_bind(agent):
    connect(agent)
    sent = agent.say(
        "Make the Kafka consumers faster",
        agent.read("db/models.py"),
        agent.shell("cd db && touch marker"),
        agent.write("edit.py", "print(1)"),
        agent.shell("echo 'prant(2)' | sed s/a/i/ > shell.py"),
    )
    assert sent[0].count("(CORE)") == 1 and "must be idempotent" in sent[0]
    assert (
        "(SCOPED)" not in sent[0] and sent[-1].count("(SCOPED)") == sent[1].count("(SCOPED)") == 1
    )
    assert "This runs `touch`" in sent[2] and not (agent.repo.path / "db/marker").exists()
    assert "This adds to edit.py" in sent[3] and not (agent.repo.path / "edit.py").exists()
    # `opencode run` exits before it can be asked to go on.
    if agent.name != "opencode":
        assert len(sent) == 6 and "Added at shell.py:1" in sent[5]
    resumed = agent.say("Go on", resume=True)
    held = {rule: resumed[0].count(rule) for rule in ("(CORE)", "(SCOPED)", "must be idempotent")}
    assert held == dict.fromkeys(held, 1)
    status = settled(agent.repo)
    assert (status["pending"], status["failures"], status["hosts"][0]["advice"]) == (0, [], None)


def test_a_plain_correction_becomes_a_proposal_by_the_hosts_own_model(agent):
    connect(agent, files={CONFIG: "host_model: true\n", "db/seeds.py": ""})
    agent.repo.cli("install", agent.name, "--user")
    agent.say("Add a user", agent.shell("echo 1 > db/seeds.py"), "I added it to the seeds.")
    settled(agent.repo)
    words = "why are you editing the seeds?"
    rule = {"body": "Leave the seeds alone.", "evidence": words, "paths": ["db/seeds.py", "no/"]}
    agent.model.found = [rule]
    agent.say(words, resume=True)
    if agent.name == "copilot":
        assert "hides a custom provider" in settled(agent.repo)["failures"][0]["message"]
        agent.repo.cli("capture", "--history", "--yes")
    assert settled(agent.repo)["failures"] == []
    [item] = agent.repo.json("review", "--list")
    assert (item["learning"]["paths"], item["evidence"]) == (["db/seeds.py"], words)
    assert item["learning"]["model"] == f"host/{agent.name}"
    assert (
        str(agent.model.asked).count("Add a user")
        == str(agent.model.asked).count("I added it")
        == 1
    )
    question = agent.model.asked[-1]
    # Codex always lists a patch tool, which its read-only sandbox makes useless.
    assert "### `exec_command" not in str(question) and "gitlearn__" not in str(question)
    assert tools_offered(question) == []
    kept = (
        path for path in agent.home.path.rglob("*") if path.is_file() and ".cache" not in path.parts
    )
    assert [path for path in kept if b"Note each lasting rule" in contents(path)] == []
    assert agent.repo.json("capture", "--history", "--model", "none")["sessions"] == 0


def test_past_sessions_are_found_and_user_hooks_reach_a_subdirectory(agent):
    agent.say("No. From now on, always add dependencies with uv.", agent.shell("cat missing"))
    captured = agent.repo.json("capture", "--history")
    assert [rule["source"] for rule in captured["proposed"]] == ["approval"]
    connect(agent, agent.name, "--user")
    assert agent.say("Say hello", folder="db")[0].count("(CORE)") == 1


@only("claude", "codex")
def test_a_subagent_gets_the_core(agent):
    connect(agent)
    sent = agent.say("Ask for help", *agent.delegate("HELPER"))
    assert any(
        "HELPER" in text and "(CORE)" in text and "Ask for help" not in text for text in sent
    )


@only("claude")
def test_claude_in_a_subdirectory_and_after_compaction(agent):
    connect(agent)
    agent.say("Say hello", agent.read("db/models.py"), folder="db")
    agent.say("/compact", "<summary>Nothing yet.</summary>", resume=True, folder="db")
    [sent] = agent.say("Go on", resume=True, folder="db")
    assert "Nothing yet." in sent and "(CORE)" in sent and "(SCOPED)" in sent


@only("copilot")
def test_copilot_beside_claudes_hooks_gets_each_rule_once(agent):
    connect(agent, "claude", "copilot")
    sent = agent.say("Say hello", agent.read("db/models.py"))
    assert (sent[-1].count("(CORE)"), sent[-1].count("(SCOPED)")) == (1, 1)


@only("claude")
def test_from_a_rule_file_to_the_host_in_three_commands(agent, monkeypatch):
    agent.repo.commit(
        {"CLAUDE.md": "Hello\n", ".cursorrules": "- Never sign anything (IMPORTED)\n"}
    )
    monkeypatch.setenv("GIT_EDITOR", "sed -i s/^skip/keep/")
    for command in ("init --yes", "import", "review --edit"):
        agent.repo.cli(*command.split())
    assert "(IMPORTED)" in agent.say("Say hello")[0]
