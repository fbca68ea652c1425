"""The text that an agent is given."""

from __future__ import annotations

from gitlearn.core.model import Learning
from gitlearn.core.tokens import estimate

HEADING = "## Learned Guidelines"
# Worded as facts: commands in a system's voice can trip a host's injection defences.
INTRODUCTION = "This team reviewed and accepted these rules; mention a rule's id when it helps you."
DECISIONS = "### Similar past decisions (unreviewed history, not rules)"
SESSION = "### This session"
PERSONAL = "this user's personal rule"
IN_REVIEW = "this user's own, sent for review and not yet merged"
UNMERGED = "unreviewed: from this branch only, and not merged"
MAX_ID_CHARACTERS = 64


def rule_text(learning: Learning) -> str:
    """A title that only repeats the start of the body is left out."""
    if not learning.has_own_title:
        return learning.text
    separator = "\n" if learning.body.startswith(("```", "~~~", "- ", "#")) else " "
    return f"**{learning.title}**:{separator}{learning.body}"


def rule_tokens(learning: Learning) -> int:
    """What a rule counts towards the core's ceiling: its own words, not its id or label."""
    return estimate(rule_text(learning))


def shown_id(id: str) -> str:
    """An id's first word. Any id can be read from a file, but it must not carry a message."""
    return "".join(id.split()[:1])[:MAX_ID_CHARACTERS]


def bullet(id: str, text: str) -> str:
    """Indented, so that nothing in a text can pass for a heading or another rule."""
    first, *rest = f"- [{shown_id(id)}] {text}".splitlines()
    return "\n".join([first, *(f"  {line}" if line else "" for line in rest)])


def bullet_tokens(bullet: str) -> int:
    return estimate(bullet) + 1


def rule_bullet(learning: Learning, origin: str = "", scope: list[str] | None = None) -> str:
    """`origin` marks a rule that is not the team's. `scope` is the part of it that is in play."""
    paths = scope or learning.scope
    labels = [
        origin,
        "warning" if learning.category == "warning" else "",
        "enforced" if learning.enforce and origin != IN_REVIEW else "",
        f"for {', '.join(paths)}" if paths else "",
    ]
    label = f"({'; '.join(filter(None, labels))}) " if any(labels) else ""
    return bullet(learning.id, label + rule_text(learning))


def assemble(rules: list[str], decisions: list[str], session: list[str]) -> str:
    if not (rules or decisions or session):
        return ""
    parts = [HEADING, *([INTRODUCTION, "\n".join(rules)] if rules else [])]
    for heading, bullets in ((DECISIONS, decisions), (SESSION, session)):
        parts += [heading, "\n".join(bullets)] if bullets else []
    return "\n\n".join(parts) + "\n"
