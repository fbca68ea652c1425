"""Reading a tool call: the command that it runs, and the files that it reads or edits."""

from __future__ import annotations

import re
from typing import Any

from gitlearn.core.hook_event import Edit, HookEvent

_SHELLS = ("bash", "powershell", "shell", "run_shell_command", "exec_command")
_READERS = ("read", "read_file", "view")
_WRITERS = ("write", "write_file", "create", "edit", "multiedit", "notebookedit", "replace")
_PATCH = "*** Begin Patch"


def _first(arguments: dict[str, Any], *keys: str) -> str | None:
    """Hosts name the same argument differently."""
    return next((arguments[key] for key in keys if isinstance(arguments.get(key), str)), None)


def described(moment: HookEvent, tool: str, arguments: Any) -> HookEvent:
    tool = tool.lower()
    if not isinstance(arguments, dict):
        arguments = {"input": arguments}
    text = _first(arguments, "command", "cmd", "patchText", "patch", "input") or ""
    path = _first(arguments, "file_path", "filePath", "path", "absolute_path", "notebook_path")
    if tool in _SHELLS:
        return moment._replace(command=text, folder=_first(arguments, "workdir", "dir_path") or ".")
    if tool in (*_WRITERS, "apply_patch", "patch") and _PATCH in text:
        return moment._replace(edits=tuple(_patch_edits(text)))
    if path and tool in _READERS:
        return moment._replace(reads=(path,))
    if path and tool in _WRITERS:
        several = arguments.get("edits")
        parts = several if isinstance(several, list) else [arguments]
        return moment._replace(edits=tuple(_edit(path, p) for p in parts if isinstance(p, dict)))
    return moment


def _edit(path: str, arguments: dict[str, Any]) -> Edit:
    whole = _first(arguments, "content", "file_text")
    if whole is not None:
        return Edit(path, None, whole)
    old = _first(arguments, "old_string", "old_str", "oldString")
    new = _first(arguments, "new_string", "new_str", "newString", "new_source")
    everywhere = any(map(arguments.get, ("replace_all", "replaceAll", "allow_multiple")))
    return Edit(path, old or "", new or "", everywhere)


def _patch_edits(patch: str) -> list[Edit]:
    """Codex's patch format, which other hosts take for OpenAI's models too."""
    edits = []
    parts = re.split(r"(?m)^\*\*\* (Add|Update|Delete) File: (.*)\n", patch.replace("\r\n", "\n"))
    for action, name, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        path = name.strip()
        if action == "Delete":
            edits.append(Edit(path, None, None))
        elif action == "Add":
            edits.append(Edit(path, None, _side(body, "+")))
        else:
            pieces = ["", *re.split(r"(?m)^@@(.*)\n", body)]
            own = [
                Edit(path, _side(hunk, " -"), _side(hunk, " +"), below=anchor.strip())
                for anchor, hunk in zip(pieces[::2], pieces[1::2], strict=True)
            ]
            edits += own
            if moved := re.match(r"\*\*\* Move to: (.*)", body):
                edits += [edit._replace(path=moved[1].strip()) for edit in own]
    return edits


def _side(hunk: str, marks: str) -> str:
    return "".join(line[1:] + "\n" for line in hunk.splitlines() if line[:1] in marks)
