"""Showing that a new rule really refuses, by sending the hook a call that breaks it.

The rule is not committed yet, and the call must not count in `stats`, so this happens in a scratch
repository that holds only the rule and its instruction file. Nothing is run but the hook.
"""

from __future__ import annotations

import json
import os
import posixpath
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import suppress
from typing import Any, NamedTuple

from gitlearn.adapters import programs
from gitlearn.adapters.git import elsewhere, worktree
from gitlearn.core import scopes
from gitlearn.core.errors import GitlearnError
from gitlearn.core.model import Learning
from gitlearn.core.triggers import languages, patterns
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows.install.first_rules import Line

SECONDS = 60


class Proof(NamedTuple):
    # What was tried, in words.
    attempt: str
    is_refused: bool
    # FILE:LINE, if the refusal named it.
    cited: str | None


def prove(ws: Workspace, lines: list[Line]) -> Proof | None:
    """Tries the simplest of the rules. None if none can be tried, or git cannot make a commit."""
    simple = [line for line in lines if not (line.rule.branches or line.rule.tools)]
    if not simple:
        return None
    line = min(simple, key=lambda each: (bool(each.rule.needs), not each.rule.commands))
    with tempfile.TemporaryDirectory(prefix="gitlearn-", ignore_cleanup_errors=True) as folder:
        try:
            names = (line.rule.file, line.found.passage.file, *_root_instructions(ws))
            files = {name: worktree.read(ws.git, name) or b"" for name in names}
            root = elsewhere.with_files(ws.git, folder, files).root
            attempt, reply = _break(line.rule, _file_in_scope(ws, line.rule), root)
        except (GitlearnError, OSError, subprocess.TimeoutExpired) as error:
            ws.note(f"The hook could not be tried: {error}")
            return None
    is_refused = line.rule.id in reply and ('"deny"' in reply or '"block"' in reply)
    return Proof(attempt, is_refused, line.found.id if line.found.id in reply else None)


def _root_instructions(ws: Workspace) -> list[str]:
    """A line may stand in a file that only one of these leads to, by `@path`."""
    return [name for name in ("AGENTS.md", "CLAUDE.md") if os.path.isfile(f"{ws.git.root}/{name}")]


def _file_in_scope(ws: Workspace, rule: Learning) -> str:
    """A text file of the commonest kind that the rule covers. With no scope, only code."""
    files = [path for path in worktree.list_files(ws.git) if not path.startswith(".gitlearn/")]
    files = list(scopes.Paths(files).within(rule.scope) if rule.scope else filter(_is_code, files))
    by_kind = defaultdict(list)
    for path in files:
        by_kind[posixpath.splitext(path)[1]].append(path)
    for first, *_ in sorted(by_kind.values(), key=len, reverse=True):
        with suppress(GitlearnError):
            if b"\0" not in (worktree.read(ws.git, first) or b"\0"):
                return first
    return "example"


def _is_code(path: str) -> bool:
    has_extension = bool(posixpath.splitext(path)[1])
    return has_extension and not (path.startswith(".") or languages.is_prose(path))


def _break(rule: Learning, path: str, root: str) -> tuple[str, str]:
    """What an agent tries, in words, and the hook's reply."""
    file = os.path.join(root, path)
    if rule.adds and not rule.commands:
        text = "x".join(patterns.pieces(rule.adds[0]))
        write = _call("Write", file_path=file, content=text + "\n")
        return f"adding `{text}` to {path}", _send(root, "PreToolUse", write)
    if rule.needs or rule.scope:
        write = _call("Write", file_path=file, content="changed\n")
        _send(root, "UserPromptSubmit", {"prompt": "Change a file."})
        _send(root, "PreToolUse", write)
        os.makedirs(os.path.dirname(file), exist_ok=True)
        with open(file, "a", encoding="utf-8") as changed:
            changed.write("changed\n")
        _send(root, "PostToolUse", {**write, "tool_response": {}})
    without = f" without `{rule.needs[0]}`" if rule.needs else ""
    if not rule.commands:
        return f"finishing an edit{without}", _send(root, "Stop", {"stop_hook_active": False})
    command = "x".join(patterns.pieces(rule.commands[0]))
    return f"`{command}`{without}", _send(root, "PreToolUse", _call("Bash", command=command))


def _call(tool: str, **arguments: str) -> dict[str, Any]:
    return {"tool_name": tool, "tool_use_id": tool, "tool_input": arguments}


def _send(root: str, name: str, fields: dict[str, Any]) -> str:
    """As Claude Code sends an event, to the gitlearn that agents will find."""
    program = programs.find("gitlearn")
    words = [program] if program else [sys.executable, "-m", "gitlearn"]
    event = {"hook_event_name": name, "session_id": "trial", "cwd": root, **fields}
    # Git's and gitlearn's variables may name another repository, or a model to call.
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("GIT_", "GITLEARN_"))}
    done = subprocess.run(
        [*words, "hook", "--host", "claude"],
        input=json.dumps(event).encode(),
        capture_output=True,
        cwd=root,
        env=environment,
        timeout=SECONDS,
        check=False,
    )
    return done.stdout.decode(errors="replace")
