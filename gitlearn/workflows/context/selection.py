"""Filling one delivery up to its limits, and accounting for what is left out."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

from gitlearn.core import prompt, scopes
from gitlearn.core.layout import SHARED, Agent
from gitlearn.core.model import Learning
from gitlearn.core.tokens import estimate
from gitlearn.stores.index.snapshot import RuleRow, mask_of
from gitlearn.stores.index.terms import STOP_WORDS, searchable
from gitlearn.stores.learnings.in_force import InForce
from gitlearn.stores.workspace import Workspace

LISTED_IDS = 20
# No rule is shorter, with its id.
LEAST_TOKENS = 8
RULES, DECISIONS, SESSION = range(3)
# Why a rule was left out, in words, and what would bring it in.
REASONS = {
    "budget": (
        "over the token budget",
        "make it core, raise `budget`, or have a hook give it by a trigger",
    ),
    "max-applied": ("over max_applied", "raise or remove `max_applied` in the config"),
    "not-relevant": ("not relevant to the task", "give it a trigger, or make it core"),
    "later": ("kept for a prompt or a trigger", "make it core if it is needed from the start"),
    "out-of-scope": ("scoped to other paths", "widen its scope with `gitlearn edit ID --path`"),
    "duplicate": ("the same as one given", "retire one of the two"),
    "replaced": ("replaced by a nearer rule", "retire the rule that replaces it"),
    "overruled": ("in conflict with a team's rule", "reword or retire your personal rule"),
    "muted": ("retired in this clone", "`gitlearn reject ID` undoes that"),
    "flagged": ("unmerged, with hostile text", "see what `gitlearn lint` says of it"),
    "secret": ("holding a credential", "remove the credential and revoke it"),
}


@dataclass(eq=False)
class Omission:
    reason: str
    count: int
    ids: list[str]


@dataclass(eq=False)
class Reason:
    id: str
    given: bool
    why: str
    title: str


class Selection:
    """Each learning leaves `pool` exactly once: into the delivery, or with a reason."""

    def __init__(
        self,
        ws: Workspace,
        rules: InForce,
        agent: Agent | None,
        budget: int,
        characters: int | None = None,
        given: Collection[str] = (),
    ) -> None:
        """`given` holds the ids that the session has already; `characters` is a host's limit."""
        self.ws, self.snapshot, self.config = ws, rules.snapshot, ws.config
        self.origins, self.agent = rules.origins, agent
        self.budget, self.characters, self.given = budget, characters, given
        self.locations = self.snapshot.layout.seen_by(agent)
        self.pool = self.snapshot.mask(self.locations)
        # The files and folders in play.
        self.paths: list[str] = []
        self.bullets: tuple[list[str], list[str], list[str]] = ([], [], [])
        self.core: list[Learning] = []
        self.patterns: list[Learning] = []
        # Rows that are given as ordinary rules, since the core is full.
        self.core_over_ceiling: list[int] = []
        self.why: dict[str, str] = {}
        # Whether some rule bears on the task, for `stats`.
        self.relevant = False
        self._left_out: dict[str, list[int]] = {}
        self._caveat = ws.trust.caveat and f"\n{ws.trust.caveat}"
        self._spent, self._length, self._own = estimate(self._caveat), len(self._caveat), 0
        self._frame = estimate(prompt.assemble([""], [], []))
        for reason, ids in rules.withheld.items():
            self._leave_out(reason, self.snapshot.with_ids(self.pool, ids))
        self._leave_out("secret", self.snapshot.secret(self.pool))
        self._leave_out_replaced()
        self.seen = bytearray(self.pool)
        self._held = self.snapshot.with_ids(self.pool, given) if given else []
        for number in self._held:
            self.pool[number - 1] = 0

    @property
    def room(self) -> int:
        return self.budget - self._frame - self._spent

    @property
    def is_capped(self) -> bool:
        cap = self.config.max_applied
        return cap is not None and len(self.patterns) >= cap

    def add(self, layer: int, bullet: str) -> bool:
        """Add a bullet whole if the limits allow it; nothing is ever cut."""
        headings = [[""] if lines or n == layer else [] for n, lines in enumerate(self.bullets)]
        frame = prompt.assemble(*headings)
        tokens, length = prompt.bullet_tokens(bullet), len(bullet.encode("utf-16")) // 2
        too_long = self.characters and len(frame) + self._length + length > self.characters
        if too_long or estimate(frame) + self._spent + tokens > self.budget:
            return False
        self.bullets[layer].append(bullet)
        self._frame, self._spent, self._length = (
            estimate(frame),
            self._spent + tokens,
            self._length + length,
        )
        return True

    def with_caveat(self, text: str) -> str:
        return text and text + self._caveat

    def keep_in_scope(self, paths: list[str]) -> None:
        self.paths = [] if "" in paths else paths
        scoped = self.snapshot.scoped(self.pool) if self.paths else {}
        self._leave_out("out-of-scope", scoped.keys() - self.in_play(scoped))
        self._leave_out_replaced()

    def _leave_out_replaced(self) -> None:
        """Where a nearer rule replaces a farther one, only the nearer is given."""
        for rule in self.snapshot.load(self.snapshot.replacing(self.pool)):
            holds = all(path.startswith(rule.folder) for path in self.paths or [""])
            rows = self.snapshot.with_ids(self.pool, rule.derived_from) if holds else []
            for number, other in zip(rows, self.snapshot.load(rows), strict=True):
                is_farther = other.shared_from or rule.overrides(other)
                if is_farther and not (rule.shared_from or rule.is_personal):
                    self._leave_out("replaced", [number])

    def in_play(self, scoped: Mapping[int, scopes.Scope]) -> list[int]:
        return [
            n for n, scope in scoped.items() if any(scopes.reaches(scope, p) for p in self.paths)
        ]

    def take_core(self) -> None:
        numbers = self.snapshot.core(self.seen)
        rules = tokens = 0
        for number, learning in zip(numbers, self.snapshot.load(numbers), strict=True):
            size = prompt.rule_tokens(learning)
            # A person's own rules have no part in the team's ceiling.
            is_teams = not learning.is_personal
            if not (self.pool[number - 1] or learning.id in self.given):
                continue
            if is_teams and (
                rules >= self.config.core_rules or tokens + size > self.config.core_tokens
            ):
                self.core_over_ceiling.append(number)
                continue
            rules, tokens = rules + is_teams, tokens + size * is_teams
            if self.pool[number - 1] and not self._give(number, learning, self.core, "core"):
                self._leave_out("budget", [number])

    def everything(self, room: int) -> list[int] | None:
        """The whole pool, if it fits in that many tokens and under the caps."""
        size, cap = self.pool.count(1), self.config.max_applied
        if size * LEAST_TOKENS > room or (cap is not None and size > cap):
            return None
        numbers = self.snapshot.strongest(self.pool)
        fits = sum(rule_row.tokens for rule_row in self.snapshot.rule_rows(numbers)) <= room
        return numbers if fits and len(self.own_rows(numbers)) <= self.config.own_cap else None

    def own_rows(self, numbers: Iterable[int]) -> list[int]:
        """Those of the rows that are in the agent's own collection."""
        return [n for n in numbers if self._own_mask[n - 1 : n] == b"\1"]

    @cached_property
    def _own_mask(self) -> bytearray:
        own = self.snapshot.layout.own_locations(self.agent) if self.agent else []
        return self.snapshot.mask(own) if own and own != [SHARED] else bytearray()

    def take(
        self, candidates: Mapping[int, str], *, keep: int = 0, most: int | None = None
    ) -> None:
        """Give rows in order, each with its reason, while `keep` tokens remain for what follows."""
        start = len(self.patterns)
        for rule_row in self.snapshot.rule_rows(n for n in candidates if self.pool[n - 1]):
            if (
                self.is_capped
                or self.room - keep < LEAST_TOKENS
                or len(self.patterns) - start == most
            ):
                return
            # A scope may be shown shorter than it is, so the size in the index is an upper bound.
            if rule_row.tokens <= self.room - keep or (rule_row.waits and self.paths):
                self._consider(rule_row, candidates[rule_row.number], keep)

    def _consider(self, rule_row: RuleRow, why: str, keep: int) -> None:
        is_own = bool(self.own_rows([rule_row.number]))
        [learning] = self.snapshot.load([rule_row.number])
        if is_own and self._own >= self.config.own_cap:
            self._leave_out("max-applied", [rule_row.number])
        elif prompt.bullet_tokens(self._bullet(learning)) > self.room - keep:
            return
        elif self._repeats_any(learning):
            self._leave_out("duplicate", [rule_row.number])
        elif self._give(rule_row.number, learning, self.patterns, why):
            self._own += is_own

    def _bullet(self, learning: Learning) -> str:
        """Of a long scope, only the patterns that are in play are worth their tokens."""
        scope = learning.scope if self.paths and len(learning.paths) > 2 else []
        if any(pattern.startswith("!") for pattern in scope):
            scope = []
        shown = [pattern for pattern in scope if scopes.in_scope([pattern], self.paths)]
        return prompt.rule_bullet(learning, self.origins.get(learning.id, ""), shown)

    def _give(self, number: int, learning: Learning, layer: list[Learning], why: str) -> bool:
        if not self.add(RULES, self._bullet(learning)):
            return False
        self.pool[number - 1] = 0
        layer.append(learning)
        self.why[learning.id] = why
        if prompt.PERSONAL in self.origins.values():
            self._put_personal_last()
        self._gists.append((_gist(learning.text), learning))
        return True

    def _put_personal_last(self) -> None:
        bullets = dict(zip(self.why, self.bullets[RULES], strict=True))
        order = sorted(self.why, key=lambda id: self.origins.get(id) == prompt.PERSONAL)
        self.why, self.bullets[RULES][:] = (
            {id: self.why[id] for id in order},
            map(bullets.__getitem__, order),
        )

    @cached_property
    def _gists(self) -> list[tuple[set[str], Learning]]:
        """All that the session has or is about to get."""
        return [(_gist(learning.text), learning) for learning in self.snapshot.load(self._held)]

    def _repeats_any(self, learning: Learning) -> bool:
        # The relation function takes longer to load than all the rest takes to run, so it is
        # asked only about pairs that share many words, and only once about each.
        gist = _gist(learning.text)
        return any(
            len(gist & words) >= 0.3 * (len(gist) + len(words))
            and other.scope in ([], learning.scope)
            and not learning.is_distinct_from(other)
            and self._is_duplicate(learning, other)
            for words, other in self._gists
        )

    def _is_duplicate(self, one: Learning, other: Learning) -> bool:
        def compute() -> bool:
            from gitlearn.core.relate.relation import relate

            relation = relate(one.text, other.text, self.config.duplicate_overlap)
            return relation is not None and relation.kind == "duplicate" and relation.sure

        key = json.dumps([one.text, other.text, self.config.duplicate_overlap])
        return bool(self.ws.db.memo(f"duplicate:{one.id}:{other.id}", key, compute))

    def _leave_out(self, reason: str, numbers: Iterable[int]) -> None:
        for number in numbers:
            if self.pool[number - 1]:
                self.pool[number - 1] = 0
                self._left_out.setdefault(reason, []).append(number)

    def narrow_to(self, numbers: list[int]) -> None:
        """Only these are wanted, so no other counts as left out."""
        self.pool = mask_of(n for n in numbers if self.pool[n - 1]).ljust(len(self.pool), b"\0")
        self._left_out = {}

    def missed(self, numbers: Iterable[int]) -> None:
        """Those of the wanted rows that are still in the pool had no room."""
        self._leave_out("max-applied" if self.is_capped else "budget", numbers)

    def omitted(self, rest: str | None = None, listed: int = LISTED_IDS) -> list[Omission]:
        """What was left out, the best first. The pool's `rest` had no room, unless told why."""
        rest = rest or ("max-applied" if self.is_capped else "budget")
        numbers = {reason: list(rows) for reason, rows in self._left_out.items()}
        counts = {reason: len(rows) for reason, rows in numbers.items()}
        if remaining := self.pool.count(1):
            counts[rest] = counts.get(rest, 0) + remaining
            numbers.setdefault(rest, []).extend(self.snapshot.strongest(self.pool, listed))
        return [
            Omission(reason, counts[reason], [s.id for s in self.snapshot.rule_rows(rows[:listed])])
            for reason, rows in numbers.items()
        ]


@lru_cache(maxsize=4)
def _gist(text: str) -> set[str]:
    words = searchable(text).lower().split()
    return {word.strip(".,;:!?`()")[:4] for word in words if word not in STOP_WORDS}
