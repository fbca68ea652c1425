"""Importing rule files: as new rules, or as edits of those that came from them before."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from gitlearn.adapters.rulefiles import discovery, wording
from gitlearn.core import prompt
from gitlearn.core.errors import GitlearnError, UsageError
from gitlearn.core.events import digest
from gitlearn.core.text import count, one_line
from gitlearn.core.tokens import estimate
from gitlearn.stores.learnings import links, proposals
from gitlearn.stores.learnings.queue import Item
from gitlearn.stores.local import proposal_notes
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows import model_choice as models
from gitlearn.workflows.capture.admission import Options
from gitlearn.workflows.capture.propose import Captured, propose, propose_changes
from gitlearn.workflows.imports import judging, reading, siblings
from gitlearn.workflows.imports.earlier import EarlierImports
from gitlearn.workflows.imports.reading import File
from gitlearn.workflows.model_triggers import Repository
from gitlearn.workflows.personal import change as change_personal

MAX_PROPOSALS = 20
MAX_CORE_RULE_TOKENS = 60
_KEEP_THE_FILES = (
    "Keep the files as they are: each rule holds for as long as its line does, "
    "and no agent is given what it loads by itself."
)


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
    keep: bool = False,
) -> Imported:
    """One proposal for each file, or one for very many. The files themselves are only read.

    With `keep`, a rule whose passage has gone becomes a rule of its own, and is not retired.
    """
    root = ws.git.root
    if personal and not files:
        files = [os.path.join(root, place) for place in discovery.private_places(root)]
    if personal and (options.agent or options.no_commit or keep or not files):
        raise UsageError(
            "--personal takes the files to import, and no --agent, --keep or --no-commit."
        )
    # Personal rules come from many repositories, each of which may have a file of one name.
    prefix = f"{os.path.basename(root)}-{digest(root, digits=4)}/" if personal else ""
    # All are read first, so that a named file that is bad leaves nothing half done.
    read = reading.read_all(ws, files, section, prefix=prefix)
    if not files:
        _note_found(ws, read)
    for file in read:
        is_unread = any(each.reason != "left-out" for each in file.left_out)
        if not (file.drafts or file.has_imports or is_unread):
            ws.note(f"{file.name.removeprefix(prefix)}: no rules here.")
    if personal:
        at_once = options._replace(accept=True)
        return change_personal(ws, lambda own: _take_in(ws, own, read, at_once, model, None))
    gone = None if section else _Gone(keep, everywhere=not files)
    result = _take_in(ws, ws, read, options, model, gone)
    if not (read or result.proposed):
        raise GitlearnError("path", "No AGENTS.md or other rule file was found", "name the file")
    if not (options.dry_run or options.no_commit):
        _suggest_core(ws, result)
    return result


class _Gone(NamedTuple):
    """What to do with the rules whose passage has gone, and whether with those of unnamed files."""

    keep: bool
    everywhere: bool


def _take_in(
    ws: Workspace,
    store: Workspace,
    read: list[File],
    options: Options,
    model: str | None,
    gone: _Gone | None,
) -> Imported:
    """`ws` is the repository that the files describe, and `store` that which gets the rules."""
    overlap = store.config.duplicate_overlap
    siblings.merge_copies(read, overlap)
    earlier = EarlierImports(store, options, read)
    withdrawn, changes = earlier.withdrawn(), earlier.edits()
    if gone:
        changes += earlier.gone(keep=gone.keep, everywhere=gone.everywhere)
    earlier.leave_out_known()
    if changes and gone and gone.everywhere and _only_enforces_lines(store):
        # They were sent here to repair a rule, and have never asked for the whole file.
        ws.note("The other lines were left alone. To propose them too, run this again.")
        read = []
    read = _judged(ws, read, model)

    result = Imported()
    _withdraw(store, withdrawn, options)
    result.absorb(propose_changes(store, changes, options, kind="import"))
    result.removed += [change.id for change in changes if change.after is None]
    siblings.tell_apart(read, overlap)
    # Each proposal is compared with all before it, which hundreds of files would make slow.
    groups = [[file] for file in read] if len(read) <= MAX_PROPOSALS else [read]
    for group in groups:
        drafts = [draft for file in group for draft in file.drafts]
        made = propose(store, drafts, options, kind="import") if drafts else Captured()
        result.absorb(made)
        for file in group:
            result.skipped += file.left_out
            if made.proposed and file.is_source:
                ws.note(_KEEP_THE_FILES)
    return result


def _only_enforces_lines(ws: Workspace) -> bool:
    """Whether every linked rule is one that `init` or `capture --enforce` may have made."""
    snapshot = ws.trusted()
    return all(rule.enforce for rule in snapshot.load(links.imported_rows(snapshot)))


def _withdraw(ws: Workspace, outdated: list[Item], options: Options) -> None:
    if outdated and not options.dry_run:
        with ws.writing():
            proposals.settle(ws, {item.key for item in outdated})
    for item in outdated:
        verb = "Would withdraw" if options.dry_run else "Withdrew"
        text = one_line(item.learning.text, 200)
        ws.note(f'{verb} the pending {item.id}, which the file has reworded: "{text}"')


def _note_found(ws: Workspace, read: list[File]) -> None:
    for place in discovery.private_places(ws.git.root):
        ws.note(f"{place} is yours alone, and was left: `gitlearn import --personal {place}`.")
    if not read:
        return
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


def _suggest_core(ws: Workspace, result: Imported) -> None:
    """A model's choice or else the firmest rules that hold everywhere, as far as there is room."""
    snapshot = ws.trusted()
    core = snapshot.load(snapshot.core(snapshot.everything))
    tokens_left = ws.config.core_tokens - sum(map(prompt.rule_tokens, core))
    rules_left = ws.config.core_rules - len(core)
    for rule in result.proposed:
        if rule.id in result.edited + result.removed or rule.tier == "core":
            continue
        note = proposal_notes.load(ws.folder, rule.id)
        is_wanted = note.is_core if rule.model else _is_short_and_firm(rule.text)
        tokens = prompt.rule_tokens(rule)
        fits = tokens <= tokens_left and len(result.core) < rules_left
        is_core = is_wanted and fits and not rule.paths
        if is_core:
            tokens_left -= tokens
            result.core.append(rule.id)
        if note.is_core != is_core:
            proposal_notes.save(ws.folder, rule.id, note._replace(is_core=is_core))


def _is_short_and_firm(text: str) -> bool:
    is_shouted = re.search("NEVER|ALWAYS|MUST", text) is not None
    after_headings = text.rpartition(": ")[2]
    return estimate(text) < MAX_CORE_RULE_TOKENS and (is_shouted or wording.is_firm(after_headings))
