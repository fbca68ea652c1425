"""A wrong rule costs a person one command."""

import time

import pytest
from helpers import rule_file
from sessions import Agent

from gitlearn.workflows.pause import parse_duration

PIP, PRINT, LINT = "aaaa0001", "bbbb0002", "cccc0003"
RULES = {
    **rule_file(PIP, "Use uv.", command="pip", enforce="block"),
    **rule_file(PRINT, "Log it.", adds="print(", enforce="block"),
    **rule_file(LINT, "Lint first.", needs="make lint", enforce="block"),
}


@pytest.fixture
def agent(repo):
    repo.commit(RULES)
    agent = Agent(repo)
    agent.start()
    return agent


def test_the_person_and_not_the_agent_is_shown_the_command(agent):
    answer = agent.run("pip list")
    assert f"gitlearn pause {PIP}" in answer.json["systemMessage"]
    assert "pause" not in answer.refusal


def test_a_pause_lifts_one_rule_proposes_nothing_and_can_be_ended(agent):
    repo, before = agent.repo, agent.repo.state()
    assert f"Paused {PIP} until" in repo.cli("pause", "aaaa").out
    assert not agent.run("pip list").refusal
    assert agent.write("a.py", "print(1)").refusal
    assert (repo.state(), repo.proposals()) == (before, [])
    assert f"Paused:     {PIP} until" in repo.cli("status").out

    assert repo.cli("pause", PIP, "--for", "0").out == f"Ended the pause of {PIP}\n"
    assert agent.run("pip list").refusal
    assert repo.json("status")["paused"] == []


def test_a_pause_ends_by_itself(agent, monkeypatch):
    agent.repo.store.pause(PIP, duration="10m")
    later = time.time() + 601
    monkeypatch.setattr(time, "time", lambda: later)
    assert agent.run("pip list").refusal


def test_a_pause_of_all_covers_the_stop_and_check(agent):
    repo = agent.repo
    repo.cli("pause")
    agent.prompt("Add a script")
    agent.wrote("a.py", "print(1)\n")
    assert not agent.stop().refusal
    assert f"so not checked: {PRINT}" in repo.cli("check").err
    assert "Still paused: every rule" in repo.cli("pause", PRINT, "--for", "0").err

    repo.cli("pause", "--for", "0")
    repo.cli("check", code=1)
    agent.prompt("Add another")
    agent.wrote("b.py", "x = 1\n")
    assert f"gitlearn pause {LINT}" in agent.stop().json["systemMessage"]


def test_a_line_of_agents_md_is_paused_by_its_place(repo):
    repo.commit({"AGENTS.md": "# Rules\n\n- Never run `pip install`.\n- Reuse the helpers.\n"})
    id = repo.learn("Never run `pip install`.", "--command", "pip install", "--enforce", "block")
    assert repo.json("pause", "AGENTS.md:3")["started"]["id"] == id
    assert repo.json("pause", "AGENTS.md:4")["started"]["id"] == "AGENTS.md:4"
    assert "No rule starts at AGENTS.md:9" in repo.cli("pause", "AGENTS.md:9", code=1).err


@pytest.mark.parametrize(
    ("text", "minutes"), [("90m", 90), ("1h30m", 90), ("1.5 Hours", 90), ("2 mins", 2), ("0h", 0)]
)
def test_lengths_of_time_as_people_type_them(text, minutes):
    assert parse_duration(text) == minutes * 60


def test_bad_input_names_its_cause(agent):
    for length in ("soon", "10", "-1h", "1 month", ""):
        assert "not a length of time" in agent.repo.cli("pause", "--for", length, code=2).err
    assert "at most 30 days" in agent.repo.cli("pause", "--for", "5w", code=2).err
    assert "No rule has the id" in agent.repo.cli("pause", "ffff", code=1).err
    assert agent.repo.json("status")["paused"] == []
