"""The sentences that `stats` prints, which its page shows too."""

from __future__ import annotations

from gitlearn.core.text import count, listed, one_line
from gitlearn.workflows.stats.problems import Problem
from gitlearn.workflows.stats.summary import MONTH, Summary, Working

KINDS = {
    "blocks-wrongly": "Blocks wrongly?",
    "disputed": "Disputed",
    "out-of-date": "Out of date",
    "ignored": "Ignored",
}
_MAX_NAMES = 5


def coverage(summary: Summary) -> str:
    opening = f"Last {summary.days} days: {count(summary.sessions, 'session')}"
    if not summary.is_shared:
        return f"{opening}, in this clone."
    missing = summary.not_synced
    if missing:
        everyone = len(summary.people) + len(missing)
        verb = "has" if len(missing) == 1 else "have"
        people = f"{len(summary.people)} of {everyone} people"
        return f"{opening}, {people} ({_names(missing)} {verb} not run `gitlearn sync`)."
    whose = f" of {_names(summary.people)}" if summary.people else ""
    return f"{opening}{whose}. Other clones count once they run `gitlearn sync`."


def results(summary: Summary) -> str:
    stopped = f"{count(summary.stopped, 'mistake')} stopped"
    if summary.stopped:
        stopped += f", {summary.complied:,} then fixed"
    repeated = f"{count(summary.corrected, 'correction')} repeated"
    return f"{stopped}. {repeated}. {count(summary.tokens_per_session, 'token')} added a session."


def judged(summary: Summary) -> str:
    found = count(summary.found, "finding")
    return f"The judge made {found}: {summary.fixed:,} fixed, {summary.disputed:,} disputed."


def calls(problem: Problem) -> str:
    return ", ".join(f"{one_line(call, 40)} ({times})" for call, times in problem.calls.items())


def last_stopped(row: Working) -> str:
    day = row.last_stopped[:10]
    return f"{one_line(row.last_call, 40)}, {day}" if row.last_call else day


def idle(ids: list[str]) -> str:
    return f"Idle for {MONTH} days: {count(len(ids), 'rule')} ({_names(ids)})."


def _names(names: list[str]) -> str:
    shown = [one_line(name, 40) for name in names[:_MAX_NAMES]]
    if len(names) > len(shown):
        shown.append(f"{len(names) - len(shown):,} more")
    return listed(shown)
