"""Commit messages and their provenance trailers."""

from __future__ import annotations

from collections.abc import Mapping

from gitlearn.core.inert import inert, restored
from gitlearn.core.model import Change
from gitlearn.core.text import count, one_line, printable

_VERBS = {"add": "Add rule", "edit": "Edit rule", "remove": "Retire rule"}


def trailer(key: str, value: str) -> str:
    """Flattened, because a line break in a value would forge another trailer."""
    return f"{key}: {printable(inert(one_line(value, 400)))}"


def compose(
    changes: list[Change],
    evidence: Mapping[str, str],
    agent: str | None = None,
    reviewer: str | None = None,
) -> str:
    """Written by hand: `git commit --trailer` misplaces trailers after a `---` line."""
    lines = [printable(f"{_VERBS[c.action]}: {inert(one_line(c.learning.title))}") for c in changes]
    if len(changes) == 1:
        paragraphs = [one_line(lines[0], 72)]
    else:
        verb = "Add" if all(change.action == "add" for change in changes) else "Change"
        paragraphs = [f"{verb} {count(len(changes), 'rule')}", "- " + "\n- ".join(lines)]

    trailers = []
    for change in changes:
        trailers.append(trailer("Learning-Id", change.id))
        if change.id in evidence:
            trailers.append(trailer("Learning-Evidence", evidence[change.id]))
    new = [change.after for change in changes if change.after]
    summary: dict[str, list[str | None]] = {
        "Learning-Source": [learning.source for learning in new],
        "Learning-Run": [learning.run for learning in new],
        "Learning-Agent": [agent],
        "Learning-Model": [learning.model for learning in new],
        "Learning-Confidence": [f"{n.confidence:.2f}" for n in new if n.confidence is not None],
        "Reviewed-by": [reviewer],
    }
    for key, values in summary.items():
        trailers += [trailer(key, value) for value in dict.fromkeys(values) if value]
    return "\n\n".join([*paragraphs, "\n".join(trailers)]) + "\n"


def read(message: str) -> tuple[dict[str, str], str | None]:
    """The evidence for each id, and the agent, in a message that `compose` wrote."""
    evidence, agent, id = {}, None, ""
    for line in message.strip().rpartition("\n\n")[2].split("\n"):
        key, _, value = line.partition(": ")
        if key == "Learning-Id":
            id = value
        elif key == "Learning-Evidence":
            evidence[id] = restored(value)
        elif key == "Learning-Agent":
            agent = value
    return evidence, agent
