"""Capturing from reviewers' comments."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any

from gitlearn.adapters.forges.forge import Comment, Forge
from gitlearn.adapters.forges.lookup import forge_of
from gitlearn.adapters.models import schema
from gitlearn.adapters.models.llm import Model
from gitlearn.core.detect.comments import durable_rule, remembered
from gitlearn.core.errors import GitlearnError, UsageError
from gitlearn.core.events import digest
from gitlearn.core.guards.checks import redact
from gitlearn.core.model import CATEGORIES, Draft, ProposalNote
from gitlearn.core.text import count, parse_time
from gitlearn.core.transcript import strip_guidelines
from gitlearn.stores.learnings import queue
from gitlearn.stores.learnings.neighbours import Neighbours
from gitlearn.stores.ledger import sendings
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.local.files import READ
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows import inputs, model_triggers
from gitlearn.workflows import model_choice as models
from gitlearn.workflows.capture.admission import Options, Skipped
from gitlearn.workflows.capture.propose import Captured
from gitlearn.workflows.capture.skipped_steps import propose_with_steps
from gitlearn.workflows.model_triggers import Repository

HUNK_CHARACTERS = 2000
_SYSTEM = f"""You decide whether a reviewer's `comment` states a rule for future work, or is only
about this one change: an edit to make, a question, or chatter. Most comments are the latter.
`diff` is what they were looking at. {models.DATA_NOTICE}
If it is no rule, "rule" is null. Otherwise reply with "rule" (one or two imperative sentences that
stand alone, close to the reviewer's words, adding nothing), "title" (a few words), "category" (one
of {", ".join(CATEGORIES)}), its triggers, and "mistake": true if they match nothing but breaking
it. {model_triggers.GUIDE}"""
_SCHEMA = schema.record(
    rule=schema.OPTIONAL_TEXT, title=schema.TEXT, category=schema.TEXT, **model_triggers.FIELDS
)


def generalise(
    comment: str,
    model: Model | None,
    hunk: str | None = None,
    criteria: str | None = None,
    repository: Repository | None = None,
) -> Draft | None:
    """The durable rule in a comment, or None for a one-off."""
    if model is None:
        rule = durable_rule(comment)
        return Draft(rule, None, "pattern", "approval", evidence=comment) if rule else None
    repository = repository or Repository([])
    diff = hunk and redact(hunk)[-HUNK_CHARACTERS:]
    around = repository.described(comment, 1000)
    request = models.as_data(**around, criteria=criteria, diff=diff, comment=comment)
    reply = model.ask(_SYSTEM, request, _checked, _SCHEMA)
    rule = models.text_field(reply, "rule")
    if rule is None:
        return None
    triggers = repository.triggers(reply, comment)
    return Draft(
        rule,
        models.title_of(reply),
        models.category_of(reply),
        "approval",
        model=model.label,
        evidence=comment,
        note=ProposalNote(is_mistake=triggers.is_mistake),
        **triggers.values,
    )


def _checked(reply: Any) -> dict[str, Any]:
    if not isinstance(reply, dict) or not isinstance(reply.get("rule", 0), str | None):
        raise ValueError('it must be an object whose "rule" is text or null')
    if len(models.text_field(reply, "rule") or "") > models.MAX_RULE_CHARACTERS:
        raise ValueError("the rule is too long")
    return reply


class _Filter:
    """Turns comments into drafts, and keeps the reason for each that gave none."""

    def __init__(self, ws: Workspace, options: Options, model: str | None) -> None:
        self.agent = ws.agent(options.agent)
        self.model = models.choose(ws, model, self.agent)
        self.criteria = models.criteria(ws, self.agent)
        self.repository = Repository.of(ws) if self.model else None
        self.skipped: list[Skipped] = []

    @property
    def is_on(self) -> bool:
        return self.agent is None or self.agent.capture

    def drafts(self, comment: str, hunk: str | None = None) -> list[Draft]:
        own = strip_guidelines(comment)
        if rules := remembered(own):
            return [Draft(rule, evidence=own) for rule in rules]
        if self.agent and not self.is_on:
            why = f"capture is off in {self.agent.file}: set `learning: true`"
            self.skip(own, "capture-off", why)
        elif not own:
            self.skip(comment, "known", "it is gitlearn's own context")
        elif draft := generalise(own, self.model, hunk, self.criteria, self.repository):
            return [draft]
        else:
            self.skip(own, "one-off", "it reads as about one change; --remember RULE keeps it")
        return []

    def skip(self, comment: str, reason: str, why: str) -> None:
        self.skipped.append(Skipped(redact(comment), reason, None, why))


def capture_comment(
    ws: Workspace, comment: str, options: Options, *, model: str | None = None, **given: Any
) -> Captured:
    """`given` holds fields of the draft that the caller has chosen, such as `paths`."""
    if not comment.strip():
        raise UsageError("The comment is empty: give the reviewer's words.")
    sieve = _Filter(ws, options, model)
    found = [replace(draft, **inputs.checked(ws.git, given)) for draft in sieve.drafts(comment)]
    result = propose_with_steps(ws, found, options, strict=True)
    result.skipped += sieve.skipped
    return result


def capture_pulls(
    ws: Workspace,
    number: int | None,
    since: str | None,
    options: Options,
    *,
    model: str | None = None,
) -> Captured:
    """Run the filter over the comments of one pull request, or of all since a date."""
    start = None if since is None else _time_of(since)
    forge = _forge(ws)
    comments = forge.comments_since(start) if start else forge.comments(number or 0)
    if start and comments:
        # Comments on gitlearn's own pull requests are about the rules in them.
        branches = {(sent.branch, sent.fork) for sent in sendings.load(Events(ws))}
        own = {pull.number for head in branches for pull in forge.pulls(*head)}
        comments = [comment for comment in comments if comment.pull not in own]
    sieve, known = _Filter(ws, options, model), _known_links(ws)
    read = set(READ.get(ws.folder, "comments") or [])
    unread = [c for c in comments if c.url not in known and _mark(c) not in read]
    if len(unread) < len(comments):
        ws.note(f"{count(len(comments) - len(unread), 'comment')} had been read before.")

    found: list[Draft] = []
    for comment in unread:
        if forge.can_write(comment):
            rules = sieve.drafts(comment.body, comment.diff_hunk)
            found += [replace(draft, author=comment.author, ref=comment.url) for draft in rules]
            read.add(_mark(comment))
        else:
            why = "it is by a bot" if comment.is_bot else "its author has no write access"
            sieve.skip(comment.body, "untrusted", why)
    result = propose_with_steps(ws, found, options)
    result.skipped += sieve.skipped
    if sieve.is_on and not options.dry_run:
        with suppress(OSError):
            READ.put(ws.folder, "comments", sorted(read))
    return result


def _time_of(since: str) -> datetime:
    try:
        return parse_time(since)
    except ValueError as error:
        raise UsageError(f"--pr-since {error}.") from None


def _forge(ws: Workspace) -> Forge:
    if forge := forge_of(ws.git, ws.remote):
        return forge
    advice = "run `git config gitlearn.forge github` (or gitlab, or gitea)"
    raise GitlearnError("not-github", f"{ws.remote} is not on a forge that is known", advice)


def _mark(comment: Comment) -> str:
    return digest(comment.url, comment.body)


def _known_links(ws: Workspace) -> set[str | None]:
    """The comments that already became a rule, in whatever state and by whichever clone."""
    events, past = Events(ws), Neighbours(ws.trusted(), ws.config.duplicate_overlap)
    past.add_queue(queue.waiting(ws, events))
    past.add_past(ws, events)
    links = {rule.ref for rule in ws.trusted().learnings}
    return links | {rule.ref for rule, _, _ in past.others}
