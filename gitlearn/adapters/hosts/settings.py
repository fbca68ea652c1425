"""The settings that connect each coding agent to gitlearn, merged into what a team already has."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from gitlearn.adapters.configfiles import json_edit
from gitlearn.adapters.hosts import HOSTS
from gitlearn.adapters.hosts.host import MCP_SERVER, Host, head_of
from gitlearn.adapters.templates import MARK, template
from gitlearn.core.errors import GitlearnError
from gitlearn.core.text import line_ending

Settings = dict[str, Any]
# From a file's path, its text and whether to remove, to its new text (empty if nothing is left).
Editor = Callable[[str, str, bool], str]

_GUARD = "if command -v gitlearn >/dev/null 2>&1"
_HINT = (
    "This repository shares its learnings through gitlearn, which is not on your PATH. "
    "Install it to give your agent those rules."
)
# Removal has to know what was the team's own, and strict JSON has no comments to note that in.
_GEMINI_NOTE = "Team learnings. Before gitlearn, context.fileName was "
_TOML_BEGIN, _TOML_END = "# gitlearn:begin", "# gitlearn:end"
_TOML_TABLE = '[mcp_servers.gitlearn]\ncommand = "gitlearn"\nargs = ["mcp"]'
_TOML_SERVER = re.compile(
    r"""^[ \t\[]*(?:mcp_servers *\. *["']?gitlearn["']? *[.\]=]|["']?gitlearn["']? *[.=])""", re.M
)


class _ShapeError(ValueError):
    """Valid JSON that is not laid out as the host documents."""


def hook_command(host: str, event: str, *, user: bool = False) -> str:
    """A POSIX sh line that always exits 0: status 2 would erase the user's prompt."""
    call = f"gitlearn hook --host {host}{' --user' if user else ''}"
    hint = f"else echo '{json.dumps({'systemMessage': _HINT})}'; "
    return (
        f"{_GUARD}; then {call} || true; {hint if event == 'SessionStart' and not user else ''}fi"
    )


def _child(parent: Settings, key: str, kind: type) -> Any:
    child = parent.setdefault(key, kind())
    if not isinstance(child, kind):
        raise _ShapeError(f'"{key}" is not {"an object" if kind is dict else "a list"}')
    return child


def _prune(parent: Settings, key: str) -> None:
    if not parent[key]:
        del parent[key]


def _commands(entry: Any) -> list[str]:
    """The lines in one entry of an event's list, which is a group of hooks or a hook itself."""
    if not isinstance(entry, dict):
        return []
    hooks = _child(dict(entry), "hooks", list) if "hooks" in entry else [entry]
    return [str(h.get("command") or h.get("bash")) if isinstance(h, dict) else "" for h in hooks]


def _add_hooks(host: Host, user: bool, settings: Settings) -> None:
    """Lines that are there stay as they are: Codex stops trusting one that changes."""
    if host.name == "copilot":
        settings.setdefault("version", 1)
    events = _child(settings, "hooks", dict)

    def ours(event: str) -> list[str]:
        lines = (line for entry in _child(events, event, list) for line in _commands(entry))
        return [line for line in lines if "gitlearn hook" in line]

    # A team may have added `--agent` or a runner to its lines, which new events need too.
    customised = ours("UserPromptSubmit")[:1] if "UserPromptSubmit" in events else []
    for event in host.events:
        if not ours(event):
            standard = hook_command(host.name, event, user=user)
            line = customised[0] if customised and event != "SessionStart" else standard
            events[event].append(host.hook_entry(event, line))


def _remove_hooks(settings: Settings) -> None:
    events = _child(dict(settings), "hooks", dict)
    for event, groups in list(events.items()):
        for group in list(groups) if isinstance(groups, list) else []:
            ours = [command.startswith(_GUARD) for command in _commands(group)]
            if all(ours) and ours:
                groups.remove(group)
                _prune(events, event)
                _prune(settings, "hooks")
            elif any(ours):
                pairs = zip(group["hooks"], ours, strict=True)
                group["hooks"] = [hook for hook, is_ours in pairs if not is_ours]
    if list(settings) == ["version"]:
        settings.clear()


def _add_server(key: str, server: Settings, settings: Settings) -> None:
    _child(settings, key, dict).setdefault("gitlearn", dict(server))


def _remove_server(key: str, ours: Settings, settings: Settings) -> Settings:
    """Returns what it removed. A server that the user starts some other way is theirs."""
    server = _child(dict(settings), key, dict).get("gitlearn")
    if not isinstance(server, dict) or any(server.get(n) != ours.get(n) for n in MCP_SERVER):
        return {}
    del settings[key]["gitlearn"]
    _prune(settings, key)
    return server


def _context_files(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value or "GEMINI.md"]


def _add_gemini(settings: Settings) -> None:
    server: Settings = dict(MCP_SERVER)
    context = _child(settings, "context", dict)
    before = context.get("fileName")
    if "AGENTS.md" not in _context_files(before):
        context["fileName"] = [*_context_files(before), "AGENTS.md"]
        shape = "a list" if isinstance(before, list) else "one name" if before else "unset"
        server["description"] = _GEMINI_NOTE + shape
    _add_server("mcpServers", server, settings)


def _remove_gemini(settings: Settings) -> None:
    note = str(_remove_server("mcpServers", MCP_SERVER, settings).get("description"))
    context = _child(dict(settings), "context", dict)
    names = context.get("fileName")
    if not note.startswith(_GEMINI_NOTE) or not isinstance(names, list):
        return
    names = context["fileName"] = [name for name in names if name != "AGENTS.md"]
    if note.endswith("one name") and len(names) == 1:
        context["fileName"] = names[0]
    elif note.endswith("unset") and names == ["GEMINI.md"]:
        del context["fileName"]
        _prune(settings, "context")


@dataclass(frozen=True)
class _JsonEditor:
    add: Callable[[Settings], object]
    drop: Callable[[Settings], object]

    def __call__(self, path: str, text: str, remove: bool) -> str:
        if remove and "gitlearn" not in text:
            return text
        source = text if text.strip() else "{}\n"
        try:
            settings = json.loads(source)
            if not isinstance(settings, dict):
                raise _ShapeError("it is not a JSON object")
            (self.drop if remove else self.add)(settings)
            return json_edit.rewrite(source, settings) if settings else ""
        except json.JSONDecodeError as error:
            commented = error.doc.startswith(("//", "/*"), error.pos)
            if commented and not remove and re.search(r'"gitlearn"|gitlearn hook', text):
                return text  # Already added by hand, as the error below asks.
            problem = f"line {error.lineno} {'has a comment' if commented else 'is not valid JSON'}"
        except _ShapeError as error:
            problem = str(error)
        except RecursionError:
            problem = "it is nested too deeply"
        ours: Settings = {}
        self.add(ours)
        raise _by_hand(path, problem, remove, json.dumps(ours))


def _by_hand(path: str, problem: str, remove: bool, snippet: str) -> GitlearnError:
    verb = "remove" if remove else "add"
    return GitlearnError(
        "settings", f"Cannot edit {path} because {problem}: fix that, or {verb} by hand: {snippet}"
    )


def _edit_toml(path: str, text: str, remove: bool) -> str:
    """As text, because Python 3.10 has no TOML parser and none of its successors writes it."""
    eol = line_ending(text)
    if remove:
        return _without_toml_block(path, text, eol)
    if _TOML_SERVER.search(text):
        return text
    if inline := re.search(r"^[ \t]*mcp_servers *=.*", text, re.M):
        if "gitlearn" in inline[0]:
            return text
        snippet = 'gitlearn = { command = "gitlearn", args = ["mcp"] }'
        raise _by_hand(path, "mcp_servers is an inline table", remove, snippet)
    block = f"{_TOML_BEGIN}\n{_TOML_TABLE}\n{_TOML_END}".replace("\n", eol)
    if not text:
        return block + eol
    return text + eol + block + eol if text.endswith("\n") else text + eol * 2 + block


def _without_toml_block(path: str, text: str, eol: str) -> str:
    before, begin, rest = text.partition(_TOML_BEGIN)
    if not begin:
        return text
    inside, end, after = rest.partition(_TOML_END)
    if not end:
        raise _by_hand(path, f"'{_TOML_END}' is missing", True, "[mcp_servers.gitlearn]")
    # A tool that appends a table puts it above a final comment, which is inside the block.
    tables = re.split(r"^(?=\[)", inside, flags=re.M)[1:]
    others = "".join(table for table in tables if not _TOML_SERVER.match(table))
    if others or after.strip():
        return before + others + after.removeprefix(eol)
    return before.removesuffix(eol if after else eol * 2)


def _edit_plugin(user: bool, path: str, text: str, remove: bool) -> str:
    if text and MARK not in text:
        return text  # Without the mark, it is the user's own.
    plugin = template("opencode/gitlearn.js").replace("\n", line_ending(text))
    return (
        ""
        if remove
        else plugin.replace('"opencode"]', '"opencode", "--user"]' if user else '"opencode"]')
    )


def _hook_editor(host: Host, user: bool) -> Editor:
    if host.hook_file.endswith(".js"):
        return partial(_edit_plugin, user)
    return _JsonEditor(partial(_add_hooks, host, user), _remove_hooks)


def _server_editor(path: str, key: str, server: Settings) -> Editor:
    if path.endswith(".toml"):
        return _edit_toml
    if path.startswith(".gemini/"):
        return _JsonEditor(_add_gemini, _remove_gemini)
    return _JsonEditor(partial(_add_server, key, server), partial(_remove_server, key, server))


def hook_files(host: Host, user: bool) -> list[str]:
    """A person's own file is named in full, and a repository's from its root."""
    if user:
        return [os.path.join(host.home, host.user_hook_file)] if host.events else []
    return list(filter(None, [host.hook_file, host.private_hook_file]))


def detect(exists: Callable[[str], bool]) -> list[str]:
    """The hosts in use, given a test for a repo-relative file or folder."""
    return [name for name, host in HOSTS.items() if any(map(exists, host.signs))]


def settings_edits(
    name: str, read: Callable[[str], str | None], remove: bool = False, user: bool = False
) -> dict[str, str | None]:
    """The new content of each file that has to change; None deletes one that held only ours."""
    host = HOSTS[name]
    editors = [(path, _hook_editor(host, user)) for path in hook_files(host, user)]
    if not user:
        paths = [p for p in host.servers if not (remove and _serves_another(p, host, read))]
        editors += [(path, _server_editor(path, *host.servers[path])) for path in paths]
    texts = {path: read(path) or "" for path, _ in editors}
    for path, edit in editors:
        texts[path] = edit(path, texts[path], remove)
    return {path: text or None for path, text in texts.items() if text != (read(path) or "")}


def _serves_another(path: str, host: Host, read: Callable[[str], str | None]) -> bool:
    """Whether a host that is still connected reads the same list of servers."""
    others = (other for other in HOSTS.values() if other is not host and path in other.servers)
    return any("gitlearn hook" in (read(other.hook_file) or "") for other in others)


def hook_texts(root: str, host: Host, user: bool) -> list[str]:
    """The text of each of a host's hook files, if any of them has gitlearn's hooks."""
    texts = [head_of(os.path.join(root, path)) for path in hook_files(host, user)]
    return texts if any("gitlearn hook" in text for text in texts) else []


def connected(root: str) -> list[str]:
    """The hosts that have gitlearn's hooks, in this repository or for this person."""
    return [n for n, h in HOSTS.items() if hook_texts(root, h, False) or hook_texts(root, h, True)]


def is_outdated(host: Host, text: str, user: bool) -> bool:
    """Whether `install` would add to a file's hooks."""
    try:
        return _hook_editor(host, user)(host.hook_file, text, False) != text
    except GitlearnError:
        return False
