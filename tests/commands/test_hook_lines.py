"""The installed lines in POSIX shells, and bringing older lines up to date."""

import json
import shutil

import pytest
from helpers import rule_file
from hook_lines import RULES, HookLines, installed
from sessions import Agent

from gitlearn.adapters.hosts import HOSTS, lines

OLD_LINE = "if command -v gitlearn >/dev/null 2>&1; then {} || true; fi"
THEIRS = {"type": "command", "command": "make lint"}


class TestInSh(HookLines):
    @pytest.fixture
    def shell(self):
        return lambda line: [shutil.which("sh"), "-c", line]


@pytest.mark.parametrize("name", ["bash", "zsh"])
@pytest.mark.parametrize(("call", "printed"), [("true", ""), ("false", '{"a": 1}\n')])
def test_other_shells_read_the_line_as_sh_does(repo, name, call, printed):
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    done = repo.process(name, "-c", lines.line(call, {"a": 1}))
    assert (done.out, done.err) == (printed, "")


def old_settings(call):
    hook = {"type": "command", "command": OLD_LINE.format(call), "timeout": 10}
    matcher = HOSTS["claude"].earlier_matcher
    return {
        "Stop": [{"hooks": [hook]}, {"hooks": [THEIRS]}],
        "UserPromptSubmit": [{"hooks": [hook | {"timeout": 99}]}],
        "PreToolUse": [{"matcher": matcher, "hooks": [hook]}],
        "PostToolUse": [{"matcher": matcher, "hooks": [hook, THEIRS]}],
    }


def test_old_lines_work_until_install_updates_them_in_place(repo):
    call, host = "uv run gitlearn hook --host claude --agent a", HOSTS["claude"]
    repo.commit({host.hook_file: json.dumps({"hooks": old_settings(call)}, indent=2)})
    assert "outdated: run `gitlearn install claude`" in repo.cli("status").out
    assert host.stop_seconds(str(repo.path)) == 10

    repo.cli("install", "claude")

    hooks = json.loads(repo.read(host.hook_file))["hooks"]
    assert all(installed(repo, "claude", event).startswith(call) for event in host.events)
    assert hooks["Stop"][1] == {"hooks": [THEIRS]} and host.stop_seconds(str(repo.path)) == 60
    assert hooks["UserPromptSubmit"][0]["hooks"][0]["timeout"] == 99
    assert [group["matcher"] for group in hooks["PreToolUse"]] == [host.matcher]
    assert hooks["PostToolUse"][0] == {"matcher": host.earlier_matcher, "hooks": [THEIRS]}
    assert hooks["PostToolUse"][1]["matcher"] == host.matcher
    assert not repo.json("status")["hosts"][0]["outdated"]


def test_old_lines_are_removed_and_a_teams_own_line_is_not(repo):
    own = {"hooks": [{"type": "command", "command": "cd app && gitlearn hook --host claude"}]}
    hooks = old_settings("gitlearn hook --host claude") | {"SessionEnd": [own]}
    repo.commit({".claude/settings.json": json.dumps({"hooks": hooks})})

    said = repo.cli("install", "--remove", "claude").err

    left = json.loads(repo.read(".claude/settings.json"))["hooks"]
    assert left.keys() == {"Stop", "PostToolUse", "SessionEnd"} and left["SessionEnd"] == [own]
    assert ".claude/settings.json still runs gitlearn" in said


def test_codex_users_are_told_to_trust_a_changed_hook_again(repo):
    stop = old_settings("gitlearn hook --host codex")["Stop"]
    repo.commit({".codex/hooks.json": json.dumps({"hooks": {"Stop": stop}})})
    assert "trust gitlearn's again" in repo.cli("status").out
    assert "trust gitlearn's again" in repo.cli("install", "codex").err


@pytest.mark.parametrize("host", HOSTS)
def test_a_stop_hook_outlasts_the_judge(repo, host):
    repo.cli("install", host)
    assert HOSTS[host].stop_seconds(str(repo.path)) == 60


def test_cursor_is_answered_through_claudes_line_only_if_it_has_none_of_its_own(repo):
    repo.cli("install", "claude")
    repo.commit(RULES)
    shell = {"tool_name": "Shell", "tool_input": {"command": "pip install x"}}

    def permissions():
        agents = [Agent(repo, host, cursor_version="3.20") for host in ("claude", "cursor")]
        return [agent.send("preToolUse", **shell).json["permission"] for agent in agents]

    claudes_line = Agent(repo, "claude", id="s0", cursor_version="3.20")
    assert claudes_line.send("preToolUse", **shell).json["permission"] == "deny"
    repo.cli("install", "cursor")
    assert permissions() == ["allow", "deny"]


def test_an_old_line_beside_a_current_one_neither_repeats_nor_hides_an_event(repo):
    repo.commit(RULES)
    old, current = Agent(repo), Agent(repo, flags=["--v2"])
    assert [line.start().ids for line in (old, current)][1] == []
    old.run("ls")

    assert "(TOOL)" in current.call("mcp__github__merge_pr").refusal
    assert [bool(line.run("pip install x").refusal) for line in (old, current)] == [False, True]


def test_a_path_with_backslashes_matches_a_rule(repo):
    repo.commit(rule_file("gen", "It is generated (PATH).", paths="src/gen/**", enforce="block"))
    assert "(PATH)" in Agent(repo).write(f"{repo.path}\\src\\gen\\a.py", "x").refusal
    assert "(PATH)" in Agent(repo).write("src\\gen\\a.py", "x").refusal
