"""One pass of the whole pipeline."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import chain

from gitlearn.adapters.git import objects, refs
from gitlearn.adapters.git.runner import GitError
from gitlearn.core.errors import GitlearnError, UsageError
from gitlearn.core.events import Event
from gitlearn.core.text import count, now, parse_time, timestamp
from gitlearn.stores.learnings import proposals, queue
from gitlearn.stores.learnings.queue import Item
from gitlearn.stores.ledger import decisions, ledger
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.local.files import remove_old
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows import model_choice as models
from gitlearn.workflows.maintain import (
    archive,
    by_model,
    distil,
    enforcing,
    git_evidence,
    promote,
    rewording,
)
from gitlearn.workflows.maintain.plan import Plan
from gitlearn.workflows.record import known_ids
from gitlearn.workflows.review import listing

# Git's own threshold counts objects, and misses a few large trees.
LOOSE_OBJECTS = 200
LOOSE_KIBIBYTES = 4096


@dataclass(frozen=True)
class Maintained:
    proposed: list[Item]
    archived: list[str]
    # Decisions that are old enough to have an outcome, and have none.
    awaiting: list[str]
    outcomes: int
    decisions: int
    clones: int


def maintain(
    ws: Workspace,
    *,
    as_of: str | None = None,
    model: str | None = None,
    dry_run: bool = False,
    progress: Callable[[str], None] = lambda step: None,
) -> Maintained:
    when = _time_of(as_of)
    until = timestamp(when) if as_of else None
    at = timestamp(min(when, now()))
    writer = models.choose(ws, model)
    if not dry_run:
        refs.identity(ws.git)
    if not dry_run and when.date() > now().date() + timedelta(days=1):
        ws.note("--as-of is in the future, and what it records lasts: --dry-run only looks ahead.")
    events = Events(ws)
    if dry_run:
        events.detach()

    def record(new: Iterable[Event]) -> list[Event]:
        unseen = events.unseen(new)
        if not dry_run:
            ledger.record(ws, unseen)
        events.include(unseen)
        return unseen

    progress("Reading outcomes and citations from git")
    logged = list(decisions.load(events, until=until).values())
    found = record(git_evidence.outcomes(ws, logged, when, at))
    record(git_evidence.citations(ws, known_ids(ws, events), when, at))
    known = list(decisions.load(events, until=until).values())
    recovered = {decision.id for decision in known if decision.outcome == "success"}
    if not dry_run:
        _withdraw_warnings(ws, recovered)
    progress(f"Distilling {count(len(known), 'decision')}")
    plan = Plan(ws, events, until, at)
    groups = distil.groups_of(known, ws.config.duplicate_overlap, plan.was_examined)
    distiller = distil.Distiller(plan, writer)
    for members in groups:
        distiller.distil(members)
    record(plan.new_events)

    # The model may just have split some groups.
    groups = list(chain.from_iterable(distil.parted(each, plan.was_examined) for each in groups))
    progress(f"Weighing {count(len(plan.accepted), 'accepted rule')}")
    promote.retire_disproved(plan, recovered)
    promote.fix_stale(plan)
    failing = promote.demote_failing(plan)
    promote.merge_duplicates(plan)
    rewording.propose_rewordings(plan, model)
    enforcing.adjust(plan)
    promote.promote(plan, failing)
    if writer:
        progress(f"Asking {writer.label} about the accepted rules")
        try:
            by_model.propose_settling_clashes(plan, writer)
            by_model.propose_triggers(plan, writer, dry_run)
        except GitlearnError as error:
            ws.note(f"{error.message} The rest waits for the next `gitlearn maintain`.")
    items = _proposed(ws, plan, dry_run)
    record(plan.new_events)
    archived = record(archive.archivable(plan, groups, when))
    if not dry_run:
        progress("Packing")
        ledger.flush(ws)
        remove_old(ws.git.common_dir, ws.git.git_dir)
        _pack(ws)

    old_enough = timestamp(when - timedelta(hours=ws.config.outcome_hours))
    awaiting = [
        decision.id for decision in known if not decision.outcome and decision.at <= old_enough
    ]
    ids = [event.subject or "" for event in archived]
    return Maintained(items, ids, awaiting, len(found), len(known), events.clones())


def _withdraw_warnings(ws: Workspace, recovered: set[str]) -> None:
    pending = [item for item in queue.waiting(ws) if item.state == "pending" and not item.before]
    if void := [item for item in pending if promote.is_disproved(item.learning, recovered)]:
        proposals.settle(ws, {item.key for item in void})
        ids = " ".join(item.id for item in void)
        ws.note(f"Withdrew {ids}: what failed is now recorded as a success.")


def _time_of(as_of: str | None) -> datetime:
    try:
        when = parse_time(as_of) if as_of else now()
    except ValueError as error:
        raise UsageError(f"--as-of {error}.") from None
    if as_of and ":" not in as_of:
        # A date with no time includes the whole of that day.
        return when + timedelta(days=1, microseconds=-1)
    return when


def _proposed(ws: Workspace, plan: Plan, dry_run: bool) -> list[Item]:
    proposal = proposals.Proposal("", "", None, 0, plan.changes, plan.evidence, None)
    if plan.changes and not dry_run:
        with ws.writing():
            # Another `maintain` may have finished while this one was planning.
            taken: set[str] = set()
            for other in proposals.load(ws):
                taken.update(change.id for change in other.changes)
            changes = [change for change in plan.changes if change.id not in taken]
            if not changes:
                return []
            proposal = proposals.create(ws, "maintain", changes, plan.evidence)
    items = [Item.of(change, "pending", proposal) for change in proposal.changes]
    return listing.annotated(ws, items, plan.snapshot, semantic=False)


def _pack(ws: Workspace) -> None:
    number, kibibytes = objects.count_loose(ws.git)
    if number >= LOOSE_OBJECTS or kibibytes >= LOOSE_KIBIBYTES:
        # Packing only saves space, and may fail because a `git gc` is doing it already.
        with suppress(GitError):
            objects.pack_loose(ws.git)
