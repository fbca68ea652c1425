"""OpenCode, whose plugin turns its events into the common dialect."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from gitlearn.adapters import programs
from gitlearn.adapters.configfiles.jsonc import read_settings
from gitlearn.adapters.files import head_of
from gitlearn.adapters.hosts import tools
from gitlearn.adapters.hosts.host import Host, Json
from gitlearn.adapters.hosts.model_call import ModelCall, mid_sized_first, other_provider
from gitlearn.core.errors import GitlearnError
from gitlearn.core.hook_event import HookEvent

if TYPE_CHECKING:
    from gitlearn.adapters.hosts.loading import Loads
    from gitlearn.core.transcript import Origin

# A name of its own, or the person's permissions for an agent of that name would be merged in.
_AGENT = "gitlearn-reader"


class OpenCode(Host):
    name = "opencode"
    title = "OpenCode"
    signs = (".opencode", "opencode.json", "opencode.jsonc")
    tokens = None
    shows_notices = False
    subagents_load = True
    context_events = ("prompt", "after-tool")
    allows_comments = True
    hook_file = ".opencode/plugins/gitlearn.js"
    user_hook_file = "plugins/gitlearn.js"
    servers = {"opencode.json": ("mcp", {"type": "local", "command": ["gitlearn", "mcp"]})}
    next_step = "Restart OpenCode."
    limits = {"stop": "`opencode run` may exit before it can be sent back."}
    model_names_provider = True

    @property
    def home(self) -> str:
        config = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
        return os.path.join(config, "opencode")

    @property
    def _database(self) -> str:
        data = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
        return os.path.join(data, "opencode", "opencode.db")

    def loads(self, root: str, start: str) -> Loads:
        from gitlearn.adapters.hosts.loading import Loads  # Few tool calls need it.

        paths = [os.path.join(root, name) for name in ("opencode.json", "opencode.jsonc")]
        patterns: list[str] = []
        for path in paths:
            if isinstance(listed := read_settings(path).get("instructions"), list):
                patterns += map(str, listed)
        # Only version 1 falls back on CLAUDE.md, and a hook cannot tell the versions apart.
        return Loads(("AGENTS.md",), at_root=patterns, nested="read", settings=paths)

    def mcp_names(self, tool: str, payload: Json) -> tuple[str, ...]:
        return () if tool == "apply_patch" else tools.mcp_readings(tool, "_")

    def stop_seconds(self, root: str) -> int:
        limits = []
        for path in self.hook_files(root):
            if plugin := head_of(path):
                found = re.search(r"STOP_SECONDS = (\d+)", plugin)
                limits.append(int(found[1]) if found else 15)
        return min(limits, default=15)

    def transcript(self, event: HookEvent) -> str | None:
        return super().transcript(event) or f"{self._database}#{event.session}"

    def past_sessions(self, root: str) -> Iterator[tuple[str, str]]:
        from gitlearn.adapters.transcripts import opencode

        for session, folder in opencode.sessions(self._database):
            yield f"{self._database}#{session}", folder

    def check_provider(self, origin: Origin, root: str) -> None:
        # Outside the project, it would use the person's default model at whichever provider.
        if not (origin.provider and origin.model):
            raise other_provider("OpenCode has not recorded this session's provider")
        defined = rf'(?s)"providers?"\s*:.*"{re.escape(origin.provider)}"\s*:.*"baseURL"'
        for folder in (root, os.path.join(root, ".opencode")):
            for name in ("opencode.json", "opencode.jsonc"):
                if re.search(defined, head_of(os.path.join(folder, name))):
                    raise other_provider(f"This project's {name} says where {origin.provider} is")

    def models_for(self, own: str | None) -> list[str | None]:
        return mid_sized_first(own)

    def model_call(self, call: ModelCall) -> tuple[list[str], dict[str, str]]:
        words = ["opencode", "run", "--agent", _AGENT, "--title", "gitlearn"]
        if call.model:
            provider = f"{call.provider}/" if call.provider else ""
            words.append(f"--model={provider}{call.model}")
        if _is_version_1():
            env = {"OPENCODE_DB": ":memory:", **_environment({"mcp": self._servers_off()})}
            return [*words, "--pure"], env
        # Version 2 keeps logins in its database, so the session is saved there and then deleted.
        return [*words, "--standalone", "--session", _session_of(call.folder)], _ALONE_IN_VERSION_2

    def forget_call(self, folder: str) -> None:
        if not _is_version_1():
            words = ["session", "delete", "--standalone", _session_of(folder)]
            _output_of(words, folder, _ALONE_IN_VERSION_2)

    def _servers_off(self) -> Json:
        # Each server in the user's config has a type, and must be turned off by its name.
        config = "".join(map(head_of, self._files("opencode.json*")))
        entry = r'"([^"]+)"\s*:\s*\{(?:[^{}]|\{[^{}]*\})*?"type"\s*:\s*"(?:local|remote)"'
        names = re.findall(entry, config.partition('"mcp"')[2])
        return {name: {"enabled": False} for name in names}


def _environment(settings: Json) -> dict[str, str]:
    """Settings for one call, with an agent that has no tools whatever the person allows others."""
    prompt = "Follow the instructions in the message."
    agent = {"mode": "primary", "prompt": prompt, "permission": {"*": "deny"}}
    settings = {"agent": {_AGENT: agent}, "share": "disabled", **settings}
    return {"OPENCODE_CONFIG_CONTENT": json.dumps(settings)}


# Its tools and MCP servers come from built-in plugins. A leading minus turns a plugin off.
_ALONE_IN_VERSION_2 = _environment(
    {"plugins": ["-*", "opencode.*", "-opencode.tool.*", "-opencode.config.mcp"]}
)


def _is_version_1() -> bool:
    return _major_version(programs.require("opencode")) < 2


@cache
def _major_version(program: str) -> int:
    """Cached for each path at which the program has been found."""
    found = re.search(r"(\d+)\.\d", _output_of(["--version"], None, {}))
    if found is None:
        raise GitlearnError("model", f"`{program} --version` gave no version", "check that it runs")
    return int(found[1])


def _session_of(folder: str) -> str:
    return "ses_" + re.sub(r"[^A-Za-z0-9]", "", os.path.basename(folder))


def _output_of(arguments: list[str], folder: str | None, env: dict[str, str]) -> str:
    import subprocess  # A tool call's hook loads this module, and starts no program.

    with suppress(OSError, subprocess.TimeoutExpired):
        return subprocess.run(
            [programs.require("opencode"), *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            cwd=folder,
            env={**os.environ, **env, "GITLEARN_NESTED": "1"},
            text=True,
            timeout=60,
            creationflags=programs.NO_WINDOW,
        ).stdout
    return ""
