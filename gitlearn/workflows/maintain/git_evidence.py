"""What git itself says: which decisions stood or were reverted, and which ids commits mention."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Container, Iterator
from datetime import datetime
from itertools import chain

from gitlearn.adapters.git import log, objects, refs
from gitlearn.core.events import Event, Result, cited, outcome
from gitlearn.stores.learnings import history
from gitlearn.stores.ledger.decisions import Decision
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows.record import mentions

MESSAGES_READ = 20_000
_REVERT = re.compile(r"This reverts commit ([0-9a-f]{7,64})")
# Each commit's time and parents.
_Graph = dict[str, tuple[int, list[str]]]


def outcomes(ws: Workspace, known: list[Decision], as_of: datetime, at: str) -> Iterator[Event]:
    """A reverted commit failed. One that has stood on the default branch long enough succeeded."""
    linked, tip = [decision for decision in known if decision.commit], ws.mainline
    if not linked or tip is None:
        return
    if refs.is_shallow(ws.git):
        ws.note(
            "This clone is shallow, so older commits give no outcome: run `git fetch --unshallow`."
        )
    graph = log.parents(ws.git, tip)
    landed = _landings(graph, tip)
    verdicts = _reverts(ws, graph, tip, as_of)
    old_enough = as_of.timestamp() - ws.config.outcome_hours * 3600
    commits = {decision.commit or "" for decision in linked}
    rewritten = _rewritten(ws, sorted(commits - graph.keys() - verdicts.keys()), tip)
    for decision in linked:
        commit = rewritten.get(decision.commit or "", decision.commit or "")
        if commit in verdicts:
            revert, undone = verdicts[commit]
            result: Result = "failure" if undone else "success"
            reason = f"{'reverted' if undone else 'restored'} in {revert[:8]}"
            yield outcome(
                decision.id, result, of="decision", by="revert", reason=reason, once=revert, at=at
            )
        elif commit in landed and graph[landed[commit]][0] <= old_enough:
            yield outcome(decision.id, "success", of="decision", by="stood", once="stood", at=at)


def _rewritten(ws: Workspace, commits: list[str], tip: str) -> dict[str, str]:
    """For each commit that was rebased or squashed onto the default branch, the one that it became.

    That is the only later commit which has its subject line and changes one of its files.
    """
    # Anyone who can push the ledger can put any text here.
    hashes = [commit for commit in commits if re.fullmatch(r"[0-9a-f]{40,64}", commit)]
    present = list(objects.local_sizes(ws.git, hashes))
    if not present:
        return {}
    by_subject = defaultdict(list)
    for message in log.recent_messages(ws.git, tip, MESSAGES_READ):
        for subject in _subjects(message.text):
            by_subject[subject].append(message)
    rewritten = {}
    for commit, data in objects.read_objects(ws.git, present).items():
        _, written, text = objects.parse_commit(data)
        subject = text.partition("\n")[0].strip()
        later = [message.id for message in by_subject[subject] if message.time >= written]
        if not later:
            continue
        own, *theirs = objects.changed_by(ws.git, [commit, *later])
        paths = {change.path for change in own}
        alike = []
        for other, changes in zip(later, theirs, strict=True):
            if any(change.path in paths for change in changes):
                alike.append(other)
        if len(alike) == 1:
            rewritten[commit] = alike[0]
    return rewritten


def _subjects(text: str) -> set[str]:
    """A message's own subject, and those that a forge or `git merge --squash` lists in it."""
    if _REVERT.search(text):
        return set()
    own = re.sub(r" \([#!]\d+\)$", "", text.partition("\n")[0].strip())
    listed = re.findall(r"(?m)^(?:\* |    )(\S.*?)\s*$", text)
    return {own, *listed}


def _landings(graph: _Graph, tip: str) -> dict[str, str]:
    """For each commit, the one that brought it onto the default branch."""
    line = [tip]
    while parents := graph[line[-1]][1]:
        line.append(parents[0])
    landed: dict[str, str] = {}
    for landing in reversed(line):
        todo = [landing]
        while todo:
            if (commit := todo.pop()) not in landed:
                landed[commit] = landing
                todo += graph[commit][1]
    return landed


def _reverts(
    ws: Workspace, graph: _Graph, tip: str, as_of: datetime
) -> dict[str, tuple[str, bool]]:
    """For each commit that a revert touched: the last to do so, and whether it is now undone."""
    tips = {tip, ws.head or tip}
    found = log.reverts(ws.git, tips)
    on_default = ws.head == refs.resolve(ws.git, f"refs/heads/{ws.default_branch}")
    targets: dict[str, list[str]] = {}
    verdicts: dict[str, tuple[str, bool]] = {}
    for message in reversed(found):
        if message.time > as_of.timestamp():
            continue
        named = _reverted_by(ws, message, graph)
        if not on_default and message.id not in graph:
            # A branch that may never merge can undo only its own work.
            named = [commit for commit in named if commit not in graph]
        targets[message.id] = named
        # Reverting a revert restores what that had undone, and so on down.
        level, undone = named, True
        while level:
            verdicts.update(dict.fromkeys(level, (message.id, undone)))
            level = list(chain.from_iterable(targets.get(commit, []) for commit in level))
            undone = not undone
    return verdicts


def _reverted_by(ws: Workspace, message: log.Message, graph: _Graph) -> list[str]:
    """The commits that a revert names and, for a merge, those that the merge brought in."""
    commits = []
    for commit in _REVERT.findall(message.text):
        if len(commit) < 40:
            commit = refs.resolve(ws.git, commit) or commit
        commits.append(commit)
        _, parents = graph.get(commit, (0, []))
        if len(parents) > 1:
            commits += log.merged_by(ws.git, parents[0], parents[1])
    return commits


def citations(ws: Workspace, known: Container[str], as_of: datetime, at: str) -> Iterator[Event]:
    """Ids in the messages of commits that do other work than managing rules."""
    tip = ws.mainline
    if tip is None:
        return
    specs = history.collection_specs(ws.trusted().layout)
    managing = log.recent_touching(ws.git, tip, MESSAGES_READ, specs)
    for message in log.recent_messages(ws.git, tip, MESSAGES_READ):
        if (
            message.id in managing
            or message.time > as_of.timestamp()
            or _REVERT.search(message.text)
        ):
            continue
        stated = re.search(r"(?mi)^Learning-Run: *(\S+)", message.text)
        run = stated[1] if stated else f"commit-{message.id[:12]}"
        for id in sorted(mentions(re.sub(r"(?mi)^Learning-\w+:.*", "", message.text), known)):
            yield cited(id, run=run, at=at)
