"""What gitlearn needs to know of a host. The defaults are the dialect that most of them share.

The hook loads every host on every tool call, so these modules import next to nothing.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from gitlearn.adapters.files import replace_file
from gitlearn.adapters.hosts import tools
from gitlearn.core.hook_event import HookEvent, Kind, Reply

if TYPE_CHECKING:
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
FAILED_TOOL = "PostToolUseFailure"


class Host:
    name = ""
    title = "Your agent"
    # Files and folders which show that a repository is used with it.
    signs: tuple[str, ...] = ()
    # Its events, by its own names. None for a host with no hooks.
    events: Mapping[str, Kind] = {**EVENTS, FAILED_TOOL: "after-tool"}
    # The most context that reaches its model whole.
    characters = 9500
    tokens: int | None = 2300
    # The moments at which it passes context on.
    carries: tuple[Kind, ...] = (
        "start",
        "resume",
        "subagent",
        "prompt",
        "before-tool",
        "after-tool",
    )
    # Whether it shows the person a reply's notice. If not, the agent is asked to pass it on.
    shows_notices = True
    # Where a resume loses context and so counts as a start: the moments whose context it keeps.
    outlasts_resume: tuple[Kind, ...] = ()
    # Where its hooks are set, in a repository and for all of a person's.
    hook_file = ""
    # A second file in the repository, which is not committed.
    private_hook_file = ""
    user_folder = ""
    user_folder_variable = ""
    user_hook_file = ""
    # The tools for which its hooks run.
    matcher = ""
    # Where its MCP servers are listed: the key in each file, and gitlearn's entry.
    servers: Mapping[str, tuple[str, Json]] = {}
    next_step = ""
    # The variables that send its model calls to another provider.
    provider_variables: tuple[str, ...] = ()
    # Whether it writes a model as PROVIDER/MODEL.
    model_names_provider = False

    @property
    def home(self) -> str:
        """The folder of a person's own settings and sessions."""
        return os.environ.get(self.user_folder_variable) or os.path.expanduser(self.user_folder)

    def read(self, payload: Json, directory: str) -> HookEvent | None:
        """An event in gitlearn's terms, or None for one that is of no interest."""
        text = {key: value for key, value in payload.items() if isinstance(value, str)}
        kind = self.kind(text)
        if kind is None:
            return None
        moment = HookEvent(
            kind,
            session=text.get("session_id") or "unknown",
            directory=text["cwd"] if os.path.isdir(text.get("cwd", "")) else directory,
            subagent=text.get("agent_id"),
            transcript=text.get("transcript_path"),
            prompt=text.get("prompt", ""),
            failed=kind == "after-tool" and self.has_failed(payload),
            again=payload.get("stop_hook_active") is True,
            kept=self.outlasts_resume if text.get("source") == "resume" else (),
        )
        return tools.described(moment, text.get("tool_name", ""), payload.get("tool_input"))

    def kind(self, text: dict[str, str]) -> Kind | None:
        kind = self.events.get(text.get("hook_event_name", ""))
        return "resume" if kind == "start" and text.get("source") == "resume" else kind

    def has_failed(self, payload: Json) -> bool:
        return payload.get("hook_event_name") == FAILED_TOOL

    def answer(self, event: str, reply: Reply) -> Json:
        answer: Json = {}
        if reply.refusal:
            answer = self.refusing(event, reply.refusal)
        elif reply.context:
            answer = self.giving(event, reply.context)
        return answer | ({"systemMessage": reply.notice} if reply.notice else {})

    def giving(self, event: str, context: str) -> Json:
        return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}}

    def refusing(self, event: str, reason: str) -> Json:
        if self.events[event] == "stop":
            return {"decision": "block", "reason": reason}
        denial = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": event, **denial}}

    def timeout(self, event: str) -> int:
        return 15 if self.events[event] == "start" else 10

    def hook_entry(self, event: str, line: str) -> Json:
        """What goes in the list of an event's hooks."""
        is_tool = self.events[event] in ("before-tool", "after-tool")
        matcher = {"matcher": self.matcher} if is_tool and self.matcher else {}
        hook = {"type": "command", "command": line, "timeout": self.timeout(event)}
        return {**matcher, "hooks": [hook]}

    def transcript(self, moment: HookEvent) -> str | None:
        return moment.transcript and os.path.join(
            moment.directory, os.path.expanduser(moment.transcript)
        )

    def past_sessions(self) -> Iterator[tuple[str, str]]:
        """Each transcript that it has kept, with the folder in which the session began."""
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


def head_of(path: str) -> str:
    """The start of a file, or nothing if it cannot be read."""
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read(2**18)
    except OSError:
        return ""


def write_json(path: str, value: Json) -> None:
    replace_file(path, json.dumps(value).encode())
