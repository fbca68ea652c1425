"""`check --judge`: the judge's findings in a diff."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from gitlearn.adapters.git import diff
from gitlearn.core import events
from gitlearn.core.errors import GitlearnError
from gitlearn.core.findings import JUDGED, Finding
from gitlearn.core.judge import work
from gitlearn.core.judge.questions import questions
from gitlearn.core.judge.replies import Judged
from gitlearn.core.judge.work import FileChange, Work
from gitlearn.core.text import count, one_line
from gitlearn.stores.learnings import accepted
from gitlearn.stores.ledger import spool
from gitlearn.stores.local import pauses
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows import model_choice as models
from gitlearn.workflows.enforce import comparison, judge
from gitlearn.workflows.enforce.comparison import Comparison, as_text

_NAMED_FILES = 5


class JudgedDiff(NamedTuple):
    findings: list[Finding]
    # How many rules the changes were judged against.
    rules: int
    # Why some or all of the changes were not judged.
    failure: str | None = None
    # The instruction files that could not be read.
    unreadable: Sequence[accepted.Unreadable] = ()


def judge_diff(
    ws: Workspace,
    compared: Comparison,
    base: str | None,
    model: str | None,
    progress: judge.Progress,
) -> JudgedDiff:
    changes = judge.written_by_hand(ws, _with_texts(ws, compared.files), base)
    _note_left_out(ws, compared.files, changes)
    if not changes:
        return JudgedDiff([], 0)
    unread = judge.unread_files(ws, base)
    unreadable = [accepted.Unreadable(path, 1, why.rstrip(".")) for path, why in unread.items()]
    paths = [change.path for change in changes]
    branch = comparison.branch(ws)
    rules = judge.rules_in_scope(ws, accepted.rules(ws, base), paths, branch, base)
    if not rules:
        where = "the base" if base else ws.trust.name
        ws.note(
            f"Nothing was judged: {where} has no rule for these files that needs a judge. "
            "Rules are read from committed files such as AGENTS.md, and from `gitlearn capture`."
        )
        return JudgedDiff([], 0, None, unreadable)
    paused = pauses.load(ws.folder)
    if skipped := [rule.id for rule in rules if pauses.covers(paused, rule.id)]:
        names = "every rule" if pauses.ALL in paused else " ".join(skipped)
        ws.note(f"Paused in this clone, and so not judged: {names}.")
        rules = [rule for rule in rules if rule.id not in skipped]
        if not rules:
            return JudgedDiff([], 0, None, unreadable)
    asked = questions(rules, Work(changes, branch=branch))
    try:
        answers = judge.ask(ws, models.require(ws, model), asked, progress)
    except GitlearnError as error:
        return JudgedDiff([], 0, f"The judge could not run. {error.message}", unreadable)
    found = answers.together
    for side in compared.other_sides:
        new_there = _changed_lines(_with_texts(ws, side))
        found = [finding for finding in found if (finding.path, finding.line) in new_there]
    _count(ws, found)
    failure, missing = None, answers.findings.count(None)
    if missing == len(asked) and answers.failure:
        failure = f"The judge could not run. {answers.failure}"
    elif missing:
        failure = f"The judge has no answer to {missing} of {len(asked)} calls. {answers.failure}"
    return JudgedDiff([_finding(finding) for finding in found], len(rules), failure, unreadable)


def _with_texts(ws: Workspace, files: list[diff.Changed]) -> list[FileChange]:
    renamed = {file.old_path for file in files if file.old_path != file.path}
    changes = []
    for file, before, after in diff.both_sides(ws.git, files):
        if not (file.deleted and file.path in renamed):
            old_path = as_text(file.old_path) if file.old_path != file.path else None
            changes.append(FileChange(as_text(file.path), before, after, old_path))
    return changes


def _changed_lines(changes: list[FileChange]) -> set[tuple[str, int]]:
    return {(c.path, line.number) for c in changes for line in work.diff(c) if line.mark in "+-"}


def _note_left_out(ws: Workspace, files: list[diff.Changed], judged: list[FileChange]) -> None:
    kept = {change.path for change in judged}
    paths = [as_text(file.path) for file in files if not file.deleted]
    paths = [path for path in paths if path not in kept]
    if not paths:
        return
    names = ", ".join(paths[:_NAMED_FILES])
    if len(paths) > _NAMED_FILES:
        names += f" and {count(len(paths) - _NAMED_FILES, 'more file')}"
    ws.note(f"Not judged, being generated, binary, over 16 MiB or gitlearn's own: {names}.")


def _count(ws: Workspace, found: list[Judged]) -> None:
    counted = []
    for rule, path, _, quote, _ in found:
        # The ledger is the team's, so it holds nothing of a person's own rules.
        if not rule.is_personal:
            counted.append(events.judged("found", rule.id, rule.text, (path, quote), run=None))
    with suppress(OSError):
        spool.write(ws.folder, counted)


def _finding(found: Judged) -> Finding:
    whose = " (your personal rule)" if found.rule.is_personal else ""
    message = f'[{found.rule.id}]{whose} "{one_line(found.rule.text, 300)}": {found.why}'
    return Finding(JUDGED, "warning", found.path, found.line, found.rule.id, None, message)
