"""The text that an agent is given."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from gitlearn.core.tokens import estimate

if TYPE_CHECKING:
    from gitlearn.core.model import Learning

HEADING = "## Learned Guidelines"
# Each section's first line. Worded as facts, since commands in a system's voice can trip a host's
# injection defences.
RULES = "This team reviewed and accepted these rules; mention a rule's id when it helps you."
REMINDERS = "From earlier in this session, and in play now:"
DECISIONS = "### Similar past decisions (unreviewed history, not rules)"
SESSION = "### This session"
# The labels of rules that the team has not accepted.
PERSONAL = "this user's personal rule"
IN_REVIEW = "this user's own, sent for review and not yet merged"
UNMERGED = "unreviewed: from this branch only, and not merged"
MAX_ID_CHARACTERS = 64
# A longer rule is not repeated whole.
MAX_REMINDER_CHARACTERS = 200


class ShownRule(NamedTuple):
    """A rule as an agent reads it. The index holds these, so a prompt need load no `Learning`."""

    id: str
    # In bold and ready to precede the text, or empty if it only repeats the start of the text.
    title: str
    text: str
    is_warning: bool
    is_enforced: bool
    is_personal: bool
    patterns: list[str]
    branches: list[str]
    # The starts of its content words, by which the index finds rules that may say the same.
    key_words: str = ""


def shown(rule: Learning) -> ShownRule:
    title = ""
    if rule.has_own_title:
        starts_a_block = rule.body.startswith(("```", "~~~", "- ", "#"))
        title = f"**{rule.title}**:" + ("\n" if starts_a_block else " ")
    return ShownRule(
        rule.id,
        title,
        rule.text,
        rule.category == "warning",
        bool(rule.enforce),
        rule.is_personal,
        rule.scope,
        rule.branches,
    )


def rule_text(learning: Learning) -> str:
    rule = shown(learning)
    return rule.title + rule.text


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


def rule_bullet(learning: Learning, origin: str = "") -> str:
    return shown_bullet(shown(learning), origin)


def shown_bullet(rule: ShownRule, origin: str = "") -> str:
    """`origin` marks a rule that is not the team's."""
    labels = [origin] if origin else []
    if rule.is_warning:
        labels.append("warning")
    if rule.is_enforced and origin != IN_REVIEW:
        labels.append("enforced")
    if rule.patterns:
        labels.append(f"for {', '.join(rule.patterns)}")
    if rule.branches:
        labels.append(f"on branch {', '.join(rule.branches)}")
    label = f"({'; '.join(labels)}) " if labels else ""
    return bullet(rule.id, label + rule.title + rule.text)


def reminder(rule: ShownRule) -> str:
    """A short rule whole. Of a long one only the start, marked so, since a cut may change it."""
    text = " ".join(rule.text.split())
    if len(text) > MAX_REMINDER_CHARACTERS:
        start = " ".join(f"{rule.title}{text}".split())[:MAX_REMINDER_CHARACTERS]
        text = f"{start.rpartition(' ')[0] or start} … (in full above)"
    return bullet(rule.id, text)


class Page:
    """The text of one delivery, which knows its size as it grows."""

    def __init__(self, *, introduces: bool = True, caveat: str = "") -> None:
        """Only a session's first delivery `introduces` the rules."""
        self.sections: dict[str, list[str]] = {RULES: [], REMINDERS: [], DECISIONS: [], SESSION: []}
        self._introduces = introduces
        self._caveat = f"\n{caveat}" if caveat else ""
        self._tokens = self._length = 0
        # The headings, for each set of sections that is asked about.
        self._frames: dict[tuple[str, ...], tuple[int, int]] = {}
        # Its size once it has the heading of the rules.
        self.tokens_with_rules = self._frame(RULES)[0]

    @property
    def tokens(self) -> int:
        return self._frame()[0] + self._tokens

    def add(
        self, section: str, bullet: str, tokens: int | None, budget: int, characters: int | None
    ) -> bool:
        """Add a bullet if the page then keeps within both limits."""
        frame_tokens, frame_length = self._frame(section)
        new_tokens = self._tokens + (tokens or bullet_tokens(bullet))
        # Hosts count characters as JavaScript does.
        new_length = self._length + len(bullet.encode("utf-16")) // 2
        if frame_tokens + new_tokens > budget:
            return False
        if characters and frame_length + new_length > characters:
            return False
        self.sections[section].append(bullet)
        self._tokens, self._length = new_tokens, new_length
        self.tokens_with_rules = self._frame(RULES)[0] + new_tokens
        return True

    def text(self, instead: Mapping[str, list[str]] = {}) -> str:
        """With other bullets `instead` in some sections."""
        parts = []
        for heading, bullets in {**self.sections, **instead}.items():
            if bullets and (heading != RULES or self._introduces):
                parts.append(heading)
            if bullets:
                parts.append("\n".join(bullets))
        return "\n\n".join([HEADING, *parts]) + "\n" + self._caveat if parts else ""

    def _frame(self, also: str = "") -> tuple[int, int]:
        """The tokens and characters of all but the bullets."""
        used = tuple(name for name, bullets in self.sections.items() if bullets or name == also)
        if used not in self._frames:
            text = self.text({name: [""] for name in used})
            self._frames[used] = estimate(text), len(text)
        return self._frames[used]
