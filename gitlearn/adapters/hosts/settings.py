"""The settings that connect each coding agent to gitlearn, merged into what a team already has."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from gitlearn.adapters.configfiles import json_edit
from gitlearn.core.errors import GitlearnError, UsageError
from gitlearn.core.text import line_ending

Settings = dict[str, Any]
# From a file's path, its text and whether to remove, to its new text (empty if nothing is left).
Editor = Callable[[str, str, bool], str]

_SERVER = {"command": "gitlearn", "args": ["mcp"]}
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


def hook_command(host: str, event: str) -> str:
    """A POSIX sh line that always exits 0: status 2 would erase the user's prompt."""
    hint = (
        f"else echo '{json.dumps({'systemMessage': _HINT})}'; " if event == "SessionStart" else ""
    )
    return f"{_GUARD}; then gitlearn hook --host {host} || true; {hint}fi"


def _child(parent: Settings, key: str, kind: type) -> Any:
    child = parent.setdefault(key, kind())
    if not isinstance(child, kind):
        raise _ShapeError(f'"{key}" is not {"an object" if kind is dict else "a list"}')
    return child


def _prune(parent: Settings, key: str) -> None:
    if not parent[key]:
        del parent[key]


def _commands(group: Any) -> list[str]:
    hooks = _child(dict(group), "hooks", list) if isinstance(group, dict) else []
    return [str(hook.get("command")) if isinstance(hook, dict) else "" for hook in hooks]


def _add_hooks(host: str, settings: Settings) -> None:
    # Codex allows SessionEnd three seconds, and warns at each start about more.
    end = 3 if host == "codex" else 10
    timeouts = {"SessionStart": 15, "UserPromptSubmit": 10, "Stop": 10, "SessionEnd": end}
    for event, timeout in timeouts.items():
        groups = _child(_child(settings, "hooks", dict), event, list)
        if not any("gitlearn hook" in command for group in groups for command in _commands(group)):
            hook = {"type": "command", "command": hook_command(host, event), "timeout": timeout}
            groups.append({"hooks": [hook]})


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


def _add_server(key: str, server: Settings, settings: Settings) -> None:
    _child(settings, key, dict).setdefault("gitlearn", dict(server))


def _remove_server(key: str, settings: Settings) -> Settings:
    """Returns what it removed. A server that the user starts some other way is theirs."""
    server = _child(dict(settings), key, dict).get("gitlearn")
    if not isinstance(server, dict) or any(server.get(name) != _SERVER[name] for name in _SERVER):
        return {}
    del settings[key]["gitlearn"]
    _prune(settings, key)
    return server


def _context_files(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value or "GEMINI.md"]


def _add_gemini(settings: Settings) -> None:
    server: Settings = dict(_SERVER)
    context = _child(settings, "context", dict)
    before = context.get("fileName")
    if "AGENTS.md" not in _context_files(before):
        context["fileName"] = [*_context_files(before), "AGENTS.md"]
        shape = "a list" if isinstance(before, list) else "one name" if before else "unset"
        server["description"] = _GEMINI_NOTE + shape
    _add_server("mcpServers", server, settings)


def _remove_gemini(settings: Settings) -> None:
    note = str(_remove_server("mcpServers", settings).get("description"))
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
        source = text if text.lstrip("\ufeff").strip() else "{}\n"
        try:
            settings = json.loads(source.removeprefix("\ufeff"))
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
    plain = text.removeprefix("\ufeff")
    if _TOML_SERVER.search(plain):
        return text
    if inline := re.search(r"^[ \t]*mcp_servers *=.*", plain, re.M):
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


def _hooks(host: str) -> Editor:
    return _JsonEditor(partial(_add_hooks, host), _remove_hooks)


def _server(key: str, **extra: str) -> Editor:
    return _JsonEditor(partial(_add_server, key, extra | _SERVER), partial(_remove_server, key))


@dataclass(frozen=True)
class _Host:
    signs: tuple[str, ...]
    files: dict[str, Editor]
    next_step: str


_HOSTS = {
    "claude": _Host(
        (".claude", "CLAUDE.md"),
        {".claude/settings.json": _hooks("claude"), ".mcp.json": _server("mcpServers")},
        "Restart Claude Code and approve the gitlearn server when asked; /hooks lists the hooks.",
    ),
    "codex": _Host(
        (".codex", "AGENTS.md"),
        {".codex/hooks.json": _hooks("codex"), ".codex/config.toml": _edit_toml},
        "Restart Codex, trust this project, and trust each gitlearn hook in /hooks.",
    ),
    "cursor": _Host(
        (".cursor", ".cursorrules"),
        {".cursor/mcp.json": _server("mcpServers")},
        "Enable the gitlearn server in Cursor's MCP settings, and run `gitlearn export cursor`.",
    ),
    "copilot": _Host(
        (".github/copilot-instructions.md", ".github/instructions", ".vscode/mcp.json"),
        {".vscode/mcp.json": _server("servers", type="stdio")},
        "Start and trust the gitlearn server in VS Code (MCP: List Servers), "
        "and run `gitlearn export copilot`.",
    ),
    "gemini": _Host(
        (".gemini", "GEMINI.md"),
        {".gemini/settings.json": _JsonEditor(_add_gemini, _remove_gemini)},
        "Run `gitlearn export agents-md`, restart Gemini CLI, trust this folder, and check /mcp.",
    ),
}
HOSTS = tuple(_HOSTS)


def _host(name: str) -> _Host:
    if name not in _HOSTS:
        raise UsageError(f"Unknown agent '{name}': choose from {', '.join(HOSTS)}.")
    return _HOSTS[name]


def detect(exists: Callable[[str], bool]) -> list[str]:
    """The hosts in use, given a test for a repo-relative file or folder."""
    return [name for name, host in _HOSTS.items() if any(map(exists, host.signs))]


def settings_edits(
    host: str, read: Callable[[str], str | None], remove: bool = False
) -> dict[str, str | None]:
    """The new content of each file that has to change; None deletes one that held only ours."""
    edits: dict[str, str | None] = {}
    for path, edit in _host(host).files.items():
        before = read(path) or ""
        if (after := edit(path, before, remove)) != before:
            edits[path] = after or None
    return edits


def next_step(host: str) -> str:
    """What the user still has to do in that host."""
    return _host(host).next_step
