"""Bringing the rules of earlier imports up to date with their files."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

from gitlearn.adapters.rulefiles import statements
from gitlearn.adapters.rulefiles.matching import Found, Matcher, keeps_triggers, mark
from gitlearn.adapters.rulefiles.result import line_of
from gitlearn.core.errors import GitlearnError
from gitlearn.core.guards.checks import redact
from gitlearn.core.model import Change, Draft, Learning
from gitlearn.core.relate.relation import same_text
from gitlearn.core.relate.rewording import is_rewording
from gitlearn.core.text import one_line
from gitlearn.stores.learnings import instructions, link_check, links, queue
from gitlearn.stores.learnings.link_check import Checked, Stale
from gitlearn.stores.learnings.neighbours import Neighbours
from gitlearn.stores.ledger import sendings
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows import inputs
from gitlearn.workflows.capture.admission import Options, Skipped
from gitlearn.workflows.imports.reading import File


class EarlierImports:
    """Its methods take out of the files' drafts whatever is not a new rule."""

    def __init__(self, ws: Workspace, options: Options, files: list[File]) -> None:
        self._ws = ws
        self._files = {file.name: file for file in files}
        self._snapshot = ws.trusted(ws.agent(options.agent))
        self._matcher = Matcher([passage for file in files for passage in file.passages])
        self._instructions = instructions.on_disk(ws.git)
        events = Events(ws)
        self._waiting = queue.waiting(ws, events)
        self._asked = [*sendings.rejections(events), *(item.change for item in self._waiting)]

        known = Neighbours(self._snapshot, ws.config.duplicate_overlap)
        known.add_queue(self._waiting)
        known.add_past(ws, events)
        self._accepted = [rule for rule in self._snapshot.learnings if rule.active]
        # Each rule and its state, by the words that it was made from. An accepted one wins.
        self._by_mark: dict[str | None, tuple[Learning, str]] = {
            rule.original: (rule, state) for rule, state, _ in reversed(known.others)
        }
        self._by_mark |= {rule.original: (rule, "accepted") for rule in self._accepted}
        self._checked = self._check()

    def _check(self) -> Checked:
        checked = link_check.check(self._accepted, self._instructions)
        # The rules of a log, or of a file that was named once, follow its edits but never go.
        others = [r for r in self._accepted if not link_check.source_file(r, self._instructions)]
        loose = self._compare([rule for rule in others if not rule.shared_from])
        checked.found |= loose.found
        checked.stale += [each for each in loose.stale if each.successor]
        return checked

    def _compare(self, rules: list[Learning]) -> Checked:
        pairs = [(rule, (rule.ref or "").rpartition("#L")[0]) for rule in rules]
        read = [(rule, name) for rule, name in pairs if name in self._files]
        return link_check.compare(read, self._matcher, with_scopes=False)

    def withdrawn(self) -> list[queue.Item]:
        """What is still pending from an earlier import, and has been reworded in the file since."""
        items = {}
        for item in self._waiting:
            is_import = item.state == "pending" and (item.proposal or "").startswith("import")
            if is_import and item.action != "remove" and not _was_amended(item):
                items[item.id] = item
        checked = self._compare([item.learning for item in items.values()])
        now = {each.rule.id: each.successor for each in checked.stale}
        now |= {id: places[0] for id, places in checked.found.items()}
        outdated = []
        for id, found in now.items():
            if found and mark(found.text) != items[id].learning.original and not _has_secret(found):
                outdated.append(items[id])
        return outdated

    def edits(self) -> list[Change]:
        """For the rules whose passage has been reworded, changed or given another scope."""
        changes: dict[str, Change | None] = {}
        for rule, found in self._reworded():
            changes[rule.id] = self._edit(rule, found, keep_triggers=True)
        for rule, _, successor in self._checked.stale:
            if successor and self._is_wanted(successor) and self._is_current_here(rule):
                keep = keeps_triggers(rule.text, successor, _trigger_texts(rule))
                changes[rule.id] = self._edit(rule, successor, keep_triggers=keep)
        for change in self._rescopings() + self._edits_by_id():
            changes.setdefault(change.id, change)
        new = [change for change in changes.values() if change and not self._was_asked(change)]
        for change in new:
            self._note_losses(change)
        return new

    def gone(self, *, keep: bool, everywhere: bool) -> list[Change]:
        """For the rules whose passage has gone: their removal or, with `keep`, their unlinking."""
        changes = []
        for stale in self._checked.stale + self._checked.moved_out:
            is_read = everywhere or stale.file in self._files
            if not is_read or self._is_edited(stale) or not self._is_current_here(stale.rule):
                continue
            after = replace(stale.rule, link=link_check.UNLINKED) if keep else None
            change = Change(stale.rule, after)
            if not self._was_asked(change):
                changes.append(change)
            elif not keep:
                self._note_asked(stale)
        for id in links.load(self._ws).stale.keys() & self._checked.found.keys():
            self._ws.note(
                f"{id} does not apply, since {self._ws.trust.name} lacks its line: "
                "merge that line, or update this branch and import again."
            )
        return changes

    def _is_edited(self, stale: Stale) -> bool:
        """Not if its new words were left out as another passage's copy: then it has gone."""
        found = stale.successor
        return found is not None and (
            self._is_wanted(found) or found.passage.file not in self._files
        )

    def leave_out_known(self) -> None:
        """Passages are known by a digest, since a reviewer or a model may have reworded them."""
        held = self._held_passages()
        for file in self._files.values():
            for draft in [draft for draft in file.drafts + file.doubtful if not draft.id]:
                known = held.get(f"{file.name}:{line_of(draft)}")
                known = known or self._by_mark.get(draft.original)
                if known:
                    _leave_out(file, draft, *known)

    def _held_passages(self) -> dict[str, tuple[Learning, str]]:
        """The passages of which accepted rules say every statement, alone or between them."""
        said: dict[str, set[statements.Statement]] = defaultdict(set)
        held = {}
        for rule in self._accepted:
            for found in self._checked.found.get(rule.id, []):
                every = statements.of_passage(found.passage) if found.parts else ()
                said[found.passage.id].update(found.parts)
                if said[found.passage.id].issuperset(every):
                    held[found.passage.id] = (rule, "accepted")
        return held

    def _reworded(self) -> list[tuple[Learning, Found]]:
        """Each rule that is a passage's only one, where the passage says the same in new words."""
        by_passage = defaultdict(list)
        for rule in self._accepted:
            for found in self._checked.found.get(rule.id, [])[:1]:
                by_passage[found.passage.id].append((rule, found))
        reworded = []
        for (rule, found), *others in by_passage.values():
            if others or not self._is_wanted(found) or not self._is_current_here(rule):
                continue
            is_same = mark(found.text) == rule.original or same_text(found.text, rule.text)
            was_one_line = is_same and found.parts and rule.enforce
            if found.is_most_of_passage and not was_one_line:
                found = Found(found.passage)
            if mark(found.text) != rule.original and not same_text(found.text, rule.text):
                reworded.append((rule, found))
        return reworded

    def _draft_of(self, found: Found) -> Draft | None:
        file = self._files.get(found.passage.file)
        drafts = file.drafts + file.doubtful if file else []
        return next((d for d in drafts if not d.id and line_of(d) == found.passage.line), None)

    def _is_wanted(self, found: Found) -> bool:
        """Whether its file, and its section if one was named, is being imported."""
        return self._draft_of(found) is not None

    def _is_current_here(self, rule: Learning) -> bool:
        """On a branch that is older than a rule, its line is missing though nobody removed it."""
        if self._ws.head == self._ws.trust.commit or rule.id in links.load(self._ws).stale:
            return True
        return self._ws.snapshot(self._ws.head).get(rule.id) == rule

    def _edit(self, old: Learning, found: Found, *, keep_triggers: bool) -> Change | None:
        whole = self._draft_of(found)
        assert whole is not None
        draft = whole
        if found.parts:
            part = link_check.linked_draft(found)
            draft = replace(whole, body=part.body, title=None, ref=part.ref, original=part.original)
        try:
            new = inputs.build(draft, old.file, None, None)
        except GitlearnError:
            return None  # As a new draft it is skipped, with the reason.
        if not found.parts:
            self._by_mark[whole.original] = (old, "edited")
        link = old.link if old.link == link_check.UNLINKED else new.link
        after = replace(
            old, title=new.title, body=new.body, ref=new.ref, original=new.original, link=link
        )
        if not keep_triggers:
            after = _without_triggers(replace(after, category=new.category))
        has_new_scope = new.paths and (old.link != new.link if old.link else not old.model)
        if (has_new_scope or not keep_triggers) and not old.folder:
            after = replace(after, paths=new.paths)
        return Change(old, after)

    def _rescopings(self) -> list[Change]:
        """A rule's copy in one more file widens its scope. One that another file gave is kept."""
        changes = []
        for file in self._files.values():
            for draft in file.drafts:
                rule, state = self._by_mark.get(draft.original, (None, None))
                if draft.id or not (rule and state == "accepted" and rule.paths and draft.paths):
                    continue
                # A model or a person may have chosen its paths, and a folder's are relative to it.
                if rule.model or rule.folder or rule.enforce:
                    continue
                paths = draft.paths
                if (rule.ref or "").rpartition("#L")[0] not in self._files:
                    paths = list(dict.fromkeys(rule.paths + paths))
                is_narrowed_here = rule.link == draft.link and not set(rule.paths) < set(paths)
                if not set(paths) <= set(rule.paths) and not (rule.link and is_narrowed_here):
                    changes.append(Change(rule, replace(rule, paths=paths)))
        return changes

    def _edits_by_id(self) -> list[Change]:
        """AgentUse's entries have ids, so there is no doubt which rule a new wording is for."""
        changes = []
        for file in self._files.values():
            for draft in [draft for draft in file.drafts if draft.id]:
                old = self._snapshot.get(draft.id or "")
                if old is None or same_text(old.text, draft.body):
                    continue
                try:
                    new = inputs.build(draft, old.file, None, None)
                except GitlearnError:
                    continue
                file.drafts.remove(draft)
                after = replace(old, title=new.title, body=new.body, ref=new.ref)
                if not is_rewording(old.text, new.text):
                    after = _without_triggers(after)
                changes.append(Change(old, after))
        return changes

    def _was_asked(self, change: Change) -> bool:
        """Whether the same change is waiting, or was rejected."""
        return _outcome(change) in map(_outcome, self._asked)

    def _note_asked(self, stale: Stale) -> None:
        if not any(item.id == stale.rule.id for item in self._waiting):
            self._ws.note(
                f"{stale.problem()}, and retiring {stale.rule.id} was rejected: "
                "`gitlearn import --keep` makes it a rule of its own."
            )

    def _note_losses(self, change: Change) -> None:
        old, new = change.before, change.learning
        assert old is not None
        name = (new.ref or "").replace("#L", ":")
        if new.text != old.text and old.original and old.original != mark(old.text):
            self._ws.note(
                f"{old.id} has been reworded both here and in {name}. "
                f'Accepting the edit replaces: "{one_line(redact(old.text), 400)}"'
            )
        if (_trigger_texts(old) or old.enforce) and not (_trigger_texts(new) or new.enforce):
            what = "is no longer enforced" if old.enforce else "loses its triggers"
            was = f" ({', '.join(_trigger_texts(old))})" if _trigger_texts(old) else ""
            self._ws.note(
                f"{old.id} {what}{was}, since {name} now means something else: "
                f"`gitlearn edit {old.id}` gives it new triggers."
            )
        inputs.note_flags(self._ws, old.id, inputs.flags_of(new))


def _leave_out(file: File, draft: Draft, rule: Learning, state: str) -> None:
    if draft in file.doubtful:
        file.doubtful.remove(draft)
        return
    file.drafts.remove(draft)
    if state != "edited":
        reason = state if state in queue.REFUSED_STATES else "duplicate"
        why = f"it was imported as {rule.id} ({state})"
        file.left_out.append(Skipped(draft.body, reason, rule.id, why))


def _outcome(change: Change) -> object:
    after = change.after
    return change.id, after and (after.text, after.paths, after.link == link_check.UNLINKED)


def _was_amended(item: queue.Item) -> bool:
    """Whether a person has changed what was imported. A model's changes cannot be told apart."""
    rule, before = item.learning, item.before
    has_new_triggers = _trigger_texts(rule) != (_trigger_texts(before) if before else [])
    is_changed = rule.original != mark(rule.text) or has_new_triggers
    is_newly_enforced = rule.enforce and not (before and before.enforce)
    return bool(is_newly_enforced or (is_changed and not rule.model))


def _has_secret(found: Found) -> bool:
    return redact(found.text) != found.text


def _trigger_texts(rule: Learning) -> list[str]:
    return [*rule.commands, *rule.tools, *rule.adds, *rule.needs]


def _without_triggers(rule: Learning) -> Learning:
    return replace(
        rule, commands=[], tools=[], adds=[], unless=[], needs=[], branches=[], enforce=None
    )
