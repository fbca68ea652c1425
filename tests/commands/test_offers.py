"""Review offers to enforce a rule only where the recent past supports that."""

import json
import shlex

from helpers import RULES, rule_file
from sessions import Agent, agent, person, session, shell
from terminal import in_terminal

MAKEFILE = {"Makefile": "lint:\n\ttrue\n"}


def offers(repo):
    return {item["id"]: item["can_block"] for item in repo.json("review")}


def correct(repo, monkeypatch, ran, words, **rule):
    """A model makes a rule of what a person said after the agent ran a command."""
    reply = {"learnings": [{"category": "warning", "evidence": words, **rule}]}
    turns = session(person("Go."), shell(ran, ""), agent("Done."), person(words))
    with monkeypatch.context() as patch:
        patch.setenv("GITLEARN_MODEL_COMMAND", shlex.join(["echo", json.dumps(reply)]))
        return repo.json("capture", "--transcript", "-", input=turns)["proposed"][0]["id"]


def test_one_key_turns_a_forgotten_step_into_an_enforced_one(repo, monkeypatch):
    repo.commit(MAKEFILE)
    body = "Run make lint before you finish."
    id = correct(
        repo, monkeypatch, "ls", "you forgot make lint again", body=body, needs=["make lint"]
    )
    screen = in_terminal(repo, "review", "b")
    assert "until make lint has run" in screen and "due in 2 of 2 recent commits" in screen
    shown = repo.json("show", id)
    assert (shown["needs"], shown["enforce"], repo.findings()) == (["make lint"], "block", [])


def test_a_models_trigger_that_misses_the_mistake_is_not_offered(repo, monkeypatch):
    rule = {"body": "Leave the seed data alone.", "mistake": True}
    id = correct(
        repo, monkeypatch, "rake db:seed", "why touch the seeds?", commands=["psql"], **rule
    )
    assert offers(repo) == {id: None}


def test_a_trigger_that_matches_ordinary_work_is_not_offered(repo):
    for number in range(3):
        repo.commit({f"a{number}.py": f"print({number})\n"})
        Agent(repo).run(f"grep x{number} a.py")
    noisy = repo.propose("Never call `print()`.")
    limited = repo.propose("Use jq rather than grep for JSON.")
    quiet = repo.propose("Avoid `eval()`.")
    assert offers(repo) == {quiet: "adding eval(", noisy: None, limited: None}


def test_a_step_is_offered_only_if_the_repository_has_its_command(repo):
    repo.commit(MAKEFILE)
    missing = repo.propose("Run `make audit` before pushing.")
    real = repo.propose("Run `make lint` before you commit.")
    assert offers(repo) == {real: "git commit, until make lint has run", missing: None}


def test_the_list_shows_offers_first_and_takes_block_and_once(repo, monkeypatch):
    repo.commit({"old.py": "eval(x)\n"})
    plain = repo.propose(RULES[0])
    command, text = (
        repo.propose("FORBIDDEN: `uv pip install`"),
        repo.propose("Never call `eval()`."),
    )
    assert repo.ids("review") == [command, text, plain]
    verbs = f"-e 's/^skip {command}/b {command}/' -e 's/^skip {text}/once {text}/'"
    monkeypatch.setenv("GIT_EDITOR", f"sed -i.bak {verbs}")
    repo.cli("review", "--edit")
    shown = repo.read(".git/GITLEARN_REVIEW.bak")
    assert "# block: uv pip install." in shown
    assert "# once: adding eval(. It would have refused 1 of 2 recent commits." in shown
    assert {rule["id"]: rule["enforce"] for rule in repo.json("list")} == {
        command: "block",
        text: "once",
    }
    assert Agent(repo).run("uv pip install x").refusal

    monkeypatch.setenv("GIT_EDITOR", "sed -i.bak 's/^skip /block /'")
    assert "can block" in repo.cli("review", "--edit", code=1).err


def test_a_proposal_that_contradicts_a_line_is_shown_beside_it_and_needs_reading(repo):
    repo.commit({"AGENTS.md": "# Rules\n\n- Use tabs for indentation.\n"})
    repo.propose("Do not use tabs for indentation.", "--source", "auto")
    assert "Conflicts with AGENTS.md:3: " in repo.cli("review", "--list").out
    assert "may contradict AGENTS.md:3" in repo.cli("accept", "--all", code=1).err


def test_only_the_first_branch_or_tool_rule_asks_the_team_to_upgrade(team, github):
    ada = team.clone("ada")
    ada.propose("Never commit on main.", "--command", "git commit", "--branch", "main")
    assert "must upgrade" in ada.cli("pr").err and "must upgrade" in github.pulls[0]["body"]
    team.land(rule_file("merge", RULES[1], tool="github/merge_pull_request"))
    ada.propose(RULES[0])
    assert "must upgrade" not in ada.cli("pr").err + github.pulls[0]["body"]
