"""What became of the changes that were sent on one branch."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cache, cached_property

from gitlearn.adapters.forges.forge import PullRequest, PullState
from gitlearn.adapters.git import log, refs
from gitlearn.core.events import PullResult
from gitlearn.core.model import Change, Learning
from gitlearn.stores.index.snapshot import Snapshot
from gitlearn.stores.learnings import history
from gitlearn.stores.ledger.sendings import Sending
from gitlearn.stores.workspace import Workspace

# Each one costs a snapshot, and a file that holds a whole collection may change often.
_LATER_COMMITS = 20


def is_in(change: Change, snapshot: Snapshot) -> bool:
    """Whether a change is there by id, however it was reworded."""
    present = snapshot.get(change.id)
    if change.after is None:
        return present is None
    if present is None or change.before is None:
        return present is not None
    # A colleague's edit of some other field is no sign of this one.
    edited = _differences(change.before, change.after) - {"reviewer"}
    return not edited.isdisjoint(_differences(change.before, present))


def _differences(one: Learning, other: Learning) -> set[str]:
    names = (field.name for field in fields(Learning) if field.compare)
    return {name for name in names if getattr(one, name) != getattr(other, name)}


@dataclass
class SentBranch:
    ws: Workspace
    default: str
    # None once the branch is deleted.
    tip: str | None
    sent: list[tuple[Sending, Change]]
    # Newest first. It is called only if some change has not arrived.
    ask_forge: Callable[[], list[PullRequest]]
    # The last commits of the newest pull requests. It is called only for a deleted branch.
    fetch_heads: Callable[[], list[str]]

    def verdict(self, sending: Sending, change: Change) -> PullResult | None:
        """None while its pull request is open."""
        if self._has_arrived(sending, change) or self._was_there(sending, change):
            return "accepted"
        state = self._state_on_forge(sending) or self._state_in_git(sending, change)
        if state == "merged":
            return "accepted" if is_in(change, self._landed) else "rejected"
        if state != "closed":
            return None
        return "rejected" if self._was_taken_out(sending, change) else "returned"

    def _last_states(self, sending: Sending) -> list[Snapshot]:
        """The branch as reviewers left it. Once it is deleted, only a forge still has that."""
        heads = [self.tip] if self.tip else self.fetch_heads()
        # `_contains` may have cached an answer from before these commits were fetched.
        ends = [head for head in heads if refs.is_ancestor(self.ws.git, sending.commit, head)]
        return [self.ws.snapshot(end) for end in ends]

    def _was_taken_out(self, sending: Sending, change: Change) -> bool:
        """Whether a reviewer deleted it, after which its pull request could only be closed."""
        states = self._last_states(sending)
        return bool(states) and not any(is_in(change, state) for state in states)

    def _has_arrived(self, sending: Sending, change: Change) -> bool:
        """An edit must match what was sent or what the branch has: a colleague may edit it too."""
        if not is_in(change, self._landed):
            return False
        present = self._landed.get(change.id)
        if change.action != "edit" or present == change.after:
            return True
        states = [self.ws.snapshot(self.tip)] if self.tip else self._last_states(sending)
        return any(state.get(change.id) == present for state in states)

    def _was_there(self, sending: Sending, change: Change) -> bool:
        """Whether an edit reached the default branch, and has been edited over since."""
        base, present = sending.base, self._landed.get(change.id)
        # One that is as it was before may have been undone by its reviewer.
        if change.action != "edit" or present is None or present == change.before:
            return False
        if not (base and self._contains(self.default, base)):
            return False
        commits = log.touching_since(self.ws.git, self.default, base, present.file)
        snapshots = map(self.ws.snapshot, commits[:_LATER_COMMITS])
        return any(snapshot.get(change.id) == change.after for snapshot in snapshots)

    def _state_on_forge(self, sending: Sending) -> PullState | None:
        """The state of the pull request that held the change; `closed` if all ended without it."""
        pulls = [pull for pull in reversed(self._pulls) if pull.number > sending.after_pull]
        holders = [pull for pull in pulls if self._contains(pull.head_sha, sending.commit)]
        holders = holders or [pull for pull in pulls if not self._missed(pull, sending.commit)]
        if holders:
            return holders[0].state
        return "closed" if pulls else None

    def _missed(self, pull: PullRequest, commit: str) -> bool:
        """Whether a pull request that lacks a commit ended before it, and was not just rebased."""
        if pull.state == "open":
            return False
        if self.tip:
            return self._contains(self.tip, commit)
        return self._contains(commit, pull.head_sha)

    def _state_in_git(self, sending: Sending, change: Change) -> PullState:
        if self._contains(self.default, sending.commit):
            return "merged"
        on_branch = self.tip is not None and is_in(change, self.ws.snapshot(self.tip))
        if self._merged:
            # Nobody took it off the branch, so it came too late, or another was cherry-picked.
            return "closed" if on_branch else "merged"
        if on_branch:
            return "open"
        edits = [(each, other) for each, other in self.sent if other.action == "edit"]
        if any(self._has_arrived(each, edit) for each, edit in edits):
            return "merged"
        return "open" if self.tip else "closed"

    @cached_property
    def _merged(self) -> bool:
        """Only a new id proves a merge: a colleague may have made the same edit or removal."""
        added = [(sending, change) for sending, change in self.sent if change.action == "add"]
        return any(self._reached(sending, change.id) for sending, change in added)

    def _reached(self, sending: Sending, id: str) -> bool:
        """Whether an id is on the default branch, or was retired from it since it was sent."""
        if self._landed.get(id):
            return True
        return id in self._removals and not self._contains(sending.commit, self._removals[id])

    @cached_property
    def _removals(self) -> dict[str, str]:
        removed = history.removed(self.ws, self.default, self._landed.layout)
        return {id: commit for id, (commit, _) in removed.items()}

    @cached_property
    def _landed(self) -> Snapshot:
        return self.ws.snapshot(self.default)

    @cached_property
    def _pulls(self) -> list[PullRequest]:
        return self.ask_forge()

    @cached_property
    def _contains(self) -> Callable[[str, str], bool]:
        """Whether the first commit descends from the second. Many changes share a commit."""
        return cache(lambda tip, commit: refs.is_ancestor(self.ws.git, commit, tip))
