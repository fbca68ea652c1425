"""Codex CLI."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from gitlearn.adapters.configfiles.jsonc import at, read_settings
from gitlearn.adapters.files import head_of, replace_file, write_json
from gitlearn.adapters.git import repo_paths
from gitlearn.adapters.hosts.host import EVENTS, MCP_SERVER, CloudSetUp, Host, Json
from gitlearn.adapters.hosts.model_call import ModelCall, other_provider
from gitlearn.adapters.hosts.recent import records_with
from gitlearn.core.hook_event import HookEvent, Status

if TYPE_CHECKING:
    from gitlearn.adapters.hosts.loading import Loads
    from gitlearn.core.transcript import Origin

_TOOL_FEATURES = (
    "hooks shell_tool unified_exec multi_agent apps plugins view_image image_generation goals "
    "browser_use computer_use sleep_tool tool_suggest memories shell_snapshot code_mode_host"
)


class Codex(Host):
    name = "codex"
    title = "Codex"
    signs = (".codex", "AGENTS.md")
    shell_may_be_terminal = True
    events = {**EVENTS, "SubagentStop": "stop"}
    subagents_load = True
    hook_file = ".codex/hooks.json"
    user_folder = "~/.codex"
    user_folder_variable = "CODEX_HOME"
    user_hook_file = "hooks.json"
    servers = {".codex/config.toml": ("mcp_servers", MCP_SERVER)}
    cloud = CloudSetUp("the setup script of its environment, at chatgpt.com/codex")
    next_step = (
        "Restart Codex, trust this project, and trust each gitlearn hook in /hooks: "
        "until then it skips them without a word."
    )
    step_after_update = (
        "Codex skips a hook that has changed: restart it, and trust gitlearn's again in /hooks. "
        "So must each teammate who uses Codex."
    )
    provider_variables = ("OPENAI_BASE_URL", "CODEX_HOME")

    def loads(self, root: str, start: str) -> Loads:
        from gitlearn.adapters.hosts.loading import Loads  # Few tool calls need it.

        paths = [os.path.join(self.home, "config.toml"), os.path.join(root, ".codex/config.toml")]
        settings: Json = {}
        for path in paths:
            if "project_doc" in (text := head_of(path)):
                from gitlearn.adapters.configfiles import toml_edit  # It is slow to import.

                settings |= toml_edit.read(text)
        names = ["AGENTS.override.md", "AGENTS.md"]
        if isinstance(more := settings.get("project_doc_fallback_filenames"), list):
            names += map(str, more)
        limit = settings.get("project_doc_max_bytes")
        total = limit if isinstance(limit, int) else 32 * 2**10
        return Loads(names, first_only=True, total_bytes=total, settings=paths)

    def with_result(self, event: HookEvent, payload: Json) -> HookEvent:
        # The payload is the same for a call that failed. The transcript has the status by now.
        event = super().with_result(event, payload)
        return event._replace(status=self.late_status(event, event.call) or "unknown")

    def late_status(self, event: HookEvent, call: str) -> Status | None:
        for record in records_with(self.transcript(event), call):
            item = at(record, "payload", "item") or at(record, "payload")
            if call not in (at(item, "id"), at(item, "call_id")):
                continue
            if isinstance(item.get("exit_code"), int):
                return "failed" if item["exit_code"] else "passed"
            if item.get("type") in ("FileChange", "McpToolCall"):
                return "passed" if item.get("status") == "completed" else "failed"
        return None

    def seconds(self, event: str) -> int:
        # It allows SessionEnd three seconds, and warns at each start about more.
        return 3 if event == "SessionEnd" else super().seconds(event)

    def why_disabled(self, root: str) -> str | None:
        from gitlearn.adapters.configfiles import toml_edit  # Only `status` asks.

        personal = os.path.join(self.home, "config.toml")
        for path in (os.path.join(root, ".codex", "config.toml"), personal):
            features = at(toml_edit.read(head_of(path)), "features")
            if False in (at(features, "hooks"), at(features, "codex_hooks")):
                return f"Its hooks are disabled: remove them from `features` in {path}."
        return None

    def why_untrusted(self, root: str, fired: float) -> str | None:
        from gitlearn.adapters.configfiles import toml_edit  # Only `status` asks.

        personal = os.path.join(self.home, "config.toml")
        if not os.path.exists(personal):
            return None  # It has never been run here.
        states = at(toml_edit.read(head_of(personal)), "hooks", "state")
        repo = repo_paths.find(root)
        # Every worktree has the trust of the main one.
        main = os.path.join(os.path.dirname(repo.common_dir) if repo else root, self.hook_file)
        own, user = self.hook_files(root)
        skipped = _untrusted(states, own, [own, main], fired)
        if "gitlearn hook" not in head_of(own):
            skipped = _untrusted(states, user, [user], fired)
        if not skipped:
            return None
        return (
            f"It skips the hooks that you have not trusted as they are now ({', '.join(skipped)}): "
            "start Codex here, trust the project, and trust gitlearn's hooks in /hooks."
        )

    def past_sessions(self, root: str) -> Iterator[tuple[str, str]]:
        return self._sessions_naming_cwd("sessions/**/rollout-*.jsonl")

    def check_provider(self, origin: Origin, root: str) -> None:
        # `--oss` or a profile may have chosen another than the config's.
        if not origin.provider:
            raise other_provider("This record of a Codex session does not name its provider")

    def models_for(self, own: str | None) -> list[str | None]:
        # Any other model is mid-sized already, or belongs to a provider with names of its own.
        return [own] if own and "astra" not in own else ["gpt-6.2-sol", own]

    def model_call(self, call: ModelCall) -> tuple[list[str], dict[str, str]]:
        # The user's config names their provider, so it is read and each of its servers turned off.
        config = head_of(os.path.join(self.home, "config.toml"))
        servers = re.findall(r"""(?m)^\s*\[mcp_servers\.["']?([\w-]+)""", config)
        settings = [f"features.{name}=false" for name in _TOOL_FEATURES.split()]
        settings += [f"mcp_servers.{name}.enabled=false" for name in dict.fromkeys(servers)]
        settings += ["web_search=disabled", "agents.enabled=false", "notify=[]"]
        # Its usual instructions would cost more than the whole question.
        brief = os.path.join(call.folder, "brief.md")
        replace_file(brief, b"Follow the instructions in the message.")
        settings += ["model_instructions_file=brief.md", "include_environment_context=false"]
        if call.provider:
            # If the person's own config does not define it, Codex stops before it sends anything.
            settings.append(f"model_provider={call.provider}")
        words = ["codex", "exec", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"]
        for setting in settings:
            words += ["-c", setting]
        if call.model:
            words.append(f"--model={call.model}")
        if call.schema:
            write_json(os.path.join(call.folder, "schema.json"), call.schema)
            words += ["--output-schema", "schema.json"]
        return [*words, "-"], {}


def _untrusted(states: Json, path: str, known_as: list[str], fired: float) -> list[str]:
    """The events whose gitlearn hook in this file Codex will not run."""
    from gitlearn.adapters.hosts import lines  # Only `status` asks.

    events = read_settings(path).get("hooks")
    never, changed, trusted = [], [], []
    for event in EVENTS:
        label = re.sub(r"(?<=.)([A-Z])", r"_\1", event).lower()
        entries = at(events, event)
        for hook in lines.gitlearn_hooks(entries):
            number = next(n for n, entry in enumerate(entries) if hook in lines.hooks_in(entry))
            place = f"{label}:{number}:{lines.hooks_in(entries[number]).index(hook)}"
            found = [at(states, f"{name}:{place}") for name in known_as]
            hashes = [at(state, "trusted_hash") for state in found if state]
            if not hashes or any(at(state, "enabled") is False for state in found):
                never.append(event)
            elif _hash(label, entries[number].get("matcher"), hook) in hashes:
                trusted.append(event)
            else:
                changed.append(event)
    # If no hash matches and yet a hook has run since, this version of Codex hashes in another way.
    if changed and not trusted and fired >= int(os.path.getmtime(path)):
        return never
    return never + changed


def _hash(label: str, matcher: str | None, hook: Json) -> str:
    from hashlib import sha256  # Only `status` asks.

    identity: Json = {"event_name": label, "hooks": [{"async": False, "timeout": 600, **hook}]}
    if matcher:
        identity["matcher"] = matcher
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return "sha256:" + sha256(text.encode()).hexdigest()
