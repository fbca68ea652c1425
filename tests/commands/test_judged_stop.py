"""The judge at an agent's stop."""

import json
import time

import pytest
from fake_judge import AGENTS, SWALLOWS, FakeJudge, finding
from helpers import CONFIG, Repo, rule_file
from sessions import Agent, let_clock_tick

from gitlearn.adapters.hosts.host import Host
from gitlearn.workflows.agent import judging

FIXED = SWALLOWS.replace("pass", "raise")
RULE = "aaaa0001"


@pytest.fixture
def judge(tmp_path, monkeypatch):
    judge = FakeJudge(tmp_path, monkeypatch)
    judge.finds(finding(RULE))
    yield judge
    judge.release()


@pytest.fixture
def agent(repo, judge):
    repo.commit(rule_file(RULE, "Never swallow an error."))
    repo.git("config", "gitlearn.judge", "true")
    return asked(repo)


def asked(repo, id="s1"):
    agent = Agent(repo, id=id)
    agent.prompt("Add a loader.")
    return agent


def run(agent, command, output=""):
    agent.run(command)
    call = {"tool_name": "Bash", "tool_input": {"command": command}}
    agent.send("PostToolUse", **call, tool_response={"stdout": output, "stderr": ""})


def stop(agent, message="Done.", again=False):
    return agent.send("Stop", stop_hook_active=again, last_assistant_message=message)


def counts(repo):
    usage = repo.json("show", RULE)["usage"]
    return usage["found"], usage["fixed"], usage["disputed"]


def failures(repo):
    return " ".join(failure["message"] for failure in repo.json("status")["failures"])


def test_the_agent_is_sent_back_once_fixes_it_and_finishes(repo, agent, judge):
    repo.write({"mine.py": "the_persons_own = 1\n"})
    let_clock_tick()
    agent.wrote("app.py", SWALLOWS)
    run(agent, "make test", "3 passed")
    reply = stop(agent, "I added the loader.")
    assert f"[{RULE}] Never swallow an error." in reply.refusal and "app.py:5" in reply.refusal
    assert f"gitlearn pause {RULE}" in reply.json["systemMessage"]
    assert "\n" not in reply.json["systemMessage"]
    [prompt] = judge.prompts
    for part in ("Add a loader.", "+        pass", "make test", "3 passed", "I added the loader."):
        assert part in prompt
    assert "the_persons_own" not in prompt

    agent.wrote("app.py", FIXED)
    assert stop(agent, again=True).json == {}
    assert len(judge.prompts) == 1 and counts(repo) == (1, 1, 0)


def test_an_instruction_file_is_enough(repo, judge):
    repo.commit({"AGENTS.md": AGENTS})
    repo.git("config", "--global", "gitlearn.judge", "true")
    judge.finds(finding())
    agent = asked(repo)
    agent.wrote("app.py", SWALLOWS)
    assert "[AGENTS.md:3]" in stop(agent).refusal


def test_a_turn_that_changed_nothing_costs_no_call_but_its_request_is_kept(agent, judge):
    run(agent, "ls")
    assert stop(agent).json == {} and judge.prompts == []
    agent.prompt("Go on.")
    agent.wrote("app.py", SWALLOWS)
    stop(agent)
    assert '"earlier_requests": [\n"Add a loader."' in judge.prompts[0]


def test_only_a_stop_that_reads_the_last_message_waits_for_it(agent, monkeypatch):
    waits = []
    monkeypatch.setattr(Host, "last_message", lambda _, event: waits.append(event) or "Done.")
    stop(agent)
    assert not waits
    agent.prompt("Go on.")
    agent.wrote("app.py", SWALLOWS)
    assert stop(agent).refusal and len(waits) == 1


def test_only_the_person_can_turn_it_on(repo, judge):
    repo.commit(rule_file(RULE, "Never swallow an error.") | {CONFIG: "judge: true\n"})
    agent = asked(repo)
    agent.wrote("app.py", SWALLOWS)
    assert not stop(agent).refusal and judge.prompts == []


@pytest.mark.parametrize("how", ["says so", "does nothing", "exempts the line"])
def test_a_disputed_rule_is_not_raised_again_in_the_session(repo, agent, how):
    agent.wrote("app.py", SWALLOWS)
    assert stop(agent).refusal
    if how == "says so":
        agent.wrote("app.py", SWALLOWS + "# The file is optional.\n")
    elif how == "exempts the line":
        agent.wrote("app.py", SWALLOWS.replace("pass", f"pass  # gitlearn:allow {RULE}"))
    message = f"**Disputed {RULE}:** it is optional." if how == "says so" else "It is fine."
    assert not stop(agent, message, again=True).refusal
    assert counts(repo) == (1, 0, 1)

    agent.prompt("Another one.")
    agent.wrote("other.py", SWALLOWS)
    assert not stop(agent).refusal
    other = asked(repo, "s2")
    other.wrote("third.py", SWALLOWS)
    assert stop(other).refusal


@pytest.mark.parametrize(("command", "fixed"), [("make lint", 1), ("cat app.py", 0)])
def test_a_step_counts_as_fixed_only_if_it_is_the_one_named(repo, agent, judge, command, fixed):
    judge.finds(finding(RULE, why="`make lint` was not run."))
    agent.wrote("app.py", SWALLOWS)
    stop(agent)
    run(agent, command)
    stop(agent, again=True)
    assert counts(repo) == (1, fixed, 0)


def test_at_most_three_findings_are_raised(agent, judge):
    judge.finds(*(finding(RULE, quote=line) for line in SWALLOWS.splitlines()))
    agent.wrote("app.py", SWALLOWS)
    assert stop(agent).refusal.count("At app.py:") == 3


@pytest.mark.parametrize("ids", [[RULE], []])
def test_a_paused_rule_is_not_judged(repo, agent, judge, ids):
    repo.cli("pause", *ids)
    agent.wrote("app.py", SWALLOWS)
    assert not stop(agent).refusal and judge.prompts == []


def test_a_failed_judge_stops_nobody_and_shows_in_status(repo, agent, judge):
    judge.replies("Looks good.")
    agent.wrote("app.py", SWALLOWS)
    reply = stop(agent)
    assert not reply.refusal and "could not run" in reply.json["systemMessage"]
    assert "unusable reply" in failures(repo)

    judge.finds()
    agent.prompt("Go on.")
    agent.wrote("app.py", FIXED)
    assert stop(agent).json == {} and "unusable reply" not in failures(repo)


def answer_late(repo, judge):
    judge.release()
    for _ in range(600):
        if list((repo.path / ".git/gitlearn").glob("judge-jobs/*.json")):
            break
        time.sleep(0.1)


def test_a_late_answer_about_a_line_that_has_gone_is_dropped(repo, agent, judge):
    repo.git("config", "gitlearn.judgeTimeout", "0")
    judge.hold()
    agent.wrote("app.py", SWALLOWS)
    stop(agent)
    answer_late(repo, judge)
    repo.write({"app.py": FIXED})
    assert "app.py:5" not in agent.prompt("Now the saver.").context


def test_the_stop_waits_no_longer_than_its_installed_hook_may_run(repo, agent, judge):
    hook = {"type": "command", "command": "gitlearn hook --host claude", "timeout": 5}
    repo.write({".claude/settings.json": json.dumps({"hooks": {"Stop": [{"hooks": [hook]}]}})})
    judge.hold()
    agent.wrote("app.py", SWALLOWS)
    assert not stop(agent).refusal and "over 1 s" in failures(repo)


@pytest.mark.parametrize("forks", sorted({False, judging._CAN_FORK}))
def test_a_late_answer_comes_with_the_next_prompt(repo, agent, judge, monkeypatch, forks):
    monkeypatch.setattr(judging, "_CAN_FORK", forks)
    repo.git("config", "gitlearn.judgeTimeout", "0.1")
    judge.hold()
    agent.wrote("app.py", SWALLOWS)
    assert stop(agent).json == {} and "next prompt" in failures(repo)
    answer_late(repo, judge)
    assert "app.py:5" in agent.prompt("Now the saver.").context
    assert "app.py:5" not in agent.prompt("And the rest.").context


def test_maintain_rewords_a_rule_that_is_mostly_disputed(repo, agent, judge, monkeypatch):
    for n in range(3):
        session = asked(repo, f"disputing-{n}")
        session.wrote(f"app{n}.py", SWALLOWS)
        assert stop(session).refusal
        stop(session, f"Disputed {RULE}: a missing cache file is normal.", again=True)
    assert f"Reword {RULE}" in repo.cli("maintain", "--model", "none").err

    better = "Never swallow an error, unless a missing file is expected."
    judge.replies(json.dumps({"rule": better, "rules": [], "pairs": []}))
    [item] = repo.json("maintain")["proposed"]
    assert item["learning"]["body"] == better and "disputed 3 of" in item["evidence"]
    assert any("a missing cache file is normal" in prompt for prompt in judge.prompts)
    repo.cli("accept", RULE)
    result = repo.cli("maintain", "--model", "none", "--json")
    assert result.json["proposed"] == [] and "Reword" not in result.err


def test_work_in_another_repository_is_judged_by_that_ones_rules(repo, agent, judge, tmp_path):
    other = Repo.create(tmp_path / "other")
    other.commit(rule_file("bbbb0001", "Log every error."))
    other.git("config", "gitlearn.judge", "true")
    judge.finds(finding("bbbb0001"))
    agent.wrote(str(other.path / "app.py"), SWALLOWS)
    assert not stop(agent).refusal
    answer_late(other, judge)
    agent.prompt("Go on.")
    assert f"{other.path}/app.py:5" in stop(agent).refusal
    assert not stop(agent, again=True).refusal
    [prompt] = judge.prompts
    assert "Log every error." in prompt and "Never swallow" not in prompt


@pytest.mark.parametrize(
    "output",
    [
        "-----BEGIN RSA PRIVATE KEY-----\n" + ("Zq7x" * 16 + "\n") * 12,
        "token: ghp_" + "Zq7x" * 150 + "\nok",
    ],
    ids=["key", "token"],
)
def test_the_end_of_a_long_secret_is_not_sent_as_the_end_of_an_output(agent, judge, output):
    agent.wrote("app.py", SWALLOWS)
    run(agent, "head credentials", output)
    stop(agent)
    assert "head credentials" in judge.prompts[0] and "Zq7x" not in judge.prompts[0]


def test_an_instruction_file_that_cannot_be_read_is_reported(repo, judge):
    (repo.path / "AGENTS.md").write_bytes(b"- Never swallow an error.\0\xff\n")
    repo.commit()
    repo.git("config", "gitlearn.judge", "true")
    agent = asked(repo)
    agent.wrote("app.py", SWALLOWS)
    assert "AGENTS.md" in stop(agent).json["systemMessage"] and "AGENTS.md" in failures(repo)


def test_a_late_answer_about_a_file_that_has_gone_is_dropped(repo, agent, judge):
    repo.git("config", "gitlearn.judgeTimeout", "0.1")
    judge.hold()
    agent.wrote("app.py", SWALLOWS)
    stop(agent)
    answer_late(repo, judge)
    (repo.path / "app.py").unlink()
    assert "app.py" not in agent.prompt("Now the saver.").context
