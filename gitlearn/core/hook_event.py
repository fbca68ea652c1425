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


class Edit(NamedTuple):
    """One change to one file. Its path is absolute, or relative to the moment's directory."""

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
    # The rest describe a tool call.
    command: str | None = None
    # Where the command starts, from `directory`.
    folder: str = "."
    reads: tuple[str, ...] = ()
    edits: tuple[Edit, ...] = ()
    # True only if the host says that the call failed.
    failed: bool = False
    # Of a stop: it follows one that a hook refused.
    again: bool = False
    # Of a start: the moments whose context is still in the conversation.
    kept: tuple[Kind, ...] = ()


class Reply(NamedTuple):
    # For the model.
    context: str = ""
    # Why a tool call must not run, or why the agent must not stop yet. For the model too.
    refusal: str = ""
    # For the person.
    notice: str = ""
