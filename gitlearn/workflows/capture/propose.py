"""Turning drafts into one proposal, and saying why any was skipped."""

from __future__ import annotations

from contextlib import nullcontext
from dataclasses import dataclass, field, replace

from gitlearn.adapters.git import refs
from gitlearn.core import fields
from gitlearn.core.errors import GitlearnError, UsageError
from gitlearn.core.guards.checks import redact
from gitlearn.core.model import Change, Draft, Learning
from gitlearn.core.transcript import strip_guidelines
from gitlearn.stores.learnings import changesets, proposals
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows import inputs
from gitlearn.workflows.capture.admission import Gate, Options, Skipped, file_lines


@dataclass
class Captured:
    commit: str | None = None
    proposal: str | None = None
    proposed: list[Learning] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    accepted: list[str] = field(default_factory=list)
    # The ids among `proposed` that are edits of accepted rules.
    edited: list[str] = field(default_factory=list)

    def absorb(self, later: Captured) -> None:
        self.commit, self.proposal = later.commit or self.commit, later.proposal or self.proposal
        self.proposed += later.proposed
        self.skipped += later.skipped
        self.accepted += later.accepted
        self.edited += later.edited


def capture_text(ws: Workspace, draft: Draft, options: Options) -> Captured:
    if not draft.body.strip():
        raise UsageError('The text is empty: give the rule, as in `gitlearn capture "Use uv."`.')
    draft = Draft(**inputs.checked(ws.git, vars(draft)))
    inputs.storable(draft.body)
    own = strip_guidelines(draft.body)
    if not own.strip():
        why = "it is gitlearn's own context"
        return Captured(skipped=[Skipped(draft.body, "known", None, why)])
    draft = replace(draft, body=own)
    if change := _triggers_for_imported_line(ws, draft, options):
        result = propose_changes(ws, [change], options, kind="edit")
    else:
        result = propose(ws, [draft], options, strict=True)
    for learning in result.proposed:
        inputs.note_triggers(ws, learning)
    return result


def _triggers_for_imported_line(ws: Workspace, draft: Draft, options: Options) -> Change | None:
    """Where a line is a rule already, that rule gains the triggers, and no second one is made."""
    if not inputs.has_trigger(draft) or options.agent or draft.source != "manual":
        return None
    rule = file_lines(ws).plain_rule_for(draft)
    if rule is None or rule.folder:
        return None
    triggers = {name: getattr(draft, name) for name in (*inputs.TRIGGER_LISTS, "enforce")}
    after = replace(rule, **triggers, paths=draft.paths or rule.paths)
    if not draft.paths:
        after = inputs.with_implied_trigger(after)
    return Change(rule, inputs.with_excuse(after)) if after != rule else None


def _check(options: Options) -> None:
    if options.accept and options.no_commit:
        raise UsageError("--accept makes a commit and --no-commit makes none: choose one.")


def propose_changes(
    ws: Workspace,
    changes: list[Change],
    options: Options,
    *,
    kind: str,
    evidence: dict[str, str] | None = None,
) -> Captured:
    """One proposal of edits and removals of accepted rules."""
    _check(options)
    result = Captured(proposed=[change.learning for change in changes])
    result.edited = [change.id for change in changes if change.after]
    if not changes or options.dry_run:
        return result
    for change in changes:
        if change.after:
            inputs.storable(*fields.texts(change.after))
    if options.no_commit:
        changesets.write_working_files(ws.git, changes)
        return result
    with ws.writing():
        proposal = proposals.create(ws, kind, changes, evidence or {})
        result.commit, result.proposal = proposal.commit, proposal.name
        if options.accept:
            _accept(ws, result, [f"{change.id}@{proposal.name}" for change in changes], asked=True)
    return result


def propose(
    ws: Workspace,
    batch: list[Draft],
    options: Options,
    *,
    strict: bool = False,
    kind: str = "capture",
) -> Captured:
    """With `strict`, a draft that cannot be stored is an error; otherwise it is skipped."""
    _check(options)
    agent = ws.agent(options.agent)
    commits = not (options.dry_run or options.no_commit)
    person = refs.identity(ws.git) if commits else refs.find_identity(ws.git)
    with ws.writing() if commits else nullcontext():
        gate = Gate(ws, agent, options, importing=kind == "import")
        result, evidence = _sift(gate, batch, person and person.name, strict)
        changes = [Change(None, learning) for learning in result.proposed]
        if commits:
            gate.keep_records()
        if changes and commits:
            proposal = proposals.create(ws, kind, changes, evidence, agent and agent.name)
            result.commit, result.proposal = proposal.commit, proposal.name
        elif changes and not options.dry_run:
            changesets.write_working_files(ws.git, changes)
        if commits and options.accept and (ids := [*gate.admitted, *gate.twins]):
            _accept(ws, result, ids, asked=True)
        elif commits and gate.config.auto_accept and (ids := _automatic(ws, gate)):
            _accept(ws, result, ids, asked=False)
    if agent and not agent.apply and result.proposed:
        ws.note(f"`apply` is off in {agent.file}, so that agent is given no rules until it is on.")
    return result


def _sift(
    gate: Gate, batch: list[Draft], author: str | None, strict: bool
) -> tuple[Captured, dict[str, str]]:
    skipped, evidence = [], {}
    for draft in batch:
        try:
            learning = inputs.build(*gate.placed(draft), gate.run, author)
        except GitlearnError as error:
            if strict:
                raise
            skipped.append(Skipped(redact(draft.body), error.code, None, error.message))
            continue
        if verdict := gate.judge(learning, draft):
            skipped.append(verdict)
        elif quoted := draft.evidence or draft.ref:
            evidence[learning.id] = inputs.quotation(quoted)
    return Captured(proposed=list(gate.admitted.values()), skipped=skipped), evidence


def _accept(ws: Workspace, result: Captured, ids: list[str], *, asked: bool) -> None:
    """A refusal is an error if accepting was asked for. Under `auto_accept` it is a remark."""
    from gitlearn.workflows.review.accept_reject import accept

    try:
        verdict = accept(ws, ids, unattended=True, sign=asked)
    except GitlearnError as error:
        if asked:
            raise GitlearnError(error.code, f"{error.message} It is kept as {ids[0]}.") from None
        ws.note(f"Left for review: {error.message}")
        return
    for refusal in verdict.refused:
        message = f"{refusal.id} is proposed but not accepted: {refusal.message}"
        if asked and not verdict.accepted:
            raise GitlearnError(refusal.reason, message)
        ws.note(message)
    result.accepted = [item.id for item in verdict.accepted]
    result.commit = verdict.commit or result.commit
    if {learning.id for learning in result.proposed} <= set(result.accepted):
        result.proposal = None


def _automatic(ws: Workspace, gate: Gate) -> list[str]:
    sources = ws.config.auto_accept if ws.trust.workflow == "local" else ()
    undisputed = [new for id, new in gate.admitted.items() if id not in gate.disputed]
    plain = [new for new in undisputed if new.tier != "core" and not new.enforce]
    return [new.id for new in plain if new.source in sources]
