"""The copy of the ledger that goes to the remote. Words that nobody chose to send stay here.

The local ledger holds every event whole, and is never pushed. Each chunk that the remote lacks is
filtered as it leaves, so this also covers what an earlier version recorded.
"""

from __future__ import annotations

import posixpath
from collections.abc import Collection

from gitlearn.adapters.git import objects
from gitlearn.core.events import Event, parse_events
from gitlearn.core.layout import is_folder_file
from gitlearn.core.model import Change, Learning
from gitlearn.stores.ledger import ledger, sendings
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.local.files import KEPT_DECISIONS
from gitlearn.stores.workspace import Workspace


class Outgoing:
    """What the remote's ledger, at the commit `theirs`, lacks of the local one."""

    def __init__(self, ws: Workspace, theirs: str | None) -> None:
        self.ws, self.ours, self.theirs = ws, ledger.tip(ws), theirs
        # How the tree that is pushed differs from the local one. None leaves a chunk out.
        self._files: dict[str, bytes | None] = {}
        # Chunks of decisions, which go only if the person agrees, by path.
        self.decisions: dict[str, bytes] = {}

        there = objects.list_tree(ws.git, theirs)
        here = objects.list_tree(ws.git, self.ours)
        new = {p: b for p, b in here.items() if p not in there and ledger.is_chunk(p, b)}
        contents = objects.read_objects(ws.git, [blob.id for blob in new.values()])
        self._sent = _sent_words(ws) if new else set()
        for path, blob in new.items():
            self._filter(path, parse_events(contents.get(blob.id, b"")))
        for path in there:
            self.decisions.pop(path, None)

    def _filter(self, path: str, events: list[Event]) -> None:
        decisions = [event for event in events if _is_decision_text(event)]
        public = [self._public(event) for event in events if not _is_decision_text(event)]
        if public != events:
            self._files[path] = None
            self._files.update(ledger.chunks(public))
            self.decisions.update(ledger.chunks(decisions))

    def _public(self, event: Event) -> Event:
        if event.type == "rejected" and not sendings.is_digest(event):
            return event if self._is_known_to_team(event) else _without_words(event)
        if event.type == "outcome" and _has_stated_reason(event):
            return event._replace(data={key: event.data.get(key) for key in ("result", "of", "by")})
        return event

    def _is_known_to_team(self, rejection: Event) -> bool:
        """Whether the words of a rejected change were sent for review, or came from elsewhere."""
        change = sendings.unpack(rejection)
        if change is None:
            return False
        proposal = rejection.text("proposal") or ""
        if proposal.startswith("shared-") or (proposal.startswith("maintain-") and change.before):
            return True
        is_from_comment = (change.learning.ref or "").startswith(("https://", "http://"))
        if is_from_comment and change.learning.source == "approval":
            return True
        return (change.id, change.learning.text) in self._sent

    def unasked(self) -> dict[str, bytes]:
        """The chunks of decisions that the person has not already chosen to keep."""
        kept = set(KEPT_DECISIONS.get(self.ws.folder, "chunks") or [])
        return {path: data for path, data in self.decisions.items() if path not in kept}

    def keep(self, paths: Collection[str]) -> None:
        kept = KEPT_DECISIONS.get(self.ws.folder, "chunks") or []
        KEPT_DECISIONS.put(self.ws.folder, "chunks", sorted({*kept, *paths}))

    def commit(self, agreed: Collection[str]) -> str | None:
        """The commit to push, with those chunks of decisions. None if the remote has it all."""
        if self.ours is None:
            return None
        git = self.ws.git
        files = self._files | {p: data for p, data in self.decisions.items() if p in agreed}
        tree = objects.write_tree(git, self.ours, objects.write_blobs(git, files))
        if self.theirs and tree == objects.tree_of(git, self.theirs):
            return None
        if not (self.theirs or ledger.chunks_in(self.ws, [tree])):
            return None
        # Its only parent is the remote's, since the local history holds what was left out.
        return ledger.write_commit(self.ws, tree, [self.theirs], "Record events")


def _sent_words(ws: Workspace) -> set[tuple[str, str]]:
    changes = [sendings.unpack(event) for event in Events(ws).of_type("sent")]
    return {(change.id, change.learning.text) for change in changes if change}


def _has_stated_reason(outcome: Event) -> bool:
    """Where `by` is set, gitlearn wrote the reason: an exit code, or the commit that reverted."""
    return bool(outcome.text("reason")) and not outcome.text("by")


def _is_decision_text(event: Event) -> bool:
    if event.type == "outcome":
        return event.text("of") == "decision" and _has_stated_reason(event)
    return event.type == "decided"


def _without_words(rejection: Event) -> Event:
    """The rule's text becomes a digest, by which other clones know it if it is proposed again.

    Like an outcome without its reason, it names no clone, so that here the whole event counts.
    """
    data: dict[str, object] = {
        "action": rejection.text("action"),
        "proposal": rejection.text("proposal"),
    }
    change = sendings.unpack(rejection)
    rule = change.after if change else None
    if change and rule and (change.before is None or change.before.text != rule.text):
        file = rule.file
        if is_folder_file(rule):
            # The file's name is made from the title.
            file = f"{posixpath.dirname(file)}/{sendings.digest_of(rule.text)}.md"
        stand_in = Learning(
            rule.id,
            sendings.digest_of(rule.text),
            "",
            category=rule.category,
            file=file,
            derived_from=rule.derived_from,
            original=rule.original,
        )
        data |= sendings.pack(Change(None, stand_in))
    reason = "it was never sent for review, so only its author has its words"
    return rejection._replace(data={**data, "reason": reason, "withheld": True})
