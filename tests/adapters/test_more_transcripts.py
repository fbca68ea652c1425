"""Cursor's, VS Code's and OpenCode 2's transcripts, and the edits in any host's."""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from helpers import Repo
from sessions import CORRECTED, CORRECTION, bodies, pending, session

from gitlearn.adapters.transcripts import opencode, read_transcript
from gitlearn.core.hook_event import REFUSAL_MARK


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def read(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return read_transcript(path)


def said(run):
    return [(turn.role, turn.command or turn.text, turn.failed) for turn in run.turns]


def cursor(role, *blocks):
    blocks = [{"type": "text", "text": b} if isinstance(b, str) else b for b in blocks]
    return {"role": role, "message": {"content": blocks}}


CURSOR = lines(
    cursor("user", "<timestamp>Monday</timestamp>\n<user_query>\nAdd requests.\n</user_query>"),
    cursor(
        "assistant",
        "Adding it.\n\n[REDACTED]",
        {"type": "tool_use", "name": "Shell", "input": {"command": "pip install requests"}},
        {"type": "tool_use", "name": "Write", "input": {"path": "a.py", "contents": "x"}},
    ),
    {"type": "turn_ended", "status": "success"},
    cursor("user", "<attached_files>Always use tabs.</attached_files>"),
    cursor("user", f"<user_query>{REFUSAL_MARK} Always run the linter.</user_query>"),
    cursor("user", f"<git_status>M a.py</git_status><user_query>{CORRECTION}</user_query>"),
)


def vscode(folder):
    call = {"toolCallId": "1", "toolName": "run_in_terminal", "arguments": {"command": "pytest"}}
    result = {"content": "no tests\nCommand exited with code 5"}
    events = {
        "session.start": {"sessionId": "v1", "vscodeVersion": "1.114", "context": {"cwd": folder}},
        "tool.execution_start": call,
        "tool.execution_complete": {"toolCallId": "1", "success": True, "result": result},
        "assistant.message": {"content": "None ran.", "toolRequests": []},
        "user.message": {"content": CORRECTION, "attachments": []},
    }
    return lines(*({"type": type, "data": data} for type, data in events.items()))


STATE = {"input": {"command": "pytest"}, "content": [{"type": "text", "text": "no tests"}]}
OPENCODE_2 = [
    {"type": "user", "text": '"Run the tests"\n\n## Learned Guidelines\n- [aaaa1111] Use uv.'},
    {
        "type": "assistant",
        "model": {"id": "qwen", "providerID": "local"},
        "content": [{"type": "tool", "name": "shell", "state": STATE | {"metadata": {"exit": 5}}}],
    },
    {"type": "synthetic", "text": "Always use tabs."},
    {"type": "user", "text": CORRECTION},
]
TURNS_2 = [("person", "Run the tests", False), ("tool", "pytest", True)]


def upgraded_database(path, folder):
    """One session from each version, and a subagent's."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        for table in ("session", "session_v2"):
            db.execute(f"CREATE TABLE {table} (id, directory, parent_id, time_created)")
        db.execute("CREATE TABLE message (id, session_id, time_created, data)")
        db.execute("CREATE TABLE part (id, message_id, data)")
        db.execute("CREATE TABLE session_message (id, session_id, type, seq, data)")
        db.execute("INSERT INTO session VALUES ('ses_old', ?, NULL, 1)", [folder])
        db.execute("INSERT INTO message VALUES ('m', 'ses_old', 1, ?)", ['{"role": "user"}'])
        db.execute("INSERT INTO part VALUES ('p', 'm', ?)", ['{"type": "text", "text": "Hello"}'])
        for id, parent in (("ses_new", None), ("ses_child", "ses_new")):
            db.execute("INSERT INTO session_v2 VALUES (?, ?, ?, 2)", [id, folder, parent])
            for n, message in enumerate(OPENCODE_2):
                row = [f"msg_{n}", id, message["type"], n, json.dumps(message)]
                db.execute("INSERT INTO session_message VALUES (?, ?, ?, ?, ?)", row)


def test_cursor(tmp_path):
    run = read(tmp_path / "agent-transcripts/c1/c1.jsonl", CURSOR)
    assert (run.format, run.id) == ("cursor", "c1")
    assert [text for _, text, _ in said(run)] == [
        *("Add requests.", "Adding it.", "pip install requests", "", CORRECTION)
    ]
    assert run.turns[3].arguments == {"path": "a.py", "contents": "x"}
    assert not read(tmp_path / "agent-transcripts/c1/subagents/c2.jsonl", CURSOR).has_people


def test_vs_code_is_not_taken_for_copilots_command_line(tmp_path):
    run = read(tmp_path / "v1.jsonl", vscode("/app"))
    assert (run.format, run.id, said(run)[0]) == ("vscode", "v1", ("tool", "pytest", True))


def test_both_of_opencodes_databases(tmp_path):
    database = tmp_path / "opencode.db"
    upgraded_database(database, "/app")
    assert opencode.sessions(str(database)) == [("ses_old", "/app"), ("ses_new", "/app")]
    old, new, child = (
        read_transcript(Path(f"{database}#ses_{n}")) for n in ("old", "new", "child")
    )
    assert (said(old), child.turns) == ([("person", "Hello", False)], [])
    assert said(new) == [*TURNS_2, ("person", CORRECTION, False)]
    assert (new.id, new.origin) == ("ses_new", ("opencode", "qwen", "local"))


@pytest.mark.parametrize("indent", [None, 2])
def test_an_export_of_opencode_2(tmp_path, indent):
    messages = [{"id": f"msg_{n}", "time": {}, **each} for n, each in enumerate(OPENCODE_2)]
    export = json.dumps({"info": {"id": "ses_a"}, "messages": messages}, indent=indent)
    run = read(tmp_path / "export.json", export)
    assert (run.format, run.id, said(run)[:2]) == ("opencode", "ses_a", TURNS_2)


def test_a_change_in_codexs_code_mode_becomes_a_patch(tmp_path):
    changes = {
        "a.py": {"type": "add", "content": "x\n"},
        "b.py": {"type": "update", "unified_diff": "@@ -1 +1 @@\n-y\n+z\n"},
    }
    item = {"type": "FileChange", "id": "exec-1", "changes": changes}
    event = {"type": "event_msg", "payload": {"type": "item_completed", "item": item}}
    [turn] = read(tmp_path / "rollout.jsonl", lines(event)).turns
    assert "Add File: a.py\n+x\n*** Update File: b.py\n@@\n-y\n+z\n" in turn.arguments["input"]


def test_an_unreadable_store_does_not_stop_the_others(repo):
    text = session(*CORRECTED)
    text = text.replace('"sessionId"', f'"cwd": {json.dumps(str(repo.path))}, "sessionId"')
    files = {".claude/projects/p/s.jsonl": text, ".local/share/opencode/opencode.db": "Not SQLite"}
    Repo(Path.home()).write(files)
    result = repo.cli("capture", "--history", "--json")
    assert bodies(result.json) == [CORRECTION]
    assert result.err.count("The sessions of OpenCode were left out") == 1


def test_history_finds_the_sessions_of_cursor_vs_code_and_opencode_2(repo):
    slug = re.sub(r"[^A-Za-z0-9]", "-", str(repo.path)).lstrip("-")
    storage = ".config/Code/User/workspaceStorage"
    transcript = "GitHub.copilot-chat/transcripts/v1.jsonl"
    files = {
        f".cursor/projects/{slug}/agent-transcripts/c1/c1.jsonl": CURSOR,
        f".cursor/projects/{slug}/agent-transcripts/c1/subagents/c2.jsonl": CURSOR,
        f".cursor/projects/{slug}-other/agent-transcripts/c3.jsonl": CURSOR,
        f"{storage}/a/workspace.json": json.dumps({"folder": repo.path.as_uri()}),
        f"{storage}/a/{transcript}": vscode(None),
        f"{storage}/b/{transcript}": vscode("/elsewhere").replace("v1", "v2"),
    }
    Repo(Path.home()).write(files)
    upgraded_database(Path.home() / ".local/share/opencode/opencode.db", str(repo.path))
    result = repo.json("capture", "--history")
    assert (result["sessions"], bodies(result)) == (4, [CORRECTION])
    assert list(result["repeats"].values()) == [2]


def test_a_session_of_cursor_is_not_sent_to_another_host(repo):
    repo.git("config", "gitlearn.model", "host")
    said = repo.cli("capture", "--transcript", "-", input=CURSOR).err
    assert "cannot ask the model of Cursor" in said and len(pending(repo)) == 1
