"""What gitlearn needs to know of a host. The defaults are the dialect that most of them share.

The hook loads a host on every tool call, so these modules import next to nothing at the top.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from gitlearn.adapters.configfiles import jsonc
from gitlearn.adapters.files import head_of
from gitlearn.adapters.hosts import tools
from gitlearn.adapters.hosts.paths import native
from gitlearn.core.hook_event import HookEvent, Kind, Reply, Status

if TYPE_CHECKING:
    from gitlearn.adapters.hosts.loading import Loads
    from gitlearn.adapters.hosts.model_call import ModelCall
    from gitlearn.core.transcript import Origin

Json = dict[str, Any]
MCP_SERVER = {"command": "gitlearn", "args": ["mcp"]}
EVENTS: Mapping[str, Kind] = {
    "SessionStart": "start",
    "SubagentStart": "subagent",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before-tool",
    "PostToolUse": "after-tool",
    "PreCompact": "compacting",
    "Stop": "stop",
    "SessionEnd": "end",
}
# Marks the lines that run for every tool. A host may also run an older line, from another file.
CURRENT_LINE = "--v2"
FAILED_TOOL = "PostToolUseFailure"
_OUTPUT_CHARACTERS = 2000
# How hosts begin a message of their own, which they send as a prompt.
_NOT_TYPED = ("<task-notification>", "<system_notification>")


class CloudSetUp(NamedTuple):
    """How a host's cloud agent is made to run a command before it starts."""

    # Where a person adds the command, if gitlearn cannot.
    where: str
    # A file of the repository that holds it: either the template of a new one, or its JSON key.
    file: str = ""
    template: str = ""
    key: str = ""


class Host:
    name = ""
    title = "Your agent"
    # Files and folders which show that a repository is used with it. The first is its alone.
    signs: tuple[str, ...] = ()
    # Whether its agent's shell may be a terminal. If not, a terminal with the host's variable is a
    # person's: an editor's extension, or a tmux that the agent started, passes it on.
    shell_may_be_terminal = False

    # Its events, by its own names.
    events: Mapping[str, Kind] = {**EVENTS, FAILED_TOOL: "after-tool", "SubagentStop": "stop"}
    last_message_key = "last_assistant_message"
    # The most context that reaches its model whole.
    characters = 9500
    tokens: int | None = 2300
    # The events at which it passes context on to the model.
    context_events: tuple[Kind, ...] = (
        "start",
        "resume",
        "subagent",
        "prompt",
        "before-tool",
        "after-tool",
    )
    # Whether it shows the person a reply's notice. If not, the agent is asked to pass it on.
    shows_notices = True
    # Whether it is known to load the instruction files for its subagents too.
    subagents_load = False
    # Whether a hook can have it ask the person about a tool call.
    can_ask = False
    # Whether its shell runs git with the repository's hooks switched off.
    skips_git_hooks = False
    # If a resume loses context and so counts as a start: the events whose context it keeps.
    outlasts_resume: tuple[Kind, ...] = ()

    # Where its hooks are set, in a repository and for all of a person's.
    hook_file = ""
    # The host for which the lines in that file are written, if it is shared with another.
    hooks_of = ""
    # What a hook file must hold beside the hooks.
    hook_file_keys: Json = {}
    # Whether it allows comments in its JSON files.
    allows_comments = False
    # A second file in the repository, which is not committed.
    private_hook_file = ""
    user_folder = ""
    user_folder_variable = ""
    user_hook_file = ""
    # The tools for which its hooks run, if not all, and what earlier versions wrote there.
    matcher = ""
    earlier_matcher = ""
    # Where its MCP servers are listed: the key in each file, and gitlearn's entry.
    servers: Mapping[str, tuple[str, Json]] = {}
    # What a person must do once its hooks are installed, and once they have changed.
    next_step = ""
    step_after_update = ""
    # The same, once its MCP server is listed.
    server_step = ""
    cloud: CloudSetUp | None = None
    # What works only in part, by the names of `status`: rules, blocks, stop and corrections.
    limits: Mapping[str, str] = {}

    # The variables that send its model calls to another provider.
    provider_variables: tuple[str, ...] = ()
    # Whether it writes a model as PROVIDER/MODEL.
    model_names_provider = False

    @property
    def home(self) -> str:
        """The folder of a person's own settings and sessions."""
        return os.environ.get(self.user_folder_variable) or os.path.expanduser(self.user_folder)

    # What it loads by itself.

    def loads(self, root: str, start: str) -> Loads:
        """How it finds instruction files, when it is started in that folder of a repository."""
        from gitlearn.adapters.hosts.loading import Loads  # Few tool calls need it.

        return Loads()

    def loads_from(self, event: HookEvent) -> str | None:
        """The folder in which it was started. None if this agent may have no instruction files."""
        return None if event.subagent and not self.subagents_load else event.directory

    def version_mark(self) -> str:
        """Differs between versions of the host that load different files."""
        return ""

    # Reading its events.

    def other_sender(self, payload: Json) -> str | None:
        """The name of the host that sent this, if that is another which runs this one's hooks."""
        return None

    def read(self, payload: Json, directory: str) -> HookEvent | None:
        """An event in gitlearn's terms, or None for one that is of no interest."""
        text = {key: value for key, value in payload.items() if isinstance(value, str)}
        kind = self.kind(text)
        if kind is None or text.get("prompt", "").lstrip().startswith(_NOT_TYPED):
            return None
        cwd = native(text.get("cwd", ""))
        event = HookEvent(
            kind,
            session=text.get("session_id") or "unknown",
            directory=cwd if os.path.isdir(cwd) else directory,
            subagent=text.get("agent_id"),
            subagent_type=text.get("agent_type", ""),
            transcript=native(text.get("transcript_path", "")) or None,
            prompt=text.get("prompt", ""),
            call=text.get("tool_use_id", ""),
            again=payload.get("stop_hook_active") is True,
            kept=self.outlasts_resume if text.get("source") == "resume" else (),
        )
        if kind == "stop":
            return event._replace(last_message=text.get(self.last_message_key, ""))
        if kind not in ("before-tool", "after-tool"):
            return event
        tool = text.get("tool_name", "")
        event = event._replace(tools=self.mcp_names(tool, payload))
        event = tools.describe(event, tool, payload.get("tool_input"))
        if kind == "before-tool":
            return event
        event = self.with_result(event, payload)
        if event.interrupted:
            event = event._replace(status="failed")
        elif event.status == "passed" and (event.background or (event.tools and event.command)):
            # The tool did its job, which says nothing about the command's exit status.
            event = event._replace(status="unknown")
        return event._replace(output=event.output[-_OUTPUT_CHARACTERS:])

    def kind(self, text: dict[str, str]) -> Kind | None:
        name = text.get("hook_event_name", "")
        if name == "SubagentStop" and not text.get("agent_id"):
            return None
        kind = self.events.get(name)
        return "resume" if kind == "start" and text.get("source") == "resume" else kind

    def mcp_names(self, tool: str, payload: Json) -> tuple[str, ...]:
        """Each SERVER/TOOL that a tool's name may stand for. None for a tool of the host's own."""
        if not tool.startswith("mcp__"):
            return ()
        return tools.mcp_readings(tool.removeprefix("mcp__"), "__")

    def with_result(self, event: HookEvent, payload: Json) -> HookEvent:
        """The event of a finished tool call, with how it ended and what it printed."""
        if payload["hook_event_name"] == FAILED_TOOL:
            interrupted = payload.get("is_interrupt") is True
            output = str(payload.get("error") or "")
            return event._replace(status="failed", interrupted=interrupted, output=output)
        result = payload.get("tool_response")
        if not isinstance(result, dict):
            result = {"stdout": result if isinstance(result, str) else ""}
        return event._replace(
            status="passed",
            interrupted=result.get("interrupted") is True,
            # A command that outlasts its timeout is moved to the background.
            background=event.background or bool(result.get("backgroundTaskId")),
            output="\n".join(str(result[key]) for key in ("stdout", "stderr") if result.get(key)),
        )

    def late_status(self, event: HookEvent, call: str) -> Status | None:
        """How a command that was left running has ended, if its transcript says so by now."""
        return None

    def last_message(self, event: HookEvent) -> str:
        """What the agent said as it stopped. Finding that in a transcript may take a moment."""
        return event.last_message

    # Answering them. Where `event` is text, it is the host's own name for one.

    def takes_context(self, event: HookEvent) -> bool:
        """Whether context in the answer to this event reaches the model."""
        return event.kind in self.context_events

    def answer(self, event: str, reply: Reply) -> Json:
        """What the hook prints, unless it is empty."""
        answer: Json = {}
        if reply.question and self.can_ask:
            answer = self.permission(event, "ask", reply.question)
        elif reply.refusal and self.events[event] == "stop":
            answer = self.send_back(event, reply.refusal)
        elif reply.refusal or reply.question:
            answer = self.permission(event, "deny", reply.refusal or reply.question)
        elif reply.context:
            answer = self.context(event, reply.context)
        if reply.notice and self.shows_notices:
            answer["systemMessage"] = reply.notice
        return answer

    def context(self, event: str, text: str) -> Json:
        return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}

    def permission(self, event: str, decision: str, reason: str) -> Json:
        fields = {"permissionDecision": decision, "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": event, **fields}}

    def send_back(self, event: str, reason: str) -> Json:
        return {"decision": "block", "reason": reason}

    def answer_without_gitlearn(self, event: str) -> Json:
        """What the hook's line must print when gitlearn could not run."""
        return self.answer(event, Reply())

    # Its settings.

    def seconds(self, event: str) -> int:
        """How long a hook may run. A stop may wait 45 seconds for the judge."""
        if self.events[event] == "stop" and event != "SubagentStop":
            return 60
        return 15 if self.events[event] == "start" else 10

    def timeout_keys(self, seconds: int) -> Json:
        return {"timeout": seconds}

    def seconds_of(self, hook: Json) -> float | None:
        """How long an installed hook may run, if it says."""
        for key, one_second in self.timeout_keys(1).items():
            if isinstance(hook.get(key), int | float):
                return float(hook[key] / one_second)
        return None

    def hook_entry(self, event: str, line: str) -> Json:
        """What goes in the list of an event's hooks."""
        hook = {"type": "command", "command": line, **self.timeout_keys(self.seconds(event))}
        if self.matcher and self.events[event] in ("before-tool", "after-tool"):
            return {"matcher": self.matcher, "hooks": [hook]}
        return {"hooks": [hook]}

    def add_server(self, settings: Json, key: str, server: Json) -> None:
        jsonc.child(settings, key, dict).setdefault("gitlearn", dict(server))

    def remove_server(self, settings: Json, key: str, server: Json) -> None:
        """A server that the user starts some other way is theirs, and stays."""
        present = jsonc.at(settings, key, "gitlearn")
        if present and all(jsonc.at(present, name) == server.get(name) for name in MCP_SERVER):
            del settings[key]["gitlearn"]
            jsonc.drop_if_empty(settings, key)

    def hook_files(self, root: str) -> list[str]:
        """The full path of each file that may hold its hooks, the one that wins first."""
        own = [name for name in (self.private_hook_file, self.hook_file) if name]
        paths = [os.path.join(root, name) for name in own]
        if self.user_hook_file:
            paths.append(os.path.join(self.home, self.user_hook_file))
        return paths

    def has_hooks(self, root: str) -> bool:
        return any("gitlearn hook" in head_of(path) for path in self.hook_files(root))

    def stop_seconds(self, root: str) -> int:
        """How long the installed stop hook may run. Of several, any may be the one that answers."""
        from gitlearn.adapters.hosts import lines  # Only a judged stop needs its patterns.

        stop = next(event for event, kind in self.events.items() if kind == "stop")
        limits = []
        for path in self.hook_files(root):
            for hook in lines.gitlearn_hooks(jsonc.at(jsonc.read_settings(path), "hooks", stop)):
                # No host allows less than this by default.
                limits.append(self.seconds_of(hook) or 30)
        return int(min(limits, default=10))

    def why_disabled(self, root: str) -> str | None:
        """The setting that keeps its hooks from running, if any, and the fix."""
        return None

    def why_untrusted(self, root: str, fired: float) -> str | None:
        """Which installed hooks the person has yet to approve. One last ran at `fired`."""
        return None

    # Its sessions and its model.

    def transcript(self, event: HookEvent) -> str | None:
        return event.transcript and os.path.join(
            event.directory, os.path.expanduser(event.transcript)
        )

    def past_sessions(self, root: str) -> Iterator[tuple[str, str]]:
        """Each transcript that it has kept, with the folder in which the session began.

        Those of other repositories than `root` may be among them.
        """
        return iter(())

    @property
    def has_model(self) -> bool:
        """Whether gitlearn can ask its model a question."""
        return type(self).model_call is not Host.model_call

    def check_provider(self, origin: Origin, root: str) -> None:
        """Raise if a call from an empty folder might not reach the provider that held a session."""

    def models_for(self, own: str | None) -> list[str | None]:
        """The models to try in turn, a mid-sized one first. `own` is the session's, if any."""
        return [own]

    def model_call(self, call: ModelCall) -> tuple[list[str], dict[str, str]]:
        """The command and environment that get one reply, on stdout, to a prompt on stdin.

        It runs in an empty folder, with no tools, hooks or MCP servers.
        """
        raise NotImplementedError

    def model_reply(self, printed: str) -> str:
        """The model's words among what the call printed."""
        return printed

    def model_advice(self, printed: str) -> str | None:
        """What to do about a call that failed, if the cause is a known one."""
        return None

    def forget_call(self, folder: str) -> None:
        """Remove the session that a model call left, if the host cannot be told to keep none."""

    def _files(self, pattern: str) -> list[str]:
        from glob import escape, glob

        return glob(os.path.join(escape(self.home), pattern), recursive=True)

    def _sessions_naming_cwd(self, pattern: str) -> Iterator[tuple[str, str]]:
        for path in self._files(pattern):
            if found := re.search(r'"cwd": ?("(?:[^"\\]|\\.)*")', head_of(path)):
                yield path, json.loads(found[1])


def switched_off(paths: list[str], keys: tuple[str, ...], off: bool) -> str | None:
    """Says so if the first of these files that has a setting turns the hooks off with it."""
    for path in paths:
        value = jsonc.at(jsonc.read_settings(path), *keys)
        if value is off:
            return f"Its hooks are disabled: remove `{'.'.join(keys)}` from {path}."
        if value is not None:
            break
    return None
