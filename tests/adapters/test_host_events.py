"""Each host's payloads, read into gitlearn's terms, and the answers that it is given."""

import json
import ntpath
import subprocess
import sys
from types import SimpleNamespace

import pytest

from gitlearn.adapters import hosts
from gitlearn.adapters.git import repo_paths
from gitlearn.adapters.hosts import HOSTS
from gitlearn.adapters.hosts.paths import native
from gitlearn.core.hook_event import Edit, Reply


def event_name(host, kind):
    return next(name for name, each in HOSTS[host].events.items() if each == kind)


def read(host, kind, tool="Bash", arguments=None, **fields):
    call = {"tool_name": tool, "tool_input": arguments or {"command": "make test"}}
    return HOSTS[host].read({"hook_event_name": event_name(host, kind), **call, **fields}, ".")


def transcript(tmp_path, *records):
    path = tmp_path / "session.jsonl"
    path.write_text("".join(json.dumps(record) + "\n" for record in records) + '{"t1": "half')
    return str(path)


def copilot_said(text):
    return {"tool_result": {"result_type": "success", "text_result_for_llm": text}}


def gemini_said(text):
    return {"tool_response": {"llmContent": f"<untrusted_context>\n{text}\n</untrusted_context>"}}


@pytest.mark.parametrize(
    ("host", "fields", "expected"),
    [
        ("claude", {"tool_response": {"stdout": "ok"}}, "passed"),
        ("claude", {"hook_event_name": "PostToolUseFailure", "error": "Exit code 1"}, "failed"),
        ("claude", {"tool_response": {"interrupted": True}}, "failed"),
        ("claude", {"tool_response": {"backgroundTaskId": "b"}}, "background"),
        ("claude", {"tool_name": "Monitor"}, "background"),
        ("claude", {"tool_name": "mcp__shell__run"}, "unknown"),
        ("codex", {"tool_response": "1 failed"}, "unknown"),
        ("gemini", gemini_said("Output: it prints Exit Code: 1"), "passed"),
        ("gemini", gemini_said("Output: no\nExit Code: 2"), "failed"),
        ("gemini", gemini_said("Command was cancelled by user"), "failed"),
        ("gemini", gemini_said("Command moved to background (PID: 1)."), "background"),
        ("copilot", copilot_said("exit code 1>\n<completed with exit code 0>"), "passed"),
        ("copilot", copilot_said("<shellId: 0 completed with exit code 3>"), "failed"),
        ("copilot", copilot_said("<command started in background with shellId: 3>"), "background"),
        ("vscode", {"tool_response": "3 passed"}, "unknown"),
        ("vscode", {"tool_response": "no\nCommand exited with code 1"}, "failed"),
        ("cursor", {"tool_output": '{"exitCode": 0, "stdout": "ok"}'}, "passed"),
        ("cursor", {"tool_output": '{"exitCode": 1}'}, "failed"),
        ("cursor", {"hook_event_name": "postToolUseFailure", "failure_type": "timeout"}, "failed"),
    ],
)
def test_how_a_command_ended(host, fields, expected):
    event = read(host, "after-tool", **fields)
    assert event.command == "make test"
    assert ("background" if event.background else event.status) == expected
    assert not (event.background and event.status == "passed")


@pytest.mark.parametrize(("code", "status"), [(0, "passed"), (2, "failed")])
def test_codex_has_the_status_in_its_transcript(tmp_path, code, status):
    def ended(id, code):
        item = {"type": "CommandExecution", "id": id, "exit_code": code, "aggregated_output": "t1"}
        return {"type": "event_msg", "payload": {"type": "item_completed", "item": item}}

    path = transcript(tmp_path, ended("t1", code), ended("t10", int(not code)))
    event = read("codex", "after-tool", tool_use_id="t1", transcript_path=path)
    assert (event.call, event.status) == ("t1", status)


def test_claude_reports_the_end_of_a_background_command_as_a_prompt(tmp_path):
    def note(id, status):
        text = f"<task-notification><tool-use-id>{id}</tool-use-id><status>{status}</status>"
        return {"type": "queue-operation", "content": text}

    path = transcript(tmp_path, note("a", "completed"), note("b", "failed"))
    stop = read("claude", "stop", transcript_path=path)
    assert [HOSTS["claude"].late_status(stop, id) for id in "abc"] == ["passed", "failed", None]
    assert read("claude", "prompt", prompt=note("a", "completed")["content"]) is None


def test_only_the_end_of_a_long_output_is_kept():
    event = read("claude", "after-tool", tool_response={"stdout": "x" * 10**5, "stderr": "End"})
    assert len(event.output) == 2000 and event.output.endswith("End")


@pytest.mark.parametrize(
    ("host", "tool", "fields"),
    [
        ("claude", "mcp__my_forge__merge_it", {}),
        ("claude", "mcp__plugin_tools_my_forge__merge_it", {}),
        ("codex", "mcp__my_forge__merge_it", {}),
        ("gemini", "x", {"mcp_context": {"server_name": "my_forge", "tool_name": "merge_it"}}),
        ("copilot", "my_forge-merge_it", {}),
        ("vscode", "mcp_my_forge_merge_it", {}),
        ("opencode", "my_forge_merge_it", {}),
        ("cursor", "MCP:merge_it", {"mcp_server_name": "my_forge"}),
    ],
)
def test_an_mcp_tools_name(host, tool, fields):
    assert "my_forge/merge_it" in read(host, "before-tool", tool, {"n": 1}, **fields).tools
    assert read(host, "before-tool").tools == ()


@pytest.mark.parametrize(
    ("tool", "arguments", "edits"),
    [
        ("mcp__fs__write_file", {"path": "a", "content": "x"}, [Edit("a", None, "x")]),
        (
            "mcp__fs__edit_file",
            {"path": "a", "edits": [{"oldText": "x", "newText": "y"}]},
            [Edit("a", "x", "y")],
        ),
        (
            "mcp__fs__move_file",
            {"source": "a", "destination": "b"},
            [Edit("a", None, None), Edit("b", "", "")],
        ),
        ("mcp__fs__list_directory", {"path": "a"}, []),
        ("mcp__write_db__query", {"path": "a"}, []),
        ("mcp__github__update_file", {"repo": "r", "path": "a", "content": "x"}, []),
        ("Delete", {"file_path": "a"}, [Edit("a", None, None)]),
        ("insert_edit_into_file", {"filePath": "a", "code": "x"}, [Edit("a", "", "x")]),
        (
            "multi_replace_string_in_file",
            {"replacements": [{"filePath": "a", "oldString": "x", "newString": "y"}]},
            [Edit("a", "x", "y")],
        ),
        (
            "str_replace_editor",
            {"command": "create", "path": "a", "file_text": "x"},
            [Edit("a", None, "x")],
        ),
        ("str_replace_editor", {"command": "view", "path": "a"}, []),
    ],
)
def test_a_tool_is_known_by_its_arguments(tool, arguments, edits):
    event = read("claude", "before-tool", tool, arguments)
    assert (list(event.edits), event.command) == (edits, None)


@pytest.mark.parametrize("host", HOSTS)
def test_a_host_that_cannot_ask_refuses(host):
    reply = Reply(question="QUESTION", refusal="REFUSAL")
    answer = json.dumps(HOSTS[host].answer(event_name(host, "before-tool"), reply))
    asks = host in ("claude", "copilot", "vscode")
    assert ('"ask"' in answer, "QUESTION" in answer) == (asks, asks)
    assert ('"deny"' in answer, "REFUSAL" in answer) == (not asks, not asks)


@pytest.mark.parametrize(
    ("line", "payload", "host"),
    [
        ("claude", {"tool_use_id": "1"}, "claude"),
        ("claude", {"cursor_version": "3"}, "cursor"),
        ("claude", {"timestamp": 1}, "copilot"),
        ("claude", {"timestamp": 1, "tool_use_id": "1"}, "vscode"),
        ("copilot", {"transcript_path": "/state/1/events.jsonl"}, "copilot"),
        ("copilot", {"transcript_path": "/transcripts/1.jsonl"}, "vscode"),
        ("newer", {}, ""),
    ],
)
def test_who_sent_an_event(line, payload, host):
    assert hosts.sender(line, payload).name == host


def test_a_stop_that_the_person_caused_is_not_answered_in_cursor():
    assert read("cursor", "stop", status="aborted") is None


def test_a_hook_loads_only_its_own_host():
    code = "import sys; from gitlearn.adapters import hosts; hosts.sender('claude', {})"
    printed = subprocess.check_output([sys.executable, "-c", f"{code}; print(*sys.modules)"])
    loaded = [name for name in HOSTS if f"gitlearn.adapters.hosts.{name}".encode() in printed]
    assert loaded == ["claude"]


@pytest.mark.parametrize(
    "path",
    [
        r"C:\App\src\a.py",
        r"c:\app\src\a.py",
        "/c:/App/src/a.py",
        "/c/App/src/a.py",
        "file:///c%3A/App/src/a.py",
        r"\\?\C:\App\src\a.py",
        r"src\a.py",
    ],
)
def test_every_spelling_of_a_windows_path_is_the_same_file(path, monkeypatch):
    monkeypatch.setattr(repo_paths, "os", SimpleNamespace(path=ntpath, sep="\\"))
    repo = repo_paths.RepoPaths(r"C:\App", r"C:\App\.git", r"C:\App\.git")
    assert repo.relative(r"C:\App", native(path, is_windows=True)) == "src/a.py"


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (r"src\a.py", "src/a.py"),
        (r"C:\App\a.py", "/mnt/c/App/a.py"),
        (r"\\wsl.localhost\Ubuntu\home\a.py", "/home/a.py"),
        ("/c/a.py", "/c/a.py"),
    ],
)
def test_windows_paths_that_reach_a_hook_in_wsl(path, expected):
    assert native(path, is_windows=False) == expected
