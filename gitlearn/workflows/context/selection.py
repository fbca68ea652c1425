"""Filling one delivery up to its limits, and accounting for what is left out."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

from gitlearn.core import prompt, scopes
from gitlearn.core.layout import SHARED
from gitlearn.core.prompt import ShownRule
from gitlearn.core.tokens import estimate
from gitlearn.stores.index.snapshot import RuleRow, mask_of
from gitlearn.stores.learnings import in_force
from gitlearn.stores.local.session import Given
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows.context import overlap
from gitlearn.workflows.context.request import Request

LISTED_IDS = 20
# No rule is shorter, with its id.
LEAST_TOKENS = 8


class GivenRule(NamedTuple):
    number: int
    id: str
    bullet: str
    why: str
    is_core: bool
    is_personal: bool
    is_reminder: bool = False


class Selection:
    """Each rule leaves `pool` exactly once: into the delivery, or with a reason."""

    def __init__(
        self, ws: Workspace, rules: in_force.InForce, request: Request, given: Mapping[str, Given]
    ) -> None:
        """`given` is what the agent has already."""
        self.ws, self.snapshot, self.config = ws, rules.snapshot, ws.config
        self.request, self.given = request, dict(given)
        self.locations = self.snapshot.layout.seen_by(request.agent)
        self.pool = self.snapshot.mask(self.locations)
        # The files and folders in play.
        self.paths = [] if "" in request.paths else list(request.paths)
        # Rows that are given as ordinary rules, since the core is full.
        self.core_over_ceiling: list[int] = []
        # Whether some rule bears on the task, for `stats`.
        self.relevant = False
        # Why the rest of the pool was not given, if not for want of room.
        self.unchosen_reason: str | None = None
        # Rules that the host loaded by itself have no claim.
        self.had_delivery = any(how.claim for how in given.values())
        self.page = prompt.Page(introduces=not self.had_delivery, caveat=ws.trust.caveat)
        self._rules: list[GivenRule] = []
        self._origins = rules.origins
        self._left_out: dict[str, list[int]] = {}
        self._budget = self.held_back = 0
        self._cap, self._own_cap = self.config.max_applied, self.config.own_cap
        if request.agent and request.agent.max_applied:
            self._own_cap = request.agent.max_applied

        self._leave_out_withheld(rules)
        # All that the agent may have, whether or not it has it yet.
        self.candidates = bytearray(self.pool)
        self._held = self.snapshot.with_ids(self.pool, given)
        for number in self._held:
            self.pool[number - 1] = 0
        loaded = self.snapshot.with_ids(self.pool, request.loaded)
        self._held += loaded
        self._leave_out("loaded", loaded)
        self._leave_out("loaded", self.snapshot.with_ids(self.pool, request.loaded_later))

    def _leave_out_withheld(self, rules: in_force.InForce) -> None:
        for reason, ids in rules.withheld.items():
            self._leave_out(reason, self.snapshot.with_ids(self.pool, ids))
        self._leave_out("secret", self.snapshot.secret(self.pool))
        self._leave_out("other-branch", self.snapshot.for_other_branches(self.ws.paths.branch))
        only_paths = self.paths if self.request.only_in_scope else []
        if only_paths:
            scoped = self.snapshot.scoped(self.pool)
            self._leave_out("out-of-scope", scoped.keys() - self.in_play(scoped))
        self._leave_out("replaced", overlap.replaced(self.snapshot, self.pool, only_paths))

    def open_budget(self, spent: int, *, shares_caps: bool) -> None:
        """With `shares_caps`, what the agent has been given counts against `max_applied` too."""
        request = self.request
        left = (self.config.budget if request.budget is None else request.budget) - spent
        if request.agent and not request.agent.apply:
            left = 0
        self._budget = min(left, request.tokens or left)
        # What the budget allows, but the host would not pass on at once.
        self.held_back = left - self._budget
        if shares_caps and self.had_delivery and (self._cap is not None or request.agent):
            ids = [id for id, how in self.given.items() if how.claim]
            earlier = set(self.snapshot.with_ids(self.candidates, ids))
            earlier.difference_update(self.snapshot.core(self.candidates))
            self._own_cap -= len(self.own_rows(earlier))
            if self._cap is not None:
                self._cap -= len(earlier)

    def halve_caps(self) -> None:
        self._own_cap -= self._own_cap // 2
        if self._cap is not None:
            self._cap //= 2

    @property
    def room(self) -> int:
        return self._budget - self.page.tokens_with_rules

    @property
    def is_capped(self) -> bool:
        return self._cap is not None and self._cap <= 0

    @property
    def is_full(self) -> bool:
        return self.is_capped or self.room < LEAST_TOKENS

    @property
    def rules(self) -> list[GivenRule]:
        """A person's own rules come after the team's, and reminders last."""
        return sorted(self._rules, key=lambda rule: (rule.is_reminder, rule.is_personal))

    def text(self, rules: list[GivenRule]) -> str:
        """The page, with only these of its rules."""
        new = [rule.bullet for rule in rules if not rule.is_reminder]
        reminders = [rule.bullet for rule in rules if rule.is_reminder]
        return self.page.text({prompt.RULES: new, prompt.REMINDERS: reminders})

    def add(self, section: str, bullet: str, tokens: int | None = None) -> bool:
        """Add a bullet whole if the limits allow it; nothing is ever cut."""
        return self.page.add(section, bullet, tokens, self._budget, self.request.characters)

    def in_play(self, scoped: Mapping[int, scopes.Scope]) -> list[int]:
        numbers = []
        for number, scope in scoped.items():
            if any(scopes.reaches(scope, path) for path in self.paths):
                numbers.append(number)
        return numbers

    def take_core(self) -> None:
        numbers = self.snapshot.core(self.candidates)
        rows = self.snapshot.rule_rows(numbers)
        rules_left, tokens_left = self.config.core_rules, self.config.core_tokens
        for row, rule in zip(rows, self.snapshot.shown(numbers), strict=True):
            # A person's own rules have no part in the team's ceiling.
            if not rule.is_personal:
                size = estimate(rule.title + rule.text)
                if rules_left < 1 or size > tokens_left:
                    self.core_over_ceiling.append(row.number)
                    continue
                rules_left -= 1
                tokens_left -= size
            if self.pool[row.number - 1] and not self._give(row, rule, "core", is_core=True):
                self._leave_out("budget", [row.number])

    def take_everything(self) -> bool:
        """Give the whole pool if it fits, since withholding a rule would then save nothing."""
        size, room = self.pool.count(1), self.room + self.held_back
        if size * LEAST_TOKENS > room or (self._cap is not None and size > self._cap):
            return False
        numbers = self.snapshot.strongest(self.pool)
        if len(self.own_rows(numbers)) > self._own_cap:
            return False
        if sum(row.tokens for row in self.snapshot.rule_rows(numbers)) > room:
            return False
        self.take(dict.fromkeys(numbers, "the store fits the budget"))
        return True

    def own_rows(self, numbers: Iterable[int]) -> list[int]:
        """Those of the rows that are in the agent's own collection."""
        return [n for n in numbers if self._own_mask[n - 1 : n] == b"\1"]

    @cached_property
    def _own_mask(self) -> bytearray:
        agent = self.request.agent
        own = self.snapshot.layout.own_locations(agent) if agent else []
        return self.snapshot.mask(own) if own and own != [SHARED] else bytearray()

    def take(self, wanted: Mapping[int, str], *, keep: int = 0) -> None:
        """Give rows in order, each with its reason, while `keep` tokens remain for what follows."""
        if self.is_full:
            return
        for row in self.snapshot.rule_rows(n for n in wanted if self.pool[n - 1]):
            room = self.room - keep
            if self.is_capped or room < LEAST_TOKENS:
                return
            # A scope may be shown shorter than it is, so the size in the index is an upper bound.
            if row.tokens <= room or (row.has_trigger and self.paths):
                self._consider(row, wanted[row.number], room)

    def remind(self, wanted: Mapping[int, str], room: int, most: int) -> None:
        """Give again, in short, rows that the agent saw long ago."""
        for number, rule in zip(wanted, self.snapshot.shown(wanted), strict=True):
            bullet = prompt.reminder(rule)
            tokens = prompt.bullet_tokens(bullet)
            if most and tokens <= room and self.add(prompt.REMINDERS, bullet):
                why = f"a reminder, for {wanted[number]}"
                given = GivenRule(number, rule.id, bullet, why, False, rule.is_personal, True)
                self._rules.append(given)
                room -= tokens
                most -= 1

    def _consider(self, row: RuleRow, why: str, room: int) -> None:
        is_own = bool(self.own_rows([row.number]))
        [rule] = self.snapshot.shown([row.number])
        if is_own and self._own_cap <= 0:
            self._leave_out("max-applied", [row.number])
        elif self._bullet(row, rule)[1] > room:
            return
        elif self._said.includes(row.number, rule):
            self._leave_out("duplicate", [row.number])
        elif self._give(row, rule, why):
            if is_own:
                self._own_cap -= 1
            if self._cap is not None:
                self._cap -= 1

    def _bullet(self, row: RuleRow, rule: ShownRule) -> tuple[str, int]:
        """A rule's bullet and its tokens."""
        origin = self._origins.get(rule.id, "")
        patterns = self._patterns_in_play(rule.patterns)
        bullet = prompt.shown_bullet(rule._replace(patterns=patterns), origin)
        is_as_indexed = not origin and patterns == rule.patterns
        return bullet, row.tokens if is_as_indexed else prompt.bullet_tokens(bullet)

    def _patterns_in_play(self, patterns: list[str]) -> list[str]:
        """Of a long scope, only these are worth their tokens."""
        if len(patterns) <= 2 or any(pattern.startswith("!") for pattern in patterns):
            return patterns
        in_play = [pattern for pattern in patterns if scopes.in_scope([pattern], self.paths)]
        return in_play or patterns

    def _give(self, row: RuleRow, rule: ShownRule, why: str, *, is_core: bool = False) -> bool:
        bullet, tokens = self._bullet(row, rule)
        if not self.add(prompt.RULES, bullet, tokens):
            return False
        self.pool[row.number - 1] = 0
        self._rules.append(GivenRule(row.number, rule.id, bullet, why, is_core, rule.is_personal))
        self._said.add(row.number, rule)
        return True

    @cached_property
    def _said(self) -> overlap.Said:
        return overlap.Said(self.ws, self.snapshot, self._held)

    def _leave_out(self, reason: str, numbers: Iterable[int]) -> None:
        for number in numbers:
            if self.pool[number - 1 : number] == b"\1":
                self.pool[number - 1] = 0
                self._left_out.setdefault(reason, []).append(number)

    def narrow_to(self, numbers: list[int]) -> None:
        """Only these are wanted, so no other counts as left out."""
        self.pool = mask_of(n for n in numbers if self.pool[n - 1]).ljust(len(self.pool), b"\0")
        self._left_out = {}

    def had_no_room(self, numbers: Iterable[int]) -> None:
        """Say so of those wanted rows that are still in the pool."""
        self._leave_out(self._limit_reached, numbers)

    @property
    def _limit_reached(self) -> str:
        return "max-applied" if self.is_capped else "budget"

    def omitted(self, listed: int = LISTED_IDS) -> list[dict[str, Any]]:
        """For each reason in `REASONS`, how many rules it left out, and the ids of the best."""
        numbers = {reason: list(rows) for reason, rows in self._left_out.items()}
        counts = {reason: len(rows) for reason, rows in numbers.items()}
        if remaining := self.pool.count(1):
            reason = self.unchosen_reason or self._limit_reached
            counts[reason] = counts.get(reason, 0) + remaining
            numbers.setdefault(reason, []).extend(self.snapshot.strongest(self.pool, listed))
        omissions = []
        for reason, rows in numbers.items():
            ids = [row.id for row in self.snapshot.rule_rows(rows[:listed])]
            omissions.append({"reason": reason, "count": counts[reason], "ids": ids})
        return omissions
