"""An agent's run, whatever recorded it, and the removal of context that was injected into it."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

# A fix must come within this many turns of its failure.
WINDOW = 12
# Agents wrap what they add to a conversation in these tags.
INJECTED_TAGS = (
    "system[-_]reminder|task-notification|user-prompt-submit-hook|session-start-hook|hook_prompt"
    "|ide_selection|ide_opened_file|ide_diagnostics|environment_context|environment_details"
    "|user_instructions|permissions instructions|subagent_notification|turn_aborted"
    "|stdin|hook_context|session_context|pasted_content|current_datetime|system_notification"
)
_WRAPPED = re.compile(
    rf"<({INJECTED_TAGS})(?: [^<>\n]{{0,200}})?>.*?(?:</\1>|\Z)"
    r"|^# AGENTS\.md instructions\b.*?(?:</INSTRUCTIONS>|\Z)",
    re.S | re.M,
)
# Echoed inside a JSON string, the whole block follows on the heading's line.
_HEADING = re.compile(r"## Learned Guidelines(?:\s*$|\\n)", re.I)
_BULLET = re.compile(r"[-*] \[[^\]\s]{2,64}\] ")
_STRAY_BULLET = re.compile(r"[-*] \[(?:d_[0-9a-f]{4})?[0-9a-f]{8}\] ")
# What a file viewer or a quotation puts before each line.
_MARGIN = re.compile(r" *\d+[→\t]|(?:> ?)+")


@dataclass(frozen=True, slots=True)
class Turn:
    """What a person or the agent said, or what a tool answered."""

    role: str  # "person", "agent" or "tool"
    text: str
    # A digest of the turn and all before it, so it survives the transcript's growth.
    key: str
    # Set for a shell command that ran to its end.
    command: str | None = None
    tool: str | None = None
    failed: bool = False
    # Set for a tool that writes files, as the host spells them.
    arguments: dict[str, Any] | None = field(default=None, compare=False)


class Origin(NamedTuple):
    """Who has already seen a session: the program that recorded it, and its model's provider."""

    host: str
    model: str | None = None
    provider: str | None = None


@dataclass
class Transcript:
    id: str | None = None
    model: str | None = None
    provider: str | None = None
    turns: list[Turn] = field(default_factory=list)
    broken_lines: int = 0
    format: str = "plain"

    @property
    def origin(self) -> Origin:
        return Origin(self.format, self.model, self.provider)

    @property
    def has_people(self) -> bool:
        return any(turn.role == "person" for turn in self.turns)


def strip_injected(text: str) -> str:
    """The text without agents' reminders and gitlearn's guidelines, so neither is relearned."""
    if "<" in text or "# AGENTS" in text:
        text = _WRAPPED.sub("", text)
    return strip_guidelines(text)


def strip_guidelines(text: str) -> str:
    """The text without what `gitlearn context` printed."""
    if "] " in text or "## learned guidelines" in text.lower():
        text = "\n".join(_without_guidelines(text.split("\n")))
    return text.strip()


def _without_guidelines(lines: list[str]) -> list[str]:
    kept: list[str] = []
    # Blank lines and subheadings belong to the block only if a bullet follows them.
    held: list[str] = []
    inside = intro_due = False
    bullet_indent: int | None = None
    for line in lines:
        margin = _MARGIN.match(line)
        content = line[margin.end() :] if margin else line
        words = content.lstrip()
        indent = len(content) - len(words)
        if heading := _HEADING.search(words):
            if before_heading := words[: heading.start()].rstrip("# "):
                kept.append(before_heading)
            inside = intro_due = heading.end() == len(words)
            held, bullet_indent = [], None
        elif bullet_indent is not None and words and indent >= bullet_indent + 2:
            held = []  # The line continues a guideline's bullet.
        elif (_BULLET if inside else _STRAY_BULLET).match(words):
            held, inside, intro_due, bullet_indent = [], True, False, indent
        elif inside and (not words or words.startswith("### ")):
            held.append(line)
        elif intro_due:
            held, intro_due = [], False  # The one line of introduction under the heading.
        else:
            kept += [*held, line]
            held, inside, bullet_indent = [], False, None
    return kept + held
