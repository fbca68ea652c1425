"""Logging decisions and maintaining them, in few words."""

import json
from datetime import timedelta

from gitlearn.core.text import now

RETRY = "Retry webhook deliveries with exponential backoff"
RETRIES = [f"{RETRY} in service {number}" for number in range(3)]


def days(number):
    """The date that many days from today."""
    return str((now() + timedelta(days=number)).date())


def log(repo, *decisions, **shared):
    """Each decision is its text, or its whole line. Returns their ids."""
    rows = [shared | ({"text": d} if isinstance(d, str) else d) for d in decisions]
    return repo.json("decide", "--jsonl", "-", input="\n".join(map(json.dumps, rows)))["ids"]


def proposed(repo, **flags):
    return repo.store.maintain(**flags).proposed


def cite(repo, id, times):
    for _ in range(times):
        repo.store.cite(id)


def fail(repo, id, times):
    for _ in range(times):
        repo.store.outcome(id, "failure")


def outcomes(repo):
    return {decision.id: decision.outcome for decision in repo.store.list(decisions=True)}
