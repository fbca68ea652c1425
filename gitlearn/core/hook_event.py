"""What happens in an agent's session, and what gitlearn answers, in no one host's terms.

The hook loads this on every tool call, so it imports next to nothing.
"""

from __future__ import annotations

from typing import Literal, NamedTuple

# Some hosts hand a refusal back as if the person had typed it. This is how it is told apart.
REFUSAL_MARK = "[gitlearn]"

Kind = Literal[
    # A new conversation, or one that was cleared or has just been compacted.
    "start",
    # An earlier conversation goes on, and still has what it was given.
    "resume",
    "subagent",
    # The conversation is about to be compacted, and will forget what it was given.
    "compacting",
    "prompt",
    "before-tool",
    "after-tool",
    "stop",
    "end",
]
# "unknown" is a run that finished, under a host that does not say how.
Status = Literal["passed", "failed", "unknown"]


class Edit(NamedTuple):
    """One change to one file. Its path is absolute, or relative to the event's directory."""

    path: str
    # The text that is replaced. None when the whole file is written.
    old: str | None
    # The text that takes its place. None when the file is deleted.
    new: str | None
    # Whether each occurrence is replaced, and not only the first.
    everywhere: bool = False
    # A line that comes before the text that is meant.
    below: str = ""


class HookEvent(NamedTuple):
    kind: Kind
    session: str
    directory: str
    subagent: str | None = None
    transcript: str | None = None
    # The person's words, without what the host or gitlearn put around them.
    prompt: str = ""
    # The host's id for a tool call, the same before and after it. Empty if the host has none.
    call: str = ""
    command: str | None = None
    # Where the command starts, from `directory`.
    folder: str = "."
    reads: tuple[str, ...] = ()
    edits: tuple[Edit, ...] = ()
    # The MCP tool that is called, as SERVER/TOOL. Some hosts join the two names with a character
    # that either may contain, so every possible reading is listed. SERVER is empty if not known.
    tools: tuple[str, ...] = ()
    # Whether the command was only started, so that its result is still to come.
    background: bool = False
    # After a tool call: how it ended, whether it was cut short, and the end of what it printed.
    status: Status = "unknown"
    interrupted: bool = False
    output: str = ""
    # Of a stop: whether it follows one that a hook refused, and what the agent said last.
    again: bool = False
    last_message: str = ""
    # Of a start: the kinds of event whose context is still in the conversation.
    kept: tuple[Kind, ...] = ()
    # The kind of subagent, by the host's name for it.
    subagent_type: str = ""

    @property
    def failed(self) -> bool:
        return self.status == "failed"


class Reply(NamedTuple):
    # For the model.
    context: str = ""
    # Why a tool call must not run, or why the agent must not stop yet. For the model too.
    refusal: str = ""
    # For the person.
    notice: str = ""
    # Before a tool call: what to ask the person, who then allows or denies the call. A host that
    # cannot ask refuses the call instead, with `refusal`, or with the question if there is none.
    question: str = ""
