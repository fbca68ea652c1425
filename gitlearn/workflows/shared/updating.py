"""Adding, updating and removing a source. Each makes an ordinary proposal."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import date

from gitlearn.adapters.git import worktree
from gitlearn.core import fields, sources
from gitlearn.core.errors import GitlearnError, UsageError
from gitlearn.core.guards.checks import redact
from gitlearn.core.model import Change, Learning
from gitlearn.core.sources import Source
from gitlearn.core.text import count, now
from gitlearn.stores.learnings import pins, proposals, queue
from gitlearn.stores.ledger import sendings
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.local.files import CHECKED, OFFERED
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows import inputs
from gitlearn.workflows.capture.admission import Skipped
from gitlearn.workflows.capture.propose import Captured
from gitlearn.workflows.imports.importing import Imported
from gitlearn.workflows.shared import upstream


def add(
    ws: Workspace,
    name: str,
    url: str,
    *,
    ref: str | None = None,
    path: str | None = None,
    dry_run: bool = False,
) -> Imported:
    source = Source(url, ref or "", (path or "").replace("\\", "/").strip("/").removeprefix("./"))
    if why := sources.why_unusable(name, source):
        raise UsageError(f"Cannot add that source, as {why}.")
    known = pins.in_force(ws).get(name)
    if known and (known.url != url or not ref):
        raise GitlearnError(
            "exists", f"{name} is a source already", f"run `gitlearn shared update {name}`"
        )
    if known:
        source = source._replace(path=source.path or known.path, skip=known.skip)
    return _take_in(ws, {name: source}, dry_run)


def update(
    ws: Workspace, name: str | None = None, *, take: Collection[str] = (), dry_run: bool = False
) -> Imported:
    """`take` holds the ids of rules that were turned down, and are to be offered again."""
    wanted = {name: upstream.require(ws, name)} if name else pins.in_force(ws)
    if not wanted:
        ws.note("This repository has no source of shared rules: see `gitlearn shared add --help`.")
    return _take_in(ws, wanted, dry_run, take)


def _take_in(
    ws: Workspace, wanted: dict[str, Source], dry_run: bool, take: Collection[str] = ()
) -> Imported:
    # All are fetched first, so that one failure leaves nothing half done.
    fetched = {name: upstream.fetch(ws, name, source) for name, source in wanted.items()}
    if unknown := set(take) - {rule.id for _, rules in fetched.values() for rule in rules}:
        problem = f"No source has a rule with the id {', '.join(sorted(unknown))}"
        raise GitlearnError("unknown-id", problem, "copy it from `gitlearn shared update`")
    result, today = Imported(), now().date().isoformat()
    for name, (commit, rules) in fetched.items():
        comparison = _Comparison(ws, name, wanted[name], take)
        changes = comparison.changes(rules, result.skipped)
        pin = wanted[name]._replace(commit=commit, pinned=today, skip=sorted(comparison.skip))
        _propose(ws, name, pin, changes, result, dry_run)
        if not dry_run:
            OFFERED.put(ws.folder, name, sorted(comparison.offered))
        if not (changes or dry_run):
            CHECKED.put(ws.folder, name, today)
    return result


def _identity(change: Change) -> tuple[str, str, str | None]:
    return change.id, change.action, change.after.original if change.after else None


class _Comparison:
    """A source's rules beside the copies here, and beside what this repository has turned down."""

    def __init__(self, ws: Workspace, name: str, source: Source, take: Collection[str]) -> None:
        self.ws, self.name = ws, name
        self.here = {rule.id: rule for rule in ws.trusted().learnings if rule.active}
        events = Events(ws)
        waiting = queue.waiting(ws, events)
        past = [c for c in sendings.rejections(events) if c.learning.shared_from == name]
        # What is offered again stays so until its verdict. A source added anew offers everything.
        earlier = OFFERED.get(ws.folder, name) or []
        self.offered = {*take, *({item.id for item in waiting} & set(earlier))}
        if name not in pins.in_force(ws):
            self.offered |= {change.id for change in past}
        self.rejected = [change for change in past if change.id not in self.offered]
        refused = {c.id for c in self.rejected if c.action == "add"} - self.here.keys()
        self.skip = {*source.skip, *refused} - self.offered
        # Nothing is proposed twice: not what any clone has sent, nor over a person's own change.
        sent = (sendings.unpack(s.event) for s in sendings.load(events) if s.result is None)
        self.busy = {change.id for change in sent if change}
        self.busy |= {item.id for item in waiting if not item.is_from_source}
        own = (rule for rule in self.here.values() if not rule.shared_from)
        self.replacements = {id: rule for rule in own for id in rule.derived_from}

    def changes(self, rules: list[Learning], skipped: list[Skipped]) -> list[Change]:
        found = []
        seen: set[str] = set()
        for rule in rules:
            if why := self._why_not(rule, seen):
                skipped.append(Skipped(redact(rule.text), why[0], rule.id, why[1]))
            else:
                found += self._changes_for(rule)
            seen.add(rule.id)
        copies = (rule for rule in self.here.values() if rule.shared_from == self.name)
        found += [Change(rule, None) for rule in copies if rule.id not in seen - self.skip]
        refused = set(map(_identity, self.rejected))
        return [c for c in found if c.id not in self.busy and _identity(c) not in refused]

    def _why_not(self, rule: Learning, seen: set[str]) -> tuple[str, str] | None:
        local, other = self.replacements.get(rule.id), self.here.get(rule.id)
        if local and local.original not in (None, rule.original):
            self.ws.note(
                f"{self.name} has changed {rule.id}, which your {local.id} replaces, "
                f'to: "{redact(rule.text)}"'
            )
        if local and not other:
            return "retired", f"your {local.id} replaces it"
        if rule.id in self.skip:
            return "retired", f"it was turned down, until `gitlearn shared update --take {rule.id}`"
        if rule.id in seen or (other and other.shared_from != self.name):
            return (
                "duplicate-id",
                f"{rule.id} is also the id of a rule in {other.file if other else self.name}",
            )
        try:
            inputs.storable(*fields.texts(rule))
        except GitlearnError as error:
            return error.code, error.message
        return None

    def _changes_for(self, rule: Learning) -> list[Change]:
        old = self.here.get(rule.id)
        if old and rule.original == old.original == sources.fingerprint(old):
            return []
        inputs.note_flags(self.ws, rule.id, inputs.flags_of(rule))
        if old:
            distinct = list(dict.fromkeys(old.distinct + rule.distinct))
            return [Change(old, replace(rule, file=old.file, distinct=distinct))]
        # A rule that was sent from here has come back, so the local one can go.
        own = [self.here[id] for id in rule.derived_from if id in self.here]
        for local in own:
            if local.text != rule.text:
                self.ws.note(
                    f"{rule.id} is not worded as your {local.id}: compare before retiring that."
                )
        return [
            *(Change(local, None) for local in own if not local.shared_from),
            Change(None, rule),
        ]


def _propose(
    ws: Workspace,
    name: str,
    pin: Source | None,
    changes: list[Change],
    result: Imported,
    dry_run: bool,
) -> None:
    made = Captured(proposed=[change.learning for change in changes])
    result.edited += [change.id for change in changes if change.action == "edit"]
    result.removed += [change.id for change in changes if change.action == "remove"]
    if not dry_run:
        with ws.writing():
            outdated = _unreviewed(ws, name)
            if changes:
                why = f"{name} at {pin.commit[:12]}" if pin else f"{name} is removed"
                proposal = proposals.create(
                    ws, "shared", changes, dict.fromkeys((c.id for c in changes), why)
                )
                pins.remember(ws, proposal.name, name, pin)
                made.commit, made.proposal = proposal.commit, proposal.name
            proposals.settle(ws, {item.key for item in outdated})
    result.absorb(made)


def _unreviewed(ws: Workspace, name: str) -> list[queue.Item]:
    """The changes of earlier updates from a source. A new update takes their place."""
    pending = [i for i in queue.waiting(ws) if i.state == "pending" and i.is_from_source]
    names = {item.proposal for item in pending if item.learning.shared_from == name}
    for item in {item.proposal: item for item in pending}.values():
        if name in pins.proposed(ws, [item]):
            names.add(item.proposal)
    return [item for item in pending if item.proposal in names]


def remove(ws: Workspace, name: str, *, dry_run: bool = False) -> Imported:
    upstream.require(ws, name)
    copies = [rule for rule in ws.trusted().learnings if rule.active and rule.shared_from == name]
    result = Imported()
    _propose(ws, name, None, [Change(rule, None) for rule in copies], result, dry_run)
    known = pins.read(worktree.read(ws.git, sources.PATH))
    if name in known and not (copies or dry_run):
        del known[name]
        worktree.write(ws.git, sources.PATH, sources.render(known))
        ws.note(f"{name} has no rule here, so it was taken out of {sources.PATH}: commit that.")
    return result


@dataclass(frozen=True)
class Pin:
    name: str
    url: str
    ref: str
    path: str
    commit: str
    skip: list[str]
    rules: int
    # Days since it was taken or, in this clone, last found to be current. None if not known.
    days_old: int | None

    def __str__(self) -> str:
        age = "" if self.days_old is None else f", {count(self.days_old, 'day')} old"
        return (
            f"{self.name}: {count(self.rules, 'rule')} from {self.url} at {self.commit[:12]}{age}"
        )


def listed(ws: Workspace) -> list[Pin]:
    known = pins.in_force(ws)
    origins = [rule.shared_from for rule in ws.trusted().learnings if rule.active] if known else []

    def pin(name: str, source: Source) -> Pin:
        day = max(source.pinned, CHECKED.get(ws.folder, name) or "")
        age = max((now().date() - date.fromisoformat(day)).days, 0) if day else None
        return Pin(name, *source[:4], list(source.skip), origins.count(name), age)

    return [pin(name, source) for name, source in known.items()]
