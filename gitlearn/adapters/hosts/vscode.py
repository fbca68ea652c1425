"""VS Code's own agent, which it calls Local. It runs Copilot CLI's hook file."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from gitlearn.adapters.configfiles.jsonc import read_settings
from gitlearn.adapters.files import head_of
from gitlearn.adapters.hosts import tools
from gitlearn.adapters.hosts.copilot import VSCODE_SERVER, CopilotHooks
from gitlearn.adapters.hosts.host import Json, switched_off
from gitlearn.adapters.hosts.paths import native
from gitlearn.core.hook_event import HookEvent

if TYPE_CHECKING:
    from gitlearn.adapters.hosts.loading import Loads


class VSCode(CopilotHooks):
    name = "vscode"
    title = "VS Code"
    signs = (".vscode/mcp.json",)
    shell_may_be_terminal = True
    hooks_of = "copilot"
    servers = {".vscode/mcp.json": VSCODE_SERVER}
    next_step = "In VS Code, start a new chat."
    server_step = "Start the gitlearn server (MCP: List Servers)."

    def loads(self, root: str, start: str) -> Loads:
        from gitlearn.adapters.hosts.loading import Loads, RuleFolder  # Few tool calls need it.

        path = os.path.join(root, ".vscode", "settings.json")
        settings = read_settings(path)
        own_switch = "github.copilot.chat.codeGeneration.useInstructionFiles"
        switches = {
            ".github/copilot-instructions.md": own_switch,
            "AGENTS.md": "chat.useAgentsMdFile",
            "CLAUDE.md": "chat.useClaudeMdFile",
        }
        return Loads(
            at_root=[name for name, key in switches.items() if settings.get(key) is not False],
            # For a file that the agent finds by itself, these are only listed.
            rule_folders=[
                RuleFolder(".github/instructions", ".instructions.md", loads_scoped=False)
            ],
            settings=[path],
        )

    def mcp_names(self, tool: str, payload: Json) -> tuple[str, ...]:
        return tools.mcp_readings(tool.removeprefix("mcp_"), "_") if tool.startswith("mcp_") else ()

    def with_result(self, event: HookEvent, payload: Json) -> HookEvent:
        event = super().with_result(event, payload)
        # It has no field for the exit status, and mentions only some failures in the text.
        if re.search(r"(?m)^Command exited with code -?[1-9]", event.output):
            return event._replace(status="failed")
        return event._replace(status="unknown")

    def why_disabled(self, root: str) -> str | None:
        settings = os.path.join(root, ".vscode", "settings.json")
        return switched_off([settings], ("chat.useHooks",), off=False)

    def past_sessions(self, root: str) -> Iterator[tuple[str, str]]:
        """It writes a transcript only where hooks are set, and keeps a workspace's last twenty."""
        from glob import escape, glob  # Only `capture --history` asks.

        for data in _data_folders():
            pattern = "User/workspaceStorage/*/[Gg]it[Hh]ub.copilot-chat/transcripts/*.jsonl"
            for path in glob(os.path.join(escape(data), pattern)):
                workspace = os.path.normpath(os.path.join(path, "../../../workspace.json"))
                named = head_of(workspace) + head_of(path).partition("\n")[0]
                if found := re.search(r'"(?:folder|cwd)": ?("(?:[^"\\]|\\.)*")', named):
                    yield path, native(json.loads(found[1]))


def _data_folders() -> list[str]:
    """Where it keeps its state on Linux, macOS and Windows, and on a remote machine."""
    home = os.path.expanduser("~")
    systems = [
        os.environ.get("XDG_CONFIG_HOME") or os.path.join(home, ".config"),
        os.path.join(home, "Library", "Application Support"),
        os.environ.get("APPDATA") or os.path.join(home, "AppData", "Roaming"),
    ]
    folders = [os.path.join(home, ".vscode-server", "data")]
    for system in systems:
        folders += [os.path.join(system, "Code"), os.path.join(system, "Code - Insiders")]
    return folders
