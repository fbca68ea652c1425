"""The judge through a real host: its model, and its stop."""

import pytest
from fake_judge import AGENTS, finding
from helpers import rule_file

SWALLOWED = "with suppress(Exception): load()"
RULE = "Never swallow an error."


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini"], indirect=True)
def test_a_swallowed_error_is_sent_back_fixed_and_the_turn_finishes(agent):
    repo, model = agent.repo, agent.model
    repo.commit(rule_file("aaaa0001", RULE))
    repo.cli("install", agent.name)
    repo.commit(message="Connect gitlearn")
    repo.git("config", "gitlearn.judge", "true")
    agent.trust()
    model.findings = [finding("aaaa0001", quote=SWALLOWED)]

    seen = agent.say(
        "Add a loader",
        agent.write("app.py", SWALLOWED),
        "I added the loader.",
        agent.shell("echo 'load()' > app.py"),
        "Fixed.",
    )

    assert len(seen) == 4 and "app.py:1" not in seen[1]
    assert "app.py:1" in seen[2] and f"[aaaa0001] {RULE}" in seen[2]
    assert repo.read("app.py") == "load()\n"
    [question] = model.judged
    assert all(part in question for part in ("Add a loader", RULE, SWALLOWED))
    assert "I added the loader." in question
    # The judge's own call sets off no hook, which would have added the rules.
    assert "Learned Guidelines" not in question
    usage = repo.json("show", "aaaa0001")["usage"]
    assert (usage["found"], usage["fixed"], usage["disputed"]) == (1, 1, 0)

    assert len(agent.say("What does it do?", "It loads.", resume=True)) == 1
    assert len(model.judged) == 1


def test_on_day_one_it_judges_a_diff_and_past_sessions_through_the_agent_program(agent):
    repo, model = agent.repo, agent.model
    repo.commit({"AGENTS.md": AGENTS})
    agent.say("Add a loader", agent.write("app.py", SWALLOWED))
    model.findings = [finding(quote=SWALLOWED)]

    assert repo.cli("check", "--judge").out.startswith("app.py:1: judged [AGENTS.md:3]")
    [rule] = repo.json("check", "--judge", "--history", "--yes")["rules"]
    assert (rule["id"], rule["example"]["path"]) == ("AGENTS.md:3", "app.py")
