"""Importing rule files: as new learnings, or as edits of those that came from them before."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from gitlearn.adapters.hosts import HOSTS, settings
from gitlearn.adapters.rulefiles import discovery, wording
from gitlearn.core import prompt
from gitlearn.core.errors import GitlearnError, UsageError
from gitlearn.core.events import digest
from gitlearn.core.model import Change
from gitlearn.core.text import count, one_line
from gitlearn.core.tokens import estimate
from gitlearn.stores.learnings import changesets, proposals
from gitlearn.stores.learnings.queue import Item
from gitlearn.stores.local import proposal_notes
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows import model_choice as models
from gitlearn.workflows.capture.admission import Options
from gitlearn.workflows.capture.propose import Captured, propose
from gitlearn.workflows.imports import judging, reading, siblings
from gitlearn.workflows.imports.earlier import EarlierImports
from gitlearn.workflows.imports.reading import File
from gitlearn.workflows.model_triggers import Repository
from gitlearn.workflows.personal import change as change_personal
from gitlearn.workflows.review.accept_reject import accept

MAX_PROPOSALS = 20


@dataclass
class Imported(Captured):
    """`commit` and `proposal` are those of the last file that gave any."""

    proposals: list[str] = field(default_factory=list)
    # Of `proposed`, the ids that are removals, and that might be core.
    removed: list[str] = field(default_factory=list)
    core: list[str] = field(default_factory=list)

    def absorb(self, later: Captured) -> None:
        super().absorb(later)
        self.proposals += filter(None, [later.proposal])


def import_files(
    ws: Workspace,
    files: Sequence[str],
    options: Options,
    *,
    section: str | None = None,
    model: str | None = None,
    personal: bool = False,
) -> Imported:
    """One proposal for each file, or one for very many. The files themselves are only read."""
    if personal and not files:
        files = [
            os.path.join(ws.git.root, place) for place in discovery.private_places(ws.git.root)
        ]
    if personal and (options.agent or options.no_commit or not files):
        raise UsageError("--personal takes the files to import, and no --agent or --no-commit.")
    # All are read first, so that one bad file leaves nothing half done.
    read = reading.read_all(ws, files, section)
    whole = reading.read_all(ws, files, None) if section else []
    if not files:
        _note_found(ws, read)
    for file in read:
        if not (file.drafts or file.includes):
            ws.note(f"{file.name}: no rules here.")
    if personal:
        at_once = options._replace(accept=True)
        return change_personal(ws, lambda own: _take_in(ws, own, read, whole, at_once, model))
    return _take_in(ws, ws, read, whole, options, model)


def _take_in(
    ws: Workspace,
    store: Workspace,
    read: list[File],
    whole: list[File],
    options: Options,
    model: str | None,
) -> Imported:
    """`ws` is the repository that the files describe, and `store` that which gets the rules.

    If only a section of the files was read, `whole` holds them in full.
    """
    siblings.merge_copies(read, store.config.duplicate_overlap)
    past = EarlierImports(store, options)
    for file in whole:
        past.see_whole(file)
    for file in read:
        past.leave_out_known(file)
    read = _judged(ws, read, model)
    result = Imported()
    for file in read if store is not ws else []:
        _name_repository(file, ws.git.root)
    _withdraw(store, [item for file in read for item in past.outdated(file)], options)
    edits = [change for file in read for change in past.edits(file)]
    edits += past.rescopings({file.name for file in read})
    _propose_edits(store, list({change.id: change for change in edits}.values()), options, result)
    siblings.tell_apart(read, store.config.duplicate_overlap)
    # Each proposal is compared with all before it, which hundreds of files would make slow.
    for group in [[file] for file in read] if len(read) <= MAX_PROPOSALS else [read]:
        drafts = [draft for file in group for draft in file.drafts]
        made = propose(store, drafts, options, kind="import") if drafts else Captured()
        result.absorb(made)
        result.skipped += [skipped for file in group for skipped in file.left_out]
        if made.proposed and store is ws and any(file.is_loaded for file in group):
            ws.note(_advice(ws))
    if store is ws and not (options.dry_run or options.no_commit):
        _suggest_core(ws, result)
    return result


def _withdraw(ws: Workspace, outdated: list[Item], options: Options) -> None:
    if outdated and not options.dry_run:
        with ws.writing():
            proposals.settle(ws, {item.key for item in outdated})
    for item in outdated:
        verb = "Would withdraw" if options.dry_run else "Withdrew"
        text = one_line(item.learning.text, 200)
        ws.note(f'{verb} the pending {item.id}, which the file has reworded: "{text}"')


def _name_repository(file: File, root: str) -> None:
    """Personal rules come from many repositories, each of which may have a file of this name."""
    prefix = f"{os.path.basename(root)}-{digest(root, digits=4)}/"
    file.name = prefix + file.name
    file.drafts = [replace(d, ref=d.ref if d.id else f"{prefix}{d.ref}") for d in file.drafts]


def _note_found(ws: Workspace, read: list[File]) -> None:
    for place in discovery.private_places(ws.git.root):
        ws.note(f"{place} is yours alone, and was left: `gitlearn import --personal {place}`.")
    if not read:
        raise GitlearnError("path", "No AGENTS.md or other rule file was found", "name the file")
    more = f" and {len(read) - 8} more" if read[8:] else ""
    ws.note(f"Reading {', '.join(file.name for file in read[:8])}{more}.")


def _judged(ws: Workspace, files: list[File], name: str | None) -> list[File]:
    model = models.choose(ws, name)
    if model is None or not (calls := sum(map(judging.calls, files))):
        return files
    ws.note(f"Asking {model.label} which passages are rules, in {count(calls, 'call')}...")
    repository = Repository.of(ws)

    def ask(request: str) -> list[dict[str, object]]:
        try:
            return model.ask(judging.SYSTEM, request, judging.answers_in, judging.SCHEMA)
        except GitlearnError as error:
            advice = "Nothing was imported: `--model none` does without."
            raise GitlearnError(error.code, f"{error.message} {advice}") from None

    return [judging.judged(file, ask, model.label, repository) for file in files]


def _propose_edits(
    ws: Workspace, changes: list[Change], options: Options, result: Imported
) -> None:
    if not changes:
        return
    made = Captured(proposed=[change.learning for change in changes])
    if options.no_commit and not options.dry_run:
        changesets.write_working_files(ws.git, changes)
    elif not options.dry_run:
        proposal = proposals.create(ws, "import", changes, {})
        made.commit, made.proposal = proposal.commit, proposal.name
        if options.accept:
            verdict = accept(ws, proposal=proposal.name)
            made.accepted = [item.id for item in verdict.accepted]
    result.absorb(made)
    result.edited += [change.id for change in changes]


def _suggest_core(ws: Workspace, result: Imported) -> None:
    """A model's choice or else the firmest rules that hold everywhere, as far as there is room."""
    snapshot = ws.trusted()
    core = snapshot.load(snapshot.core(snapshot.everything))
    room = ws.config.core_tokens - sum(map(prompt.rule_tokens, core))
    for rule in (r for r in result.proposed if r.id not in result.edited and r.tier != "core"):
        hint = proposal_notes.load(ws.folder, rule.id)
        is_firm = wording.is_firm(rule.text.rpartition(": ")[2]) or re.search(
            "NEVER|ALWAYS|MUST", rule.text
        )
        is_wanted = hint.is_core if rule.model else is_firm and estimate(rule.text) < 60
        fits = (
            prompt.rule_tokens(rule) <= room and len(core) + len(result.core) < ws.config.core_rules
        )
        if is_wanted and fits and not rule.paths:
            room -= prompt.rule_tokens(rule)
            result.core.append(rule.id)
        if hint.is_core != (rule.id in result.core):
            proposal_notes.save(ws.folder, rule.id, hint._replace(is_core=not hint.is_core))


def _advice(ws: Workspace) -> str:
    hooked = settings.connected(ws.git.root)
    used = settings.detect(
        lambda path: path != "AGENTS.md" and os.path.exists(os.path.join(ws.git.root, path))
    )
    unhooked = [HOSTS[name].title for name in used if name not in hooked]
    if hooked and not unhooked:
        return (
            "Your agents also load these files by themselves, so what is imported will arrive "
            "twice: remove it from there once it is accepted."
        )
    who = " and ".join(unhooked) or "an agent here"
    return f"Keep the files as they are: no hook of gitlearn's gives rules to {who}."
