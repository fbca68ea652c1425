"""Building the next commits of a person's rolling branch. Nothing on it is ever overwritten."""

from __future__ import annotations

from gitlearn.adapters.git import objects, refs
from gitlearn.adapters.git.runner import GitError
from gitlearn.core import trailers
from gitlearn.core.errors import GitlearnError
from gitlearn.core.model import Change
from gitlearn.core.text import count
from gitlearn.stores.learnings import changesets
from gitlearn.stores.learnings.queue import Item
from gitlearn.stores.workspace import Workspace


class RollingBranch:
    """Each step adds commits to `head`, which no ref names until it is pushed."""

    def __init__(self, ws: Workspace, default: str, tip: str | None) -> None:
        self.ws, self.default = ws, default
        self.head = tip or default

    def restart(self) -> None:
        """Take the default branch's content, as a descendant of the old tip."""
        if refs.is_ancestor(self.ws.git, self.head, self.default):
            self.head = self.default
            return
        tree, parents = f"{self.default}^{{tree}}", [self.default, self.head]
        message = f"Start again from {self.ws.default_branch}\n"
        self.head = objects.write_commit(self.ws.git, tree, parents, message)

    def catch_up(self, items: list[Item]) -> None:
        """Merge the default branch if an item changes a learning that differs on this branch."""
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

    def commit(self, changes: list[Change], message: str) -> None:
        self.head = changesets.replay(self.ws.git, self.head, changes, message) or self.head

    def replay(self, items: list[Item]) -> list[Item]:
        """Make a commit for each proposal, and return the changes that the branch now holds."""
        there = self.ws.snapshot(self.head)
        held: list[Item] = []
        by_proposal: dict[str | None, list[Item]] = {}
        for item in items:
            if item.action == "add" and there.get(item.id):
                # An earlier push carried it, and a reviewer may have reworded it since.
                held.append(item)
            elif obstacle := self._obstacle(item):
                self.ws.note(f"{item.id} stays pending: {obstacle}.")
            else:
                by_proposal.setdefault(item.proposal, []).append(item)
        for group in by_proposal.values():
            changes = changesets.relocated((item.change for item in group), there)
            if self._commit_proposal(group, changes):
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
            return f"it is not on {name}, so reject this if the learning is gone for good"
        if self._is_behind():
            return f"your branch lacks it until {name} is merged into that"
        return None if item.action == "remove" else "your branch retires it"

    def _commit_proposal(self, group: list[Item], changes: list[Change]) -> bool:
        evidence = {item.id: item.evidence for item in group if item.evidence}
        try:
            self.commit(changes, trailers.compose(changes, evidence, group[0].agent))
        except GitError:
            raise
        except GitlearnError as error:
            self.ws.note(f"{count(len(group), 'change')} left pending: {error.message}")
            return False
        return True

    def _is_behind(self) -> bool:
        return not refs.is_ancestor(self.ws.git, self.default, self.head)
