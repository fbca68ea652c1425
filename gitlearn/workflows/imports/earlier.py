"""What earlier imports brought in."""

from __future__ import annotations

from dataclasses import replace
from difflib import get_close_matches

from gitlearn.core.errors import GitlearnError
from gitlearn.core.events import digest
from gitlearn.core.guards.checks import redact
from gitlearn.core.model import Change, Draft, Learning
from gitlearn.core.relate.relation import text_key
from gitlearn.core.text import one_line
from gitlearn.stores.learnings import queue
from gitlearn.stores.learnings.neighbours import Neighbours
from gitlearn.stores.ledger import sendings
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows import inputs
from gitlearn.workflows.capture.admission import Options, Skipped
from gitlearn.workflows.imports.reading import File

# How alike two passages must be for one to count as a rewording of the other.
_REWORDED = 0.7


def _mark(text: str) -> str:
    return digest(text_key(text), digits=8)


def _was_amended(rule: Learning) -> bool:
    """Whether a person has changed what was imported. A model's changes cannot be told apart."""
    is_changed = rule.original != _mark(rule.text) or rule.commands or rule.adds
    return bool(rule.enforce or (is_changed and not rule.model))


class EarlierImports:
    def __init__(self, ws: Workspace, options: Options) -> None:
        self.ws, self.snapshot = ws, ws.trusted(ws.agent(options.agent))
        events = Events(ws)
        known = Neighbours(self.snapshot, ws.config.duplicate_overlap)
        waiting = queue.waiting(ws, events)
        self._pending = [
            item
            for item in waiting
            if item.state == "pending" and (item.proposal or "").startswith("import")
        ]
        known.add_queue(waiting)
        known.add_past(ws, events)
        self.accepted = [rule for rule in self.snapshot.learnings if rule.active]
        others = [*((rule, "accepted", None) for rule in self.accepted), *known.others]
        self.states = {rule.original: (rule.id, state) for rule, state, _ in others[::-1]}
        self._texts = {text_key(rule.text) for rule, _, _ in others}
        self.present: set[str | None] = set()
        # The scope that the files now give to rules that were imported before.
        self._scopes: dict[str, list[str]] = {}
        asked = [*sendings.rejections(events), *(item.change for item in waiting)]
        self._asked = [(change.id, change.learning.paths) for change in asked]

    def see_whole(self, file: File) -> None:
        """When only a section is imported, the passages of the others have not gone."""
        self.present |= {_mark(draft.body) for draft in [*file.drafts, *file.doubtful]}

    def leave_out_known(self, file: File) -> None:
        """Passages are known by a digest, since a reviewer or a model may have reworded them."""
        for drafts in (file.drafts, file.doubtful):
            drafts[:] = [d if d.id else replace(d, original=_mark(d.body)) for d in drafts]
            self.present |= {draft.original for draft in drafts}
        for draft in (d for d in file.drafts if not d.id and d.original in self.states):
            id, state = self.states[draft.original]
            self._scopes[id] = draft.paths
            reason = state if state in queue.REFUSED_STATES else "duplicate"
            file.left_out.append(
                Skipped(draft.body, reason, id, f"it was imported as {id} ({state})")
            )
        for drafts in (file.drafts, file.doubtful):
            drafts[:] = [draft for draft in drafts if draft.id or draft.original not in self.states]

    def rescopings(self, names: set[str]) -> list[Change]:
        """`names` are the files that were read. A scope that another file gave is kept."""
        changes = []
        for id, paths in self._scopes.items():
            rule = self.snapshot.get(id)
            # A model may have narrowed its scope, and a folder's rule spells its own otherwise.
            if not (rule and rule.paths and paths) or rule.model or rule.folder:
                continue
            if (rule.ref or "").partition("#L")[0] not in names:
                paths = list(dict.fromkeys(rule.paths + paths))
            elif set(paths) < set(rule.paths):
                continue
            if set(paths) != set(rule.paths) and (id, paths) not in self._asked:
                changes.append(Change(rule, replace(rule, paths=paths)))
        return changes

    def outdated(self, file: File) -> list[queue.Item]:
        """What is still pending from an earlier import, and has been reworded in the file since."""
        bodies = [draft.body for draft in file.drafts if redact(draft.body) == draft.body]
        return [
            item
            for item in self._pending
            if (item.learning.ref or "").startswith(f"{file.name}#L")
            and item.learning.original not in self.present
            and not _was_amended(item.learning)
            and get_close_matches(item.learning.text, bodies, n=1, cutoff=_REWORDED)
        ]

    def edits(self, file: File) -> list[Change]:
        """Take out of a file's drafts those that reword a rule which it no longer holds."""
        texts = {text_key(draft.body) for draft in file.drafts}
        orphans = {
            rule.text: rule
            for rule in self.accepted
            if (rule.ref or "").startswith(f"{file.name}#L") and text_key(rule.text) not in texts
            if rule.original is None or rule.original not in self.present
        }
        changes = []
        for draft in [draft for draft in file.drafts if text_key(draft.body) not in self._texts]:
            if draft.id:
                old = self.snapshot.get(draft.id)
            else:
                nearest = get_close_matches(draft.body, orphans, n=1, cutoff=_REWORDED)
                old = orphans.pop(nearest[0]) if nearest else None
            if old and (after := self._reworded(old, draft, file)):
                changes.append(Change(old, after))
        return changes

    def _reworded(self, old: Learning, draft: Draft, file: File) -> Learning | None:
        try:
            new = inputs.build(draft, old.file, None, None)
        except GitlearnError:
            return None  # As a new draft it is skipped, with the reason.
        file.drafts.remove(draft)
        after = replace(old, title=new.title, body=new.body, ref=new.ref, original=new.original)
        if old.paths and new.paths and not old.folder:
            after = replace(after, paths=new.paths)
        if old.original and old.original != _mark(old.text):
            self.ws.note(
                f"{old.id} has been reworded both here and in {file.name}. "
                f'Accepting the edit replaces: "{one_line(redact(old.text), 400)}"'
            )
        inputs.note_flags(self.ws, old.id, inputs.flags_of(after))
        return after
