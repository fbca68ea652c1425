"""Trying a rule on the recent past, so that a reviewer knows what enforcing it would refuse."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

from gitlearn.adapters.git import diff
from gitlearn.core.guards.checks import redact
from gitlearn.core.model import Learning
from gitlearn.core.text import count, one_line
from gitlearn.core.triggers import advice, commands, patterns
from gitlearn.core.triggers.trigger import likely
from gitlearn.stores.learnings.queue import Item
from gitlearn.stores.local import proposal_notes, recent_commands
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows.enforce.check import violations

COMMITS = 100
EXAMPLES = 3


@dataclass(frozen=True)
class Replay:
    # Of each kind, how many were tried and how many would have been refused.
    commits: int
    commits_refused: int
    commands: int
    commands_refused: int
    examples: list[str]
    # Whether it refuses what the agent did just before the correction. None if that is not known.
    catches_mistake: bool | None

    @property
    def counts(self) -> str:
        tried = [
            (self.commits_refused, self.commits, "recent commit"),
            (self.commands_refused, self.commands, "recent agent command"),
        ]
        parts = [f"{refused:,} of {count(total, noun)}" for refused, total, noun in tried if total]
        return (
            f"would have refused {' and '.join(parts)}" if parts else "has no past to be tried on"
        )


def offer(ws: Workspace, item: Item) -> Learning | None:
    """The learning as it would be enforced, if that can be offered."""
    rule = item.learning
    if item.action == "remove" or rule.shared_from:
        return None
    # A model's triggers may only mark the moment to recall a rule, unless it said otherwise.
    said = proposal_notes.load(ws.folder, rule.id).is_mistake
    by_model = rule.model or (item.proposal or "").startswith(("maintain", "import"))
    return advice.enforceable(rule, triggers_describe_mistake=bool(said or not by_model))


class RecentWork:
    """Read once, for any number of rules."""

    def __init__(self, ws: Workspace) -> None:
        self.ws = ws

    @cached_property
    def _commits(self) -> list[tuple[str, list[diff.Changed]]]:
        return diff.recent_commits(self.ws.git, COMMITS)

    @cached_property
    def _commands(self) -> list[str]:
        return recent_commands.load(self.ws.folder)

    def replay(self, rule: Learning) -> Replay:
        rule = replace(rule, enforce=rule.enforce or "block")
        commits = self._commits if rule.adds or rule.protects_paths else []
        places = [
            f"{commit[:8]} {found.path}:{found.line}"
            for commit, files in commits
            if (found := next(violations(self.ws.git, [rule], files), None))
        ]
        ran = self._commands if rule.commands else []
        refused = [command for command in reversed(ran) if _refuses(rule, command)]
        shown = [one_line(redact(command), 100) for command in dict.fromkeys(refused)]
        actions = proposal_notes.load(self.ws.folder, rule.id).actions if rule.commands else []
        catches = any(_refuses(rule, action) for action in actions) if actions else None
        examples = places[:EXAMPLES] + shown[:EXAMPLES]
        return Replay(len(commits), len(places), len(ran), len(refused), examples, catches)


def _refuses(rule: Learning, command: str) -> bool:
    wanted = likely(rule.commands, patterns.words_of(command))
    return bool(wanted and commands.matching(wanted, rule.unless, command))


def counts(ws: Workspace, items: list[Item]) -> dict[str, str]:
    """For each enforced change, its replay's counts. These may be published; examples may not."""
    past = RecentWork(ws)
    enforced = [item for item in items if item.action != "remove" and item.learning.enforce]
    return {item.id: past.replay(item.learning).counts for item in enforced}
