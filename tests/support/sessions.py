"""Claude Code sessions and hook events, built from a few words."""

import json
import re
import time
from contextlib import contextmanager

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


class Agent:
    """One session of a host, as its hooks see it. Each method gives the hook's reply."""

    def __init__(self, repo, host="claude", id="s1", flags=(), **fields):
        self.repo, self.id, self.fields = repo, id, fields
        self.flags = ("--host", host, *flags)

    def send(self, name, **fields):
        stdin = event(self.repo, name, self.id, **self.fields, **fields)
        return Answer(self.repo.cli("hook", *self.flags, input=stdin).out)

    def start(self, source="startup"):
        return self.send("SessionStart", source=source)

    def prompt(self, text):
        return self.send("UserPromptSubmit", prompt=text)

    def stop(self, again=False):
        return self.send("Stop", stop_hook_active=again)

    def call(self, tool, event="PreToolUse", **arguments):
        return self.send(event, tool_name=tool, tool_input=arguments)

    def read(self, path):
        return self.call("Read", file_path=str(self.repo.path / path))

    def write(self, path, text):
        return self.call("Write", file_path=path, content=text)

    def edit(self, path, old, new):
        return self.call("Edit", file_path=path, old_string=old, new_string=new)

    def run(self, command):
        return self.call("Bash", command=command)

    def ran(self, command, failed=False):
        return self.call("Bash", "PostToolUse" + "Failure" * failed, command=command)

    @contextmanager
    def running(self, command, failed=False):
        """A whole shell call, whose effect is what the `with` block does."""
        self.run(command)
        yield
        self.ran(command, failed)
        let_clock_tick()

    def did(self, command, code=0):
        """A whole shell call, really run."""
        with self.running(command, failed=code != 0):
            self.repo.process("bash", "-c", command, code=code)

    def wrote(self, path, text):
        """A whole call of the Write tool."""
        self.write(path, text)
        self.repo.write({path: text})
        self.call("Write", "PostToolUse", file_path=path, content=text)
        let_clock_tick()


def let_clock_tick():
    """Files are dated by a coarse clock, so what follows at once would seem to come before."""
    time.sleep(0.025)


class Answer:
    def __init__(self, printed):
        self.json = json.loads(printed or "{}")
        flat = self.json | self.json.get("hookSpecificOutput", {})
        self.context = flat.get("additionalContext", "")
        self.refusal = flat.get("permissionDecisionReason") or flat.get("reason", "")
        self.ids = re.findall(r"(?m)^- \[(\w+)\]", self.context)
