"""Claude Code sessions and hook events, built from a few words."""

import json

CORRECTION = "From now on, always add dependencies with uv."
LEARNED = "Always add dependencies with uv."


def person(text):
    return [{"type": "user", "message": {"role": "user", "content": text}}]


def agent(text):
    return [{"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}}]


def shell(command, output, failed=False):
    call = {"type": "tool_use", "id": "t1", "name": "Bash", "input": {"command": command}}
    result = {"type": "tool_result", "tool_use_id": "t1", "is_error": failed, "content": output}
    return [
        {"type": "assistant", "message": {"content": [call]}},
        {"type": "user", "message": {"content": [result]}},
    ]


FAILURE = shell("pytest", "bash: pytest: command not found", failed=True)
FIX = shell("uv run pytest", "12 passed")
CORRECTED = (person("Add requests."), shell("pip install requests", "Done"), person(CORRECTION))


def session(*turns, id="s1"):
    records = [record | {"sessionId": id} for turn in turns for record in turn]
    return "".join(json.dumps(record) + "\n" for record in records)


def event(repo, name, id="s1", **fields):
    common = {"session_id": id, "cwd": str(repo.path), "permission_mode": "default"}
    return json.dumps({**common, "hook_event_name": name, **fields})


def given(reply):
    """The context in a hook's reply."""
    return reply.json["hookSpecificOutput"]["additionalContext"] if reply.out else ""


def bodies(result):
    return [learning["body"] for learning in result["proposed"]]


def reasons(result):
    return [skipped["reason"] for skipped in result["skipped"]]


def pending(repo):
    return [item["learning"] for item in repo.json("review", "--list")]
