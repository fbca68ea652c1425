"""Tests of the lines that `install` writes. A subclass names the shell that runs them."""

import json
import os

import pytest
from helpers import rule_file

from gitlearn.adapters.hosts import HOSTS, lines

RULES = {
    **rule_file("core", "Sign nothing (CORE).", tier="core"),
    **rule_file("pip", "Use uv (COMMAND).", command="pip install", enforce="block"),
    **rule_file("print", "Log it (EDIT).", adds="print(", paths="*.py", enforce="block"),
    **rule_file("merge", "A person merges (TOOL).", tool="github/merge_*", enforce="block"),
    **rule_file("lint", "Lint first (STEP).", needs="make lint", enforce="once"),
}
SOURCE = "git+https://example.com/tools/gitlearn.git@v1"


def installed(repo, host, event):
    hooks = json.loads(repo.read(HOSTS[host].hook_file))["hooks"]
    [hook] = lines.gitlearn_hooks(hooks[event])
    return hook["command"]


class HookLines:
    """The `shell` fixture gives a function from a line to the command that runs it."""

    @pytest.fixture
    def run(self, repo, shell):
        def run(host, event, payload, **env):
            # Cursor on Windows starts its input with a byte order mark.
            stdin = json.dumps({"hook_event_name": event, **payload}).encode("utf-8-sig")
            printed = repo.process(*shell(installed(repo, host, event)), input=stdin, env=env).out
            return json.loads(printed or "{}")

        return run

    def test_cursor_is_refused_and_held(self, repo, run):
        repo.cli("install", "cursor")
        repo.commit(RULES)
        common = {"conversation_id": "c", "cursor_version": "3.20", "transcript_path": None}

        def send(event, **fields):
            return run("cursor", event, common | {"workspace_roots": [str(repo.path)], **fields})

        assert "(CORE)" in send("sessionStart", session_id="c")["additional_context"]
        assert send("beforeSubmitPrompt", prompt="Add a script", attachments=[]) == {}
        refusal = send("preToolUse", tool_name="Shell", tool_input={"command": "pip install x"})
        assert refusal["permission"] == "deny" and "(COMMAND)" in refusal["agent_message"]
        mcp = {"mcp_server_name": "github", "tool_name": "merge_pr", "command": "npx server"}
        assert "(TOOL)" in send("beforeMCPExecution", tool_input="{}", **mcp)["agent_message"]
        write = {"tool_name": "Write", "tool_use_id": "1"}
        write["tool_input"] = {"file_path": str(repo.path / "a.py"), "content": "x = 1\n"}
        assert send("preToolUse", **write) == {"permission": "allow"}
        repo.write({"a.py": "x = 1\n"})
        send("postToolUse", tool_output='{"success": true}', **write)
        assert "(STEP)" in send("stop", status="completed", loop_count=0)["followup_message"]
        assert send("stop", status="completed", loop_count=1) == {}

    def test_vs_code_is_refused_and_held(self, repo, run, tmp_path):
        repo.cli("install", "vscode")
        repo.commit(RULES)
        common = {"timestamp": "2026-01-01T00:00:00Z", "session_id": "v", "cwd": str(repo.path)}
        common["transcript_path"] = str(tmp_path / "transcripts" / "v.jsonl")

        def send(event, **fields):
            return run("vscode", event, common | fields).get("hookSpecificOutput", {})

        assert "(CORE)" in send("SessionStart", source="new")["additionalContext"]
        send("UserPromptSubmit", prompt="Add a script")
        shell = {"tool_name": "run_in_terminal", "tool_input": {"command": "pip install x"}}
        assert send("PreToolUse", tool_use_id="1", **shell)["permissionDecision"] == "deny"
        create = {"tool_name": "create_file", "tool_use_id": "2"}
        create["tool_input"] = {"filePath": str(repo.path / "a.py"), "content": "print(1)\n"}
        assert "(EDIT)" in send("PreToolUse", **create)["permissionDecisionReason"]
        create["tool_input"]["content"] = "x = 1\n"
        assert "permissionDecision" not in send("PreToolUse", **create)
        repo.write({"a.py": "x = 1\n"})
        send("PostToolUse", tool_response="Created", **create)
        held = send("Stop", stop_hook_active=False)
        assert held["decision"] == "block" and "(STEP)" in held["reason"]

    @pytest.mark.parametrize("host", ["claude", "codex", "gemini", "copilot", "cursor"])
    @pytest.mark.parametrize("script", [None, "exit 2"], ids=["missing", "broken"])
    def test_a_line_that_cannot_run_gitlearn_stops_nothing(self, repo, run, tmp_path, host, script):
        repo.cli("install", host, "--source", SOURCE)
        if script:
            (tmp_path / "gitlearn").write_text(f"#!/bin/sh\n{script}\n")
            os.chmod(tmp_path / "gitlearn", 0o755)
        names = {kind: event for event, kind in HOSTS[host].events.items()}

        start = json.dumps(run(host, names["start"], {}, PATH=str(tmp_path)))
        call = run(host, names["before-tool"], {}, PATH=str(tmp_path))

        assert ".gitlearn/learnings/" in start and SOURCE in start
        assert call in ({}, {"permission": "allow"}, {"suppressOutput": True})

    def test_claudes_line_answers_once_and_without_the_warning(self, repo, run):
        repo.cli("install", "claude")
        repo.commit(RULES)
        start = run("claude", "SessionStart", {"session_id": "s", "cwd": str(repo.path)})
        assert "(CORE)" in start["hookSpecificOutput"]["additionalContext"]
        assert "systemMessage" not in start
