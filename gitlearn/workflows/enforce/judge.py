"""Asking a model which rules a piece of work breaks."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from typing import NamedTuple

from gitlearn.adapters.git import objects
from gitlearn.adapters.models import llm, schema
from gitlearn.adapters.models.llm import Model
from gitlearn.core import events, prompt
from gitlearn.core.errors import GitlearnError
from gitlearn.core.guards.checks import redact_secrets
from gitlearn.core.judge import replies
from gitlearn.core.judge.questions import Question, Rule
from gitlearn.core.judge.replies import Claim, Judged
from gitlearn.core.judge.work import FileChange, generated_patterns, is_generated
from gitlearn.core.layout import conventional_location
from gitlearn.core.model import Learning
from gitlearn.core.text import count, one_line
from gitlearn.core.triggers.conditions import on_branch
from gitlearn.stores.learnings import accepted, links
from gitlearn.stores.local.files import JUDGE_ANSWERS
from gitlearn.stores.workspace import Workspace

CALLS_AT_ONCE = 4
MAX_CALLS = 200
_FINDING = schema.record(
    rule=schema.TEXT, path=schema.TEXT, quote=schema.TEXT, why=schema.TEXT, sure=schema.FLAG
)
SCHEMA = schema.record(findings=schema.list_of(_FINDING))
Progress = Callable[[str], None]


class Answers(NamedTuple):
    # For each question, in order. None where the model gave no usable answer.
    findings: list[list[Judged] | None]
    # Why some have no answer.
    failure: str | None

    @property
    def together(self) -> list[Judged]:
        """Parts of one piece of work overlap, so the same finding may come twice."""
        unique: dict[tuple[str, str, str], Judged] = {}
        for findings in self.findings:
            for finding in findings or []:
                quote = "" if finding.line else finding.quote
                unique.setdefault((finding.rule.id, finding.place, quote), finding)
        return list(unique.values())


def rules_in_scope(
    ws: Workspace,
    stored: Sequence[Learning],
    paths: list[str],
    branch: str | None,
    base: str | None = None,
    *,
    with_enforced: bool = False,
) -> list[Rule]:
    """Of the stored rules and the instruction files' passages, those that apply to these files."""
    rules = []
    for rule in stored:
        # An enforced rule is decided exactly, by its triggers.
        is_exact = rule.enforce and (rule.has_triggers or rule.needs)
        if on_branch(rule.branches, branch) and (with_enforced or not is_exact):
            text = prompt.rule_text(rule)
            rules.append(Rule(rule.id, text, rule.scope, is_personal=rule.is_personal))
    # A passage that was imported is judged as the rule that it became.
    imported = {one_line(rule.text) for rule in stored}
    if base in (None, accepted.trusted_commit(ws)):
        ids = {rule.id for rule in stored}
        places = [place for id, place in links.places(ws).items() if id in ids]
        imported |= {place.passage for place in places if place.is_whole}
    for passage in _instructions(ws, base)[0]:
        if imported.isdisjoint([passage.id, one_line(passage.text)]):
            rules.append(passage)
    return [rule._replace(text=redact_secrets(rule.text)) for rule in rules if rule.covers(paths)]


def unread_files(ws: Workspace, base: str | None = None) -> dict[str, str]:
    """The instruction files whose passages cannot be judged by, each with the reason."""
    return _instructions(ws, base)[1]


def _instructions(ws: Workspace, base: str | None) -> tuple[list[Rule], dict[str, str]]:
    """Each passage once, though teams keep copies of a file for several agents. And the unread."""
    commit = base or ws.trust.commit

    def compute() -> tuple[list[Rule], dict[str, str]]:
        # The parsers of instruction files would add a third to the time of a judged stop.
        from gitlearn.stores.learnings import instructions

        found = instructions.at(ws, commit)
        unique: dict[tuple[str, ...], Rule] = {}
        for passage in found.passages:
            section = "" if passage.heading in passage.text else passage.heading
            rule = Rule(passage.id, passage.text, passage.paths, redact_secrets(section))
            unique.setdefault((one_line(passage.text), *passage.paths), rule)
        return list(unique.values()), found.unread

    rows, unread = ws.db.memo("judged-instructions", commit or "unborn", compute)
    return [Rule(*row) for row in rows], unread


def written_by_hand(
    ws: Workspace, changes: Sequence[FileChange], base: str | None = None
) -> list[FileChange]:
    """Without lock files, generated files and the rules themselves, which lint checks."""
    commit = base or ws.trust.commit

    def compute() -> list[str]:
        attributes = objects.read_file(ws.git, commit, ".gitattributes") or b""
        return generated_patterns(attributes.decode("utf-8-sig", "replace"))

    marked = ws.db.memo("generated", commit or "unborn", compute)
    return [c for c in changes if not conventional_location(c.path) and not is_generated(c, marked)]


def unanswered(ws: Workspace, model: Model, questions: Sequence[Question]) -> list[Question]:
    return [q for q in questions if JUDGE_ANSWERS.get(ws.folder, _key(model, q)) is None]


def ask(
    ws: Workspace,
    model: Model,
    questions: Sequence[Question],
    progress: Progress = lambda message: None,
    max_calls: int = MAX_CALLS,
) -> Answers:
    """The calls run side by side. After one fails no other is begun, as it would fail too."""
    due = {_key(model, question): question for question in unanswered(ws, model, questions)}
    if len(due) > max_calls:
        problem = f"Judging this would take {len(due):,} calls, and the limit is {max_calls}"
        raise GitlearnError("too-large", problem, "judge some folders with `check --judge PATH`")
    if due:
        progress(f"Asking {model.label}, in {count(len(due), 'call')}.")
    claims, failure = _call(ws.folder, model, due, progress)
    findings: list[list[Judged] | None] = []
    unfounded = 0
    for question in questions:
        key = _key(model, question)
        rows = claims[key] if key in claims else JUDGE_ANSWERS.get(ws.folder, key)
        if rows is None:
            findings.append(None)
            continue
        held, dropped = replies.checked(question, [Claim(*row) for row in rows])
        findings.append(held)
        unfounded += dropped
    if unfounded:
        ws.note(
            f"Left out {count(unfounded, 'finding')} of {model.label}: "
            "the rule or the quoted line is not there."
        )
    return Answers(findings, failure)


def _call(
    folder: str, model: Model, due: dict[str, Question], progress: Progress
) -> tuple[dict[str, list[Claim]], str | None]:
    claims: dict[str, list[Claim]] = {}
    failures: list[str] = []

    def answer(key: str) -> None:
        if failures:
            return
        try:
            claims[key] = model.ask(due[key].system, due[key].user, replies.parse, schema=SCHEMA)
        except GitlearnError as error:
            failures.append(error.message)
            return
        with suppress(OSError):
            JUDGE_ANSWERS.put(folder, key, claims[key])

    with ThreadPoolExecutor(CALLS_AT_ONCE) as pool:
        try:
            for done, call in enumerate(as_completed([pool.submit(answer, key) for key in due]), 1):
                call.result()
                if len(due) > 1 and not failures:
                    progress(f"{done} of {len(due)} answered.")
        except BaseException:  # Ctrl-C, which reaches neither the threads nor their programs
            failures.append("It was interrupted.")
            llm.stop_calls()
            raise
    return claims, next(iter(failures), None)


def _key(model: Model, question: Question) -> str:
    return events.digest(model.label, model.name, model.command, question.system, question.user)
