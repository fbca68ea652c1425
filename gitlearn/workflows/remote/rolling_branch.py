"""Building the next commits of a person's rolling branch. No reviewer's work is lost."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import dropwhile

from gitlearn.adapters.forges.forge import PullRequest
from gitlearn.adapters.git import log, objects, refs
from gitlearn.adapters.git.runner import GitError
from gitlearn.core import sources, trailers
from gitlearn.core.errors import GitlearnError
from gitlearn.core.events import digest
from gitlearn.core.model import Change
from gitlearn.core.text import count, derive_title
from gitlearn.stores.learnings import changesets, history, pins
from gitlearn.stores.learnings.queue import Item
from gitlearn.stores.ledger import sendings
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.ledger.sendings import Sending
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows.review import listing

# Branches that earlier versions pushed are recognised by this message, so it cannot change.
WITHDRAWAL = "Withdraw rejected learnings\n"


def _is_ours(message: str) -> bool:
    return "\nLearning-Id: " in message or message == WITHDRAWAL


def _marked(change: Change) -> Change:
    """Mark a heading that is only cut from the body, so that it follows a reviewer's rewording."""
    rule = change.after
    if rule and rule.title == derive_title(rule.body) and not rule.shared_from:
        return change.amended(cut=digest(rule.title, digits=4))
    return change


class RollingBranch:
    """Each step adds commits to `head`, which no ref names until it is pushed."""

    def __init__(self, ws: Workspace, default: str, tip: str | None) -> None:
        self.ws, self.default = ws, default
        self.head = tip or default

    def _has_dropped_history(self, tip: str, earlier: list[Sending]) -> bool:
        """Whether a tip stands on commits that the default branch has since been rid of."""
        git = self.ws.git
        commits = log.first_parents(git, tip, self.default)
        bases = {sending.base for sending in earlier[-20:] if sending.base}
        return bool(commits and not _is_ours(commits[0].text)) or any(
            refs.is_ancestor(git, base, tip) and not refs.is_ancestor(git, base, self.default)
            for base in bases
        )

    def leave_dropped_history(self, earlier: list[Sending]) -> None:
        """Move an open branch's own commits, and reviewers', onto the rewritten history."""
        if not (earlier and self._has_dropped_history(self.head, earlier)):
            return
        git = self.ws.git
        commits = log.first_parents(git, self.head, self.default)
        bases = {sending.base for sending in earlier}
        start = max((n + 1 for n, commit in enumerate(commits) if commit.id in bases), default=0)
        own = list(dropwhile(lambda commit: not _is_ours(commit.text), commits[start:]))
        self.head = self.default
        for commit, files in zip(own, objects.changed_by(git, [c.id for c in own]), strict=True):
            tree = objects.write_tree(git, self.head, {f.path: f.new and f.new.id for f in files})
            self.head = objects.write_commit(
                git, tree, [self.head], commit.text, env=log.author_of(git, commit.id)
            )

    def restart(self, earlier: list[Sending], pulls: list[PullRequest]) -> None:
        """Begin the next pull request. The old one stays in its history if it has others' work."""
        git, tip = self.ws.git, self.head
        is_only_ours = any(sending.commit == tip for sending in earlier) and all(
            _is_ours(commit.text) for commit in log.first_parents(git, tip, self.default)
        )
        was_merged = any(pull.state == "merged" and pull.head_sha == tip for pull in pulls)
        if is_only_ours or was_merged or self._adds_nothing(tip):
            self.head = self.default
            return
        if self._has_dropped_history(tip, earlier):
            self.ws.note(
                f"Your old branch stood on rewritten history: `git show {tip[:12]}` has it."
            )
            keeper = f"refs/gitlearn/kept/{tip}"
            refs.move(git, keeper, tip, refs.resolve(git, keeper))
            self.head = self.default
            return
        self._start_again(self.default, tip)
        self._carry_over(tip, earlier)

    def _adds_nothing(self, tip: str) -> bool:
        git = self.ws.git
        if refs.is_ancestor(git, tip, self.default):
            return True
        return objects.merged_tree(git, self.default, tip) == objects.tree_of(git, self.default)

    def _start_again(self, start: str, tip: str) -> None:
        """Take the files of `start`, and keep the old tip in the history."""
        message = f"Start again from {self.ws.default_branch}\n"
        self.head = objects.write_commit(self.ws.git, f"{start}^{{tree}}", [start, tip], message)

    def _carry_over(self, tip: str, earlier: list[Sending]) -> None:
        """Keep what somebody else added to the old branch, and was never merged."""
        ws, landed = self.ws, self.ws.snapshot(self.default)
        known = {sending.event.subject for sending in earlier}
        known.update(history.removed(ws, self.default, landed.layout))
        added = [
            item.change for item in listing.on_ref(ws, tip, self.default) if item.action == "add"
        ]
        if theirs := [c for c in added if c.id not in known and landed.get(c.id) is None]:
            self.commit(theirs, "Keep what reviewers added\n")
            ws.note(
                f"Kept on your branch, as a reviewer added it: {' '.join(c.id for c in theirs)}."
            )

    def build_on(self, tip: str, earlier: list[Sending]) -> bool:
        """Make the new branch a fast-forward of the old, unless that revives dropped history."""
        if self._has_dropped_history(tip, earlier):
            return False
        self._start_again(self.head, tip)
        return True

    def catch_up(self, items: list[Item]) -> None:
        """Merge the default branch if an item changes a rule that differs on this branch."""
        git, there = self.ws.git, self.ws.snapshot(self.head)
        unseen = any(item.before and there.get(item.id) != item.before for item in items)
        if not unseen or not self._is_behind():
            return
        parents = [self.head, self.default]
        tree = objects.merged_tree(git, *parents)
        if tree is None:
            # `replay` reports each change that then does not fit, and leaves it pending.
            return
        self.head = objects.write_commit(git, tree, parents, f"Merge {self.ws.default_branch}\n")

    def commit(
        self, changes: list[Change], message: str, also: changesets.Amendments | None = None
    ) -> None:
        self.head = changesets.replay(self.ws.git, self.head, changes, message, also) or self.head

    def replay(self, items: list[Item], evidence: Mapping[str, str]) -> list[Item]:
        """Make a commit for each proposal, and return the changes that the branch now holds."""
        there = self.ws.snapshot(self.head)
        without_pin = pins.lost(self.ws, items)
        held: list[Item] = []
        by_proposal: dict[str | None, list[Item]] = {}
        for item in items:
            if item.action == "add" and (carried := there.get(item.id)):
                # An earlier push carried it, and a reviewer may have reworded it since.
                held.append(item)
                if carried.text != item.learning.text:
                    self.ws.note(
                        f"{item.id} is on the branch already in other words: edit it there."
                    )
            elif obstacle := self._obstacle(item):
                self.ws.note(f"{item.id} stays pending: {obstacle}.")
            elif item.key in without_pin:
                self.ws.note(f"{item.id} stays pending: {without_pin[item.key].message}")
            else:
                by_proposal.setdefault(item.proposal, []).append(item)
        for group in by_proposal.values():
            changes = changesets.relocated((_marked(item.change) for item in group), there)
            if self._commit_proposal(group, changes, evidence):
                held += group
        return held

    def _obstacle(self, item: Item) -> str | None:
        """Why an edit or a removal cannot be made here."""
        if item.before is None:
            return None
        name, present = self.ws.default_branch, self.ws.snapshot(self.head).get(item.id)
        if present:
            fits = present in (item.before, item.change.after)
            return None if fits else "it has changed meanwhile, so reject this and propose it again"
        if self.ws.snapshot(self.default).get(item.id) is None:
            return f"it is not on {name}, so reject this if the rule is gone for good"
        if self._is_behind():
            return f"your branch lacks it until {name} is merged into that"
        return None if item.action == "remove" else "your branch retires it"

    def _commit_proposal(
        self, group: list[Item], changes: list[Change], evidence: Mapping[str, str]
    ) -> bool:
        try:
            message = trailers.compose(changes, evidence, group[0].agent)
            self.commit(changes, message, pins.amendments(self.ws, group, changes))
        except GitError:
            raise
        except GitlearnError as error:
            self.ws.note(f"{count(len(group), 'change')} left pending: {error.message}")
            return False
        return True

    def _is_behind(self) -> bool:
        return not refs.is_ancestor(self.ws.git, self.default, self.head)


def _blocked_pins(ws: Workspace, items: list[Item]) -> list[str]:
    """A sentence for each branch whose list of sources has also changed on the default branch."""
    keys = {item.key for item in items if item.state == "sent" and item.learning.shared_from}
    if not keys:
        return []
    awaited = [s for s in sendings.load(Events(ws)) if s.key in keys and s.result is None]
    blocked = set()
    for branch, base, tip in {(each.branch, each.base, each.commit) for each in awaited}:
        if base and refs.is_ancestor(ws.git, base, tip):
            commits = (base, tip, ws.default_commit)
            versions = {objects.read_file(ws.git, commit, sources.PATH) for commit in commits}
            if len(versions) == len(commits):
                blocked.add(branch)
    return [
        f"{sources.PATH} has changed on {ws.default_branch} too. If your pull request cannot "
        f"merge, delete the branch {branch} and run `gitlearn pr`."
        for branch in sorted(blocked)
    ]


def blocked_changes(ws: Workspace, items: list[Item]) -> list[str]:
    """A sentence for each sent change that another has overtaken, so that it cannot merge."""
    sentences = _blocked_pins(ws, items)
    for item in items:
        if item.state != "sent" or item.before is None:
            continue
        if ws.snapshot(ws.default_commit).get(item.id) not in (item.before, item.change.after):
            sentences.append(
                f"{item.id} has changed on {ws.default_branch} since you sent it, so your pull "
                f"request cannot merge: run `gitlearn reject {item.id}`, then `gitlearn pr`."
            )
    return sentences
