"""The settings that connect each coding agent to gitlearn, merged into what a team already has."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import NamedTuple

from gitlearn.adapters.configfiles import json_edit, jsonc
from gitlearn.adapters.hosts import HOSTS, lines
from gitlearn.adapters.hosts.host import CURRENT_LINE, Host, Json
from gitlearn.adapters.templates import MARK, template
from gitlearn.core.errors import GitlearnError
from gitlearn.core.hook_event import Reply
from gitlearn.core.layout import SHARED
from gitlearn.core.text import line_ending

# From a file's text and whether to remove, to its new text (empty if nothing is left).
Editor = Callable[[str, bool], str]
Read = Callable[[str], "str | None"]

# Where teammates and cloud agents install gitlearn from, as pip reads it.
SOURCE_FILE = ".gitlearn/requirements.txt"


class Hooks(NamedTuple):
    """The hooks that one file should hold."""

    host: Host
    # Whether the file is a person's own, and so serves all of their repositories.
    user: bool = False
    source: str | None = None

    @property
    def call(self) -> str:
        call = f"gitlearn hook --host {self.host.hooks_of or self.host.name}"
        return f"{call} --user" if self.user else call

    @property
    def without_gitlearn(self) -> Reply:
        """What a session's start says when gitlearn does not run."""
        problem = "gitlearn is not on your PATH or cannot start, so its rules are not enforced."
        if self.user:
            return Reply(notice=f"{problem} Install it again, or remove its hooks.")
        fix = "Install it, or run gitlearn --version to see why."
        # It goes into the hook's line, so it must be one plain word to every shell.
        if self.source and re.fullmatch(r"[\w./][\w+./:=@~%#-]*", self.source, re.ASCII):
            fix = f"Install it with: pipx install --force {self.source}"
        context = f"gitlearn is not running. Read the rules in {SHARED} and follow them."
        if not self.host.shows_notices:
            context += f" Tell the user: {problem} {fix}"
        return Reply(context, notice=f"{problem} {fix}")

    def entry(self, event: str, call: str) -> Json:
        if CURRENT_LINE not in call.split():
            call += f" {CURRENT_LINE}"
        on_failure = self.host.answer_without_gitlearn(event)
        if self.host.events[event] == "start":
            on_failure = self.host.answer(event, self.without_gitlearn)
        return self.host.hook_entry(event, lines.line(call, on_failure))


def _add_hooks(hooks: Hooks, settings: Json) -> None:
    for key, value in hooks.host.hook_file_keys.items():
        settings.setdefault(key, value)
    events = jsonc.child(settings, "hooks", dict)
    for event in hooks.host.events:
        entries = jsonc.child(events, event, list)
        if lines.gitlearn_hooks(entries):
            _update(hooks, event, entries)
        else:
            entries.append(hooks.entry(event, _team_call(hooks, events)))


def _team_call(hooks: Hooks, events: Json) -> str:
    """A team may have added `--agent` or a runner to its lines, which new events need too."""
    prompt = next(event for event, kind in hooks.host.events.items() if kind == "prompt")
    for hook in lines.gitlearn_hooks(events.get(prompt)):
        text = lines.text_of(hook)
        # A line of the team's own is copied only if it is one plain command.
        if call := lines.call_in(text) or lines.call_in(lines.line(text, {})):
            return call
    return hooks.call


def _update(hooks: Hooks, event: str, entries: list[Json]) -> None:
    """Bring gitlearn's hooks up to date where they stand: Codex trusts a hook by its position."""
    host = hooks.host
    for entry in list(entries):
        for hook in filter(lines.runs_gitlearn, lines.hooks_in(entry)):
            if call := lines.call_in(lines.text_of(hook)):
                [wanted] = lines.hooks_in(hooks.entry(event, call))
                hook["command"] = wanted["command"]
                # Earlier versions gave Copilot a line for each shell.
                hook.pop("bash", None)
                if str(hook.get("powershell")).startswith("if (Get-Command gitlearn "):
                    del hook["powershell"]
            seconds = host.seconds_of(hook)
            if seconds is not None and seconds < host.seconds(event):
                hook.update(host.timeout_keys(host.seconds(event)))
            if host.earlier_matcher and entry.get("matcher") == host.earlier_matcher:
                _widen(host, entries, entry, hook)


def _widen(host: Host, entries: list[Json], group: Json, hook: Json) -> None:
    """Have a hook run for more tools, but not the team's own hooks in the same group."""
    if group["hooks"] == [hook]:
        group["matcher"] = host.matcher
    else:
        group["hooks"].remove(hook)
        entries.append({"matcher": host.matcher, "hooks": [hook]})


def _remove_hooks(host: Host, settings: Json) -> None:
    events = settings.get("hooks")
    if not isinstance(events, dict):
        return
    for event, entries in list(events.items()):
        if not isinstance(entries, list):
            continue
        for entry in list(entries):
            present = lines.hooks_in(entry)
            others = [hook for hook in present if not lines.call_in(lines.text_of(hook))]
            if present and not others:
                entries.remove(entry)
                jsonc.drop_if_empty(events, event)
                jsonc.drop_if_empty(settings, "hooks")
            elif others != present:
                entry["hooks"] = others
    if settings == host.hook_file_keys:
        settings.clear()


def edit_json(text: str, change: Callable[[Json], None], allows_comments: bool) -> str:
    """Raises ShapeError, which says why the file cannot be edited."""
    source = text if text.strip() else "{}\n"
    try:
        settings = jsonc.loads(source) if allows_comments else json.loads(source)
        if not isinstance(settings, dict):
            raise jsonc.ShapeError("it is not a JSON object")
        change(settings)
        return json_edit.rewrite(source, settings) if settings or jsonc.comments(source) else ""
    except json.JSONDecodeError as error:
        problem = "is not valid JSON"
        if error.doc.startswith(("//", "/*"), error.pos):
            problem = "has a comment, which the agent does not allow there"
        raise jsonc.ShapeError(f"line {error.lineno} {problem}") from None
    except RecursionError:
        raise jsonc.ShapeError("it is nested too deeply") from None


def _json_editor(host: Host, add: Callable[[Json], None], drop: Callable[[Json], None]) -> Editor:
    def edit(text: str, remove: bool) -> str:
        return edit_json(text, drop if remove else add, host.allows_comments)

    return edit


def _edit_toml(key: str, server: Json, text: str, remove: bool) -> str:
    from gitlearn.adapters.configfiles import toml_edit  # tomlkit takes 30 ms to import.

    if not remove:
        return toml_edit.with_table(text, key, "gitlearn", server)
    present = jsonc.at(toml_edit.read(text), key, "gitlearn")
    # A server that the user starts some other way is theirs, and stays.
    if all(jsonc.at(present, name) == value for name, value in server.items()):
        return toml_edit.without_table(text, key, "gitlearn")
    return text


def _edit_plugin(hooks: Hooks, text: str, remove: bool) -> str:
    if text and MARK not in text:
        return text  # Without the mark, it is the user's own.
    if remove:
        return ""
    arguments = f"const ARGUMENTS = {json.dumps(hooks.call.split()[1:])}"
    # A team may have added `--agent` there.
    if present := re.search(r"(?m)^const ARGUMENTS = \[.*\]", text):
        arguments = present[0]
    missing = f"const MISSING = {json.dumps(hooks.without_gitlearn.context)}"
    plugin = template(f"{hooks.host.name}/gitlearn.js").replace('const MISSING = ""', missing)
    plugin = re.sub(r"(?m)^const ARGUMENTS = .*", lambda _: arguments, plugin)
    return plugin.replace("\n", line_ending(text))


def _hook_editor(hooks: Hooks) -> Editor:
    if hooks.host.hook_file.endswith(".js"):
        return partial(_edit_plugin, hooks)
    return _json_editor(hooks.host, partial(_add_hooks, hooks), partial(_remove_hooks, hooks.host))


def _server_editor(host: Host, path: str) -> Editor:
    key, server = host.servers[path]
    if path.endswith(".toml"):
        return partial(_edit_toml, key, server)
    add = partial(host.add_server, key=key, server=server)
    return _json_editor(host, add, partial(host.remove_server, key=key, server=server))


def hook_files(host: Host, user: bool) -> list[str]:
    """A person's own file is named in full, and a repository's from its root."""
    if user:
        return [os.path.join(host.home, host.user_hook_file)]
    return [path for path in (host.hook_file, host.private_hook_file) if path]


def recorded_source(read: Read) -> str | None:
    for line in (read(SOURCE_FILE) or "").splitlines():
        if line.strip() and not line.lstrip().startswith("#"):
            return line.strip()
    return None


def detect(exists: Callable[[str], bool]) -> list[str]:
    """The hosts in use, given a test for a repo-relative file or folder."""
    return [name for name, host in HOSTS.items() if any(map(exists, host.signs))]


def connected(root: str) -> list[str]:
    """The hosts that have gitlearn's hooks, in this repository or for this person."""
    return [name for name, host in HOSTS.items() if host.has_hooks(root)]


def can_serve() -> bool:
    """Whether `gitlearn mcp` can start: it needs an extra."""
    return find_spec("mcp") is not None


def first_steps(host: Host, read: Read) -> str:
    """What a person must do before a host runs what is installed for it."""
    has_server = can_serve() and any("gitlearn" in (read(path) or "") for path in host.servers)
    return f"{host.next_step} {host.server_step}".rstrip() if has_server else host.next_step


def settings_edits(
    name: str, read: Read, remove: bool = False, user: bool = False
) -> dict[str, str | None]:
    """The new content of each file that has to change. None deletes one that held only ours."""
    host = HOSTS[name]
    hooks = Hooks(host, user, None if user else recorded_source(read))
    editors = [(path, _hook_editor(hooks)) for path in hook_files(host, user)]
    if not user and (remove or can_serve()):
        for path in host.servers:
            if not (remove and _serves_another(path, host, read)):
                editors.append((path, _server_editor(host, path)))
    texts = {path: read(path) or "" for path, _ in editors}
    for path, edit in editors:
        if remove and "gitlearn" not in texts[path]:
            continue
        try:
            texts[path] = edit(texts[path], remove)
        except jsonc.ShapeError as error:
            problem = f"Cannot edit {path} because {error}"
            raise GitlearnError("settings", problem, "fix that, and run this again") from None
    return {path: text or None for path, text in texts.items() if text != (read(path) or "")}


def _serves_another(path: str, host: Host, read: Read) -> bool:
    """Whether a host that stays connected reads the same list of servers."""
    for other in HOSTS.values():
        is_connected = "gitlearn hook" in (read(other.hook_file) or "")
        if other.hook_file != host.hook_file and path in other.servers and is_connected:
            return True
    return False


def is_outdated(hooks: Hooks, text: str) -> bool:
    """Whether `install` would change the hooks in a file. Raises ShapeError if it is broken."""
    return _hook_editor(hooks)(text, False) != text
