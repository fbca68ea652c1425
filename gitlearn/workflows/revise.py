"""Editing and retiring rules, and reworking changes that are still pending."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from typing import Any

from gitlearn.adapters.git import refs
from gitlearn.core import scopes
from gitlearn.core.errors import GitlearnError, UsageError
from gitlearn.core.events import random_id
from gitlearn.core.fileformat.editing import apply_changes, render
from gitlearn.core.fileformat.grammar import clean_body, parse
from gitlearn.core.layout import SHARED, file_for
from gitlearn.core.model import Change, Learning
from gitlearn.core.text import derive_title, one_line
from gitlearn.stores.learnings import changesets, link_check, links, proposals, queue
from gitlearn.stores.learnings.queue import Item
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows import inputs, personal
from gitlearn.workflows.capture.propose import Captured
from gitlearn.workflows.review import accept_reject
from gitlearn.workflows.review.verdict import without_old_words


def accepted(ws: Workspace, prefix: str) -> Learning:
    trusted = ws.trusted()
    learning = trusted.get(queue.complete_id(prefix, trusted.ids()) or "")
    if learning is None:
        message = (
            f"No accepted rule has the id '{prefix}': see `gitlearn list` and `gitlearn review`."
        )
        raise GitlearnError("unknown-id", message)
    return learning


def editable(ws: Workspace, handle: str) -> Item:
    """The pending change with this id or, if there is none, the accepted rule."""
    if personal.owns(ws, handle):
        item = personal.inside(ws, lambda own: editable(own, handle))
        return replace(item, learning=personal.labelled(item.learning))
    items = [item for item in queue.waiting(ws) if item.action != "remove"]
    id = queue.complete_id(handle.partition("@")[0], [*ws.trusted().ids(), *(i.id for i in items)])
    if any(item.id == id for item in items):
        [item] = queue.pick(items, [handle])
        if item.state == "sent":
            raise GitlearnError("sent", f"{item.id} is in a pull request: reword it there.")
        return item
    learning = accepted(ws, handle)
    return Item.of(Change(learning, learning), "accepted")


def _with_fields(ws: Workspace, learning: Learning, **given: Any) -> Learning:
    """A rule with the options that were given, checked as `capture` checks them."""
    values = inputs.checked(ws.git, given)
    if learning.folder and values.get("paths"):
        inside = scopes.inside(learning.folder, values["paths"])
        if inside is None and any("/" in path.rstrip("/") for path in values["paths"]):
            problem = f"{learning.id} is a rule of {learning.folder}, and holds only there"
            raise GitlearnError("path", problem, f"start each --path with {learning.folder}")
        values["paths"] = values["paths"] if inside is None else inside
    if "body" in values:
        body = values["body"] = clean_body(values["body"])
        if not body:
            raise GitlearnError("empty", "The text is empty: to remove a rule, retire it.")
        if _is_list_of_ids(ws, body):
            raise UsageError(
                f"'{one_line(body, 60)}' looks like an id, and would replace the text of "
                f"{learning.id}: edit one rule at a time."
            )
        if learning.title == derive_title(learning.body):
            values.setdefault("title", derive_title(body))
    return replace(learning, **values)


def _is_list_of_ids(ws: Workspace, text: str) -> bool:
    """`accept` and `reject` take several ids, so people give several to `edit` too."""
    known = [id.lower() for id in ws.trusted().ids()]
    known += [item.id.lower() for item in queue.waiting(ws)]

    def is_id(word: str) -> bool:
        prefix = word.partition("@")[0].strip("[]")
        is_mistyped_id = re.fullmatch(r"(?=.*\d)[0-9a-f]{6,12}", prefix) is not None
        return is_mistyped_id or any(id.startswith(prefix) for id in known)

    return all(is_id(word) for word in text.lower().replace(",", " ").split())


def edit_fields(
    ws: Workspace, /, id: str, *, accept: bool = False, dry_run: bool = False, **fields: Any
) -> Captured:
    item = editable(ws, id)
    triggers = inputs.trigger_values(fields)
    after = _with_fields(ws, item.learning, **fields, **triggers)
    if (
        triggers.keys() == {"enforce"}
        and not item.learning.enforce
        and after.paths == item.learning.paths
    ):
        after = inputs.with_implied_trigger(after)
    if triggers.keys() & {"commands", "enforce"} and "unless" not in triggers:
        after = inputs.with_excuse(after)
    if (triggers or after.paths != item.learning.paths) and not after.is_personal:
        inputs.note_triggers(ws, after)
    return edit(ws, item, after, accept=accept, dry_run=dry_run)


def editor_setting(ws: Workspace) -> tuple[str, str]:
    """Git's editor, and the file for it to open."""
    editor = refs.editor(ws.git)
    if not editor:
        raise GitlearnError("editor", "Git has no editor: set one with `git config core.editor`.")
    return editor, os.path.join(ws.git.git_dir, "GITLEARN_EDIT.md")


def from_markdown(learning: Learning, text: str) -> Learning | None:
    """What an editor left of `render(learning)`. An emptied file cancels."""
    if not text.strip():
        return None
    inputs.storable(text)
    document = parse(text, learning.file)
    errors = [problem for problem in document.problems if problem.severity == "error"]
    if errors or len(document.entries) != 1:
        why = f"line {errors[0].line}: {errors[0].message}" if errors else "keep exactly one entry"
        raise GitlearnError("syntax", f"The edit was not saved ({why}).")
    edited = document.learnings[0]
    if edited.title == learning.title == derive_title(learning.body):
        edited = replace(edited, title=derive_title(edited.text))
    edited = replace(edited, id=learning.id)
    apply_changes(None, edited.file, [Change(None, edited)])
    return edited


def edit(
    ws: Workspace, item: Item, after: Learning, *, accept: bool = False, dry_run: bool = False
) -> Captured:
    """Propose a new wording of an accepted rule, or amend a change that is not accepted yet."""
    if after == item.learning:
        raise GitlearnError("unchanged", f"{item.id} is unchanged, so nothing was proposed.")
    if after.is_personal:
        assert item.before
        plain, mine = replace(item, learning=item.before), replace(after, file=item.before.file)
        return personal.change(ws, lambda own: edit(own, plain, mine, accept=True, dry_run=dry_run))
    if after.shared_from:
        return _replace_copy(ws, item, after, accept, dry_run)
    after = without_old_words(item, after)
    inputs.storable(render(after))
    inputs.note_flags(ws, item.id, inputs.flags_of(after))
    if after.text != item.learning.text and (place := links.places(ws).get(item.id)):
        ws.note(f"Agents read this rule at {place.id}, and refusals quote it: reword it there too.")
    if dry_run:
        return Captured(proposed=[after])
    if item.state == "uncommitted":
        changesets.write_working_files(ws.git, [Change(item.learning, after)])
        return Captured(proposed=[after])
    change = Change(item.before, after)
    with ws.writing():
        if item.proposal:
            proposal = proposals.amend(ws, item.proposal, [change])
        else:
            proposal = proposals.create(ws, "edit", [change], {})
        return _finish(ws, proposal, after, accept)


def _replace_copy(
    ws: Workspace, item: Item, edited: Learning, accept: bool, dry_run: bool
) -> Captured:
    """A copy stays as its source has it, so an edit makes a local rule in its place."""
    if item.state != "accepted":
        raise GitlearnError(
            "shared", f"{item.id} is not accepted yet", "accept or reject it as it is"
        )
    inputs.storable(render(edited))
    id = random_id()
    local = replace(
        edited,
        id=id,
        file=file_for(SHARED, edited.title, id),
        derived_from=[item.id],
        reviewer=None,
        # Any instruction file that it came from is the other repository's.
        link=link_check.UNLINKED if edited.ref else None,
    )
    ws.note(f"{item.id} is shared from {edited.shared_from}, so the local rule {id} replaces it.")
    if dry_run:
        return Captured(proposed=[local])
    with ws.writing():
        proposal = proposals.create(
            ws, "edit", [Change(item.learning, None), Change(None, local)], {}
        )
        return _finish(ws, proposal, local, accept)


def retire(
    ws: Workspace,
    id: str,
    reason: str | None = None,
    *,
    accept: bool = False,
    dry_run: bool = False,
) -> Captured:
    """Propose a removal. The rule stops applying in this clone until that is settled."""
    if personal.owns(ws, id):
        return personal.inside(
            ws, lambda own: retire(own, id, reason, accept=True, dry_run=dry_run)
        )
    inputs.storable(reason)
    learning = accepted(ws, id)
    if dry_run:
        return Captured(proposed=[learning])
    with ws.writing():
        earlier = [
            p for p in proposals.load(ws) if p.kind == "retire" and p.changes[0].id == learning.id
        ]
        evidence = {learning.id: reason} if reason else {}
        if earlier:
            return _finish(ws, earlier[0], learning, accept)
        proposal = proposals.create(ws, "retire", [Change(learning, None)], evidence)
        return _finish(ws, proposal, learning, accept)


def _finish(
    ws: Workspace, proposal: proposals.Proposal, learning: Learning, accept: bool
) -> Captured:
    if not accept:
        return Captured(proposal.commit, proposal.name, [learning])
    ids = [c.id for c in proposal.changes if c.id in (learning.id, *learning.derived_from)]
    result = accept_reject.accept(ws, [f"{id}@{proposal.name}" for id in ids])
    return Captured(result.commit, None, [learning], accepted=[learning.id])
