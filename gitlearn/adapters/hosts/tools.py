"""Reading a tool call: the command that it runs, and the files that it reads or edits.

Hosts and MCP servers keep adding tools, so a tool is known by its arguments where they tell.
"""

from __future__ import annotations

import re
from typing import Any

from gitlearn.adapters.hosts.paths import native
from gitlearn.core.hook_event import Edit, HookEvent

Arguments = dict[str, Any]

_PATCH = "*** Begin Patch"
# The names that hosts and servers give to each argument.
_COMMAND = ("command", "cmd")
_FOLDER = ("workdir", "dir_path", "working_directory", "cwd")
_PATH = ("file_path", "filePath", "path", "absolute_path", "notebook_path", "relative_path")
_WHOLE_TEXT = ("content", "contents", "file_text")
_OLD_TEXT = ("old_string", "old_str", "oldString", "oldText")
_NEW_TEXT = ("new_string", "new_str", "newString", "newText", "new_source", "newCode")
_BACKGROUND = ("run_in_background", "is_background", "isBackground", "background")
# A call with one of these is about files somewhere else, such as on a forge.
_REMOTE = ("repo", "repository", "project_id", "bucket", "url")
# What the words of a tool's name say that it does to the file that it is given.
_READS = {"read", "view"}
_WRITES = {"write", "edit", "multiedit", "replace", "insert", "append"}
_DELETES = {"delete", "remove"}


def describe(event: HookEvent, tool: str, arguments: Any) -> HookEvent:
    if not isinstance(arguments, dict):
        arguments = {"input": arguments}
    words = _words(event.tools[-1].rpartition("/")[2] if event.tools else tool)
    patch = _first(arguments, "command", "patchText", "patch", "input") or ""
    if words & {"patch", *_WRITES} and _PATCH in patch:
        return event._replace(edits=tuple(_patch_edits(patch)))
    command, path = _first(arguments, *_COMMAND), _first(arguments, *_PATH)
    # An editor may have a `command` too, such as "create".
    if command is not None and path is None:
        return event._replace(
            command=command,
            folder=native(_first(arguments, *_FOLDER) or "."),
            background=arguments.get("mode") == "async" or any(map(arguments.get, _BACKGROUND)),
        )
    if any(map(arguments.get, _REMOTE)):
        return event
    if path and (words & _READS or command in _READS):
        return event._replace(reads=(native(path),))
    return event._replace(edits=tuple(_edits(words, path, arguments)))


def mcp_readings(name: str, separator: str) -> tuple[str, ...]:
    """Each way to read a name that joins a server and its tool, as SERVER/TOOL."""
    parts = name.split(separator)
    readings = []
    for cut in range(len(parts) - 1, 0, -1):
        readings.append(f"{separator.join(parts[:cut])}/{separator.join(parts[cut:])}")
    return tuple(readings)


def _first(arguments: Arguments, *keys: str) -> str | None:
    for key in keys:
        if isinstance(arguments.get(key), str):
            return str(arguments[key])
    return None


def _words(name: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+", name)}


def _edits(words: set[str], path: str | None, arguments: Arguments) -> list[Edit]:
    source, destination = _first(arguments, "source"), _first(arguments, "destination")
    if source and destination and words & {"move", "rename"}:
        return [Edit(native(source), None, None), Edit(native(destination), "", "")]
    several = arguments.get("edits") or arguments.get("replacements")
    if isinstance(several, list):
        edits = []
        for part in several:
            if isinstance(part, dict):
                edits += _edits(words, _first(part, *_PATH) or path, part)
        return edits
    if not path:
        files = arguments.get("files") if words & _WRITES else None
        named = files if isinstance(files, list) else []
        return [Edit(native(file), "", "") for file in named if isinstance(file, str)]
    if words & _DELETES and words - _DELETES <= {"file"}:
        return [Edit(native(path), None, None)]
    whole = _first(arguments, *_WHOLE_TEXT)
    if whole is not None:
        is_added = bool(words & {"append", "insert"}) or arguments.get("mode") == "append"
        return [Edit(native(path), "" if is_added else None, whole)]
    old, new = _first(arguments, *_OLD_TEXT), _first(arguments, *_NEW_TEXT)
    if new is None and not words & _WRITES:
        return []
    everywhere = any(map(arguments.get, ("replace_all", "replaceAll", "allow_multiple")))
    return [Edit(native(path), old or "", new or _first(arguments, "code") or "", everywhere)]


def _patch_edits(patch: str) -> list[Edit]:
    """Codex's patch format, which other hosts take for OpenAI's models too."""
    edits = []
    parts = re.split(r"(?m)^\*\*\* (Add|Update|Delete) File: (.*)\n", patch.replace("\r\n", "\n"))
    for action, name, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        path = native(name.strip())
        if action == "Delete":
            edits.append(Edit(path, None, None))
        elif action == "Add":
            edits.append(Edit(path, None, _side(body, "+")))
        else:
            hunks = _hunks(path, body)
            edits += hunks
            if moved := re.match(r"\*\*\* Move to: (.*)", body):
                edits += [hunk._replace(path=native(moved[1].strip())) for hunk in hunks]
    return edits


def _hunks(path: str, body: str) -> list[Edit]:
    """Each hunk may start with `@@` and a line that comes before it in the file."""
    pieces = ["", *re.split(r"(?m)^@@(.*)\n", body)]
    edits = []
    for anchor, hunk in zip(pieces[::2], pieces[1::2], strict=True):
        edits.append(Edit(path, _side(hunk, " -"), _side(hunk, " +"), below=anchor.strip()))
    return edits


def _side(hunk: str, marks: str) -> str:
    return "".join(line[1:] + "\n" for line in hunk.splitlines() if line[:1] in marks)
