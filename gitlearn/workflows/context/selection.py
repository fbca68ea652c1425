"""Filling the context's layers under their ceilings, and accounting for what is left out."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache

from gitlearn.core import prompt
from gitlearn.core.model import Learning
from gitlearn.core.tokens import estimate
from gitlearn.stores.index import search
from gitlearn.stores.index.snapshot import Snapshot, mask_of
from gitlearn.stores.index.terms import STOP_WORDS, searchable
from gitlearn.stores.workspace import Workspace

PATTERN_TOKENS = 2000
LISTED_IDS = 20
RULES, DECISIONS, SESSION = range(3)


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
    """Each learning leaves `mask` exactly once: into a layer, or with a reason."""

    def __init__(
        self,
        ws: Workspace,
        snapshot: Snapshot,
        locations: list[str],
        budget: int | None,
        characters: int | None,
        given: Collection[str],
        explain: bool,
    ) -> None:
        self.ws, self.snapshot, self.config = ws, snapshot, ws.config
        self.budget = self.config.budget if budget is None else budget
        self.characters, self.given, self.explain = characters, given, explain
        self.mask = snapshot.mask(locations)
        self.paths: list[str] = []
        self.bullets: tuple[list[str], list[str], list[str]] = ([], [], [])
        self.core: list[Learning] = []
        self.patterns: list[Learning] = []
        self.omitted: list[Omission] = []
        self.reasons: list[Reason] = []
        # Whether some pattern bears on the task, for `stats`.
        self.relevant = False
        self._spent = 0

    def add(self, layer: int, bullet: str) -> bool:
        """Add a bullet whole if the budget allows it; nothing is ever cut."""
        self.bullets[layer].append(bullet)
        cost = estimate(bullet) + 1
        frame = estimate(prompt.assemble(*([""] if bullets else [] for bullets in self.bullets)))
        too_long = (
            self.characters is not None and len(prompt.assemble(*self.bullets)) > self.characters
        )
        if frame + self._spent + cost > self.budget or too_long:
            self.bullets[layer].pop()
            return False
        self._spent += cost
        return True

    def leave_out_muted(self, ids: list[str]) -> None:
        if ids:
            self._omit("muted", self.snapshot.with_ids(self.mask, ids))

    def keep_in_scope(self, paths: list[str]) -> None:
        self.paths = [] if "" in paths else paths
        scoped = self.snapshot.scoped(self.mask) if self.paths else {}
        if scoped:
            from gitlearn.core.scopes import in_scope

            outside = [n for n, patterns in scoped.items() if not in_scope(patterns, self.paths)]
            self._omit("out-of-scope", outside)

    def fill_core(self) -> None:
        numbers = self.snapshot.core(self.mask)
        rules = tokens = 0
        for number, learning in zip(numbers, self.snapshot.load(numbers), strict=True):
            size = prompt.rule_tokens(learning)
            if rules >= self.config.core_rules or tokens + size > self.config.core_tokens:
                self._omit("core-cap", [number])
                continue
            rules, tokens = rules + 1, tokens + size
            self._give(number, learning, self.core, "core")

    def fill_patterns(self, task: str | None, semantic: bool | None) -> None:
        cap, db = self.config.max_applied, self.ws.db
        strongest = self.snapshot.strongest(self.mask, limit=cap + 1)
        if len(strongest) <= cap and self._fit(self.snapshot.load(strongest)):
            hits = search.rank(db, "learnings", task, self.mask) if task else []
            self.relevant = any(hit.relevant for hit in hits)
            self._take(dict.fromkeys(strongest, "all in scope fit"))
        elif task:
            hits = search.rank(
                db, "learnings", task, self.mask, self.ws.vectors(semantic, wait=False)
            )
            relevant = {hit.number: hit for hit in hits if hit.relevant}
            self.relevant = bool(relevant)
            order = self.snapshot.strongest(mask_of(relevant))
            order.sort(key=lambda number: -round(relevant[number].score, 9))
            self._take({number: f"relevant: {relevant[number].why}" for number in order})
            self._omit("not-relevant", [hit.number for hit in hits if not hit.relevant], rest=True)
        else:
            numbers = self.snapshot.strongest(self.mask, limit=3 * cap + LISTED_IDS)
            self._take(dict.fromkeys(numbers, "among the strongest, as there is no task"))
            self._omit("max-applied", [], rest=True)

    def _fit(self, learnings: list[Learning]) -> bool:
        size = sum(estimate(prompt.rule_bullet(learning)) + 1 for learning in learnings)
        frame = estimate(prompt.assemble([""], [], []))
        return size <= min(PATTERN_TOKENS, self.budget - frame - self._spent)

    def _take(self, candidates: dict[int, str]) -> None:
        placed: list[Learning] = []
        tokens = 0
        todo = list(candidates)
        while todo and len(placed) < self.config.max_applied:
            number = todo.pop(0)
            [learning] = self.snapshot.load([number])
            size = estimate(prompt.rule_bullet(learning)) + 1
            if self._repeats_any(learning, self.core + placed):
                self._omit("duplicate", [number])
            elif tokens + size > PATTERN_TOKENS:
                self._omit("budget", [number])
            elif self._give(number, learning, self.patterns, candidates[number]):
                placed.append(learning)
                tokens += size
        self._omit("max-applied", todo)

    def _repeats_any(self, learning: Learning, others: list[Learning]) -> bool:
        # The relation function takes longer to load than all the rest takes to run, so it is
        # asked only about pairs that share many words, and only once about each.
        gist = _gist(learning.text)
        for other in others:
            covers = other.paths in ([], learning.paths)
            alike = len(gist & _gist(other.text)) >= 0.4 * len(gist | _gist(other.text))
            if (
                alike
                and covers
                and not learning.is_distinct_from(other)
                and self._is_duplicate(learning, other)
            ):
                return True
        return False

    def _is_duplicate(self, one: Learning, other: Learning) -> bool:
        def compute() -> bool:
            from gitlearn.core.relate.relation import relate

            relation = relate(one.text, other.text, self.config.duplicate_overlap)
            return relation is not None and relation.kind == "duplicate"

        key = json.dumps([one.text, other.text, self.config.duplicate_overlap])
        return bool(self.ws.db.memo(f"duplicate:{one.id}:{other.id}", key, compute))

    def _give(self, number: int, learning: Learning, layer: list[Learning], why: str) -> bool:
        """One that the session has already keeps its slot, so that filler does not take it."""
        if learning.id in self.given:
            self._omit("already-given", [number])
        elif self.add(RULES, prompt.rule_bullet(learning)):
            self.mask[number - 1] = 0
            layer.append(learning)
            self.reasons += [Reason(learning.id, True, why, learning.title)] if self.explain else []
        else:
            self._omit("budget", [number])
            return False
        return True

    def _omit(self, reason: str, numbers: Iterable[int], *, rest: bool = False) -> None:
        """Leave out some rows, best first, and with `rest` all that remain."""
        listed = list(numbers)
        for number in listed:
            self.mask[number - 1] = 0
        total = len(listed) + (self.mask.count(1) if rest else 0)
        if not total:
            return
        if rest and (self.explain or len(listed) < LISTED_IDS):
            listed += self.snapshot.strongest(self.mask, limit=-1 if self.explain else LISTED_IDS)
        ids = self.snapshot.ids_of(listed[:LISTED_IDS])
        omission = next((known for known in self.omitted if known.reason == reason), None)
        if omission is None:
            self.omitted.append(omission := Omission(reason, 0, []))
        omission.count += total
        omission.ids = (omission.ids + ids)[:LISTED_IDS]
        for learning in self.snapshot.load(listed) if self.explain else []:
            self.reasons.append(Reason(learning.id, False, reason, learning.title))


@lru_cache(maxsize=256)
def _gist(text: str) -> set[str]:
    words = searchable(text).lower().split()
    return {word.strip(".,;:!?`()")[:4] for word in words if word not in STOP_WORDS}
