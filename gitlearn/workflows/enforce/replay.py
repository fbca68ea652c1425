"""Trying a rule on the recent past, so that a reviewer knows what enforcing it would refuse."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from gitlearn.adapters.git import diff
from gitlearn.core.guards.checks import redact
from gitlearn.core.model import Learning
from gitlearn.core.text import count, one_line
from gitlearn.core.triggers import steps
from gitlearn.core.triggers.trigger import Action, Trigger
from gitlearn.core.triggers.violations import Facts, violations
from gitlearn.stores.learnings.queue import Item
from gitlearn.stores.learnings.triggers import enforced_trigger
from gitlearn.stores.local import proposal_notes, recent_commands
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows.enforce import comparison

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
    # Of a step: how many recent commits changed a file that calls for it, and of how many.
    step_due: tuple[int, int] | None = None

    @property
    def counts(self) -> str:
        tried = [
            (self.commits_refused, self.commits, "recent commit"),
            (self.commands_refused, self.commands, "recent agent command"),
        ]
        parts = [f"{refused:,} of {count(total, noun)}" for refused, total, noun in tried if total]
        if parts:
            return f"would have refused {' and '.join(parts)}"
        if self.step_due:
            due, total = self.step_due
            return f"would have been due in {due:,} of {count(total, 'recent commit')}"
        return "has no past to be tried on"

    @property
    def sentence(self) -> str:
        if self.catches_mistake is None:
            return f"It {self.counts}."
        verb = "and catches" if self.catches_mistake else "but misses"
        return f"It {self.counts}, {verb} the mistake that prompted it."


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
        trigger = enforced_trigger(replace(rule, enforce=rule.enforce or "block"))
        # The past does not show which branch a commit or a command was made on, nor which commands
        # were run for a commit.
        judges_commits = (trigger.adds or trigger.protects_paths) and not trigger.needs
        commits = self._commits if judges_commits and not trigger.branches else []
        places = []
        for commit, files in commits:
            action = comparison.as_action(self.ws, [trigger], files)
            if found := violations([trigger], action, Facts()):
                places.append(f"{commit[:8]} {found[0].path}:{found[0].line}")
        ran = self._commands if trigger.commands and not trigger.branches else []
        refused = _refused(trigger, ran)
        shown = [one_line(redact(command), 100) for command in dict.fromkeys(refused[::-1])]
        actions = proposal_notes.load(self.ws.folder, rule.id).actions if rule.commands else []
        on_any_branch = trigger._replace(branches=())
        catches = bool(_refused(on_any_branch, actions)) if actions else None
        examples = places[:EXAMPLES] + shown[:EXAMPLES]
        if trigger.needs:
            # The person may have spoken before the agent came to the command.
            catches = catches or None
        due = self._step_due(trigger) if trigger.needs else None
        return Replay(len(commits), len(places), len(ran), len(refused), examples, catches, due)

    def _step_due(self, rule: Trigger) -> tuple[int, int] | None:
        due = []
        for _, files in self._commits:
            due.append(any(rule.covers(file.path) for file in files))
        return (sum(due), len(due)) if due else None


def _refused(rule: Trigger, history: Sequence[str]) -> list[str]:
    """Those of the commands, oldest first, that the hook would surely have refused."""
    ran: dict[str, float] = {}
    refused = []
    for command in history:
        if violations([rule], Action(command), Facts(ran=ran)):
            refused.append(command)
        # Whether it passed is not on record, so any run counts.
        ran.update((run.need, 1) for run in steps.runs(rule.needs, command))
    return refused


def counts(ws: Workspace, items: list[Item]) -> dict[str, str]:
    """For each enforced change, its replay's counts. These may be published; examples may not."""
    past = RecentWork(ws)
    enforced = [item for item in items if item.action != "remove" and item.learning.enforce]
    return {item.id: past.replay(item.learning).counts for item in enforced}
