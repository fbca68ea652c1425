"""Lint rules that compare entries with the team's instruction files, such as AGENTS.md."""

from __future__ import annotations

from collections.abc import Iterator

from gitlearn.core.findings import Finding
from gitlearn.core.text import one_line
from gitlearn.stores.learnings import instructions, link_check, links
from gitlearn.stores.learnings.link_check import Stale
from gitlearn.workflows.lint.subject import Rule, Subject, finding


def outdated(subject: Subject) -> Iterator[Finding]:
    """Only a warning, so that nothing stops a person from committing a change to their file."""
    imported = subject.snapshot.load(links.imported_rows(subject.snapshot))
    if not imported:
        return
    checked = link_check.check(imported, subject.instructions)
    stale = _involved(subject, checked.stale + checked.moved_out)
    # The index holds no line numbers, so the entries are read again with theirs.
    entries = subject.snapshot.around({each.rule.file for each in stale}) if stale else []
    with_lines = {(entry.id, entry.file): entry for entry in entries}
    for each in stale:
        state = "it still applies" if each in checked.moved_out else "it no longer applies"
        message = f"{each.problem()}, and {state}: {each.fix}"
        yield finding("outdated", "warning", with_lines[each.rule.id, each.rule.file], message)


def _involved(subject: Subject, stale: list[Stale]) -> list[Stale]:
    """Those whose rule or instruction file is being checked."""
    if not stale or subject.files is None:
        return stale
    focused = {entry.id for entry in subject.focused}
    if subject.fork is None:
        return [each for each in stale if each.rule.id in focused or subject.covers(each.file)]
    before = instructions.at(subject.ws, subject.fork)
    held_before = link_check.check([each.rule for each in stale], before).found
    return [each for each in stale if each.rule.id in focused or each.rule.id in held_before]


def contradiction(subject: Subject) -> Iterator[Finding]:
    entries = [entry for entry in subject.focused if entry.active]
    if not entries or not subject.instructions.passages:
        return
    matcher = link_check.matcher_for(subject.instructions)
    for entry in entries:
        # One that came from a line which has since changed is `outdated`.
        if link_check.source_file(entry, subject.instructions):
            continue
        lines = link_check.contradicted(entry, matcher, subject.config.duplicate_overlap, sure=True)
        for line in lines[:1]:
            message = f'conflicts with {line.id} "{one_line(line.text, 80)}": change one of them'
            yield finding("contradiction", "warning", entry, message)


RULES = [
    Rule(
        "outdated",
        "The line of an instruction file that an entry came from has changed or gone",
        outdated,
        gates_accept=False,
    ),
    Rule(
        "contradiction",
        "An entry says the opposite of a line of an instruction file",
        contradiction,
        gates_accept=False,
    ),
]
