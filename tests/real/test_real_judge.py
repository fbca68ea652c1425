"""The judge through a real host: its model, and its stop."""

from agents import only, wait_until
from fake_judge import AGENTS, FakeJudge, finding
from helpers import rule_file

SWALLOWED = "with suppress(Exception): load()"
RULE = "Never swallow an error."


def turn_the_judge_on(agent):
    agent.repo.commit(rule_file("aaaa0001", RULE))
    agent.repo.cli("install", agent.name)
    agent.repo.commit(message="Connect gitlearn")
    agent.repo.git("config", "gitlearn.judge", "true")
    agent.trust()
    agent.model.findings = [finding("aaaa0001", quote=SWALLOWED)]


@only("claude", "codex", "gemini")
def test_a_swallowed_error_is_sent_back_fixed_and_the_turn_finishes(agent):
    repo, model = agent.repo, agent.model
    turn_the_judge_on(agent)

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


@only("opencode", "opencode2")
def test_an_opencode_that_keeps_running_is_sent_back_by_the_judge(agent):
    turn_the_judge_on(agent)

    with agent.kept_running():
        seen = agent.say("Add a loader", agent.write("app.py", SWALLOWED), "I added the loader.")
        wait_until(lambda: len(seen) > 2)

    assert "app.py:1" in seen[2] and f"[aaaa0001] {RULE}" in seen[2]
    assert "I added the loader." in agent.model.judged[0]


@only("copilot")
def test_copilot_is_sent_back_and_may_dispute(agent, tmp_path, monkeypatch):
    # Copilot hides a custom provider from its hooks, so the judge needs a model of its own.
    judge = FakeJudge(tmp_path, monkeypatch)
    turn_the_judge_on(agent)
    judge.finds(*agent.model.findings)

    steps = [agent.write("app.py", SWALLOWED), "I added the loader.", "Disputed aaaa0001: no."]
    seen = agent.say("Add a loader", *steps)

    assert len(seen) == 3 and "app.py:1" in seen[2]
    assert "I added the loader." in judge.prompts[0]
    assert agent.repo.json("show", "aaaa0001")["usage"]["disputed"] == 1


def test_on_day_one_it_judges_a_diff_and_past_sessions_through_the_agent_program(agent):
    repo, model = agent.repo, agent.model
    repo.commit({"AGENTS.md": AGENTS})
    agent.say("Add a loader", agent.write("app.py", SWALLOWED))
    model.findings = [finding(quote=SWALLOWED)]

    assert repo.cli("check", "--judge").out.startswith("app.py:1: judged [AGENTS.md:3]")
    [rule] = repo.json("check", "--judge", "--history", "--yes")["rules"]
    assert (rule["id"], rule["example"]["path"]) == ("AGENTS.md:3", "app.py")
