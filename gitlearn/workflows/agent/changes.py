"""Bringing the session's record up to date with its log and with the working trees."""

from __future__ import annotations

import os
import time

from gitlearn.adapters.git.repo_paths import RepoPaths
from gitlearn.stores.local.record import Call, Outcome, Record
from gitlearn.stores.local.session_log import Entry
from gitlearn.workflows.agent import places
from gitlearn.workflows.agent.attribution import Attribution
from gitlearn.workflows.agent.session import Session

# The most commands whose end is looked for in the transcript.
_MAX_RUNNING = 10


def update(session: Session, look: bool) -> Record:
    record = Record(session.state.log)
    if record.log is None:
        return record
    entries = _read(record)
    if _note_late_results(session, record):
        entries += _read(record)
    if not (entries or look):
        return record

    trees = _trees(session.repo, record, look)
    while trees:
        tree, must_look = trees.popitem()
        submodules = Attribution(session, record, tree, must_look).run()
        trees |= dict.fromkeys(submodules, True)
    # A call that was declined or cut short has no result, and the next prompt shows that.
    has_request = any(entry["kind"] == "request" for entry in entries)
    record.calls = [call for call in record.calls if call.end is None and not has_request]
    waiting = {call.id for call in record.calls}
    for id, entry in list(record.running.items()):
        if entry["kind"] == "call" and id not in waiting:
            del record.running[id]
    record.save()
    return record


def _read(record: Record) -> list[Entry]:
    entries, record.offset = record.log.read(record.offset) if record.log else ([], 0)
    for entry in entries:
        _take(record, entry)
    return entries


def _note_late_results(session: Session, record: Record) -> bool:
    """A command that was left running has no hook at its end, but the transcript may tell."""
    has_found = False
    for id, entry in list(record.running.items())[-_MAX_RUNNING:]:
        status = session.host.late_status(session.event, id)
        if status and record.log:
            result = {"kind": "result", "time": time.time(), "status": status}
            # Not through the session's state, which another thread may be using.
            has_found |= record.log.append(entry | result | {"output": "", "files": {}})
    return has_found


def _take(record: Record, entry: Entry) -> None:
    kind = entry["kind"]
    if kind == "request":
        record.begin_turn(entry["text"])
    elif kind == "call" and "id" in entry:
        record.calls.append(_call(entry, entry["time"], entry["files"]))
        if entry["command"] and entry["writes"]:
            record.running[entry["id"]] = entry
    elif kind == "result":
        _take_result(record, entry)
    if kind in ("request", "call", "result") or not record.time:
        record.time = entry["time"]


def _call(entry: Entry, start: float, before: dict[str, tuple[str, float]]) -> Call:
    what = entry["command"], entry["folders"], entry["writes"], entry["moves"]
    return Call(entry["id"], start, None, *what, before, after={}, later_writes=[])


def _take_result(record: Record, entry: Entry) -> None:
    begun = [call for call in record.calls if call.id == entry["id"] and call.end is None]
    if begun:
        record.calls.remove(begun[-1])
    earlier = record.running.pop(entry["id"], {})
    call = begun[-1] if begun else _call(entry, earlier.get("start", record.time), {})
    later_writes = [run["writes_after"] for run in entry["runs"]]
    call = call._replace(end=entry["time"], after=entry["files"], later_writes=later_writes)
    record.calls.append(call)
    if entry["status"] == "started" and entry["runs"]:
        record.running[call.id] = entry | {"start": call.start}
    for number, run in enumerate(entry["runs"]):
        outcome = _outcome(run, entry["status"])
        record.last_outcome[run["need"]] = outcome
        if outcome in ("passed", "failed"):
            record.ran.setdefault(run["need"], {})[run["folder"]] = (call.run_time(number), outcome)


def _outcome(run: Entry, status: str) -> Outcome:
    if status in ("started", "interrupted") or run["status"] == "background":
        return "unfinished"
    if status == "failed":
        return "failed" if run["explains_failure"] else "unknown"
    # Where the host does not say how a command ended, one that finished counts.
    return "passed" if run["status"] == "shown" else "hidden"


def _trees(repo: RepoPaths, record: Record, look: bool) -> dict[RepoPaths, bool]:
    """The working trees that the calls reached, and whether git must be asked about each."""
    reached = {repo.root: look}
    for call in record.calls:
        is_open_ended = bool(call.end and (call.writes or call.moves))
        for path in [repo.root, *call.folders, *call.before, *call.after]:
            reached[path] = reached.get(path, False) or is_open_ended
    for root in list(record.trees):
        if os.path.isdir(root):
            # Once the agent has worked in a tree, any of its commands may write there.
            reached[root] = reached.get(root, False) or reached[repo.root]
        else:
            record.forget_tree(root)
    found: dict[RepoPaths, bool] = {}
    for path, must_look in reached.items():
        if places.tree_of(repo, path):
            tree = next(places.trees_around(path))
            found[tree] = found.get(tree, False) or must_look
    return found
