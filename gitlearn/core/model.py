"""A rule (the type `Learning`), a draft of one, and a change to one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from gitlearn.core import scopes
from gitlearn.core.constants import COLLECTION, PERSONAL, SOURCES

CATEGORIES = ("tip", "warning", "pattern", "tool-usage", "error-fix")
TIERS = ("core", "pattern")
# Weakest first.
ENFORCEMENTS = ("once", "block")
INACTIVE_STATES = ("retired", "graduated", "quarantined")
# AgentUse raises these on every run, so a change to one is no change to the rule.
FOREIGN_COUNTERS = ("re:", "ok:")

# Where the copies of other repositories' rules are, each source in a folder of its name.
COPIES = COLLECTION + "shared/"

Action = Literal["add", "edit", "remove"]


# Never changed in place. It is not frozen only because that triples the time to make one.
@dataclass
class Learning:
    """One rule with its provenance. Equality ignores its place and other tools' counters."""

    id: str
    title: str
    body: str
    category: str = "tip"
    source: str = "auto"
    confidence: float | None = None
    tier: str = "pattern"
    paths: list[str] = field(default_factory=list)
    run: str | None = None
    author: str | None = None
    reviewer: str | None = None
    date: str | None = None
    file: str = field(default="", compare=False)
    model: str | None = None
    ref: str | None = None
    derived_from: list[str] = field(default_factory=list)
    distinct: list[str] = field(default_factory=list)
    state: str | None = None
    applied: int = field(default=0, compare=False)
    # Metadata that gitlearn does not know, as written.
    extra: list[str] = field(default_factory=list, compare=False)
    line: int = field(default=0, compare=False)
    # With `paths`, these are its triggers: when it applies, and whether it is enforced.
    commands: list[str] = field(default_factory=list)
    adds: list[str] = field(default_factory=list)
    unless: list[str] = field(default_factory=list)
    needs: list[str] = field(default_factory=list)
    enforce: str | None = None
    # A digest of the text that it was imported or copied from, by which a change there is seen.
    original: str | None = None
    # Set if an instruction file holds its words: see stores/learnings/link_check.py.
    link: str | None = None
    # A digest of a heading that was only cut from the body, and so must follow it.
    cut: str | None = field(default=None, compare=False)
    # The branches to which it is confined, and the MCP tools at which it applies.
    branches: list[str] = field(default_factory=list)
    tools: list[str] = field(default_factory=list)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Learning):
            return NotImplemented
        return _compared(self) == _compared(other) and self.unknown_keys == other.unknown_keys

    @property
    def unknown_keys(self) -> list[str]:
        return sorted(piece for piece in self.extra if not piece.startswith(FOREIGN_COUNTERS))

    def was_imported_with(self, other: Learning) -> bool:
        """Their authors meant each of them, so only a sure relation is worth a word."""
        return all(rule.original and not rule.shared_from for rule in (self, other))

    def is_distinct_from(self, other: Learning) -> bool:
        """Whether a reviewer has declared the two neither duplicates nor in conflict."""
        is_declared = other.id in self.distinct or self.id in other.distinct
        return is_declared or self.overrides(other) or other.overrides(self)

    def overrides(self, other: Learning) -> bool:
        """Whether it is a folder's rule that takes a wider one's place there."""
        return other.id in self.derived_from and len(other.folder) < len(self.folder)

    @property
    def active(self) -> bool:
        return self.state not in INACTIVE_STATES

    @property
    def text(self) -> str:
        """What the rule says. A heading with nothing under it is its own rule."""
        return self.body or self.title

    @property
    def folder(self) -> str:
        """The folder whose own collection holds it, with a trailing slash. Otherwise empty."""
        folder, found, _ = self.file.partition("/" + COLLECTION)
        return folder + "/" if found else ""

    @property
    def scope(self) -> list[str]:
        """Its `paths` from the repository's root. A folder's rule holds only in that folder."""
        return scopes.under(self.folder, self.paths) if self.folder else self.paths

    @property
    def shared_from(self) -> str | None:
        """The name of the source that it is a copy from."""
        name, slash, _ = self.file.removeprefix(COPIES).partition("/")
        return name if slash and self.original and self.file.startswith(COPIES) else None

    @property
    def is_personal(self) -> bool:
        return self.file.startswith(PERSONAL)

    @property
    def has_triggers(self) -> bool:
        return bool(self.paths) or self.names_an_act

    @property
    def names_an_act(self) -> bool:
        """Whether it is about a command, a tool or some text, which its paths then only narrow."""
        return bool(self.commands or self.tools or self.adds)

    @property
    def protects_paths(self) -> bool:
        return bool(self.enforce and self.paths) and not (self.names_an_act or self.needs)

    @property
    def has_own_title(self) -> bool:
        """False if the title is only cut from the text."""
        return self.title.rstrip("…`") not in " ".join(self.text[:400].split())

    def is_stricter_than(self, other: Learning | None) -> bool:
        """Whether it may refuse something that the other would not."""
        if not self.enforce or other is None:
            return bool(self.enforce)
        keys = attrgetter("paths", "commands", "adds", "unless", "needs", "branches", "tools")
        level = (None, *ENFORCEMENTS).index
        return level(self.enforce) > level(other.enforce) or keys(self) != keys(other)

    def unreviewed(self) -> Learning:
        """Without what accepting adds, which does not make it another entry."""
        return replace(self, reviewer=None, distinct=[], derived_from=[])

    @property
    def strength(self) -> tuple[int, float, str]:
        """Greater is stronger: by source, then confidence, then date."""
        confidence = SOURCES[self.source] if self.confidence is None else self.confidence
        return -list(SOURCES).index(self.source), confidence, self.date or ""


_compared = attrgetter(*(each.name for each in fields(Learning) if each.compare))


class ProposalNote(NamedTuple):
    """What is known of a proposal besides its words. It stays in the clone that made it."""

    # The commands that the agent ran just before.
    actions: Sequence[str] = ()
    # Whether a model says that the rule's triggers match the mistake itself.
    is_mistake: bool = False
    # The ids of the known rules that a model says it repeats or contradicts.
    repeats: str | None = None
    contradicts: str | None = None
    # Of an import: the file and heading that it stood under, and whether it might be core.
    section: str | None = None
    is_core: bool = False


@dataclass(frozen=True)
class Draft:
    """What capture is given, before it has an id, a file or a verdict."""

    body: str
    title: str | None = None
    category: str = "tip"
    source: str = "manual"
    confidence: float | None = None
    tier: str = "pattern"
    paths: list[str] = field(default_factory=list)
    author: str | None = None
    model: str | None = None
    ref: str | None = None
    # A quotation from the run or comment. It goes in the commit, never in the ledger.
    evidence: str | None = None
    derived_from: list[str] = field(default_factory=list)
    note: ProposalNote | None = None
    # The rest is set only by imports, which keep what the other tool recorded.
    id: str | None = None
    run: str | None = None
    date: str | None = None
    reviewer: str | None = None
    distinct: list[str] = field(default_factory=list)
    state: str | None = None
    applied: int = 0
    extra: list[str] = field(default_factory=list)
    original: str | None = None
    link: str | None = None
    cut: str | None = None
    # Triggers, from any source.
    commands: list[str] = field(default_factory=list)
    adds: list[str] = field(default_factory=list)
    unless: list[str] = field(default_factory=list)
    needs: list[str] = field(default_factory=list)
    enforce: str | None = None
    branches: list[str] = field(default_factory=list)
    tools: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Change:
    """An entry's before and after. One of the two may be absent."""

    before: Learning | None
    after: Learning | None

    @property
    def learning(self) -> Learning:
        learning = self.after or self.before
        assert learning is not None
        return learning

    @property
    def id(self) -> str:
        return self.learning.id

    @property
    def action(self) -> Action:
        if self.before is None:
            return "add"
        return "edit" if self.after else "remove"

    def amended(self, **values: Any) -> Change:
        """The same change with fields of its result replaced. A removal has no result."""
        return Change(self.before, self.after and replace(self.after, **values))

    def dump(self) -> list[dict[str, Any] | None]:
        return [vars(side) if side else None for side in (self.before, self.after)]

    @classmethod
    def load(cls, sides: list[dict[str, Any] | None]) -> Change:
        before, after = (Learning(**side) if side else None for side in sides)
        return cls(before, after)
