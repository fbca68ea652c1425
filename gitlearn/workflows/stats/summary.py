"""Is it helping? The last week's figures, and whose clones they cover."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import timedelta

from gitlearn.adapters.git import log, refs
from gitlearn.core.model import Learning
from gitlearn.core.text import now, timestamp
from gitlearn.stores.ledger import ledger, recent
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.ledger.recent import Tally
from gitlearn.stores.local import stopped_calls
from gitlearn.stores.workspace import Workspace

WEEK, MONTH = 7, 30


@dataclass(frozen=True)
class Summary:
    days: int
    sessions: int
    # A rule counts once in each session, however often it stopped the agent there.
    stopped: int
    complied: int
    corrected: int
    tokens_per_session: int
    # The judge's findings.
    found: int
    fixed: int
    disputed: int
    # This person and those who synced in these days; and others who committed in the last month.
    people: list[str]
    not_synced: list[str]
    # Whether there is a remote, and so there may be other clones.
    is_shared: bool


@dataclass(frozen=True)
class Working:
    id: str
    title: str
    sessions: int
    complied: int
    last_stopped: str
    # Known only of a call that was stopped in this clone.
    last_call: str | None


def days_ago(days: int) -> str:
    return timestamp(now() - timedelta(days=days))


def summarise(ws: Workspace, events: Events, week: dict[str, Tally]) -> Summary:
    sessions, tokens = recent.sessions_and_tokens(events, days_ago(WEEK))
    people, not_synced = _people(ws)
    return Summary(
        days=WEEK,
        sessions=sessions,
        stopped=sum(len(counts.stopped) for counts in week.values()),
        complied=sum(len(counts.complied) for counts in week.values()),
        corrected=sum(counts.corrected for counts in week.values()),
        tokens_per_session=round(tokens / sessions) if sessions else 0,
        found=sum(counts.judged["found"] for counts in week.values()),
        fixed=sum(counts.judged["fixed"] for counts in week.values()),
        disputed=sum(counts.judged["disputed"] for counts in week.values()),
        people=people,
        not_synced=not_synced,
        is_shared=ws.remote is not None,
    )


def _people(ws: Workspace) -> tuple[list[str], list[str]]:
    covered = {}
    if shared := ws.refs.get(ledger.remote_ref(ws)):
        covered = log.authors(ws.git, shared.commit, days_ago(WEEK))
    if me := refs.find_identity(ws.git):
        covered[me.email.lower()] = me.name
    missing = set()
    if ws.default_commit:
        for address, name in log.authors(ws.git, ws.default_commit, days_ago(MONTH)).items():
            if address not in covered and name not in covered.values():
                missing.add(name)
    names = {name for name in covered.values() if _is_person(name)}
    return sorted(names), sorted(filter(_is_person, missing))


def _is_person(name: str) -> bool:
    return name != "gitlearn" and not name.endswith("[bot]")


def working(ws: Workspace, titles: dict[str, str], week: dict[str, Tally]) -> list[Working]:
    """The rules that an agent then complied with, the most useful first."""
    rows = []
    for id, counts in week.items():
        if id in titles and counts.complied:
            calls = stopped_calls.load(ws.folder, id)
            is_latest = bool(calls) and calls[-1].at[:16] >= counts.last_stopped[:16]
            call = calls[-1].call if is_latest else None
            sessions, complied = len(counts.stopped), len(counts.complied)
            rows.append(Working(id, titles[id], sessions, complied, counts.last_stopped, call))
    return sorted(rows, key=lambda row: (-row.complied, row.id))


def idle(events: Events, rules: list[Learning], active: set[str], loaded: set[str]) -> list[str]:
    """Rules over a month old that were not given in that month, nor are among the `active`.

    The `loaded` ones stand in an instruction file, which agents read with no help.
    """
    since = days_ago(MONTH)
    used = recent.given(events, since) | active | loaded
    return [rule.id for rule in rules if rule.id not in used and (rule.date or "") < since[:10]]
