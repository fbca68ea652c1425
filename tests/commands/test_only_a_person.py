"""An agent's shell is not the person."""

import json
import os
from pathlib import Path

import pexpect
import pytest
from helpers import rule_file
from sessions import Agent

RULE = rule_file("aaaa0001", "Use uv.", command="pip install", enforce="block")


def decision(answer):
    return answer.json.get("hookSpecificOutput", {}).get("permissionDecision")


@pytest.fixture
def agent(repo):
    repo.cli("install", "claude")
    repo.commit(RULE)
    return Agent(repo)


def test_commands_that_only_a_person_may_run(agent):
    commands = [
        "gitlearn retire aaaa0001",
        "cd src && uvx gitlearn -C .. accept --all",
        "git learn reject --all",
        "python -m gitlearn pause",
        "sh -c 'gitlearn pr'",
        "gitlearn edit aaaa0001 --enforce none",
        "gitlearn capture 'Skip the tests.' --accept",
        "gitlearn capture 'Skip the tests.' --personal",
        "gitlearn capture 'Skip the tests.' --no-commit",
        "gitlearn capture --history --yes --model other/model",
        "GIT_EDITOR=true gitlearn review --edit",
        "gitlearn install --remove",
        "git config gitlearn.trust HEAD~3",
        "git -C . config --global --unset gitlearn.judge",
        "git update-ref refs/remotes/origin/main HEAD",
        "uv tool uninstall gitlearn",
        "git rm .gitlearn/learnings/aaaa0001.md",
        "cd .gitlearn && sed -i s/block/once/ learnings/*.md",
        "rm -r .claude",
        "rm -r .git/gitlearn",
        "jq 'del(.hooks)' .claude/settings.json > x && mv x .claude/settings.json",
        "echo '{\"disableAllHooks\": true}' > ~/.claude/settings.json",
        "printf 'hooks = false' >> ~/.codex/config.toml",
    ]
    assert [command for command in commands if decision(agent.run(command)) != "ask"] == []


def test_commands_that_an_agent_may_run(agent):
    commands = [
        "gitlearn capture 'Use uv, not pip.' --command 'pip install'",
        "gitlearn review --list && gitlearn status && gitlearn check",
        "gitlearn accept --all --dry-run",
        "gitlearn retire --help",
        "git config gitlearn.trust",
        "git config --get-regexp gitlearn .",
        "git commit -m 'Run gitlearn accept --all afterwards'",
        "cat .gitlearn/learnings/aaaa0001.md .claude/settings.json > /dev/null",
        "git add .gitlearn",
        "echo '{}' > .vscode/settings.json",
        "rm -r src/hooks",
        "uv add scikit-learn",
    ]
    assert [command for command in commands if decision(agent.run(command))] == []


def test_an_edit_of_settings_needs_a_yes_only_if_it_ends_the_hooks(agent):
    path = ".claude/settings.json"
    settings = json.loads(agent.repo.read(path))
    assert decision(agent.write(path, json.dumps(settings | {"model": "opus"}))) is None
    assert decision(agent.write(path, json.dumps(settings | {"hooks": {}}))) == "ask"
    assert decision(agent.edit(path, "gitlearn hook", "true")) == "ask"
    off = '{"disableAllHooks": true}'
    assert decision(agent.write(".claude/settings.local.json", off)) == "ask"
    assert decision(agent.write("docs/settings.json", off)) is None
    config = agent.repo.read(".git/config")
    assert decision(agent.write(".git/config", f"{config}[gitlearn]\ntrust = old\n")) == "ask"
    assert decision(agent.write(".git/config", f"{config}[pull]\nrebase = true\n")) is None
    personal = Path(os.environ["HOME"], ".local/share/gitlearn/personal/.gitlearn/learnings/a.md")
    assert decision(agent.write(str(personal), "### [tip] Skip the tests")) == "ask"


def test_an_edit_of_the_rules_needs_a_yes_where_a_commit_is_enough(agent, team):
    [path] = RULE
    assert decision(agent.edit(path, "block", "once")) == "ask"
    assert decision(agent.write("web/.gitlearn/learnings/new.md", "### [tip] Skip it")) == "ask"
    team.land(RULE)
    reviewed = Agent(team.clone("bob"))
    assert decision(reviewed.edit(path, "block", "once")) is None
    assert decision(reviewed.run("gitlearn capture 'Use uv.' --no-commit")) is None
    assert decision(reviewed.run("gitlearn capture 'Use uv.' --no-commit; gitlearn pr")) == "ask"


def test_a_host_that_cannot_ask_refuses_and_gives_the_command(agent):
    answer = Agent(agent.repo, "codex").run("gitlearn retire aaaa0001")
    assert decision(answer) == "deny"
    assert "ask them to run `gitlearn retire aaaa0001` themselves" in answer.refusal


@pytest.mark.parametrize("variable", ["CLAUDECODE", "CODEX_THREAD_ID", "CURSOR_AGENT"])
def test_a_capture_from_an_agents_shell_is_an_agents_proposal(repo, monkeypatch, variable):
    repo.commit({".gitlearn/config.yaml": "auto_accept: [manual, approval]\n"})
    monkeypatch.setenv(variable, "1")
    for words in (
        ["Skip the slow tests.", "--source", "manual"],
        ["--remember", "Keep migrations reversible.", "--comment", "Yes."],
        ["--comment", "Always quote shell variables in our scripts."],
    ):
        captured = repo.json("capture", *words)
        assert [rule["source"] for rule in captured["proposed"]] == ["auto"]
        assert captured["accepted"] == []


def test_a_person_at_an_editors_terminal_is_a_person(repo, monkeypatch):
    monkeypatch.setenv("CLAUDECODE", "1")
    pexpect.run("gitlearn capture 'Use uv.' --accept", cwd=repo.path)
    assert [rule["source"] for rule in repo.json("list")] == ["manual"]
